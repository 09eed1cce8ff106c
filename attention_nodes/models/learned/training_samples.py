"""What one picture teaches about one object. It depends on nothing else, so it is worked out once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from attention_nodes.core.geometry import Box, box_around, box_codes, centre, covered, decoded_boxes, overlaps, side
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.model import Arrays, TrainingSample
from attention_nodes.core.peaks import local_maxima
from attention_nodes.models.backbones.dead_leaves import dead_leaves
from attention_nodes.models.learned.backdrops import collage, cut_out_mask, laid_on, staged
from attention_nodes.models.learned.cells import LabelledCells, View, close_ups, labelled, relit, whole_views
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.gains import HARD_CELLS, fit_gains
from attention_nodes.models.learned.verification import WHOLE_BOX, describe_for_verification

# Crops and cells from each picture. They set the time of teaching, and were tuned with it for F1 on the search sets.
_TARGET_CROPS = 24
_DISTRACTOR_CROPS = 20
_RANDOM_CROPS = 12
_NEAR_MISSES = 12
_CHECKED_TARGETS, _CHECKED_DISTRACTORS, _CHECKED_NEAR_MISSES = 4, 5, 2
_REFUSED_CROPS = 8
_ORDINARY_CELLS = 900


class Descriptors(NamedTuple):
    """Crops, as screening and verification see them. Verification sees fewer, since it is slow."""

    screening: Array
    looks: Array  # tells an object from what was never taught
    details: Array  # tells look-alikes apart

    def emptied(self) -> Descriptors:
        return Descriptors(*(rows[:0] for rows in self))


@dataclass(frozen=True)
class Clutter:
    """Background that is no object: all there is to go on when a picture is cut tightly around its object."""

    cells: Array
    crops: Descriptors


class LabelledCrops(NamedTuple):
    target: Descriptors
    target_boxes: Array  # per screened crop of the target: the code of the true box
    other: Descriptors
    refused: Descriptors  # what the user has said is not the object
    staged: bool = False  # its background is generated

    def flat(self) -> Arrays:
        return *self.target, self.target_boxes, *self.other, *self.refused, np.array([self.staged])

    @staticmethod
    def from_flat(arrays: Arrays) -> LabelledCrops:
        target, other, refused = (Descriptors(*arrays[n : n + 3]) for n in (0, 4, 7))
        return LabelledCrops(target, arrays[3], other, refused, bool(arrays[10][0]))


def _described(features: Features, screened: Sequence[Array], checked: Sequence[Array]) -> Descriptors:
    with ThreadPoolExecutor(max_workers=1) as helper:
        screening = helper.submit(features.describe, np.stack(screened))
        verification = describe_for_verification(features, np.stack(checked), [WHOLE_BOX] * len(checked))
    return Descriptors(screening.result(), *verification)


def generic_clutter(features: Features) -> Clutter:
    random, image = np.random.default_rng(0), dead_leaves(0, 256)
    boxes = [box_around(*random.uniform(30, 226, 2), *random.uniform(16, 80, 2)) for _ in range(32)]
    crops = [Pyramid(image).crop(box) for box in boxes]
    crops += [np.full_like(crops[0], grey) for grey in (0, 128, 255)]
    cells = features.cells(image)
    return Clutter(cells.reshape(-1, cells.shape[2]), _described(features, crops, crops[-8:]))


def training_sample(
    features: Features, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box], clutter: Clutter
) -> TrainingSample:
    """Seeded by the picture, so that the result depends on nothing else."""
    random, picture = np.random.default_rng(int(image[::7, ::7].sum())), Pyramid(image)
    nothing = clutter.crops.emptied()
    cells = LabelledCells(clutter.cells[:0], np.zeros(0), np.zeros((0, 4)), clutter.cells[:0])
    labelled_crops = LabelledCrops(nothing, np.zeros((0, 4)), nothing, nothing)
    if boxes:
        cells, labelled_crops = _shown(features, _scene(picture, boxes, mask, random), clutter, random)
    if refused:
        # Only the marked boxes count: the rest of a corrected picture may well show the object.
        crops = [picture.crop(box) for box in _around(refused, _REFUSED_CROPS * min(len(refused), 4), 0.1, random)]
        wrong = labelled(features, [*close_ups(features, picture, refused, None, random)]).target.astype(np.float16)
        cells = cells._replace(background=np.vstack([cells.background, wrong]))
        labelled_crops = labelled_crops._replace(refused=_described(features, crops, crops))
    return TrainingSample(cells, labelled_crops.flat())


class _Scene(NamedTuple):
    picture: Pyramid
    boxes: Sequence[Box]
    mask: Pyramid | None = None
    backdrop: Pyramid | None = None  # with a mask
    staged: bool = False


def _scene(picture: Pyramid, boxes: Sequence[Box], mask: Array | None, random: np.random.Generator) -> _Scene:
    cut_out = cut_out_mask(picture[0], boxes)
    if (mask := cut_out if mask is None else mask) is None:
        return _Scene(picture, boxes)
    backdrop = collage(picture, max(boxes, key=side), random)
    if cut_out is not None:
        image, boxes, mask = staged(picture[0], boxes, mask, backdrop)
        picture = Pyramid(image)
    return _Scene(picture, boxes, Pyramid(mask), Pyramid(backdrop), cut_out is not None)


def _target_crops(scene: _Scene, boxes: Sequence[Box], random: np.random.Generator) -> list[Array]:
    """Of a masked object, all but every third are on other backgrounds."""
    crops = list(map(scene.picture.crop, boxes))
    if scene.mask and scene.backdrop:
        for n in (n for n in range(len(boxes)) if n % 3):
            behind = scene.backdrop.crop(_anywhere(Box(0, 0, 60, 60), scene.backdrop, random))
            crops[n] = laid_on(behind, crops[n], scene.mask.crop(boxes[n]))
    return crops


def _shown(
    features: Features, scene: _Scene, clutter: Clutter, random: np.random.Generator
) -> tuple[LabelledCells, LabelledCrops]:
    """Most of the time goes on the features, which a second thread shares. Only this one draws random numbers."""

    picture, boxes, mask, *_ = scene

    def varied(crops: Iterable[Array]) -> list[Array]:
        return [_varied(crop, n, random) for n, crop in enumerate(crops)]

    def clear(some: list[Box]) -> list[Box]:
        return [box for box in some if overlaps(box, boxes).max() < 0.2]

    with ThreadPoolExecutor(max_workers=1) as helper:
        views = helper.submit(whole_views, features, picture, boxes, mask)
        near_views = list(close_ups(features, picture, boxes, mask, random))
        truths = [boxes[n % len(boxes)] for n in range(_TARGET_CROPS)]
        jittered = _around(boxes, _TARGET_CROPS, 0.16, random)
        codes = box_codes(truths, np.array(list(map(centre, jittered))), np.array(jittered)[:, 2:])
        anywhere = clear([_anywhere(box, picture, random) for box in truths[:_RANDOM_CROPS]])
        beside = clear([_near_miss(box, random) for box in truths[:_NEAR_MISSES]])
        checked = _target_crops(scene, _around(boxes, _CHECKED_TARGETS, 0.1, random), random)
        target = _described(features, varied(_target_crops(scene, jittered, random)), checked)

    cells = labelled(features, [*views.result(), *near_views])
    gains = fit_gains([cells], clutter.cells, rounds=1)
    distractors = clear(_distractors(features, views.result(), gains, boxes))
    checked = list(map(picture.crop, distractors[:_CHECKED_DISTRACTORS] + beside[:_CHECKED_NEAR_MISSES]))
    screened, nothing = varied(map(picture.crop, distractors + beside + anywhere)), clutter.crops.emptied()
    other = _described(features, screened, checked) if checked else nothing
    return _thinned(cells, gains), LabelledCrops(target, codes, other, nothing, scene.staged)


def _around(boxes: Sequence[Box], count: int, spread: float, random: np.random.Generator) -> list[Box]:
    """The first few as they are, and then each in turn, jittered."""
    return [
        boxes[n] if n < min(len(boxes), 4) else _jittered(boxes[n % len(boxes)], random, spread) for n in range(count)
    ]


def _jittered(box: Box, random: np.random.Generator, spread: float) -> Box:
    """The box as salience might propose it."""
    size = np.array(box[2:])
    x, y = np.array(centre(box)) + random.normal(0, spread, 2) * size
    return box_around(x, y, *size * np.exp(random.normal(0, 1.5 * spread) + random.normal(0, 0.7 * spread, 2)))


def _anywhere(box: Box, picture: Pyramid, random: np.random.Generator) -> Box:
    x, y = random.uniform(0, (picture.width, picture.height))
    return box_around(x, y, *_jittered(box, random, 0.3)[2:])


def _near_miss(box: Box, random: np.random.Generator) -> Box:
    """A part of the object, or its surroundings. Unless these are refused, a track slides off onto them."""
    angle, zoom = random.uniform(0, 2 * np.pi), random.choice([0.4, 1.0, 1.0, 2.5])
    reach = 0.8 if zoom == 1 else 0.3
    x, y = np.array(centre(box)) + reach * np.array([np.cos(angle), np.sin(angle)]) * box[2:]
    return box_around(x, y, zoom * box.width, zoom * box.height)


def _varied(crop: Array, n: int, random: np.random.Generator) -> Array:
    """Never mirrored: an arrow to the left is not an arrow to the right."""
    return relit(cv2.GaussianBlur(crop, (0, 0), random.uniform(0.3, 1.3)) if n % 2 else crop, random)


def _distractors(features: Features, views: Sequence[View], gains: Array, targets: Sequence[Box]) -> list[Box]:
    """The other places in the picture that the object's gains would draw attention to."""
    peaks: list[tuple[float, list[float]]] = []
    for view in views:
        responses = view.cells @ gains[:-1] + gains[-1]
        odds = np.ascontiguousarray(responses[..., 0])
        at = local_maxima(odds, np.ones(odds.shape, bool), 2 * _DISTRACTOR_CROPS)
        points = (np.column_stack(at[::-1]) * features.stride + features.origin) / view.zoom
        boxes = decoded_boxes(responses[at][:, 1:], points, 1 / view.zoom)
        clear = ~(covered(points, targets) | (overlaps(boxes, targets) > 0.2)).any(axis=1)
        peaks += zip(odds[at][clear].tolist(), boxes[clear].tolist(), strict=True)
    return [Box(*box) for _, box in sorted(peaks, reverse=True)[:_DISTRACTOR_CROPS]]


def _thinned(cells: LabelledCells, gains: Array) -> LabelledCells:
    """Keeps the background that looks most like the object and a sample of the rest, to bound a sample's memory."""
    keep = np.arange(len(cells.background)) % (len(cells.background) // _ORDINARY_CELLS + 1) == 0
    keep[np.argsort(-(cells.background @ gains[:-1, 0]), kind="stable")[:HARD_CELLS]] = True
    return cells._replace(background=cells.background[keep].astype(np.float16))
