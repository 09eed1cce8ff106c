"""What only a running system gives: the feedback on goals, and its stored captions."""

from __future__ import annotations

from dataclasses import dataclass

from attention_nodes.core.images import Array
from attention_nodes.core.results import Detection, Track


@dataclass(frozen=True)
class FindProgress:
    frames: int
    elapsed_s: float
    found: list[Detection]
    missing: list[str]  # keywords


@dataclass(frozen=True)
class TeachingProgress:
    share: float  # from 0 to 1
    track: Track | None  # None until the next frame
    views: list[Array]  # thumbnails of those kept so far


@dataclass(frozen=True)
class StoredCaption:
    id: str
    words: list[str]
    thumbnail_jpeg: bytes
