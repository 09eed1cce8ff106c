"""A profile is the part of salience, biasing and recognition that depends on the features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from attention_nodes.biasing.learner import RegressionLearner
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Candidates, ObjectModel
from attention_nodes.core.settings import Settings
from attention_nodes.features import Features
from attention_nodes.features.lite import LiteFeatures
from attention_nodes.features.weights import load_features
from attention_nodes.paper.learner import ViewLearner
from attention_nodes.paper.matcher import HierarchyMatcher
from attention_nodes.paper.scanner import ChannelScanner
from attention_nodes.recognition.crop_matcher import CropMatcher
from attention_nodes.recognition.matches import Matches
from attention_nodes.salience.scanner import Scanner
from attention_nodes.salience.tile_scanner import TileScanner
from attention_nodes.words.feature_translator import FeatureTranslator
from attention_nodes.words.paper_translator import PaperTranslator
from attention_nodes.words.translator import Translator


class Learner(Protocol):
    def warm_up(self) -> None:
        """Does now what the first lesson would otherwise wait for."""

    def lesson(self, image: Array, boxes: Sequence[Box], mask: Array | None, refused: Sequence[Box]) -> Any:
        """What one picture teaches about one object: where it is, or what it is not, or both."""

    def gains(self, lessons: Sequence[Any]) -> Array: ...

    def object_model(self, lessons: Sequence[Any], rivals: Sequence[Any]) -> tuple[Array, ...]:
        """`rivals` are the lessons about other objects."""


class Matcher(Protocol):
    reorders: bool  # whether its opinion may move fixations

    def set_models(self, models: Sequence[ObjectModel]) -> None: ...

    def match(self, batch: Candidates) -> Matches: ...


@dataclass(frozen=True)
class Profile:
    version: str  # models are valid only for the version that they were learned on
    scanner: Scanner
    learner: Learner
    matcher: Matcher
    translator: Translator

    def check_version(self, version: str, sender: str) -> None:
        if version != self.version:
            raise AttentionError(
                f"{sender} uses the features {version} and this node uses {self.version}; "
                "give all nodes the same profile and release",
                Code.UNAVAILABLE,
            )


def regression_profile(features: Features) -> Profile:
    parts = TileScanner(features), RegressionLearner(features), CropMatcher(features), FeatureTranslator(features)
    return Profile(features.version, *parts)


def load_profile(settings: Settings) -> Profile:
    if settings.profile == "paper":
        return Profile("paper-1", ChannelScanner(), ViewLearner(), HierarchyMatcher(), PaperTranslator())
    if settings.profile == "lite":
        return regression_profile(LiteFeatures())
    return regression_profile(load_features(settings))
