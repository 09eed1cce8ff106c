"""What the networks share: their input's convention, and ONNX Runtime."""

from __future__ import annotations

from typing import Any

import numpy as np

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.settings import Settings

INPUT = "blocks"
MEAN_BGR = np.array([0.406, 0.456, 0.485])
STD_BGR = np.array([0.225, 0.224, 0.229])
# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits. 2 * 255 * 63 fits; 127 would saturate.
LARGEST_WEIGHT = 63


def open_session(model: bytes, threads: int = 1, provider: str = Settings.provider) -> Any:
    import onnxruntime  # here, so that `lite` runs without it

    onnxruntime.disable_telemetry_events()  # for a program that imported it before this package
    if provider not in (available := onnxruntime.get_available_providers()):
        raise AttentionError(
            f"this ONNX Runtime has no provider {provider!r}; install a build that has, or use one of {available}",
            Code.UNAVAILABLE,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every image size
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=[provider])
    session.disable_fallback()  # to another provider, which is all that it keeps its own copy of the model for
    session._model_bytes = None
    return session
