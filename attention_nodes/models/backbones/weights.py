"""Getting the networks of `deep` and `open`: download, conversion and cache."""

from __future__ import annotations

import hashlib
import importlib.util
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path

import numpy as np
from filelock import FileLock

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.files import cache_folder, write_atomically
from attention_nodes.core.images import Array
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import owl, siglip
from attention_nodes.models.backbones.dino import dino_model
from attention_nodes.models.backbones.network import Network, checked_session, probes
from attention_nodes.models.backbones.resnet import resnet_model
from attention_nodes.models.backbones.runtime import INPUT, open_session

VERSION = "deep-1"  # of the converted graphs
_VERSIONS = {"deep": VERSION, "open": "open-1"}
_FALLBACKS = {"deep": "`lite` profile, which needs no weights", "open": "`deep` profile, which has to be taught"}
_OWL, _SIGLIP = "google/owlvit-base-patch32", "google/siglip2-base-patch16-224"
_REVISIONS = {  # which the hashes below are of
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    _OWL: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    _SIGLIP: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
}


@dataclass(frozen=True)
class HubFile:
    """A file of a hub's repository, and what is made of it."""

    name: str
    profile: str
    repository: str
    file: str
    local_name: str  # of that file in a folder of weights
    sha256: str
    convert: Callable[[Mapping[str, Array], bool], bytes] | None = None  # into a network
    extract: Callable[[Path], bytes] = Path.read_bytes  # what is kept of a file that makes no network

    def original(self, folder: Path) -> Path:
        return folder / self.local_name

    def prepared(self, folder: Path) -> Path:
        return folder / f"{self.name}-{_VERSIONS[self.profile]}.zip"

    def unavailable(self, cause: str) -> AttentionError:
        option = " --profile open" * (self.profile == "open")
        return AttentionError(
            f"the `{self.profile}` profile cannot start: {cause}. Run `attention prepare{option} --weights DIR` on a "
            f"machine with a network, copy DIR here and pass it as `weights`; or choose the {_FALLBACKS[self.profile]}",
            Code.UNAVAILABLE,
        )


RESNET = HubFile(
    *("resnet18", "deep", "timm/resnet18.a1_in1k", "model.safetensors", "resnet18.safetensors"),
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    resnet_model,
)
DINO = HubFile(
    *("dinov2", "deep", "facebook/dinov2-small", "model.safetensors", "dinov2.safetensors"),
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    dino_model,
)
OWL_VISION, OWL_TEXT = (
    HubFile(
        *(name, "open", _OWL, "model.safetensors", "owlvit.safetensors"),
        "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
        convert,
    )
    for name, convert in (("owlvit-vision", owl.vision_model), ("owlvit-text", owl.text_model))
)
OWL_TOKENS = HubFile(
    *("owlvit-tokens", "open", _OWL, "vocab.json", "owlvit-vocab.json"),
    "e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
)
OWL_MERGES = HubFile(
    *("owlvit-merges", "open", _OWL, "merges.txt", "owlvit-merges.txt"),
    "9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
)
_SIGLIP_WEIGHTS = (
    *("open", _SIGLIP, "model.safetensors", "siglip2.safetensors"),
    "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
)
SIGLIP_VISION = HubFile("siglip-vision", *_SIGLIP_WEIGHTS, siglip.vision_model)
SIGLIP_TEXT = HubFile("siglip-text", *_SIGLIP_WEIGHTS, siglip.text_model)
SIGLIP_WORDS = HubFile("siglip-words", *_SIGLIP_WEIGHTS, extract=lambda path: siglip.word_table(_tensors(path)))
SIGLIP_TOKENS = HubFile(
    *("siglip-tokens", "open", _SIGLIP, "tokenizer.json", "siglip2-tokenizer.json"),
    "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    extract=siglip.english_tokens,
)
SOURCES = (
    *(RESNET, DINO, OWL_TOKENS, OWL_MERGES, OWL_VISION, OWL_TEXT),
    *(SIGLIP_TOKENS, SIGLIP_WORDS, SIGLIP_VISION, SIGLIP_TEXT),
)


def load_network(source: HubFile, settings: Settings, download: bool = True) -> Network:
    """A folder that the user names is only read, and never leads to a download."""
    return _found(source, settings, download)[0]


def mapped(source: HubFile, settings: Settings, download: bool = True) -> Array:
    """The bytes of a file that makes no network, left on disk until they are read."""
    path = source.prepared(_found(source, settings, download)[1])
    with zipfile.ZipFile(path) as archive:
        member = archive.getinfo(source.file)  # it is not compressed
    return np.memmap(path, np.uint8, "r", member.header_offset + len(member.FileHeader()), member.file_size)


