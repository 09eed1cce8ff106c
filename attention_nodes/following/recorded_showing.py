"""Teaching by following, on frames that are not the stream's."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.frames import nanoseconds
from attention_nodes.core.images import Array
from attention_nodes.core.model import Profile
from attention_nodes.core.optics import CameraState
from attention_nodes.core.settings import Settings
from attention_nodes.following.showing import Showing
from attention_nodes.following.stage import Following


def shown(profile: Profile, settings: Settings, frames: Iterable[tuple[Array, float | Fraction]], box: Any) -> Showing:
    """The views of a box of the first of some images, each with its stamp in seconds."""
    following, track_id = Following(profile, settings), 0
    for image, stamp in frames:
        following.step(image, nanoseconds(stamp), "camera", CameraState())
        following.learn()
        track_id = track_id or following.follow_box(box, gather=True)
    if not track_id:
        raise AttentionError("there are no frames; give (image, stamp) pairs, starting with the box's frame")
    return following.showings[track_id]
