"""One `find` goal: what it has found, and when it is over."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from attention_nodes.core.detections import SILENT_DETECTOR
from attention_nodes.core.errors import Code, Ending
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Observations, Report
from attention_nodes.core.results import Detection, Recollection, plain_detection
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Task
from attention_nodes.working_memory.coverage import Coverage
from attention_nodes.working_memory.errands import answers_of
from attention_nodes.working_memory.goal_clock import GoalClock
from attention_nodes.working_memory.needs import Needs, Objection
from attention_nodes.working_memory.sightings import Aliases, Stillness, is_placed

STALE_ADVICE = (
    "frames arrive but are stamped before the goal; set use_sim_time for a bag, "
    "and check the camera's clock against this machine's"
)
_CAMERA_ADVICE = "check the camera's topic, and that the system is not paused"
_NOT_BEGUN = "a node is still learning, absent or restarting, or this machine needs a longer timeout"
_PAUSED = "a node was down, or this machine needs a longer timeout"
_NAMES = {Source.SEARCH: "the search", Source.GROUNDING: "the search by words", Source.DETECTOR: "the detector"}
_GROUNDING_PAUSE_S = 2.0  # two of its heartbeats
_LEAST_APART_M = 0.05  # of two things that were never in one picture
_MOST_OBJECTIONS, _MOST_TOLD = 256, 3


class FindGoal:
    def __init__(self, needs: Needs, clock: GoalClock, aliases: Aliases) -> None:
        self.task = Task()  # until the keywords have been checked, which counts towards the timeout
        self.needs, self.clock, self._aliases = needs, clock, aliases
        self.least_score = 0.0  # what was found or held under an earlier threshold may be below it
        self.frames = self.stale_frames = 0
        self._found: dict[tuple[int, str], Detection] = {}  # by id and label
        self._objections: dict[tuple[int, str], Objection] = {}  # likewise, the latest last
        self._stillness = defaultdict[int, Stillness](Stillness)  # by camera
        self._unheard: dict[int, bool] = {}  # by camera
        self._camera, self._stale_camera, self._begun = Coverage(), Coverage(), set[Source]()
        self._sources = {one: Coverage() for one in Source} | {Source.GROUNDING: Coverage(_GROUNDING_PAUSE_S)}

    @property
    def found(self) -> list[Detection]:
        return list(self._found.values())

    @property
    def missing(self) -> list[str]:
        """The keywords that too little answers, leaving out those that nothing taught could."""
        answering: dict[str, set[int]] = {name: set() for target in self.task.reported for name in target.answers}
        for found in self._found.values():
            for name, only in answers_of(target) if (target := self.task.target(found.label)) else ():
                answering[name] |= {found.id} if only in ("", found.instance) else set()
        wanted = 1 if self._has_enough and not self.needs.find_all else self.needs.count
        return [one.name for one in self.task.keywords if one.name in answering and len(answering[one.name]) < wanted]

    @property
    def is_met(self) -> bool:
        return self._has_enough and not (self.needs.find_all and self.missing)

    @property
    def _has_enough(self) -> bool:
        return len({own for own, _ in self._found}) >= self.needs.count

    def recall(self, label: str, things: Iterable[Recollection], now_ns: int, frame: Frame | None) -> None:
        """Takes what will do from the map's answer for one target. `frame` is the camera's current one."""
        for one in things:
            is_fresh = 0 <= now_ns - one.last_seen_ns <= self.needs.max_age * 1e9 and not one.unconfirmed
            # A position in the camera's own frame is wrong as soon as the camera moves.
            position = one.position if is_placed(one) or one.in_view else None
            is_wanted = (
                self.task.admits(label, one.instance) and one.score >= self.least_score and not self._is_excluded(one)
            )
            if is_fresh and is_wanted and not self.needs.objection(position, frame):
                self._found[one.id, label] = replace(plain_detection(one), label=label, position=position)

    def observe(self, report: Report) -> None:
        frame, task = report.frame, self.task
        if frame.stamp_ns <= self.clock.start_ns:
            self.stale_frames += 1
            self._note(self._stale_camera)
            return
        self.frames += 1
        self._note(self._camera)
        self._unheard[frame.camera] = report.unheard
        if not any(self._unheard.values()):
            self._begun.add(Source.DETECTOR)
            self._note(self._sources[Source.DETECTOR])
        seen = [
            one
            for one in (*report.detections, *report.covered)
            if task.shows(one.label, one.box, frame) and task.admits(one.label, one.instance)
            if one.last_seen_ns > self.clock.start_ns
        ]
        still_s = self._stillness[frame.camera].observe(seen, frame) if self.needs.still_for else {}
        fit = []
        for one in seen:
            self._objections.pop(key := (one.id, one.label), None)
            if objection := self._objection(one, frame, still_s.get(one.id, 0.0)):
                self._found.pop(key, None)
                self._objections[key] = objection
            else:
                fit.append(one)
        while len(self._objections) > _MOST_OBJECTIONS:
            del self._objections[next(iter(self._objections))]
        for label in dict.fromkeys(one.label for one in fit):
            self._take([one for one in fit if one.label == label])

    def note_look(self, batch: Observations) -> None:
        """A source has answered, under a task that has this goal's targets."""
        if batch.frame.stamp_ns > self.clock.start_ns:
            self._begun.add(batch.source)
            self._note(self._sources[batch.source])

    def note_grounding(self) -> None:
        """It is running. It looks again only when the picture changes, so its silence says nothing."""
        self._note(self._sources[Source.GROUNDING])

    def verdict(self) -> Ending | None:
        """None while the goal goes on."""
        if self.is_met:
            is_old = all(one.last_seen_ns <= self.clock.start_ns for one in self.found)
            return Code.OK, f"found {', '.join(sorted({one.label for one in self.found}))}" + " in the map" * is_old
        if emptiness := self.task.emptiness():
            return Code.UNKNOWN_OBJECT, emptiness
        if not self.clock.is_overdue:
            return None
        return self._fault() or self._shortfall()

    def _note(self, coverage: Coverage) -> None:
        if self.clock.timeout_s < math.inf:
            coverage.note(self.clock.elapsed_s)

    def _is_excluded(self, found: Detection) -> bool:
        return self._aliases.first_id(found.id) in map(self._aliases.first_id, self.needs.exclude)

    def _objection(self, found: Detection, frame: Frame, still_s: float) -> Objection | None:
        if self._is_excluded(found):
            return Objection("is excluded")
        if found.score < self.least_score:
            return Objection(f"scores {found.score:.2f}, which is under the threshold")
        unsettled = Objection(f"has stood still for {still_s:.1f} s") if still_s < self.needs.still_for else None
        return self.needs.objection(found.position, frame) or unsettled

    def _take(self, together: list[Detection]) -> None:
        """Of one label, and in one picture. An earlier find counts as another thing only if its place says so."""
        label, earlier = together[0].label, self.found if self.needs.count > 1 else []
        rivals = [old for old in earlier if old.label == label and not all(_are_two(old, new) for new in together)]
        if len(rivals) > len(together):  # more of them have been seen at once before
            together = [one for one in together if (one.id, label) in self._found]
        else:
            self._found = {key: one for key, one in self._found.items() if one not in rivals}
        self._found |= {(one.id, label): one for one in together}

    def _fault(self) -> Ending | None:
        """Why the search has not run. A source that lacked frames is not the cause."""
        now_s, missing = self.clock.elapsed_s, set(self.missing)
        if self.clock.has_stopped:
            return Code.NO_CAMERA, "the simulated clock stands still; start the simulator or the bag"
        if not self.frames:
            # One or two are on their way when a goal arrives, so only those that keep coming point to the clock.
            is_stale = self.stale_frames and self._stale_camera.is_at_work(now_s)
            return Code.NO_CAMERA, STALE_ADVICE if is_stale else f"no frame was processed; {_CAMERA_ADVICE}"
        sought = replace(self.task, targets=tuple(one for one in self.task.targets if missing & one.keywords))
        sources = list(filter(sought.needs, Source))
        if self._camera.is_at_work(now_s):
            if Source.DETECTOR in sources and any(self._unheard.values()):
                return Code.UNAVAILABLE, f"{SILENT_DETECTOR}, so there is no telling what is there"
            if idle := next((one for one in sources if one not in self._begun), None):
                return Code.UNAVAILABLE, f"{_NAMES[idle]} had not begun: {_NOT_BEGUN}"
        if not self._camera.has_lasted(now_s):
            return Code.NO_CAMERA, f"frames came for only a part of the time; {_CAMERA_ADVICE}"
        if idle := next((one for one in sources if not self._sources[one].has_lasted(now_s)), None):
            return Code.UNAVAILABLE, f"{_NAMES[idle]} ran for only a part of the time; {_PAUSED}"
        return None

    def _shortfall(self) -> Ending:
        objections = [(f"{label} {own} {one.text}", one) for (own, label), one in reversed(self._objections.items())]
        if doubt := next((text for text, one in objections if not one.is_certain), ""):
            return Code.UNAVAILABLE, doubt
        count = f"{self.needs.count} of " * (self.needs.count > 1)
        text = f"did not find {count}{', '.join(self.missing)} in {self.frames} frames"
        return Code.NOT_FOUND, "; ".join([text, *(text for text, _ in objections[:_MOST_TOLD])])


def _are_two(old: Detection, new: Detection) -> bool:
    if old.id != new.id and len({old.instance, new.instance} - {None}) == 2:
        return True
    if old.id == new.id or not (old.position and new.position and is_placed(old) and is_placed(new)):
        return False
    is_comparable = old.position.frame_id == new.position.frame_id
    return is_comparable and math.dist(old.position[:3], new.position[:3]) > _LEAST_APART_M
