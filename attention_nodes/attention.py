"""The stages, wired together in one process."""

from __future__ import annotations

import contextlib
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from attention_nodes.biasing.stage import Biasing, Knowledge
from attention_nodes.core.detections import SILENT_DETECTOR, Boxed, Labels, boxed, checked_labels, observed
from attention_nodes.core.errors import AttentionError, about
from attention_nodes.core.frames import Frame, Shot, nanoseconds
from attention_nodes.core.images import Array, Pyramid, checked_image
from attention_nodes.core.limits import MOST_CAMERAS
from attention_nodes.core.messages import GROUNDING_PIXELS, Followed, Observations, Picture, Question, Recipe
from attention_nodes.core.model import LookRequest
from attention_nodes.core.optics import Calibration, checked_camera
from attention_nodes.core.places import Habit, Places
from attention_nodes.core.relevance_map import rendered
from attention_nodes.core.results import (
    Annotation,
    Detection,
    Explanation,
    Glance,
    LearnedWords,
    Photo,
    Recollection,
    TaughtObject,
    TaughtViews,
)
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import (
    Keyword,
    Keywords,
    Target,
    Task,
    as_keywords,
    check_labels,
    checked_name,
    checked_region,
    unknown_object,
    unknown_track,
)
from attention_nodes.following.in_process import InProcessCamera
from attention_nodes.following.recorded_showing import shown
from attention_nodes.following.rig import Rig
from attention_nodes.following.stage import Following
from attention_nodes.grounding.stage import Grounding
from attention_nodes.long_term.captions import checked_caption
from attention_nodes.long_term.catalogue import (
    add_example,
    forget,
    shown_example,
    smallest_sides,
    taught_objects,
)
from attention_nodes.long_term.damage import log_warning
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.long_term.map_keeper import MapKeeper
from attention_nodes.long_term.store import Store
from attention_nodes.models.external.onnx_detector import OnnxDetector
from attention_nodes.models.profiles import load_detector, load_profile, load_word_check
from attention_nodes.recognition.gathered_frames import GatheredFrames
from attention_nodes.recognition.stage import Recognition, in_order
from attention_nodes.salience.stage import FLAT_WARNING, Salience, Scan
from attention_nodes.shape.stage import Shaping
from attention_nodes.still_search import searched
from attention_nodes.words.stage import Words, annotate, checked_recipe
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.scene import held_fixations, why_unsaved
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
        external_labels: Labels = (),
        detector: str | os.PathLike[str] | None = None,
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
        """`memory` is a folder that keeps what is taught. docs/parameters.md describes the rest.

        `external_labels` are what your own detector can report to `step` and `look`. Or `detector` is its ONNX file.
        """
        given: dict[str, Any] = locals() | {
            "weights": os.fspath(weights or ""),
            "ontology": os.fspath(ontology or ""),
            "detector": os.fspath(detector or ""),
            "memory": "",
        }
        self._settings = settings = Settings(
            **{one.name: given[one.name] for one in fields(Settings) if one.name in given}
        )
        self._store = Store(None if memory is None else Path(memory).expanduser().absolute())
        self._labels, self._detector = checked_labels(external_labels), None
        if settings.detector:
            if self._labels:
                raise AttentionError("a detector's file has its own labels; give detector or external_labels, not both")
            self._detector = OnnxDetector(Path(settings.detector), settings)
            self._labels = checked_labels(self._detector.labels)
        written, self._profile = load_ontology(settings.ontology), load_profile(settings, lazy=bool(self._labels))
        self._working_memory = WorkingMemory(written, settings, load_word_check(settings), self._labels.values())
        self._biasing, self._words = Biasing(self._profile, self._store), Words(self._profile, self._store)
        self._salience, self._recognition = Salience(self._profile), Recognition(self._profile)
        self._rig, self._shaping, self._gathered_frames = (
            Rig(),
            Shaping(self._profile),
            GatheredFrames(self._profile.matcher),
        )
        self._cameras: dict[str, InProcessCamera] = {}  # by frame id, the latest last
        self._scans: dict[int, Scan] = {}  # the last of each camera
        self._looks = {Source.DETECTOR: self._detect} if self._detector else {}
        self._looks[Source.SEARCH] = self._search
        self._grounding: Grounding | None = None
        if settings.knows_words:
            self._grounding = Grounding(
                load_detector(settings), partial(shown_example, self._store), record_megabytes > 0
            )
            self._looks[Source.GROUNDING] = self._ground
        self._last_still: tuple[Array, list[Detection]] | None = None
        self._knowledge: Knowledge | None = None
        self._share_objects()
        self._working_memory.restore(Task(), self._store.saved.experience())
        self._keeper = MapKeeper(self._store, stable_frame) if stable_frame and memory is not None else None
        if self._keeper:
            self._working_memory.scene.mapper.map.restore(self._store.map.read("", stable_frame))
        elif stable_frame:
            log_warning(f"the places in {stable_frame!r} will not be saved; give memory=FOLDER too")
        self._problems = {""}  # that have been logged
        self._faults: list[str] = []  # in the detector's latest answer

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
        for correction in teaching.corrections:
            for camera in self._cameras.values():
                camera.stage.correct(correction)
            self._working_memory.scene.mapper.correct(correction)
        self._keep_map()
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
        shot = camera.stage.shot_at(found.last_seen_ns) if (camera := self._cameras.get(found.camera)) else None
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
        self._keep_map()
        if emptiness := self._working_memory.targets.current.emptiness():
            log_warning(emptiness)

    def set_task(self, keywords: Keywords, region: Sequence[float] | str | None = None) -> None:
        """Search for what the keywords make relevant, anywhere, or in a box or a named region. {} is free viewing."""
        checked = as_keywords(keywords), checked_region(region)
        self._learn(self._working_memory.targets_of(checked[0]))  # first, so that a failure leaves the old task
        self._working_memory.set_task(*checked)

    @property
    def task(self) -> Task:
        """The present task, with the targets that its keywords lead to."""
        return self._working_memory.targets.current

    def explain(self, entity: str, keywords: Keywords | None = None) -> Explanation:
        """Why a taught object or a word of the ontology is relevant, or not, to the keywords or the current task."""
        return self._working_memory.explain(entity, None if keywords is None else as_keywords(keywords))

    def look(
        self,
        image: Array,
        fixations: int = 20,
        *,
        calibration: Calibration | None = None,
        depth: Array | None = None,
        detections: Any = None,
    ) -> Glance:
        """Attend to a still, with at most so many fixations. Nothing carries over to other calls."""
        if not isinstance(fixations, numbers.Integral) or fixations < 1:
            raise AttentionError(f"fixations is {fixations!r}; ask for a whole number of at least 1")
        self._bias()
        image, threshold = checked_image(image).copy(), self._settings.threshold
        camera, self._faults = checked_camera(image, calibration, depth), []
        given = None if detections is None else boxed(detections, self._labels)
        given = self._detector.detect(image) if self._detector and given is None else given
        scan = self._salience.scan_still(image, fixations, camera, smallest_sides(self._store))
        grounding = self._grounding if scan.gains.task.targets else None
        shot, task = Shot(scan.frame, Pyramid(image), camera), scan.gains.task
        detected = None if given is None else self._observed(given, scan.frame)
        still = searched(scan, shot, int(fixations), threshold, self._profile, self._recognition, grounding, detected)
        still.answer_phrases(self._working_memory.phrase_of)
        self._last_still = image, (found := still.detections())
        self._shaping.attach(shot, found)
        scanpath, relevance = list(in_order(still.scanpath))[:fixations], still.marks.relevance_map(task, scan.frame)
        return Glance(
            scanpath,
            list(found),
            scan.field.salience,
            relevance,
            self._warning(scan.flat, given is None and self._needs_detector()),
        )

    def step(
        self,
        image: Array,
        stamp: float | Fraction,
        *,
        calibration: Calibration | None = None,
        depth: Array | None = None,
        pose: Array | None = None,
        frame_id: str = "camera",
        fixed_frame: str = "",
        mount: Array | None = None,
        detections: Any = None,
    ) -> Glance:
        """Attend to a camera's next frame, taken at `stamp` seconds. A rewind or a new size starts afresh.

        Each `frame_id` is a camera, with its own tracks. `detections` are your detector's for this frame: a (label,
        box, score) for each, a `supervision.Detections` or an Ultralytics result. Leave them out if it did not look.

        `calibration` adds bearings. With it, `depth` (registered; uint16 millimetres or float metres) adds positions,
        and `pose` (4x4, from the optical frame to a fixed one) puts them in `fixed_frame`. That is by
        default the `stable_frame`, or else "world". `mount` is the pose there of what the head is mounted on, such
        as the base. The gaze's limits turn with it.
        """
        stamp_ns, fixed_frame = nanoseconds(stamp), fixed_frame or self._settings.stable_frame or "world"
        camera = checked_camera(checked_image(image), calibration, depth, pose, fixed_frame, mount)
        given = [] if detections is None else [boxed(detections, self._labels)]
        self._bias()
        own, self._faults = self._camera(frame_id), []
        self._land(own, stamp_ns)
        own.loop.take(image, stamp_ns, frame_id, camera, lambda frame: [self._observed(one, frame) for one in given])
        searched = self._land(own, stamp_ns).get(Source.SEARCH)
        own.loop.flush()
        report, frame = self._latest, own.stage.frame
        self._shaping.attach(own.stage.shot, report.detections, [*report.tracks.values()])
        self._keep_map()
        scan, marks = self._scans.get(frame.camera), self._working_memory.scene.marks[frame.camera]
        scan = None if self._gains.task.is_the_detectors or not scan or scan.frame.epoch != frame.epoch else scan
        boxes = np.reshape([(*one.box, one.score) for one in report.detections], (-1, 5))
        return Glance(
            list(searched.fixations) if searched else held_fixations(report),
            list(report.detections),
            scan.field.salience if scan else rendered(boxes, frame, background=0.0),
            marks.relevance_map(self._gains.task, frame, report.detections),
            self._warning(
                bool(searched and scan and scan.flat), own.stage.crowd.is_silent(frame) and self._needs_detector()
            ),
            report.gaze_target,
            list(report.tracks.values()),
            report.gaze_state,
            report.gaze_id,
        )

    def follow(self, target: Sequence[float] | int) -> int:
        """Hold a box of the latest frame given to `step`, or a track by its id, and keep the gaze on it.

        Returns the track's id. Nothing is stored, and it outlasts the task until it is lost or `unfollow` is called.
        """
        scene, stages = self._working_memory.scene, [one.stage for one in self._cameras.values()]
        if not isinstance(target, numbers.Integral):
            return scene.id_of((stages[-1] if stages else Following(self._profile, self._settings)).follow_box(target))
        if not (held := [(one, own) for own in scene.handles_of(int(target)) for one in stages if one.holds(own)]):
            raise unknown_track(int(target))
        for stage, handle in held:
            stage.follow_track(handle)
        return int(target)

    def unfollow(self, track_id: int) -> None:
        """Undo `follow`. The track goes on only if the task asks for its object."""
        for handle in self._working_memory.scene.handles_of(track_id):
            for camera in self._cameras.values():
                camera.stage.release(handle)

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

    def teach_gathered(self, name: str = "") -> list[int]:
        """Teach the views that `step` has gathered of an object, or of all, as ordinary examples. Returns their ids.

        Teaching may end the gathered views of other objects, so leave the name out to keep those too.
        """
        if name != "" and (name := checked_name(name)) not in self._store.names():
            raise unknown_object(name, sorted(self._store.names()))
        self._bias()  # which drops the views of an object that has since been corrected or taught
        known = self._store.names()
        views = [one for one in self._profile.matcher.gathered() if one.name in known and name in ("", one.name)]
        return [
            self.teach(one.name, self._gathered_frames.picture(one), one.boxes, instance=one.instance) for one in views
        ]

    def where_is(self, name: str = "") -> list[Recollection]:
        """Each thing that is an object, or is of a class, or else everything; the surest first.

        The name may be a phrase. In `open` its things need not have been asked for by any task.
        """
        return self._working_memory.recall.where_is(name, self._question(name))

    def get_surroundings(self, entry_id: int) -> Photo:
        """A remembered thing in the picture that last showed all of it. Such pictures are kept only in RAM."""
        return self._working_memory.scene.mapper.map.album.photo_of(entry_id)

    def where_to_look(self, keywords: Keywords | str | None = None, *, with_plan: bool = False) -> Places:
        """For the keywords or the current task, the best next place first. There is none if all has been searched.

        `with_plan` adds a floor plan of what has been seen, given depth and poses. That needs no task.
        """
        given = [Keyword(keywords)] if isinstance(keywords, str) else as_keywords(keywords or {})
        task = self._working_memory.task_for(given or None)
        self._take_pending()
        question = self._grounding.question(task.words, self.threshold) if self._grounding and task.words else None
        return self._working_memory.seeking.places(task, question, with_plan)

    def list_habits(self, name: str = "") -> list[Habit]:
        """Where the things of a name have been found, or all things but furniture; the commonest place first."""
        self._take_pending()
        return self._working_memory.habits(name)

    def clear_habits(self, name: str = "") -> int:
        """Forget where things have been found before, but not where they are now. Returns how many finds went."""
        count = self._working_memory.clear_habits("" if name == "" else checked_name(name))
        self._keep_map()
        return count

    def clear_remembered(self, name: str | int = "") -> int:
        """Forget where things were seen: those of a name, the one with an id, or all. Returns how many went."""
        if isinstance(name, numbers.Integral):
            count = self._working_memory.recall.remove(int(name))
        else:
            count = self._working_memory.clear(text := checked_name(name) if name else "", self._question(text))
        self._keep_map()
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
        if self._keeper:
            self._take_pending()
            self._working_memory.scene.mapper.map.make_all_due()
            self._keeper.save(self._working_memory.recall.changes())

    def _keep_map(self) -> None:
        if not self._keeper:
            return
        if self._store.is_outdated:  # or an object that another process has forgotten would be stored again
            with contextlib.suppress(AttentionError):  # the save says what is wrong with the folder
                self._store.refresh()
                self._share_objects()
        if changes := self._working_memory.recall.changes():
            self._keeper.keep(changes)

    def _question(self, name: str) -> Question | None:
        self._take_pending()
        words = self._working_memory.recall.words_for(name)
        return self._grounding.question(words, self.threshold) if self._grounding and words is not None else None

    def _take_pending(self) -> None:
        """The map need not wait for what has been seen already."""
        for looker in (one for camera in self._cameras.values() for one in camera.lookers.values()):
            if (batch := looker.pending) and batch.inventory:
                self._working_memory.scene.mapper.take_inventory(batch.inventory)
                looker.pending = replace(batch, inventory=None)

    def _camera(self, frame_id: str) -> InProcessCamera:
        """With no room for another, it takes the place of the one that has been silent longest."""
        if frame_id in self._cameras or len(self._cameras) >= MOST_CAMERAS:
            own = self._cameras.pop(frame_id if frame_id in self._cameras else next(iter(self._cameras)))
        else:
            stage = Following(self._profile, self._settings, self._rig, len(self._cameras), bool(self._labels))
            own = InProcessCamera(stage, self._looks, self._report)
        self._cameras[frame_id], own.stage.task = own, self._gains.task
        return own

    def _land(self, camera: InProcessCamera, stamp_ns: int) -> dict[Source, Observations]:
        """The answers that have come by then, by their sources."""
        landed = {}
        for batch in camera.land(stamp_ns):
            landed[batch.source] = batch
            self._salience.set_feedback(feedback := self._working_memory.observe(batch))
            if self._grounding:
                self._grounding.feedback[feedback.frame.camera] = feedback
        return landed

    def _report(self, followed: Followed) -> None:
        self._latest = self._working_memory.report(followed)
        if self._keeper:
            self._log_once(why_unsaved(followed.frame, self._settings.stable_frame))

    def _log_once(self, problem: str) -> None:
        """Of each kind, which is what comes before a colon."""
        if (kind := problem.partition(":")[0]) not in self._problems:
            self._problems.add(kind)
            log_warning(problem)

    def _observed(self, detections: Sequence[Boxed], frame: Frame) -> Observations:
        batch, self._faults = observed(detections, self._labels, frame, self.threshold)
        for fault in self._faults:
            self._log_once(fault)
        return batch

    def _detect(self, request: LookRequest) -> Observations:
        assert self._detector
        return self._observed(self._detector.detect(request.shot.pyramid[0]), request.shot.frame)

    def _search(self, request: LookRequest) -> Observations:
        batch, self._scans[request.shot.frame.camera] = self._salience.search(request, self._settings)
        observations = self._recognition.recognise(batch, self.threshold)
        self._gathered_frames.update(request.shot)
        return observations

    def _ground(self, request: LookRequest) -> Observations:
        assert self._grounding
        picture = Picture.of(request.shot, GROUNDING_PIXELS, request.as_before)
        return self._grounding.look(picture, lambda: self._gains.task, self.threshold)

    def _needs_detector(self) -> bool:
        return any(one.source is Source.DETECTOR and not one.cue for one in self._gains.task.targets)

    def _warning(self, flat: bool, unheard: bool) -> str:
        emptiness = self._gains.task.emptiness([model.name for model in self._gains.models])
        silence = f"{SILENT_DETECTOR}; give its `detections` for each frame that it looks at, even if empty" * unheard
        return "; ".join(filter(None, [FLAT_WARNING if flat else emptiness, *self._faults, silence]))

    def _share_objects(self) -> None:
        self._working_memory.set_objects(objects := self.list_objects(), self._store.vocabulary.learned.neighbours)
        if self._grounding:
            self._grounding.examples.set_objects(objects)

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
        while self._grounding and self._grounding.learn(targets):
            pass

    def _bias(self) -> None:
        self._learn(self._working_memory.targets.current.targets)
        if (knowledge := self._biasing.learned) is not self._knowledge:
            self._recognition.set_models(knowledge.models)
            self._knowledge = knowledge
        self._gains = knowledge.gains_for(self._working_memory.targets)
        self._salience.set_gains(self._gains)


def _numbered(captions: Iterable[tuple[Array, Iterable[str]]]) -> Iterator[tuple[Array, tuple[str, ...]]]:
    for number, (image, words) in enumerate(captions, start=1):
        with about(f"caption {number}"):
            yield checked_caption(image, words)
