"""The four stages, wired together in one process."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from tqdm import tqdm

from attention_nodes.biasing.stage import Biasing, Knowledge
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.images import Array, checked_image
from attention_nodes.core.messages import Recipe, Report
from attention_nodes.core.optics import Calibration, CameraState, checked_depth, checked_pose
from attention_nodes.core.results import (
    Annotation,
    Detection,
    Explanation,
    Fixation,
    Glance,
    LearnedWords,
    TaughtObject,
)
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import Keywords, Target, Task, as_keywords, checked_region
from attention_nodes.long_term.captions import checked_caption
from attention_nodes.long_term.catalogue import add_example, forget, smallest_sides, taught_objects
from attention_nodes.long_term.damage import log_warning
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.long_term.store import Store
from attention_nodes.models.profiles import load_profile
from attention_nodes.recognition.stage import Recognition, in_order
from attention_nodes.salience.stage import FLAT_WARNING, Salience, Scan
from attention_nodes.words.stage import Words, annotate, checked_recipe
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.scene import Scene
from attention_nodes.working_memory.stage import WorkingMemory

_PICTURES_WORTH_A_BAR = 10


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
        ontology: str | os.PathLike[str] | None = None,
        threads: int = Settings.threads,
        provider: str = Settings.provider,
        budget: int = Settings.budget,
        threshold: float = Settings.threshold,
        flicker: float = Settings.flicker,
        prior: float = Settings.prior,
        remember_for: float = Settings.remember_for,
        gaze_range: float = Settings.gaze_range,
    ) -> None:
        """`memory` is a folder that keeps what is taught. docs/parameters.md describes the rest."""
        self._settings = Settings(
            profile,
            os.fspath(weights or ""),
            threads,
            provider,
            budget=budget,
            threshold=threshold,
            flicker=flicker,
            prior=prior,
            remember_for=remember_for,
            gaze_range=gaze_range,
        )
        self._store = Store(None if memory is None else Path(memory).expanduser().absolute())
        self._working_memory = WorkingMemory(load_ontology(os.fspath(ontology or "")), self._settings)
        self._profile = load_profile(self._settings)
        self._biasing, self._words = Biasing(self._profile, self._store), Words(self._profile, self._store)
        self._salience, self._recognition = Salience(self._profile), Recognition(self._profile)
        self._knowledge: Knowledge | None = None
        self._share_objects()
        self._working_memory.restore(Task(), self._store.saved.experience())

    def teach(
        self,
        name: str,
        image: Array,
        boxes: Iterable[Sequence[float]] | None = None,
        mask: Array | None = None,
        *,
        parent: str = "",
        instance: str = "",
        negative: bool = False,
    ) -> int:
        """Add an example, marking all of the object in the picture by boxes or a mask. Returns the example's id.

        `parent` places the object under a class. `instance` names which one this is, so that a search can favour it.
        `negative` makes it a correction: what is marked is not this object.
        """
        example_id = add_example(self._store, checked_teaching(name, image, boxes, mask, parent, instance, negative))
        self._share_objects()
        return example_id

    def learn_words(
        self,
        captions: Iterable[tuple[Array, Iterable[str]]] = (),
        *,
        context: bool = True,
        segments: bool = False,
        seed: int = 0,
    ) -> LearnedWords:
        """Add pictures with the words for what is in them, and learn from all captions so far.

        `context` lets neighbouring patches inform each other. In the `paper` profile, `segments` cuts pictures by
        Normalized Cuts and not by a grid, and a `seed` above 0 starts from random values.
        """
        recipe = checked_recipe(self._profile, Recipe(bool(context), bool(segments), seed))
        self._store.add_captions(_numbered(captions))
        with tqdm(total=100, desc="learning words", bar_format="{l_bar}{bar}| {remaining}", disable=None) as bar:
            learned = self._words.learn(recipe, lambda share: bar.update(round(100 * share) - bar.n))
        self._share_objects()
        return learned

    def annotate(self, image: Array) -> Annotation:
        """Label every part of a picture with one of the learned words."""
        return annotate(self._profile, self._words.model(), image)

    def list_objects(self) -> list[TaughtObject]:
        return taught_objects(self._store)

    def forget(self, name: str, example_id: int | None = None) -> None:
        """Forget an object, or only one of its examples."""
        forget(self._store, name, example_id)
        self._share_objects()
        if emptiness := self._working_memory.targets.current.emptiness():
            log_warning(emptiness)

    def set_task(self, keywords: Keywords, region: Sequence[float] | str | None = None) -> None:
        """Search for what the keywords make relevant, anywhere, or in a box or a named region. {} is free viewing."""
        checked = as_keywords(keywords), checked_region(region)
        self._learn(self._working_memory.targets_of(checked[0]))  # first, so that a failure leaves the old task
        self._working_memory.set_task(*checked)

    def explain(self, entity: str, keywords: Keywords | None = None) -> Explanation:
        """Why a taught object or a word of the ontology is relevant, or not, to the keywords or the current task."""
        return self._working_memory.explain(entity, None if keywords is None else as_keywords(keywords))

    def look(
        self, image: Array, fixations: int = 20, *, calibration: Calibration | None = None, depth: Array | None = None
    ) -> Glance:
        """Attend to a still, with at most so many fixations. Nothing carries over to other calls."""
        if not isinstance(fixations, numbers.Integral) or fixations < 1:
            raise AttentionError(f"fixations is {fixations!r}; ask for a whole number of at least 1")
        self._bias()
        scan = self._salience.scan_still(
            image, fixations, _camera(image, calibration, depth), smallest_sides(self._store)
        )
        scratch, feedback = Scene(self._settings), None
        scanpath: list[Fixation] = []
        while True:
            batch = scan.candidates(min(self._profile.scanner.fixations_per_round, fixations - len(scanpath)), feedback)
            sightings = self._recognition.recognise(batch, self._settings.threshold)
            report, feedback = scratch.observe(sightings, batch.task)
            scanpath += sightings.fixations
            if len(scanpath) == fixations or not batch.candidates:
                return _glance(scan, in_order(scanpath), report, scratch)

    def step(
        self,
        image: Array,
        stamp: float | Fraction,
        *,
        calibration: Calibration | None = None,
        depth: Array | None = None,
        pose: Array | None = None,
        frame_id: str = "camera",
        fixed_frame: str = "world",
    ) -> Glance:
        """Attend to a stream's next frame, taken at `stamp` seconds. An earlier stamp than the last starts afresh.

        `calibration` adds bearings. With it, `depth` (registered; uint16 millimetres or float metres) adds positions,
        and `pose` (4x4, from the optical frame to a fixed one) puts them in the fixed frame.
        """
        if not isinstance(stamp, numbers.Real) or not math.isfinite(stamp):
            raise AttentionError(f"the stamp is {stamp!r}; give the frame's time in seconds")
        self._bias()
        camera = _camera(image, calibration, depth, pose, fixed_frame)
        batch, scan = self._salience.step(image, round(stamp * 10**9), frame_id, self._settings, camera)
        sightings = self._recognition.recognise(batch, self._settings.threshold)
        report, feedback = self._working_memory.observe(sightings)
        self._salience.set_feedback(feedback)
        return _glance(scan, sightings.fixations, report, self._working_memory.scene)

    def where_is(self, name: str = "") -> list[Detection]:
        """Each instance of an object or a class, or of everything, as it was last seen; the most recent first."""
        return self._working_memory.where_is(name)

    def clear_remembered(self, name: str = "") -> int:
        """Forget where things were seen, but not what was taught. Returns how many entries went."""
        return self._working_memory.clear_remembered(name)

    def likely_places(self) -> Array:
        """The mean task-relevance map over all frames with this task's keywords, fixed to the camera. 1 is neutral."""
        return self._working_memory.likely_places()

    def save(self) -> None:
        """Keep what streams have shown in the memory folder: likely places, likely sizes and co-occurrences."""
        if self._store.folder.path is None:
            raise AttentionError("there is nowhere to save; make the Attention with memory=FOLDER")
        self._store.refresh()  # another process may have forgotten an object
        self._share_objects()
        self._store.saved.save_experience(self._working_memory.experience.to_document())

    def _share_objects(self) -> None:
        self._working_memory.set_objects(self.list_objects(), self._store.vocabulary.learned.neighbours)

    def _learn(self, targets: Sequence[Target]) -> None:
        """Learning waits until here, so that many pictures cost one fit."""
        examples, vocabulary = self._store.examples, self._store.vocabulary
        if not (backlog := self._biasing.step(targets)).done:
            quiet = None if backlog.unread > _PICTURES_WORTH_A_BAR else True
            with tqdm(total=backlog.pictures, desc="learning", unit="picture", disable=quiet) as bar:
                while not (backlog := self._biasing.step(targets)).done:
                    bar.update(backlog.pictures - backlog.unread - bar.n)
        if self._store.examples is not examples or self._store.vocabulary is not vocabulary:
            self._share_objects()  # a picture had gone, because another process has forgotten it

    def _bias(self) -> None:
        self._learn(self._working_memory.targets.current.targets)
        if (knowledge := self._biasing.learned) is not self._knowledge:
            self._recognition.set_models(knowledge.models)
            self._knowledge = knowledge
        self._salience.set_gains(knowledge.gains_for(self._working_memory.targets))


def _numbered(captions: Iterable[tuple[Array, Iterable[str]]]) -> Iterator[tuple[Array, tuple[str, ...]]]:
    for number, (image, words) in enumerate(captions, start=1):
        with about(f"caption {number}"):
            yield checked_caption(image, words)


def _camera(
    image: Array, calibration: Calibration | None, depth: Array | None, pose: Array | None = None, fixed_frame: str = ""
) -> CameraState:
    if calibration is None and depth is None and pose is None:
        return CameraState()
    if not isinstance(calibration, Calibration):
        raise AttentionError("depth and pose need the camera's calibration; give Calibration(fx, fy, cx, cy)")
    depth = None if depth is None else checked_depth(depth, *checked_image(image).shape[1::-1])
    return CameraState(calibration, depth, None if pose is None else checked_pose(pose), fixed_frame)


def _glance(scan: Scan, fixations: Iterable[Fixation], report: Report, scene: Scene) -> Glance:
    task, known = scan.gains.task, [model.name for model in scan.gains.models]
    relevance, warning = scene.relevance_map(task, scan.frame), FLAT_WARNING if scan.flat else task.emptiness(known)
    return Glance(list(fixations), list(report.detections), scan.field.salience, relevance, warning, report.gaze_target)
