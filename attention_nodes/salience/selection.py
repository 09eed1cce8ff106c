"""Winner-take-all and inhibition of return (Navalpakkam and Itti 2005, section 2)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box, covered, grown, pairwise_overlaps
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidate
from attention_nodes.core.peaks import Peaks

_RETURN_S = 0.3  # time constant of inhibition of return
_MOST_INHIBITED = 128  # boxes; older ones have faded
_TRACK_REACH = 1.6  # times a track's box: the peak of a narrow object can lie beside it


def _same_thing(peaks: Peaks, boxes: Array, targets: Array) -> tuple[Array, Array]:
    """The pairs of a peak and a box that look at one thing, as indices. A cup on an attended table is something new."""
    peak, box = np.nonzero(covered(peaks.points, boxes))
    same = pairwise_overlaps(peaks.boxes[peak], boxes[box]) > np.where(peaks.targets[peak] == targets[box], 0.2, 0.5)
    return peak[same], box[same]


class Selection:
    """Remembers where attention has been. It takes maxima: the integrate-and-fire network would only add timing."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._boxes: Array = np.zeros((0, 4))
        self._targets: Array = np.zeros(0, str)
        self._strengths: Array = np.zeros(0)

    def advance(self, frame: Frame) -> None:
        self._boxes = frame.propagated(self._boxes, self._frame)
        self._strengths = self._strengths * math.exp((self._frame.age_s - frame.age_s) / _RETURN_S)
        self._frame = frame

    def visits(self, target: str) -> int:
        return int((self._targets == target).sum())

    def winners(self, peaks: Peaks, guidance: Array, tracked: Sequence[Candidate], count: int) -> list[Candidate]:
        """The peaks of highest guidance, each inhibiting its surroundings. What is tracked needs no finding."""
        inhibition, (peak, box) = np.zeros(len(guidance)), _same_thing(peaks, self._boxes, self._targets)
        np.maximum.at(inhibition, peak, self._strengths[box])
        labels = np.array([revisit.target for revisit in tracked], str)
        on_track = covered(
            peaks.points, [grown(revisit.box, _TRACK_REACH if revisit.track_score else 1) for revisit in tracked]
        ) & (peaks.targets[:, None] == labels)
        guidance = guidance * (1 - inhibition) * ~on_track.any(axis=1)
        chosen: list[int] = []
        while len(chosen) < count and guidance.max(initial=0) > 0:
            chosen.append(winner := int(guidance.argmax()))
            guidance[_same_thing(peaks, peaks.boxes[[winner]], peaks.targets[[winner]])[0]] = 0
            guidance[winner] = 0
        keep = np.s_[:] if self._frame.still else np.s_[-_MOST_INHIBITED:]
        self._boxes = np.vstack([self._boxes, peaks.boxes[chosen]])[keep]
        self._targets = np.concatenate([self._targets, peaks.targets[chosen]])[keep]
        self._strengths = np.concatenate([self._strengths, np.ones(len(chosen))])[keep]
        return [
            Candidate(
                x=float(peaks.points[n, 0]),
                y=float(peaks.points[n, 1]),
                box=Box(*peaks.boxes[n].tolist()),
                salience=float(peaks.salience[n]),
                target=str(peaks.targets[n]),
            )
            for n in chosen
        ]
