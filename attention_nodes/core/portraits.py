"""A thumbnail and a measure of a thing, for the object map, which has no frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attention_nodes.core.cuboids import points_of, upright_cuboid
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, grown, scaled, shares_inside
from attention_nodes.core.images import THUMBNAIL_CONTEXT, Array, thumbnail_jpeg
from attention_nodes.core.messages import Portrait
from attention_nodes.core.optics import CameraState

_DEPTH_SAMPLES = 48  # along a side
_SURFACE_POINTS = 48
_SHOWN = 0.02  # of a person's box that is in a thumbnail, or of the thumbnail that is in the box


def portrayed(box: Box, frame: Frame, image: Array, camera: CameraState) -> Portrait:
    """Measured by depth alone, since nobody has asked for a mask. The image may be smaller than the frame."""
    jpeg = thumbnail_jpeg(image, scaled(box, image.shape[1] / frame.width))
    if not frame.calibration.fx or not (patch := camera.depth_patch(box, frame.width, _DEPTH_SAMPLES)):
        return Portrait(jpeg, np.zeros((0, 3)))
    points = points_of(patch, patch.surface, frame)
    cuboid = upright_cuboid(points, frame) if frame.shows_whole(box) else None
    some = np.random.default_rng(0).permutation(points)[:_SURFACE_POINTS]  # a stride could pick one column
    return Portrait(jpeg, some, patch.standing_out is not None, cuboid.numbers if cuboid else ())


def discreet(portrait: Portrait, box: Box, animate: Sequence[Box]) -> Portrait:
    """The map keeps no lasting picture of a person or an animal, so nor must that of their hat or chair show one."""
    shown = grown(box, THUMBNAIL_CONTEXT)
    share = max(shares_inside(animate, shown).max(initial=0), shares_inside(shown, animate).max(initial=0))
    return replace(portrait, thumbnail_jpeg=b"") if share > _SHOWN else portrait
