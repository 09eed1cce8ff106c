"""How long an MP4 or QuickTime file plays for. Trimming without re-encoding leaves frames that are never shown."""

from __future__ import annotations

import struct
from pathlib import Path


def playing_time(path: Path) -> float | None:
    """Seconds, from the movie header, which follows the edit lists; None for another kind of file."""
    with path.open("rb") as file:
        try:
            while True:
                start, (size, kind) = file.tell(), struct.unpack(">I4s", file.read(8))
                size = struct.unpack(">Q", file.read(8))[0] if size == 1 else size
                if kind == b"mvhd":
                    layout = ">16xIQ" if file.read(4)[:1] == b"\1" else ">8xII"
                    per_second, duration = struct.unpack(layout, file.read(struct.calcsize(layout)))
                    return float(duration / per_second) if per_second and duration else None
                if size < 8 or not kind.isalnum():
                    return None
                if kind != b"moov":
                    file.seek(start + size)
        except (struct.error, OSError, ValueError):
            return None
