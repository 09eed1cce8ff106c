"""Task-driven visual attention for robots. The names below are the library's public interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attention_nodes.attention import Attention
    from attention_nodes.errors import AttentionError, Code
    from attention_nodes.geometry import Box
    from attention_nodes.results import Detection, Fixation, Glance, Outcome, TaughtObject

__all__ = ["Attention", "AttentionError", "Box", "Code", "Detection", "Fixation", "Glance", "Outcome", "TaughtObject"]
_MODULES = {"Attention": "attention", "AttentionError": "errors", "Code": "errors", "Box": "geometry"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the nodes and the command can set up signals and threads before NumPy loads."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'results')}"), name)
