"""What the networks share: their input's convention, and ONNX Runtime."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from attention_nodes.models.backbones.providers import CPU, check_placement, provider_options, require_provider

INPUT = "blocks"
MEAN_BGR = np.array([0.406, 0.456, 0.485])
STD_BGR = np.array([0.225, 0.224, 0.229])
# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits. 2 * 255 * 63 fits; 127 would saturate.
LARGEST_WEIGHT = 63


def open_session(model: bytes, threads: int = 1, provider: str = CPU, profile_to: Path | None = None) -> Any:
    import onnxruntime  # here, so that `lite` runs without it

    onnxruntime.disable_telemetry_events()  # for a program that imported it before this package
    require_provider(provider)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every image size
    options.log_severity_level = 3
    if profile_to:
        options.enable_profiling, options.profile_file_prefix = True, str(profile_to)
    providers = [*provider_options(provider, model, threads).items()]
    session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=0)
    session.disable_fallback()  # to another provider, which is all that it keeps its own copy of the model for
    session._model_bytes = None
    return session


@contextmanager
def session_on_trial(name: str, model: bytes, threads: int, provider: str) -> Iterator[Any]:
    """Run it inside the block, which shows whether the provider does the work. It stays open afterwards."""
    if provider == CPU:
        yield open_session(model, threads)
        return
    with tempfile.TemporaryDirectory() as folder:
        yield (session := open_session(model, threads, provider, Path(folder, "profile")))
        check_placement(provider, name, session.get_providers(), Path(session.end_profiling()))
