"""The salience stage: frames in, candidates out."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from attention_nodes.core.frames import Frame, Shot, seen_by
from attention_nodes.core.geometry import Box, centre, contains, covered, overlaps
from attention_nodes.core.images import Array, Pyramid, checked_image, is_flat
from attention_nodes.core.messages import Candidate, Candidates, Feedback, Gains
from attention_nodes.core.model import Field, LookRequest, Profile, Scanner, ScanRequest
from attention_nodes.core.optics import CameraState
from attention_nodes.core.peaks import NO_PEAKS, Peaks
from attention_nodes.core.proto_objects import proto_objects
from attention_nodes.core.relevance_map import NEUTRAL_MAP, map_shape, marks_in, places_among, sampled
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import Task
from attention_nodes.salience.guidance import guidance, search_priorities
from attention_nodes.salience.selection import Selection

FLAT_WARNING = "the image is one flat colour, so there is nothing to attend to; check the lens cap and the exposure"
_PEAKS_PER_MAP = 24  # several times a frame's fixations, since inhibition rules many out
_FLICKER_PEAKS = 4  # for each frame


@dataclass(frozen=True)
class Scan:
    """A frame's salience, from which candidates are drawn: once for a stream's frame, again and again for a still."""

    frame: Frame
    gains: Gains
    field: Field
    selection: Selection
    flat: bool
    boost: Array  # a map by which flicker multiplies guidance
    camera: CameraState
    revisits: tuple[Candidate, ...] = ()
    found: tuple[str, ...] = ()

    def candidates(self, count: int, feedback: Feedback | None) -> Candidates:
        frame, task, peaks = self.frame, self.gains.task, self.field.peaks
        known, marks = (
            [one for one in self.revisits if contains(frame.view, one.x, one.y)],
            marks_in(frame, feedback, task.id),
        )
        # One that is not confirmed is worth a crop only if it can be checked.
        affordable = [
            one for n, one in enumerate(known) if one.track_score or not one.check_due or n < self.field.checks
        ]
        revisits = [_revisit(one, peaks) for one in (() if frame.still else affordable[: (count + 1) // 2])]
        values = guidance(peaks, self.gains, frame, marks, self.found) * sampled(self.boost, peaks.points, frame)
        chosen = revisits + self.selection.winners(peaks, values, known, count - len(revisits))
        examined = tuple(candidate.track_id for candidate in revisits)
        # In a flat image the tracks' boxes count as examined, and empty.
        return self._batch([] if self.flat else self._with_depth(chosen), examined, self.field.checks)

    def neglected(self, each: int, feedback: Feedback) -> Candidates:
        """In a still, the best peaks of the targets that others have crowded out."""
        peaks, chosen = self.field.peaks, []
        values = guidance(peaks, self.gains, self.frame, feedback.marks, ())
        for name in (model.name for model in self.gains.models):
            own = peaks.targets == name
            chosen += self.selection.winners(peaks.chosen(own), values[own], (), each - self.selection.visits(name))
        return self._batch(self._with_depth(chosen), (), len(chosen))

    def proposed(self, candidates: Sequence[Candidate]) -> Candidates:
        """Others' candidates in a still, each to be checked on its own merits."""
        return self._batch([replace(one, salience=0.5, proposed=True) for one in candidates], (), len(candidates))

    def _with_depth(self, chosen: list[Candidate]) -> list[Candidate]:
        if self.camera.depth is None:
            return chosen
        return [replace(one, depth=self.camera.depth_within(one.box, self.frame.width)) for one in chosen]

    def _batch(self, chosen: list[Candidate], examined: tuple[int, ...], checks: int) -> Candidates:
        samples, version = self.field.samples(chosen), self.gains.feature_version
        return Candidates(self.frame, version, self.gains.task, tuple(chosen), samples, examined, checks)


