"""The everyday words, which are the rivals of every phrase, and the cache of their embeddings."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Callable, Sequence
from io import BytesIO

import numpy as np

from attention_nodes.core.files import cache_folder, write_atomically
from attention_nodes.core.images import Array
from attention_nodes.core.share import SHARE
from attention_nodes.models.backbones.weights import HubFile


def everyday_words() -> list[str]:
    return (SHARE / "config" / "everyday_things.txt").read_text(encoding="utf-8").splitlines()


def cached_queries(model: HubFile, texts: Sequence[str], prompts: object, query: Callable[[str], Array]) -> Array:
    """A row for each text. They take ten seconds to work out."""
    key = hashlib.sha256(repr((texts, prompts)).encode()).hexdigest()[:16]
    file = model.prepared(cache_folder()).with_suffix(f".{key}.npy")
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(file))
    np.save(content := BytesIO(), queries := np.array(list(map(query, texts)), np.float32))
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content.getvalue())
    return queries
