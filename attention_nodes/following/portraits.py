"""A thumbnail and a measure of each held object, now and then, for working memory, which has no frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from attention_nodes.core.cuboids import points_of, upright_cuboid
from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import clipped, side
from attention_nodes.core.images import thumbnail_jpeg
from attention_nodes.core.messages import Held
from attention_nodes.core.results import TrackState
from attention_nodes.core.task import UNKNOWN

_EVERY_S = 0.5
_WHOLE = 0.97  # of its side, in the picture
_DEPTH_SAMPLES = 48


class Portraits:
    def __init__(self) -> None:
        self._last: dict[int, tuple[Frame, Held]] = {}

    def added(self, tracks: Sequence[Held], shot: Shot) -> tuple[Held, ...]:
        """A frame gets the same answer however often it is asked about."""
        self._last = {one.id: self._last[one.id] for one in tracks if one.id in self._last}
        return tuple(self._with_portrait(one, shot) for one in tracks)

    def _with_portrait(self, held: Held, shot: Shot) -> Held:
        frame, last = shot.frame, self._last.get(held.id)
        if held.state is not TrackState.TRACKING or held.label == UNKNOWN:
            return held
        if last is None or frame.age_s - last[0].age_s >= _EVERY_S:
            self._last[held.id] = last = frame, _portrayed(held, shot)
        return replace(held, thumbnail_jpeg=last[1].thumbnail_jpeg, cuboid=last[1].cuboid) if last[0] is frame else held


def _portrayed(held: Held, shot: Shot) -> Held:
    """Measured by depth alone, since nobody has asked for a mask."""
    frame, box, cuboid = shot.frame, held.box, None
    whole = side(clipped(box, frame.width, frame.height)) > _WHOLE * side(box)
    if whole and frame.calibration.fx and (patch := shot.camera.depth_patch(box, frame.width, _DEPTH_SAMPLES)):
        cuboid = upright_cuboid(points_of(patch, patch.surface, frame), frame)
    return replace(held, thumbnail_jpeg=thumbnail_jpeg(shot.pyramid[0], box), cuboid=cuboid.numbers if cuboid else ())
