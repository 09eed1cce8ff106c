"""What the stages send each other. Each has a twin of the same name and fields in msg/Internal*.msg."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import cv2

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import NO_BOX, Box, overlaps, side
from attention_nodes.core.images import Array
from attention_nodes.core.optics import Position
from attention_nodes.core.results import Detection, Fixation, TaughtObject, Track, TrackState
from attention_nodes.core.scores import score_of
from attention_nodes.core.sources import Source
from attention_nodes.core.survey import Survey
from attention_nodes.core.task import Task

GROUNDING_PIXELS, _DEPTH_WIDTH = 640 * 480, 160
_LEAST_JUDGED, _ON_IT = 0.1, 0.3  # of the picture's side; and an overlap


@dataclass(frozen=True)
class Targets:
    """Working memory to biasing, following and grounding."""

    current: Task
    standing: Task
    likely_places: Array  # a map, fixed to the camera, by which experience multiplies guidance


@dataclass(frozen=True)
class Neighbours:
    """In `near` of the `times` captioned pictures that show `seen`, `sought` lay next to it."""

    sought: str
    seen: str
    near: int
    times: int


@dataclass(frozen=True)
class Correction:
    """Biasing to following and working memory: one thing that has just been taught not to be `name`."""

    name: str
    thumbnail_jpeg: bytes


@dataclass(frozen=True)
class LongTerm:
    """From biasing: what is taught, and what a restarted working memory starts from."""

    standing: Task
    experience: str  # JSON
    objects: tuple[TaughtObject, ...]
    neighbours: tuple[Neighbours, ...]


@dataclass(frozen=True)
class Model:
    name: str
    matrix: Array  # its meaning is the profile's


@dataclass(frozen=True)
class ObjectModel:
    name: str
    parent: str
    matrices: tuple[Array, ...]  # their meaning is the profile's
    key: str  # changes whenever the rest does
    instances: tuple[Model, ...] = ()


@dataclass(frozen=True)
class Gains:
    """Biasing to salience: a model for each target."""

    feature_version: str
    task: Task
    models: tuple[Model, ...]
    likely_places: Array


@dataclass(frozen=True)
class ObjectModels:
    """A model for each taught object. Between nodes, recognition hears of their keys, and asks for those it lacks."""

    feature_version: str
    models: tuple[ObjectModel, ...]


@dataclass(frozen=True)
class Recipe:
    """Which of the models of Carbonetto and de Freitas to fit. LearnWords.action describes the fields."""

    context: bool = True
    segments: bool = False
    seed: int = 0


@dataclass(frozen=True)
class WordModel:
    """Biasing to salience, which labels frames with it."""

    feature_version: str
    words: tuple[str, ...]
    recipe: Recipe
    parameters: tuple[Model, ...]


@dataclass(frozen=True)
class Candidate:
    x: float
    y: float
    box: Box
    salience: float
    target: str  # whose gains or track led here; empty if bottom-up
    track_id: int = 0  # of the track or lead that this revisits, if any
    track_score: float = 0.0  # 0 unless the track is confirmed
    check_due: bool = False
    depth: float = 0.0  # metres; 0 if it is not known
    instance: str = ""  # of the track
    proposed: bool = False  # by another source, whose box is the better one
    held_since_s: float = -1.0  # without a break or a doubt, if the track shows all of its object clearly

    @property
    def is_named(self) -> bool:
        """Whether the question is if it is its target, and not what it is."""
        return bool(self.track_id or self.proposed)


@dataclass(frozen=True)
class Candidates:
    """Salience to recognition, once for each frame that is searched."""

    frame: Frame
    feature_version: str
    task: Task
    candidates: tuple[Candidate, ...]
    samples: Array  # for each candidate, a crop or a feature vector
    examined: tuple[int, ...]  # the tracks that were looked for
    checks: int  # how many candidates the budget lets recognition check


class Verdict(str, Enum):
    """How far a source has judged what it observes."""

    GLIMPSED = "glimpsed"  # it is worth a check
    CHECKED = "checked"
    RIVALLED = "rivalled"  # checked, and found to be another object
    RULED_OUT = "ruled out"  # by a correction


@dataclass(frozen=True)
class Portrait:
    thumbnail_jpeg: bytes
    surface: Array  # some points of what is seen of the thing, in the frame of positions; none without depth
    stands_out: bool = False  # depth tells it from what is around it
    cuboid: tuple[float, ...] = ()  # `Cuboid.numbers`, if all of it is in the picture


@dataclass(frozen=True)
class Observation:
    label: str
    box: Box
    log_odds: float
    verdict: Verdict = Verdict.CHECKED
    depth: float = 0.0
    salience: float = 0.0
    track_id: int = 0  # as in a Candidate
    instance: str = ""  # empty if that is unclear

    @property
    def score(self) -> float:
        return score_of(self.log_odds)

    @property
    def checked(self) -> bool:
        return self.verdict is not Verdict.GLIMPSED


@dataclass(frozen=True)
class Inventory:
    """All the things in a picture, whether or not a task asks for them. Each tuple has an item for each region."""

    survey: Survey
    kinds: tuple[str, ...]  # the everyday word that fits best
    portraits: tuple[Portrait, ...]
    frame_jpeg: bytes = b""


@dataclass(frozen=True)
class Observations:
    """A source's answer about one frame, to following and to working memory."""

    source: Source
    frame: Frame
    task_id: int
    threshold: float
    observations: tuple[Observation, ...] = ()
    fixations: tuple[Fixation, ...] = ()
    examined: tuple[int, ...] = ()  # the tracks and leads that were revisited
    inventory: Inventory | None = None
    zoom: Box = NO_BOX  # the part of the picture that was looked at, unless it was all
    described: tuple[str, ...] = ()  # the taught objects that were also sought by their names' words

    def allows(self, label: str, box: Box) -> bool:
        """Whether that may be there. Only a described thing that is large enough to be seen can be refused."""
        if label not in self.described or side(box) < _LEAST_JUDGED * side(self.frame.view):
            return True
        return bool((overlaps([one.box for one in self.observations if one.label == label], box) > _ON_IT).any())


