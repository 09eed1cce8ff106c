"""Refusing a compressed picture by its header, since a small file can unpack to gigabytes."""

from __future__ import annotations

import warnings
from io import BytesIO

from PIL import Image

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.limits import MOST_PIXELS, within_limit

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit is lower


def checked_format(content: bytes | memoryview) -> str:
    """Pillow's name for the format, such as PNG; empty if it does not know the header."""
    try:
        header = Image.open(BytesIO(content))
    except Image.DecompressionBombError:
        raise AttentionError(f"the picture has far over {MOST_PIXELS:,} pixels; shrink it", Code.BAD_IMAGE) from None
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError):
        return ""
    within_limit(header.width * header.height, MOST_PIXELS, "pixels", Code.BAD_IMAGE)
    return header.format or ""