def _found(source: HubFile, settings: Settings, download: bool) -> tuple[Network, Path]:
    """With the folder that it is in."""
    _require_runtime()
    folder = Path(settings.weights).expanduser() if settings.weights else cache_folder()
    if network := _intact(source, folder):
        return network, folder
    if not source.original(folder).is_file() and (settings.weights or not download):
        raise source.unavailable(
            f"{folder} holds neither an undamaged {source.prepared(folder).name} nor the {source.file} of "
            f"{source.repository} as {source.local_name}"
        )
    return _intact(source, cache_folder()) or _converted(source, folder, cache_folder()), cache_folder()


def prepare(folder: Path | None, profile: str = "deep") -> Path:
    """Put the converted networks in the folder, by default the cache, and return the folder."""
    _require_runtime()
    folder = folder or cache_folder()
    for source in (one for one in SOURCES if one.profile in ("deep", profile)):
        network = _converted(source, folder, folder)
        if source.convert:
            checked_session(network, Settings.threads, Settings.provider)
    return folder


def _require_runtime() -> None:
    if importlib.util.find_spec("onnxruntime") is None:
        raise AttentionError(
            "this profile needs ONNX Runtime: `pip install onnxruntime`, or choose the `lite` profile",
            Code.UNAVAILABLE,
        )


def _intact(source: HubFile, folder: Path) -> Network | None:
    """None if it is missing, or was cut short or changed in copying, which the archive's checksums show."""
    try:
        with zipfile.ZipFile(source.prepared(folder)) as archive:
            model = archive.read("model.onnx" if source.convert else source.file)
            return Network(source.name, model, np.frombuffer(archive.read("expected"), "<f4"))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None


def _converted(source: HubFile, originals: Path, folder: Path) -> Network:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{source.name}.lock"):  # several nodes start at once, and one does the work
            if network := _intact(source, folder):
                return network
            if not all(map(importlib.util.find_spec, ("onnx", "safetensors"))):
                raise source.unavailable("converting its weights needs `pip install onnx safetensors`")
            original = source.original(originals)
            original = _verified(source, original if original.is_file() else _download(source))
            if source.convert:
                weights = _tensors(original)
                exact = open_session(source.convert(weights, False)).run(None, {INPUT: probes()[source.name]})[-1]
                network = Network(source.name, source.convert(weights, True), exact.astype("<f4").ravel())
            else:
                network = Network(source.name, source.extract(original), np.zeros(0, "<f4"))
            with zipfile.ZipFile(content := BytesIO(), "w") as archive:
                archive.writestr("model.onnx" if source.convert else source.file, network.model)
                archive.writestr("expected", network.expected.tobytes())
            write_atomically(source.prepared(folder), content.getvalue())
            return network
    except OSError as error:
        raise source.unavailable(f"{folder} cannot be written ({error})") from error


def _download(source: HubFile) -> Path:
    """A damaged copy in the hub's cache is fetched again."""
    try:
        from huggingface_hub import constants, hf_hub_download  # draws the progress bar

        constants.HF_HUB_DISABLE_TELEMETRY = True  # for a program that imported it before this package
        fetch = partial(hf_hub_download, source.repository, source.file, revision=_REVISIONS[source.repository])
        path = Path(fetch())
        return path if _is_genuine(source, path) else Path(fetch(force_download=True))
    except Exception as error:  # the hub's client raises from several unrelated families
        reason = str(error).partition("\n")[0].rstrip(". ") or type(error).__name__
        raise source.unavailable(f"its weights, {source.repository}, could not be downloaded ({reason})") from error


def _is_genuine(source: HubFile, path: Path) -> bool:
    status = path.stat()
    return _sha256(path, status.st_size, status.st_ctime_ns) == source.sha256


@lru_cache
def _sha256(path: Path, *_unchanged: int) -> str:
    """Several networks are made from one large file."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(2**20):
            digest.update(piece)
    return digest.hexdigest()


def _verified(source: HubFile, path: Path) -> Path:
    if not _is_genuine(source, path):
        # In the hub's cache the path is only a link.
        raise source.unavailable(
            f"{path.resolve()} is damaged or is not the {source.file} of {source.repository}; delete it"
        )
    return path


def _tensors(path: Path) -> dict[str, Array]:
    from safetensors.numpy import load_file  # here, since a prepared folder opens without it

    return load_file(path)
