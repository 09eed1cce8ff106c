"""What users get back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import NamedTuple, TypeVar

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, decoded_jpeg
from attention_nodes.core.optics import Position, Vector


class Outcome(str, Enum):
    """What became of a fixation."""

    UNKNOWN = "unknown"  # no taught object scored above the threshold
    IRRELEVANT = "irrelevant"  # recognised, but not asked for
    UNCONFIRMED = "unconfirmed"  # asked for; a later frame has to show it again
    FOUND = "found"
    CUE = "cue"  # not asked for, but a target is likely near it


class TrackState(str, Enum):
    """Of a held object, or of the gaze. The order is that of Track.msg's constants."""

    TRACKING = "tracking"  # seen in this frame
    COASTING = "coasting"  # hidden, and moving on by its own motion
    SEARCHING = "searching"  # gone, and looked for
    LOST = "lost"  # given up
    UNSURE = "unsure"  # something that looks the same is where it should be

    @property
    def is_near(self) -> bool:
        """Whether it is not seen, but is expected where its box is."""
        return self in (TrackState.COASTING, TrackState.UNSURE)

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Fixation:
    x: float
    y: float
    box: Box
    label: str  # a taught name, or "unknown"
    outcome: Outcome
    best_label: str  # the taught name that fits best, however badly; empty if nothing is taught
    score: float  # of `best_label`, from 0 to 1
    runner_up: str
    runner_up_score: float
    salience: float
    priority: float  # orders fixations: a target's relevance times how likely it is here; 0 in `paper`
    bearing: Vector | None = None  # a unit vector in the optical frame, if the camera is calibrated


class Shape(NamedTuple):
    mask: Array | None = None
    points: Array | None = None
    colours: Array | None = None  # BGR, for each point
    cuboid: Cuboid | None = None


class _Shaped:
    """The shape is no field, so that `asdict`, `vars` and pickling give plain values."""

    __slots__ = ("_shape",)
    _shape: Callable[[], Shape]

    def __getstate__(self) -> tuple[dict[str, object], bool]:
        return vars(self), hasattr(self, "_shape")

    def __setstate__(self, state: tuple[dict[str, object], bool]) -> None:
        vars(self).update(state[0])
        if state[1]:
            shaped(self, _left_behind)

    @property
    def mask(self) -> Array | None:
        """Booleans over the box: which of its pixels are the object's. It is worked out when first asked for."""
        return shape_of(self).mask

    @property
    def points(self) -> Array | None:
        """A row of x, y and z for the depth under the mask, in the frame of `position`."""
        return shape_of(self).points

    @property
    def cuboid(self) -> Cuboid | None:
        return shape_of(self).cuboid

    @property
    def size(self) -> Vector | None:
        return self.cuboid.size if self.cuboid else None


def _left_behind() -> Shape:
    raise AttentionError("a copied or pickled detection has no shape; read `mask` and the like from the original")


_Found = TypeVar("_Found", bound=_Shaped)


def shaped(found: _Found, shape: Callable[[], Shape]) -> _Found:
    object.__setattr__(found, "_shape", shape)
    return found


def shape_of(found: _Shaped) -> Shape:
    return getattr(found, "_shape", Shape)()


@dataclass(frozen=True)
class Detection(_Shaped):
    id: int
    label: str
    score: float
    box: Box
    relevance: float
    last_seen_ns: int
    bearing: Vector | None = None
    position: Position | None = None  # if there is valid depth too
    instance: str | None = None  # None if that is unclear, or none is taught
    camera: str = field(default="", kw_only=True)  # the frame id of the image that its box is in


def plain_detection(found: Detection) -> Detection:
    """Of a track or a recollection, only what a detection has."""
    return Detection(**{one.name: getattr(found, one.name) for one in fields(Detection)})


@dataclass(frozen=True)
class Track(Detection):
    """A held object. While it is hidden, its box, bearing and position are where it is expected."""

    state: TrackState = TrackState.TRACKING
    velocity: tuple[float, float] = (0.0, 0.0)  # of the box in the image, in pixels a second
    age: float = 0.0  # seconds
    linear_velocity: Vector | None = None  # of the position, in metres a second
    source: str = "search"  # that vouches for it: search, grounding or detector


class Occasion(NamedTuple):
    """One spell for which a thing was seen in one place."""

    stamp_ns: int  # of its end
    position: Position


@dataclass(frozen=True)
class Recollection(Detection):
    """All that is remembered of one object. Its score is the mean, and its position is fused from many sightings."""

    sightings: int = 1  # frames
    best_score: float = 0.0
    first_seen_ns: int = 0
    spread: float = 0.0  # metres: the root mean square distance of the sightings from the position
    cuboid: Cuboid | None = None
    seen_from: Position | None = None  # where the camera was at the best sighting
    restored: bool = False  # from an earlier run, and not yet seen again
    in_view: bool = False  # a track is on it now
    unconfirmed: bool = False  # it was not recognised when its place was last in view, but may still be there
    thumbnail_jpeg: bytes = field(default=b"", repr=False)
    history: tuple[Occasion, ...] = ()  # the latest last

    @property
    def thumbnail(self) -> Array | None:
        return decoded_jpeg(self.thumbnail_jpeg) if self.thumbnail_jpeg else None


@dataclass(frozen=True)
class Photo:
    """A picture with one thing marked in it."""

    jpeg: bytes = field(repr=False)
    box: Box  # in the picture's own pixels

    @property
    def image(self) -> Array:
        return decoded_jpeg(self.jpeg)


@dataclass(frozen=True)
class Glance:
    fixations: list[Fixation]
    detections: list[Detection]
    salience: Array  # from 0 to 1, covering the image at a lower resolution
    relevance: Array  # the task-relevance map on the same grid; 1 is neutral
    warning: str  # why the image gave nothing to attend to, if it did not
    gaze_target: Position | None = None  # where to point a calibrated camera that streams
    tracks: list[Track] = field(default_factory=list)
    gaze_state: TrackState = TrackState.LOST
    gaze_id: int = 0  # of the track that the gaze is on; 0 if none


@dataclass(frozen=True)
class TaughtViews:
    example_ids: list[int]
    advice: list[str]  # what would have taught it better


@dataclass(frozen=True)
class TaughtObject:
    name: str
    example_ids: tuple[int, ...]
    negative_example_ids: tuple[int, ...] = ()
    parent: str = ""
    instances: tuple[str, ...] = ()
    caption_count: int = 0  # above 0 for a word that was learned from captions


@dataclass(frozen=True)
class LearnedWords:
    words: list[str]
    warnings: list[str]  # they name the words that cannot be told apart, or were not located


@dataclass(frozen=True)
class Annotation:
    words: list[str]
    labels: Array  # a grid that covers the image, of indices into `words`
    probabilities: Array  # (rows, columns, words)


@dataclass(frozen=True)
class Step:
    """One edge of a path through the ontology: `source` `relation` `target`, as in "hand contains finger"."""

    source: str
    relation: str
    target: str
    granularity: float
    conditional: float  # the probability of the source, given the target
    decay: float
    relevance: float  # the target's: the source's times the three factors


@dataclass(frozen=True)
class Explanation:
    entity: str
    relevance: float
    relevant: bool
    cue: bool  # relevant only as a sign of where a target may be
    reason: str
    keyword: str  # where the path starts; empty if there is none
    steps: tuple[Step, ...]
    task_graph: tuple[Step, ...]  # how "is a" and "related" expand the keywords
