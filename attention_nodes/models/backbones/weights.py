"""Getting the `deep` profile's networks: download, conversion and cache."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from filelock import FileLock

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.files import cache_folder, write_atomically
from attention_nodes.core.images import Array
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.dino import dino_model
from attention_nodes.models.backbones.network import Network, checked_session, probes
from attention_nodes.models.backbones.resnet import resnet_model
from attention_nodes.models.backbones.runtime import INPUT, open_session

VERSION = "deep-1"  # of the converted graphs
_REMEDIES = (
    "Run `attention prepare --weights DIR` on a machine with a network, copy DIR here and pass it as `weights`; "
    "or choose the `lite` profile, which needs no weights"
)


@dataclass(frozen=True)
class _Source:
    name: str
    repository: str
    sha256: str
    convert: Callable[[Mapping[str, Array], bool], bytes]

    def original(self, folder: Path) -> Path:
        return folder / f"{self.name}.safetensors"

    def prepared(self, folder: Path) -> Path:
        return folder / f"{self.name}-{VERSION}.zip"


_SOURCES = (
    _Source(
        "resnet18",
        "timm/resnet18.a1_in1k",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        resnet_model,
    ),
    _Source(
        "dinov2",
        "facebook/dinov2-small",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        dino_model,
    ),
)


def _unavailable(cause: str) -> AttentionError:
    return AttentionError(f"the `deep` profile cannot start: {cause}. {_REMEDIES}", Code.UNAVAILABLE)


def load_networks(settings: Settings, download: bool) -> tuple[Network, Network]:
    """ResNet and DINOv2. A folder that the user names is only read, and never leads to a download."""
    _require_runtime()
    folder = Path(settings.weights).expanduser() if settings.weights else cache_folder()

    def loaded(source: _Source) -> Network:
        if network := _intact(source, folder):
            return network
        if not source.original(folder).is_file() and (settings.weights or not download):
            raise _unavailable(
                f"{folder} holds neither an undamaged {source.prepared(folder).name} nor the weights of "
                f"{source.repository} as {source.original(folder).name}"
            )
        return _intact(source, cache_folder()) or _converted(source, folder, cache_folder())

    resnet, dino = map(loaded, _SOURCES)
    return resnet, dino


def prepare(folder: Path | None) -> Path:
    """Put the converted networks in the folder, by default the cache, and return the folder."""
    _require_runtime()
    folder = folder or cache_folder()
    for source in _SOURCES:
        checked_session(_converted(source, folder, folder), Settings.threads, Settings.provider)
    return folder


def _require_runtime() -> None:
    if importlib.util.find_spec("onnxruntime") is None:
        raise AttentionError(
            "the `deep` profile needs ONNX Runtime: `pip install onnxruntime`, or choose the `lite` profile",
            Code.UNAVAILABLE,
        )


def _intact(source: _Source, folder: Path) -> Network | None:
    """None if it is missing, or was cut short or changed in copying, which the archive's checksums show."""
    try:
        with zipfile.ZipFile(source.prepared(folder)) as archive:
            return Network(source.name, archive.read("model.onnx"), np.frombuffer(archive.read("expected"), "<f4"))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None


def _converted(source: _Source, originals: Path, folder: Path) -> Network:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # three nodes start at once, and one does the work
            if network := _intact(source, folder):
                return network
            original = source.original(originals)
            weights = _read_tensors(source, original if original.is_file() else _download(source))
            exact = open_session(source.convert(weights, False)).run(None, {INPUT: probes()[source.name]})[-1]
            network = Network(source.name, source.convert(weights, True), exact.astype("<f4").ravel())
            with zipfile.ZipFile(content := BytesIO(), "w") as archive:
                archive.writestr("model.onnx", network.model)
                archive.writestr("expected", network.expected.tobytes())
            write_atomically(source.prepared(folder), content.getvalue())
            return network
    except OSError as error:
        raise _unavailable(f"{folder} cannot be written ({error})") from error


def _download(source: _Source) -> Path:
    try:
        from huggingface_hub import constants, hf_hub_download  # draws the progress bar

        constants.HF_HUB_DISABLE_TELEMETRY = True  # for a program that imported it before this package
        return Path(hf_hub_download(source.repository, "model.safetensors"))
    except Exception as error:  # the hub's client raises from several unrelated families
        reason = str(error).partition("\n")[0].rstrip(". ") or type(error).__name__
        raise _unavailable(f"its weights, {source.repository}, could not be downloaded ({reason})") from error


def _read_tensors(source: _Source, path: Path) -> dict[str, Array]:
    """A safetensors file is a length, a JSON index and raw arrays. rosdep has no key for its library."""
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != source.sha256:
        raise _unavailable(f"{path} is damaged or is not the model.safetensors of {source.repository}; delete it")
    start = 8 + int.from_bytes(content[:8], "little")
    data = memoryview(content)[start:]
    return {
        name: np.frombuffer(data[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in json.loads(content[8:start]).items()
        if entry.get("dtype") == "F32"
    }
