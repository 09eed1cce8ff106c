"""Task-driven visual attention for robots. The names below are the library's public interface."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# ONNX Runtime and the model hub's client report their use unless these are set when they are imported.
# Every way in passes through this file first, and child processes inherit them.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from attention_nodes.attention import Attention
    from attention_nodes.core.cuboids import Cuboid
    from attention_nodes.core.errors import AttentionError, Code
    from attention_nodes.core.geometry import Box
    from attention_nodes.core.optics import Calibration, Position, Vector
    from attention_nodes.core.places import FloorPlan, Ground, Habit, Place, Places
    from attention_nodes.core.results import (
        Annotation,
        Detection,
        Explanation,
        Fixation,
        Glance,
        LearnedWords,
        Outcome,
        Photo,
        Recollection,
        Step,
        TaughtObject,
        TaughtViews,
        Track,
        TrackState,
    )
    from attention_nodes.core.task import Keyword, Role
    from attention_nodes.nodes.client.client import Client as Client
    from attention_nodes.nodes.client.pending import Pending as Pending
    from attention_nodes.nodes.client.pending import PendingGoal as PendingGoal
    from attention_nodes.nodes.client.progress import FindProgress as FindProgress
    from attention_nodes.nodes.client.progress import StoredCaption as StoredCaption
    from attention_nodes.nodes.client.progress import TeachingProgress as TeachingProgress

__all__ = [
    "Annotation",
    "Attention",
    "AttentionError",
    "Box",
    "Calibration",
    "Code",
    "Cuboid",
    "Detection",
    "Explanation",
    "Fixation",
    "FloorPlan",
    "Glance",
    "Ground",
    "Habit",
    "Keyword",
    "LearnedWords",
    "Outcome",
    "Photo",
    "Place",
    "Places",
    "Position",
    "Recollection",
    "Role",
    "Step",
    "TaughtObject",
    "TaughtViews",
    "Track",
    "TrackState",
    "Vector",
]
_MODULES = ("core.errors", "core.geometry", "core.optics", "core.task", "core.results", "core.places", "attention")
# These need ROS, so `import *` leaves them out.
_OF_THE_CLIENT = ("Client", "FindProgress", "Pending", "PendingGoal", "StoredCaption", "TeachingProgress")
_CLIENT_MODULES = ("nodes.client.progress", "nodes.client.pending", "nodes.client.client")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the nodes and the command can set up signals and threads before NumPy loads."""
    if name not in (*__all__, *_OF_THE_CLIENT):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    own = _CLIENT_MODULES if name in _OF_THE_CLIENT else _MODULES
    modules = (importlib.import_module(f"{__name__}.{module}") for module in own)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
