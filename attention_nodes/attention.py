"""The stages, wired together in one process."""

from __future__ import annotations

import numbers
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from tqdm import tqdm

from attention_nodes.biasing.stage import Biasing, Knowledge
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.frames import Shot, nanoseconds
from attention_nodes.core.images import Array, Pyramid, checked_image
from attention_nodes.core.messages import Recipe, Sightings
from attention_nodes.core.optics import Calibration, checked_camera
from attention_nodes.core.results import (
    Annotation,
    Detection,
    Explanation,
    Glance,
    LearnedWords,
    Recollection,
    TaughtObject,
    TaughtViews,
)
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import (
    Keywords,
    Target,
    Task,
    as_keywords,
    check_labels,
    checked_name,
    checked_region,
    unknown_track,
)
from attention_nodes.following.recorded_showing import shown
from attention_nodes.following.stage import Following
from attention_nodes.grounding.in_process import DelayedGrounding
from attention_nodes.grounding.stage import Grounding
from attention_nodes.long_term.captions import checked_caption
from attention_nodes.long_term.catalogue import (
    add_example,
    forget,
    latest_corrections,
    shown_example,
    smallest_sides,
    taught_objects,
)
from attention_nodes.long_term.damage import log_warning
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.long_term.store import Store
from attention_nodes.models.profiles import load_detector, load_profile, load_word_check
from attention_nodes.recognition.stage import Recognition, in_order
from attention_nodes.salience.stage import FLAT_WARNING, Salience
from attention_nodes.shape.stage import Shaping
from attention_nodes.still_search import searched
from attention_nodes.words.stage import Words, annotate, checked_recipe
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.scene import held_fixations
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
        lost_after: float = Settings.lost_after,
        gaze_hold: float = Settings.gaze_hold,
        gaze_search: bool = Settings.gaze_search,
        gaze_pan_min: float = Settings.gaze_pan_min,
        gaze_pan_max: float = Settings.gaze_pan_max,
        gaze_tilt_min: float = Settings.gaze_tilt_min,
        gaze_tilt_max: float = Settings.gaze_tilt_max,
        record_megabytes: float = Settings.record_megabytes,
        stable_frame: str = Settings.stable_frame,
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
            lost_after=lost_after,
            gaze_hold=gaze_hold,
            gaze_search=gaze_search,
            gaze_pan_min=gaze_pan_min,
            gaze_pan_max=gaze_pan_max,
            gaze_tilt_min=gaze_tilt_min,
            gaze_tilt_max=gaze_tilt_max,
            record_megabytes=record_megabytes,
            stable_frame=stable_frame,
        )
        self._store = Store(None if memory is None else Path(memory).expanduser().absolute())
        written, self._profile = load_ontology(os.fspath(ontology or "")), load_profile(self._settings)
        self._working_memory = WorkingMemory(written, self._settings, load_word_check(self._settings))
        self._grounding: DelayedGrounding | None = None
        if self._settings.knows_words:
            stage = Grounding(load_detector(self._settings), partial(shown_example, self._store), record_megabytes)
            self._grounding = DelayedGrounding(stage)
        self._last_still: tuple[Array, list[Detection]] | None = None
        self._biasing, self._words = Biasing(self._profile, self._store), Words(self._profile, self._store)
        self._salience, self._recognition = Salience(self._profile), Recognition(self._profile)
        self._following, self._shaping = Following(self._profile, self._settings), Shaping(self._profile.cells)
        self._knowledge: Knowledge | None = None
        self._share_objects()
        self._working_memory.restore(Task(), self._store.saved.experience())
        if stable_frame:
            self._working_memory.restore_places(self._store.saved.places().for_start("", stable_frame))

    @property
    def threshold(self) -> float:
        """The least score of a find. It may be changed at any time."""
        return self._settings.threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._settings = replace(self._settings, threshold=value)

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

        `parent` places the object under a class. `instance` names which one this is, so that finds can say.
        `negative` makes it a correction: what is marked is not this object or, in `open`, this phrase.
        """
        teaching = checked_teaching(name, image, boxes, mask, parent, instance, negative)
        example_id = add_example(self._store, teaching, self._settings.knows_words)
        self._share_objects()
        self._working_memory.correct(one for one in latest_corrections(self._store) if one.example_id == example_id)
        return example_id

    def advice(self, example_id: int) -> list[str]:
        """What would have made that example teach more. It is learned first."""
        self._learn(self._working_memory.targets.current.targets)
        return self._biasing.advice(example_id)

    def teach_found(self, found: Detection, name: str = "", *, parent: str = "", instance: str = "") -> int:
        """Teach a detection of the last `look`, or of a recent `step`, under its label or another name."""
        if not isinstance(found, Detection):
            raise AttentionError(f"{found!r} is not a detection; give one of a Glance's `detections`")
        still, its_finds = self._last_still or (None, [])
        shot = self._following.shot_at(found.last_seen_ns)
        if (image := still if found in its_finds else shot.pyramid[0] if shot else None) is None:
            raise AttentionError("that detection's picture is no longer kept; give one of the latest result")
        return self.teach(name or found.label, image, [found.box], parent=parent, instance=instance)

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
        return taught_objects(self._store, self._settings.knows_words)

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
        image, threshold = checked_image(image).copy(), self._settings.threshold
        camera = checked_camera(image, calibration, depth)
        scan = self._salience.scan_still(image, fixations, camera, smallest_sides(self._store))
        grounding = self._grounding.stage if self._grounding and scan.gains.task.targets else None
        shot, task = Shot(scan.frame, Pyramid(image), camera), scan.gains.task
        still = searched(scan, shot, int(fixations), threshold, self._profile, self._recognition, grounding)
        self._last_still = image, (found := still.detections())
        self._shaping.attach(shot, found)
        scanpath, relevance = list(in_order(still.scanpath))[:fixations], still.marks.relevance_map(task, scan.frame)
        return Glance(scanpath, list(found), scan.field.salience, relevance, self._warning(scan.flat))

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
        """Attend to a stream's next frame, taken at `stamp` seconds. A rewind, a new size or frame id starts afresh.

        `calibration` adds bearings. With it, `depth` (registered; uint16 millimetres or float metres) adds positions,
        and `pose` (4x4, from the optical frame to a fixed one) puts them in the fixed frame.
        """
        stamp_ns = nanoseconds(stamp)
        self._bias()
        self._following.step(image, stamp_ns, frame_id, checked_camera(image, calibration, depth, pose, fixed_frame))
        self._following.learn()
        self._ground()
        self._following.reacquire()
        if sightings := self._search():
            self._following.land(sightings)
        report, marks = self._working_memory.report(self._following.followed()), self._working_memory.scene.marks
        if sightings:
            self._salience.set_feedback(self._working_memory.observe(sightings))
        self._shaping.attach(self._following.shot, report.detections, [*report.tracks.values()])
        self._keep_places()
        return Glance(
            list(sightings.fixations) if sightings else held_fixations(report),
            list(report.detections),
            self._scan.field.salience,
            marks.relevance_map(self._gains.task, report.frame, report.detections),
            self._warning(bool(sightings) and self._scan.flat),
            report.gaze_target,
            list(report.tracks.values()),
            report.gaze_state,
            report.gaze_id,
        )

    def follow(self, target: Sequence[float] | int) -> int:
        """Hold a box of the latest frame given to `step`, or a track by its id, and keep the gaze on it.

        Returns the track's id. Nothing is stored, and it outlasts the task until it is lost or `unfollow` is called.
        """
        scene = self._working_memory.scene
        if not isinstance(target, numbers.Integral):
            return scene.id_of(self._following.follow_box(target))
        if not self._following.follow_track(scene.own_id(int(target))):
            raise unknown_track(int(target))
        return int(target)

    def unfollow(self, track_id: int) -> None:
        """Undo `follow`. The track goes on only if the task asks for its object."""
        self._following.release(self._working_memory.scene.own_id(track_id))

    def teach_by_following(
        self,
        name: str,
        frames: Iterable[tuple[Array, float | Fraction]],
        box: Sequence[float],
        *,
        parent: str = "",
        instance: str = "",
    ) -> TaughtViews:
        """Follow a box of the first of some (image, stamp) pairs, and teach a few varied views as ordinary examples.

        The stream that `step` is given is left alone.
        """
        check_labels(name, parent, instance)
        showing = shown(self._profile, self._settings, frames, box)
        example_ids = [
            self.teach(name, view.shot.pyramid[0], [view.box], parent=parent, instance=instance)
            for view in showing.views
        ]
        return TaughtViews(example_ids, showing.advice() + self.advice(example_ids[0]))

    def where_is(self, name: str = "") -> list[Detection]:
        """Each instance of an object or a class, or of everything, as it was last seen; the most recent first.

        In `open` the name may be any phrase, whether or not a task has asked for it, and each is a `Recollection`.
        """
        if self._grounding is None:
            return self._working_memory.where_is(name)
        return [*self._working_memory.last_seen(name, self._recorded(name))]

    def recall(self, name: str = "") -> list[Recollection]:
        """The full record of what `where_is` gives, the surest first."""
        return self._working_memory.recall(name, self._recorded(name))

    def clear_remembered(self, name: str = "") -> int:
        """Forget where things were seen, but not what was taught. Returns how many entries went."""
        count = self._working_memory.clear_remembered(name, self._recorded(name, clear=True))
        self._keep_places()
        return count

    def likely_places(self) -> Array:
        """The mean task-relevance map over all frames with this task's keywords, fixed to the camera. 1 is neutral."""
        return self._working_memory.likely_places()

    def save(self) -> None:
        """Keep what streams have shown in the memory folder: likely places, likely sizes and co-occurrences.

        With a `stable_frame`, remembered objects are saved too, as they are now and then unasked.
        """
        if self._store.folder.path is None:
            raise AttentionError("there is nowhere to save; make the Attention with memory=FOLDER")
        self._store.refresh()  # another process may have forgotten an object
        self._share_objects()
        self._store.saved.save_experience(self._working_memory.experience.to_document())
        self._save_places()

    def _keep_places(self) -> None:
        remembered = self._working_memory.scene.remembered
        if self._settings.stable_frame and remembered.is_worth_saving(time.monotonic()):
            try:
                self._save_places()
            except AttentionError as error:
                log_warning(f"the places will not outlast a restart: {error}")

    def _save_places(self) -> None:
        if stable_frame := self._settings.stable_frame:
            self._store.saved.save_places(self._working_memory.scene.remembered.places, "", stable_frame)

    def _recorded(self, name: str, clear: bool = False) -> list[Recollection]:
        if self._grounding is None or (words := self._working_memory.recorded_as(name)) is None:
            return []
        self._grounding.stage.prepare(words)
        return self._grounding.stage.recall(name and checked_name(name), words, self._settings.threshold, clear)

    def _ground(self) -> None:
        if self._grounding is None:
            return
        if sightings := self._grounding.result(self._following.frame, self._gains.task, self.threshold):
            self._following.land_look(sightings)
            self._working_memory.observe_look(sightings)
        if picture := self._following.look_round():
            self._grounding.start(picture, self._gains.task, self.threshold)

    def _search(self) -> Sightings | None:
        if (search_round := self._following.search_round()) is None:
            return None
        batch, self._scan = self._salience.search(search_round, self._settings)
        return self._recognition.recognise(batch, self._settings.threshold)

    def _warning(self, flat: bool) -> str:
        return FLAT_WARNING if flat else self._gains.task.emptiness([model.name for model in self._gains.models])

    def _share_objects(self) -> None:
        self._working_memory.set_objects(objects := self.list_objects(), self._store.vocabulary.learned.neighbours)
        if self._grounding:
            self._grounding.stage.examples.set_objects(objects)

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
        while self._grounding and self._grounding.stage.learn(targets):
            pass

    def _bias(self) -> None:
        self._learn(self._working_memory.targets.current.targets)
        if (knowledge := self._biasing.learned) is not self._knowledge:
            self._recognition.set_models(knowledge.models)
            self._knowledge = knowledge
        self._gains = knowledge.gains_for(self._working_memory.targets)
        self._salience.set_gains(self._gains)
        self._following.task = self._gains.task


def _numbered(captions: Iterable[tuple[Array, Iterable[str]]]) -> Iterator[tuple[Array, tuple[str, ...]]]:
    for number, (image, words) in enumerate(captions, start=1):
        with about(f"caption {number}"):
            yield checked_caption(image, words)
