"""ONNX Runtime's execution providers: how each is set up, and whether it really does the work."""

from __future__ import annotations

import functools
import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.files import cache_folder

CPU, CUDA, TENSORRT, OPENVINO = (f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt", "OpenVINO"))
_REMOTE = "AzureExecutionProvider"  # it calls a service, and runs no network
_BUILDS = {CUDA: "onnxruntime-gpu", TENSORRT: "onnxruntime-gpu", OPENVINO: "onnxruntime-openvino"}
_HEAVY = ("Conv", "MatMul", "Gemm")  # in an operator's name. Sums about shapes stay on the CPU by design.
_warn_once = functools.cache(logging.getLogger(__name__).warning)


def installed_providers() -> list[str]:
    import onnxruntime

    return [one for one in onnxruntime.get_available_providers() if one != _REMOTE]


def require_provider(provider: str) -> None:
    import onnxruntime

    if provider not in onnxruntime.get_available_providers():
        raise AttentionError(
            f"this ONNX Runtime has no provider {provider!r}; install {_BUILDS.get(provider, 'a build that has it')} "
            f"in its place, or use one of: {', '.join(installed_providers())}",
            Code.UNAVAILABLE,
        )


def openvino_device() -> str:
    """Left to itself, OpenVINO takes the CPU even where there is a GPU."""
    from onnxruntime.capi import _pybind_state

    return next((one for one in _pybind_state.get_available_openvino_device_ids() if one.startswith("GPU")), "CPU")


def precision_on(provider: str, network: str) -> str:
    """Only the CPU's own provider has kernels for the transformers' int8. OpenVINO has them for convolutions."""
    if provider in (CUDA, TENSORRT) or (provider == OPENVINO and openvino_device() != "CPU"):
        return "float16"
    return "int8" if provider == CPU or (provider, network) == (OPENVINO, "resnet18") else "float32"


def provider_options(provider: str, model: bytes, threads: int) -> dict[str, dict[str, Any]]:
    """By provider, in the order in which they are offered the work."""
    cuda = {CUDA: {"cudnn_conv_algo_search": "HEURISTIC"}}  # the default tries every algorithm for each image size
    if provider == TENSORRT:
        # Building an engine takes minutes. TensorRT names one by its layers, so other weights would be taken for it.
        engines = cache_folder() / "tensorrt" / hashlib.sha256(model).hexdigest()[:16]
        engines.mkdir(parents=True, exist_ok=True)
        own = {"trt_fp16_enable": True, "trt_layer_norm_fp32_fallback": True, "trt_engine_cache_enable": True}
        return {TENSORRT: {**own, "trt_engine_cache_path": str(engines)}, **cuda}
    if provider == OPENVINO:
        return {OPENVINO: {"device_type": openvino_device(), "num_of_threads": threads}}
    return cuda if provider == CUDA else {provider: {}}


def check_placement(provider: str, name: str, started: list[str], profile: Path) -> None:
    """From the profile of a run. ONNX Runtime falls back to the CPU without raising."""
    if provider not in started:
        raise AttentionError(
            f"{provider} is installed, but does not start, so {name} would run on {started[0]}; check that its device "
            "is there, and that its driver and libraries have the versions that this ONNX Runtime was built for",
            Code.UNAVAILABLE,
        )
    steps = [one["args"] for one in json.loads(profile.read_bytes()) if "provider" in one.get("args", ())]
    if all(one["provider"] == CPU for one in steps):
        raise AttentionError(
            f"{provider} takes no part of {name}, which would run on the CPU; use {CPU} or another provider",
            Code.UNAVAILABLE,
        )
    left = [one["op_name"] for one in steps if one["provider"] == CPU and any(map(one["op_name"].count, _HEAVY))]
    if left:
        _warn_once(f"{provider} leaves {len(left)} layers of {name} to the CPU: {', '.join(sorted(set(left)))}")
    if provider == OPENVINO and openvino_device() == "CPU":
        _warn_once("OpenVINO finds no Intel GPU, and runs on the CPU; if there is one, install its OpenCL driver")
