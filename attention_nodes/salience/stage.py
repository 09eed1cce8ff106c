"""The salience stage: frames in, candidates out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from attention_nodes.features import Features, check_version
from attention_nodes.geometry import Box, centre, contains, shifted
from attention_nodes.images import CROP_SIDE, Array, Pyramid, checked_image, is_flat
from attention_nodes.messages import Candidate, Candidates, Feedback, Frame, Gains, Revisit
from attention_nodes.relevance_map import NO_PLACES, carried, map_shape, relevance_at, rendered
from attention_nodes.salience.bottom_up import bottom_up_map, proto_objects
from attention_nodes.salience.motion import StreamFollower
from attention_nodes.salience.peaks import NO_PEAKS, Peaks
from attention_nodes.salience.selection import Selection
from attention_nodes.salience.tiles import TileSchedule, coarse_tile, crops_within, still_tiles
from attention_nodes.salience.top_down import BiasedSalience
from attention_nodes.task import Task

FLAT_WARNING = "the image is one flat colour, so there is nothing to attend to; check the lens cap and the exposure"
_PEAKS_PER_MAP = 24


@dataclass(frozen=True)
class Scan:
    """A frame's salience, from which candidates are drawn: once for a stream's frame, in rounds for a still."""

    frame: Frame
    gains: Gains
    pyramid: Pyramid
    salience: Array
    peaks: Peaks
    selection: Selection
    flat: bool

    def candidates(self, count: int, feedback: Feedback | None) -> Candidates:
        frame, task = self.frame, self.gains.task
        places, tracked = _brought_to(frame, task, feedback)
        due = [] if frame.still else tracked[: count // 2]
        revisits = [
            Candidate(*centre(revisit.box), revisit.box, 0.0, revisit.label, revisit.track_id) for revisit in due
        ]
        # Guidance is salience times the task-relevance map (Navalpakkam and Itti 2005, section 3).
        guidance = self.peaks.salience * relevance_at(self.peaks.points, places, task.region)
        for keyword in task.keywords if self.gains.models else ():
            guidance[self.peaks.targets == keyword.name] *= keyword.relevance
        chosen = revisits + self.selection.winners(self.peaks, guidance, tracked, count - len(revisits))
        examined = tuple(candidate.box for candidate in chosen)
        if self.flat:
            chosen = []  # but the tracks' places count as examined, and empty
        crops = np.array([self.pyramid.crop(candidate.box) for candidate in chosen], np.uint8)
        crops = crops.reshape(-1, CROP_SIDE, CROP_SIDE, 3)
        return Candidates(frame, self.gains.feature_version, task, tuple(chosen), crops, examined)


def _brought_to(frame: Frame, task: Task, feedback: Feedback | None) -> tuple[Array, list[Revisit]]:
    """Feedback may be frames old, so it is moved to where its things are now."""
    if feedback is None or feedback.frame.epoch != frame.epoch:
        return NO_PLACES, []
    motion, view = frame.motion_since(feedback.frame), Box(0, 0, frame.width, frame.height)
    moved = [replace(revisit, box=shifted(revisit.box, *motion)) for revisit in feedback.revisits]
    places = carried(feedback.places, feedback.frame, frame) if feedback.task_id == task.id else NO_PLACES
    return places, [revisit for revisit in moved if contains(view, *centre(revisit.box))]


class Salience:
    """`set_gains` and `set_feedback` only swap a reference, so another thread may call them during `step`."""

    def __init__(self, features: Features, first_epoch: int = 0) -> None:
        self._features = features
        self._gains = Gains(features.version, Task(), ())
        self._feedback: Feedback | None = None
        self._follower = StreamFollower(first_epoch)
        self._episode: tuple[int, int] | None = None
        self._schedule = TileSchedule()

    def set_gains(self, gains: Gains) -> None:
        check_version(self._features, gains.feature_version, "biasing")
        self._gains = gains

    def set_feedback(self, feedback: Feedback) -> None:
        self._feedback = feedback

    def step(self, image: Array, stamp_ns: int, frame_id: str, budget: int) -> tuple[Candidates, Scan]:
        pyramid, gains = Pyramid(checked_image(image)), self._gains
        frame = self._follower.follow(pyramid, stamp_ns, frame_id)
        if self._episode != (frame.epoch, gains.task.id):
            self._episode = frame.epoch, gains.task.id
            self._selection, self._schedule = Selection(frame), TileSchedule()
        self._selection.advance(frame)
        scan = self._scan(frame, gains, pyramid, self._selection, budget, _PEAKS_PER_MAP)
        return scan.candidates(crops_within(budget), self._feedback), scan

    def scan_still(self, image: Array, fixations: int) -> Scan:
        """Leaves the stream's state alone."""
        pyramid = Pyramid(checked_image(image))
        frame = Frame(0, "", pyramid.width, pyramid.height, still=True)
        return self._scan(frame, self._gains, pyramid, Selection(frame), None, _PEAKS_PER_MAP + 2 * fixations)

    def _scan(
        self, frame: Frame, gains: Gains, pyramid: Pyramid, selection: Selection, budget: int | None, most_peaks: int
    ) -> Scan:
        flat = is_flat(pyramid[0])
        salience: Array
        if flat:
            salience, peaks = np.zeros(map_shape(frame), np.float32), NO_PEAKS
        elif not gains.models:
            salience = cv2.resize(bottom_up_map(pyramid), map_shape(frame)[::-1])
            peaks = proto_objects(salience, frame.width, frame.height, gains.task.region, most_peaks)
        else:
            biased = BiasedSalience(self._features, gains, pyramid, frame, most_peaks)
            if budget is None:
                tiles = still_tiles(pyramid)
            else:
                biased.add(coarse := coarse_tile(pyramid, budget))
                guidance = biased.map * rendered(NO_PLACES, gains.task.region, frame)
                tiles = self._schedule.next_tiles(pyramid, coarse, guidance, budget)
            for tile in tiles:
                biased.add(tile)
            salience, peaks = biased.map, biased.peaks
        return Scan(frame, gains, pyramid, salience, peaks, selection, flat)
