"""What a model provides to each stage. A profile is a model with its features chosen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, Pyramid
from attention_nodes.core.messages import Candidate, Candidates, Gains, ObjectModel, Recipe
from attention_nodes.core.patches import Patches
from attention_nodes.core.peaks import Peaks
from attention_nodes.core.regions import Regions

Arrays = tuple[Array, ...]
Parameters = Mapping[str, Array]
Describe = Callable[[Array], Array]  # from crops to a row of unit length for each
Cells = Callable[[Array], Array]  # from an image to feature maps, as (rows, columns, channels)
Cut = Callable[[list[Candidate]], Array]  # what recognition needs to see of each candidate
Progress = Callable[[float], object]  # told what share is done. It may raise, to stop the work.
SecondOpinion = Callable[[Box, dict[str, float]], dict[str, float]]  # revises some of a check's scores, by name
LEAD_SCORE = 0.05  # a screening score this high is worth a check, and keeps a track alive


@dataclass(frozen=True)
class Field:
    salience: Array  # of `map_shape`
    peaks: Peaks
    samples: Cut
    checks: int  # how many of them the budget lets recognition check
    fixations_forgone: int = 0  # of a stream's round, whose work has gone into the map


@dataclass(frozen=True)
class LookRequest:
    """Following to a source: a frame to look at, and what is already known of it."""

    shot: Shot
    revisits: tuple[Candidate, ...]  # the most pressing first
    found: tuple[str, ...]
    change: Array  # a map, from 0 to 1, of what has changed since its last look
    as_before: bool  # nothing has changed or moved


@dataclass(frozen=True)
class ScanRequest:
    priorities: Mapping[str, float]  # how pressing each of the gains' targets is
    budget: int
    most_peaks: int  # of one map
    checks: int  # how many are wanted
    smallest: Mapping[str, float] = field(default_factory=dict)  # for a still: the least side taught of each object
    change: Array | None = None  # for a stream: where to look first
    relevant: Array | None = None  # for a stream: the task-relevance map's marks of likely places


class Scanner(Protocol):
    fixations_per_round: int  # of a still, between answers from working memory
    target_share: float  # of a still's fixations: so many of each target's best peaks are looked at, whatever the rest

    def restart(self) -> None:
        """The stream or the task is a new one."""

    def fixations_per_frame(self, budget: int) -> int: ...

    def scan(self, pyramid: Pyramid, frame: Frame, gains: Gains, request: ScanRequest) -> Field:
        """A still has no budget and changes no state."""


class TrainingSample(NamedTuple):
    """What one picture teaches about one object: where it is, or what it is not, or both."""

    for_gains: Arrays
    for_model: Arrays


class Learner(Protocol):
    """Each result depends on the arguments alone and is made of arrays, so it can be cached."""

    def warm_up(self) -> None:
        """Does now what the first sample would otherwise wait for."""

    def sample(
        self, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box]
    ) -> TrainingSample: ...

    def gains(self, samples: Sequence[Arrays]) -> Array:
        """From each picture's `for_gains`. The methods below take each picture's `for_model`."""

    def signature(self, samples: Sequence[Arrays]) -> Array:
        """A unit vector that is near those of the objects that look alike; empty if the model has no use for rivals."""

    def as_rival(self, samples: Sequence[Arrays]) -> Arrays:
        """What other objects' models need to know of this one."""

    def object_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Arrays: ...

    def instance_model(self, samples: Sequence[Arrays], rivals: Sequence[Arrays]) -> Array:
        """Its rivals are the object's other instances. Empty if the model cannot tell them apart."""


class Matches(NamedTuple):
    scores: Array  # (candidates, objects), from 0 to 1
    boxes: Array  # refitted
    checked: Array  # whether each candidate's scores are final, or come from screening alone
    promise: Array  # like the scores, but for ordering: it also trusts salience, and is not lowered by a look-alike
    instances: Sequence[Mapping[str, str]]  # by object: which one a checked candidate clearly is


class GatheredView(NamedTuple):
    """Where a track showed a side of its object that was not taught."""

    name: str
    instance: str
    frame: Frame
    boxes: tuple[Box, ...]  # its own, and those of its kind that were held beside it, which are no background


class Matcher(Protocol):
    reorders: bool  # whether its opinion may move fixations
    doubts_repeats: bool  # whether a find that is far behind its object's best one loses for it

    def set_models(self, models: Sequence[ObjectModel]) -> None: ...

    def match(self, batch: Candidates, cut: Cut | None = None) -> Matches:
        """`cut` is given for a still, which is at hand."""

    def gathered(self) -> Sequence[GatheredView]: ...


class Translator(Protocol):
    has_variants: bool  # whether a recipe may ask for segments or a random start

    def patches(self, image: Array, recipe: Recipe, for_training: bool) -> Patches: ...

    def fit(self, pictures: Sequence[Patches], captions: Array, recipe: Recipe, progress: Progress) -> Parameters:
        """`captions` says whether each word (columns) is in each picture (rows)."""

    def evidence(self, picture: Patches, parameters: Parameters) -> Array:
        """The log likelihood of each word at each patch, up to a constant for each patch."""

    def beliefs(self, picture: Patches, evidence: Array, parameters: Parameters, recipe: Recipe) -> Array:
        """Each word's probability at each patch."""


class Checker(Protocol):
    """Of one box. The product of its embedding and a query is a logit, which means something only beside others."""

    everyday: Array  # the queries of the everyday words
    colours: Array  # and of COLOURS

    def embedding(self, image: Array, box: Box) -> Array: ...

    def query(self, text: str) -> Array: ...


class Detector(Protocol):
    """Of anything that words can describe."""

    everyday_things: dict[str, Array]  # their queries
    checker: Checker

    def regions(self, image: Array) -> Regions: ...

    def query(self, text: str) -> Array: ...


@dataclass(frozen=True)
class Profile:
    version: str  # models are valid only for the version that they were learned on
    scanner: Scanner
    learner: Learner
    matcher: Matcher
    translator: Translator
    describe: Describe | None = None  # for following. Without it, only the search holds an object.
    cells: Cells | None = None  # for masks. Without it, they go by colour and depth.
    is_loaded: Callable[[], bool] = lambda: True  # whether `cells` can be had without loading weights

    def check_version(self, version: str, sender: str) -> None:
        if version != self.version:
            raise AttentionError(
                f"{sender} uses the features {version} and this node uses {self.version}; "
                "give all nodes the same profile and release",
                Code.UNAVAILABLE,
            )