@dataclass(frozen=True)
class Picture:
    """A frame for another node, no larger than that can use."""

    frame: Frame
    image: Array
    depth: Array  # metres, at any size; empty if there is none
    as_before: bool = False  # it shows just what the last one did

    @staticmethod
    def of(shot: Shot, pixels: int, as_before: bool = False) -> Picture:
        frame, pyramid, camera = shot
        zoom = min(math.sqrt(pixels / (frame.width * frame.height)), 1.0)
        size = max(round(frame.width * zoom), 1), max(round(frame.height * zoom), 1)
        image = cv2.resize(pyramid[pyramid.level_within(4 * pixels)], size, interpolation=cv2.INTER_AREA)
        return Picture(frame, image, camera.coarse_depth(_DEPTH_WIDTH), as_before)


@dataclass(frozen=True)
class Term:
    """A description of a thing, in a form that can be put to any survey."""

    text: str
    query: Array  # the detector's embedding of its words
    check: Array  # the checker's
    refused: Array  # the regions that it has been taught not to be


@dataclass(frozen=True)
class Question:
    """Grounding to working memory: descriptions, any of which will do. With none, any thing will."""

    terms: tuple[Term, ...]
    threshold: float


@dataclass(frozen=True)
class Feedback:
    """Working memory to salience, in the coordinates of the frame that caused it."""

    frame: Frame
    task_id: int
    marks: Array  # rows of x, y, width, height, relevance: the task-relevance map


@dataclass(frozen=True)
class Held:
    id: int  # following's own handle; the object map gives the id that users see
    label: str
    state: TrackState
    box: Box
    score: float
    velocity: tuple[float, ...]
    age: float
    seen_ns: int
    depth: float
    requested: bool = False  # someone has asked for it to be followed
    instance: str = ""
    corrected: bool = False  # it looks like something that has been taught not to be what it is called
    portrait: Portrait | None = None  # only now and then
    source: Source = Source.SEARCH  # that vouches for it


@dataclass(frozen=True)
class Followed:
    """Following to working memory, once for each frame."""

    frame: Frame
    task_id: int  # of the last look whose answer has come
    tracks: tuple[Held, ...]
    searched: bool  # whether a round of the search is about this frame
    overview: Picture | None = None  # now and then, given depth and a pose, to tell what has gone
    unheard: bool = False  # there is a detector, and it has not answered lately
    frame_jpeg: bytes = b""  # now and then, to show the tracks in their surroundings


@dataclass(frozen=True)
class MapRow:
    """Between working memory and the memory folder: one entry of the object map, or a survey that entries use."""

    key: str
    document: str  # JSON
    is_entry: bool = False
    fixed_frame: str = ""  # that its place is in, if it has one
    surveys: tuple[str, ...] = ()
    thumbnail_jpeg: bytes = b""
    animate: bool = False
    restored: bool = False


@dataclass(frozen=True)
class MapChanges:
    rows: tuple[MapRow, ...]  # the entries that have changed, and all the surveys that they use
    removed: tuple[str, ...]  # the keys of entries

    def applied_to(self, rows: Mapping[str, MapRow]) -> dict[str, MapRow]:
        """By key, without the surveys that no entry uses any more."""
        new = {key: rows[key] for key in rows.keys() - self.removed} | {row.key: row for row in self.rows}
        used = {key for row in new.values() for key in row.surveys}
        return {key: row for key, row in new.items() if row.is_entry or key in used}


@dataclass(frozen=True)
class Report:
    """Working memory's answer to one frame. It is published in several parts, and has no internal twin."""

    frame: Frame
    task_id: int
    detections: tuple[Detection, ...]
    gaze_target: Position | None = None
    # By following's handles. Those that answer one of the task's `phrases` have its label in their key too.
    tracks: Mapping[int | tuple[int, str], Track] = field(default_factory=dict)
    gaze_state: TrackState = TrackState.LOST
    gaze_id: int = 0
    unheard: bool = False  # the task needs the detector, which has not answered lately
    covered: tuple[Detection, ...] = ()  # by the detector, and reported under a closer name
