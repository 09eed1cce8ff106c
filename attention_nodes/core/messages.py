"""What the stages send each other. Each has a twin of the same name and fields in msg/Internal*.msg."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2

from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.optics import CameraState, Position
from attention_nodes.core.results import Detection, Fixation, TaughtObject, Track, TrackState
from attention_nodes.core.task import Task

_PICTURE_PIXELS, _DEPTH_WIDTH = 640 * 480, 160


@dataclass(frozen=True)
class Targets:
    """Working memory to biasing."""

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
    example_id: int
    name: str
    boxes: tuple[Box, ...]


@dataclass(frozen=True)
class LongTerm:
    """Biasing to working memory: what is taught, and what a restarted working memory starts from."""

    standing: Task
    experience: str  # JSON
    objects: tuple[TaughtObject, ...]
    neighbours: tuple[Neighbours, ...]
    corrections: tuple[Correction, ...]  # the latest few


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
    track_id: int = 0  # 0 unless this is a revisit; below 0 for a remembered object's place
    track_score: float = 0.0  # 0 unless the track is confirmed
    check_due: bool = False
    depth: float = 0.0  # metres; 0 if it is not known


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


@dataclass(frozen=True)
class Sighting:
    """A target, or what may be one. From grounding, one labelled unknown is a place from which something has gone."""

    label: str
    box: Box
    score: float
    salience: float
    track_id: int
    checked: bool  # otherwise the score is from screening alone
    depth: float = 0.0
    rival: float = 0.0  # the score of another object, if the check preferred one
    instance: str = ""  # empty if that is unclear


@dataclass(frozen=True)
class Sightings:
    """Recognition, or grounding, to following and to working memory."""

    frame: Frame
    task_id: int
    fixations: tuple[Fixation, ...]
    sightings: tuple[Sighting, ...]
    examined: tuple[int, ...]
    threshold: float


@dataclass(frozen=True)
class Picture:
    """Following to grounding, now and then. It answers with `Sightings`."""

    frame: Frame
    image: Array  # it may be smaller than the frame
    depth: Array  # metres, at any size; empty if there is none

    @staticmethod
    def of(frame: Frame, pyramid: Pyramid, camera: CameraState) -> Picture:
        """No larger than grounding can use."""
        zoom = min(math.sqrt(_PICTURE_PIXELS / (frame.width * frame.height)), 1.0)
        size = max(round(frame.width * zoom), 1), max(round(frame.height * zoom), 1)
        image = cv2.resize(pyramid[pyramid.level_within(4 * _PICTURE_PIXELS)], size, interpolation=cv2.INTER_AREA)
        return Picture(frame, image, camera.coarse_depth(_DEPTH_WIDTH))


@dataclass(frozen=True)
class Revisit:
    track_id: int
    label: str
    box: Box
    salience: float
    score: float  # 0 unless it is confirmed
    check_due: bool
    depth: float


@dataclass(frozen=True)
class Feedback:
    """Working memory to salience, in the coordinates of the frame that caused it."""

    frame: Frame
    task_id: int
    marks: Array  # rows of x, y, width, height, relevance: the task-relevance map
    probes: tuple[Revisit, ...]  # of the places where things are remembered


@dataclass(frozen=True)
class Held:
    id: int  # following's own; working memory gives the one that users see
    label: str
    state: TrackState
    box: Box
    score: float
    velocity: tuple[float, ...]
    age: float
    seen_ns: int
    depth: float
    requested: bool  # someone has asked for it to be followed
    instance: str = ""
    thumbnail_jpeg: bytes = b""  # only now and then
    cuboid: tuple[float, ...] = ()  # with a thumbnail, if there is depth: `Cuboid.numbers`


@dataclass(frozen=True)
class Followed:
    """Following to working memory, once for each frame."""

    frame: Frame
    task_id: int  # of the last round whose result has come
    tracks: tuple[Held, ...]
    searched: bool  # whether a round is about this frame


@dataclass(frozen=True)
class Report:
    """Working memory's answer to one frame. It is published in several parts, and has no internal twin."""

    frame: Frame
    task_id: int
    detections: tuple[Detection, ...]
    gaze_target: Position | None = None
    tracks: Mapping[int, Track] = field(default_factory=dict)  # by following's ids
    gaze_state: TrackState = TrackState.LOST
    gaze_id: int = 0
