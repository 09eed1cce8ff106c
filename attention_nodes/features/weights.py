"""Getting the `deep` profile's model: download, conversion and cache."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
from pathlib import Path

import numpy as np
from filelock import FileLock

from attention_nodes.errors import AttentionError, Code
from attention_nodes.features.deep import DeepFeatures
from attention_nodes.features.resnet import quantised_model
from attention_nodes.files import write_atomically
from attention_nodes.images import Array

_REPOSITORY = "timm/resnet18.a1_in1k"
_SOURCE_FILE = "model.safetensors"
_SOURCE_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
_MODEL_FILE = f"resnet18-{DeepFeatures.version}.onnx"
_REMEDIES = (
    "Run `attention prepare --weights DIR` on a machine with a network, copy DIR here and pass it as `weights`; "
    "or choose the `lite` profile, which needs no weights"
)


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "task_attention"


def _unavailable(cause: str) -> AttentionError:
    return AttentionError(f"the `deep` profile cannot start: {cause}. {_REMEDIES}", Code.UNAVAILABLE)


def load_model(folder: Path | None) -> bytes:
    """The converted model. A folder that the user names is only read, and never leads to a download."""
    _require_runtime()
    if folder is None:
        return _intact(_cache()) or _converted(_cache(), source=None)
    if model := _intact(folder):
        return model
    if (folder / _SOURCE_FILE).is_file():
        return _intact(_cache()) or _converted(_cache(), folder / _SOURCE_FILE)
    raise _unavailable(f"{folder} holds neither an undamaged {_MODEL_FILE} nor {_REPOSITORY}'s {_SOURCE_FILE}")


def prepare(folder: Path | None) -> Path:
    """Put the converted model in the folder, by default the cache, and return the folder."""
    _require_runtime()
    folder = folder or _cache()
    _converted(folder, folder / _SOURCE_FILE if (folder / _SOURCE_FILE).is_file() else None)
    return folder


def _require_runtime() -> None:
    if importlib.util.find_spec("onnxruntime") is None:
        raise AttentionError(
            "the `deep` profile needs ONNX Runtime: `pip install onnxruntime`, or choose the `lite` profile",
            Code.UNAVAILABLE,
        )


def _intact(folder: Path) -> bytes | None:
    """The folder's model, unless it is missing or was cut short or changed in copying."""
    try:
        model = (folder / _MODEL_FILE).read_bytes()
        digest = (folder / f"{_MODEL_FILE}.sha256").read_bytes()
    except OSError:
        return None
    return model if digest.strip() == hashlib.sha256(model).hexdigest().encode() else None


def _converted(folder: Path, source: Path | None) -> bytes:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # three nodes start at once, and one does the work
            if model := _intact(folder):
                return model
            model = quantised_model(_read_tensors(source or _download()))
            write_atomically(folder / _MODEL_FILE, model)
            write_atomically(folder / f"{_MODEL_FILE}.sha256", f"{hashlib.sha256(model).hexdigest()}\n".encode())
            return model
    except OSError as error:
        raise _unavailable(f"{folder} cannot be written ({error})") from error


def _download() -> Path:
    try:
        from huggingface_hub import hf_hub_download  # draws the progress bar

        return Path(hf_hub_download(_REPOSITORY, _SOURCE_FILE))
    except Exception as error:  # the hub's client raises from several unrelated families
        reason = str(error).partition("\n")[0].rstrip(". ") or type(error).__name__
        raise _unavailable(f"its weights, {_REPOSITORY}, could not be downloaded ({reason})") from error


def _read_tensors(path: Path) -> dict[str, Array]:
    """A safetensors file is a length, a JSON index and raw arrays. rosdep has no key for its library."""
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != _SOURCE_SHA256:
        raise _unavailable(f"{path} is damaged or is not the expected {_SOURCE_FILE} of {_REPOSITORY}; delete it")
    start = 8 + int.from_bytes(content[:8], "little")
    data = memoryview(content)[start:]
    return {
        name: np.frombuffer(data[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in json.loads(content[8:start]).items()
        if entry.get("dtype") == "F32"
    }