def _revisit(revisit: Candidate, peaks: Peaks) -> Candidate:
    """A peak on a confirmed track pulls the box halfway to its own. Fitted only to its last self, a box would drift."""
    on_track = covered(peaks.points, revisit.box)[:, 0] & (peaks.targets == revisit.target)
    box, salience = revisit.box, float(peaks.salience[on_track].max(initial=0))
    if revisit.track_score and on_track.any():
        proposed = peaks.boxes[on_track][peaks.salience[on_track].argmax()]
        if salience > 0.5 and overlaps(proposed, box)[0, 0] > 0.4:
            box = Box(*((proposed + box) / 2).tolist())
    # A small object raises no peak in the frames whose tiles are elsewhere, so a check goes by its earlier peaks.
    salience = max(salience, revisit.salience if revisit.check_due else 0.5)
    x, y = centre(box)
    return replace(revisit, x=x, y=y, box=box, salience=salience)


class _Episode(NamedTuple):
    """The search of one camera's epoch under one task."""

    key: tuple[int, int]
    scanner: Scanner
    selection: Selection


class Salience:
    """`set_gains` and `set_feedback` only swap a reference, so another thread may call them during `search`."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._gains = Gains(profile.version, Task(), (), NEUTRAL_MAP)
        self._feedback: dict[int, Feedback] = {}  # by camera
        self._episodes: dict[int, _Episode] = {}

    def set_gains(self, gains: Gains) -> None:
        self._profile.check_version(gains.feature_version, "biasing")
        self._gains = gains

    def set_feedback(self, feedback: Feedback) -> None:
        self._feedback[feedback.frame.camera] = feedback

    def search(self, given: LookRequest, settings: Settings) -> tuple[Candidates, Scan]:
        frame, gains = given.shot.frame, self._gains
        if not (episode := self._episodes.get(frame.camera)) or episode.key != (frame.epoch, gains.task.id):
            episode = _Episode((frame.epoch, gains.task.id), copy.copy(self._profile.scanner), Selection(frame))
            episode.scanner.restart()  # which gives the copy a state of its own
            self._episodes[frame.camera] = episode
        episode.selection.advance(frame)
        checks = max(sum(one.check_due for one in given.revisits), bool(gains.models))
        priorities, marks = (
            search_priorities(gains, given.found),
            marks_in(frame, self._feedback.get(frame.camera), gains.task.id),
        )
        request = ScanRequest(
            priorities,
            settings.budget,
            _PEAKS_PER_MAP,
            checks,
            change=given.change,
            relevant=places_among(marks, frame, [one.box for one in given.revisits]),
        )
        scan = _scan(episode.scanner, given.shot, gains, episode.selection, request)
        scan = replace(scan, revisits=given.revisits, found=given.found)
        if settings.flicker and not scan.flat:
            scan = _with_flicker(scan, given.change, settings.flicker)
        count = episode.scanner.fixations_per_frame(settings.budget) - scan.field.fixations_forgone
        # The newest feedback, which may have come in while the features were computed.
        return scan.candidates(count, self._feedback.get(frame.camera)), scan

    def scan_still(self, image: Array, fixations: int, camera: CameraState, smallest: Mapping[str, float]) -> Scan:
        """Leaves the stream's state alone."""
        pyramid = Pyramid(checked_image(image))
        frame = seen_by(camera, Frame(0, "camera", pyramid.width, pyramid.height, still=True))
        request = ScanRequest(
            search_priorities(self._gains, ()), 0, _PEAKS_PER_MAP + 2 * fixations, fixations, smallest
        )
        return _scan(self._profile.scanner, Shot(frame, pyramid, camera), self._gains, Selection(frame), request)


def _scan(scanner: Scanner, shot: Shot, gains: Gains, selection: Selection, request: ScanRequest) -> Scan:
    frame, pyramid, camera = shot
    if flat := is_flat(pyramid[0]):
        field = Field(np.zeros(map_shape(frame), np.float32), NO_PEAKS, lambda _: np.zeros(0), request.checks)
    else:
        field = scanner.scan(pyramid, frame, gains, request)
    return Scan(frame, gains, field, selection, flat, NEUTRAL_MAP, camera)


def _with_flicker(scan: Scan, flicker: Array, weight: float) -> Scan:
    """The channel that section 2 names and leaves out. With a task it only favours the targets' own peaks."""
    field = scan.field
    if not scan.gains.models:
        changes = proto_objects(flicker, scan.frame, scan.gains.task.area(scan.frame), _FLICKER_PEAKS)
        field = replace(field, salience=np.maximum(field.salience, flicker), peaks=Peaks.joined([field.peaks, changes]))
    return replace(scan, field=field, boost=1 + weight * flicker)
