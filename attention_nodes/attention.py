"""The four stages, wired together in one process."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from attention_nodes.biasing.stage import Biasing, Knowledge, forget, taught_objects
from attention_nodes.biasing.store import Store
from attention_nodes.errors import AttentionError
from attention_nodes.features import load_features
from attention_nodes.images import Array
from attention_nodes.memory.stage import WorkingMemory
from attention_nodes.recognition.stage import Recognition, in_order
from attention_nodes.results import Fixation, Glance, TaughtObject
from attention_nodes.salience.stage import FLAT_WARNING, Salience
from attention_nodes.settings import Settings
from attention_nodes.task import Keyword, checked_box

_FIXATIONS_PER_ROUND = 5


class Attention:
    """Visual attention. Images are BGR uint8; boxes are (x, y, width, height) in pixels from the top-left corner.

    Bad input raises `AttentionError` and changes nothing. An instance is for one thread at a time.
    """

    def __init__(
        self,
        profile: str = Settings.profile,
        memory: str | os.PathLike[str] | None = None,
        *,
        weights: str | os.PathLike[str] | None = None,
        threads: int = Settings.threads,
        budget: int = Settings.budget,
        threshold: float = Settings.threshold,
    ) -> None:
        """`memory` is a folder that keeps what is taught. docs/parameters.md describes the rest."""
        self._settings = Settings(profile, os.fspath(weights or ""), threads, budget=budget, threshold=threshold)
        store = Store(None if memory is None else Path(memory).expanduser().absolute())
        features = load_features(self._settings)
        self._biasing, self._working_memory = Biasing(features, store), WorkingMemory()
        self._salience, self._recognition = Salience(features), Recognition(features)
        self._knowledge: Knowledge | None = None
        self._relevance_sum: Array = np.ones((1, 1))
        self._relevance_count = 0

    def teach(
        self, name: str, image: Array, boxes: Iterable[Sequence[float]] | None = None, mask: Array | None = None
    ) -> int:
        """Add an example, marking every instance in the picture by boxes or a mask. Returns the example's id."""
        return self._biasing.teach(name, image, boxes, mask)

    def list_objects(self) -> list[TaughtObject]:
        return taught_objects(self._biasing.store)

    def forget(self, name: str, example_id: int | None = None) -> None:
        """Forget an object, or only one of its examples."""
        forget(self._biasing.store, name, example_id)

    def set_task(self, keywords: Mapping[str, float], region: Sequence[float] | None = None) -> None:
        """Search for taught objects, weighted by relevance, anywhere or within a box. {} is free viewing."""
        if not isinstance(keywords, Mapping):
            raise AttentionError(f"the task is {keywords!r}; give names with relevances, such as {{'cup': 2.0}}")
        self._working_memory.set_task(
            [Keyword(name, relevance) for name, relevance in keywords.items()],
            None if region is None else checked_box(region, "region"),
            known=[taught.name for taught in self.list_objects()],
        )
        self._relevance_sum, self._relevance_count = np.ones((1, 1)), 0
        self._bias()

    def look(self, image: Array, fixations: int = 20) -> Glance:
        """Attend to a still, with at most so many fixations. Nothing carries over to or from other calls."""
        if not isinstance(fixations, numbers.Integral) or fixations < 1:
            raise AttentionError(f"fixations is {fixations!r}; ask for a whole number of at least 1")
        self._bias()
        scan, task = self._salience.scan_still(image, fixations), self._working_memory.targets.current
        scratch, feedback = WorkingMemory(task), None
        scanpath: list[Fixation] = []
        while True:
            batch = scan.candidates(min(_FIXATIONS_PER_ROUND, fixations - len(scanpath)), feedback)
            sightings = self._recognition.recognise(batch, self._settings.threshold)
            report, feedback = scratch.observe(sightings)
            scanpath += sightings.fixations
            if len(scanpath) == fixations or not batch.candidates:
                break
        relevance, warning = scratch.relevance_map(scan.frame), FLAT_WARNING if scan.flat else ""
        return Glance(list(in_order(scanpath)), list(report.detections), scan.salience, relevance, warning)

    def step(self, image: Array, stamp: float | Fraction) -> Glance:
        """Attend to a stream's next frame, taken at `stamp` seconds. An earlier stamp than the last starts afresh."""
        if not isinstance(stamp, numbers.Real) or not math.isfinite(stamp):
            raise AttentionError(f"the stamp is {stamp!r}; give the frame's time in seconds")
        self._bias()
        batch, scan = self._salience.step(image, round(stamp * 10**9), "", self._settings.budget)
        sightings = self._recognition.recognise(batch, self._settings.threshold)
        report, feedback = self._working_memory.observe(sightings)
        self._salience.set_feedback(feedback)
        relevance = self._working_memory.relevance_map(scan.frame)
        if relevance.shape != self._relevance_sum.shape:
            self._relevance_sum, self._relevance_count = np.zeros(relevance.shape), 0
        self._relevance_sum += relevance
        self._relevance_count += 1
        warning = FLAT_WARNING if scan.flat else ""
        return Glance(list(sightings.fixations), list(report.detections), scan.salience, relevance, warning)

    def likely_places(self) -> Array:
        """The mean task-relevance map over the stream since the task was set, fixed to the camera. 1 is neutral."""
        return self._relevance_sum / max(self._relevance_count, 1)

    def _bias(self) -> None:
        """Learning waits until here, so that many pictures cost one fit."""
        knowledge = self._biasing.knowledge()
        if knowledge is not self._knowledge:
            self._recognition.set_models(knowledge.models)
            self._knowledge = knowledge
        self._salience.set_gains(knowledge.gains_for(self._working_memory.targets.current))
