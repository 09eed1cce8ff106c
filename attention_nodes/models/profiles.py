"""The profiles by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from attention_nodes.core.model import Detector, Profile
from attention_nodes.core.settings import Settings
from attention_nodes.models.learned.deep_features import DeepFeatures
from attention_nodes.models.learned.features import Features
from attention_nodes.models.learned.learner import RegressionLearner
from attention_nodes.models.learned.lite_features import LiteFeatures
from attention_nodes.models.learned.matcher import CropMatcher
from attention_nodes.models.learned.scanner import TileScanner
from attention_nodes.models.learned.translator import FeatureTranslator
from attention_nodes.models.open_vocabulary.detector import OwlDetector
from attention_nodes.models.open_vocabulary.tokenizer import Tokenizer
from attention_nodes.models.paper.learner import ViewLearner
from attention_nodes.models.paper.matcher import HierarchyMatcher
from attention_nodes.models.paper.scanner import ChannelScanner
from attention_nodes.models.paper.translator import PaperTranslator


def learned_profile(features: Features) -> Profile:
    parts = TileScanner(features), RegressionLearner(features), CropMatcher(features), FeatureTranslator(features)
    return Profile(features.version, *parts, features.describe, features.cells)


def load_profile(settings: Settings, lazy: bool = False) -> Profile:
    """Beside a detector, or if `lazy`, weights are loaded only once something is taught, or a box is followed."""
    if settings.profile == "paper":
        return Profile("paper-1", ChannelScanner(), ViewLearner(), HierarchyMatcher(), PaperTranslator())
    if settings.profile == "lite":
        return learned_profile(LiteFeatures())
    features = DeepFeatures(settings, lazy=lazy or bool(settings.detector))
    return replace(learned_profile(features), is_loaded=features.is_loaded)


def load_detector(settings: Settings) -> Detector:
    """What `open` adds to `deep`."""
    return OwlDetector(settings)


def load_word_check(settings: Settings) -> Callable[[str], None] | None:
    """Refuses a text that the profile's detector cannot read; None if it has no detector."""
    return Tokenizer(settings).check if settings.knows_words else None
