"""doctor: checks an installation, and says what to do about each fault."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import shutil
import tempfile
import timeit
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from attention_nodes.cli.connecting import require_ros
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.nodes.bringup.plan import absolute_namespace, checked_ros_name, memory_folder

if TYPE_CHECKING:
    from attention_nodes.models.backbones.network import Network

# Module: the least version, and the remedy.
_LIBRARIES = {
    "numpy": ("1.21", "apt install python3-numpy"),
    "cv2": ("4.5.4", "apt install python3-opencv"),
    "scipy": ("1.8", "apt install python3-scipy"),
    "networkx": ("2.4", "apt install python3-networkx"),
    "pyparsing": ("2.4.7", "apt install python3-pyparsing"),
    "yaml": ("5.4", "apt install python3-yaml"),
    "filelock": ("3.6", "apt install python3-filelock"),
    "PIL": ("9.0", "apt install python3-pil"),
    "tqdm": ("4.57", "apt install python3-tqdm"),
}
_LEAST_FREE_BYTES = 50_000_000
_TIMED_RUNS = 3


def doctor(arguments: Namespace) -> None:
    checks: dict[str, Callable[[], str]] = {name: partial(_library, name) for name in _LIBRARIES}
    settings = Settings(arguments.profile, arguments.weights, provider=arguments.provider)
    networks: list[Network] = []
    checks["weights"] = partial(_weights, settings, networks)
    if settings.profile in ("deep", "open") or settings.provider != Settings.provider:
        checks["providers"] = partial(_providers, settings, networks)
    checks["memory"] = partial(_memory, arguments)
    if arguments.image:
        checks |= {"ROS": _ros, "camera": partial(_camera, arguments)}
    faults = 0
    for name, check in checks.items():
        try:
            print(f"ok     {name}: {check()}", flush=True)
        except (AttentionError, ImportError) as error:
            print(f"FAULT  {name}: {error}", flush=True)
            faults += 1
    if faults:
        raise AttentionError(f"{faults} of {len(checks)} checks failed")


def _library(name: str) -> str:
    least, remedy = _LIBRARIES[name]
    try:
        version = str(importlib.import_module(name).__version__)
    except (ImportError, AttributeError) as error:
        if importlib.util.find_spec(name):
            remedy = "pip uninstall numpy, if pip has put a NumPy 2 over the one that it was built for"
        raise AttentionError(f"it cannot be imported ({error}); {remedy}") from error
    if [*map(int, re.findall(r"\d+", version))] < [*map(int, least.split("."))]:
        raise AttentionError(f"{version} is older than {least}; {remedy}")
    return version


def _weights(settings: Settings, networks: list[Network]) -> str:
    """Fills `networks`."""
    from attention_nodes.models.backbones.weights import SOURCES, load_network

    if settings.profile not in ("deep", "open"):
        return f"the {settings.profile} profile needs none"
    needed = [one for one in SOURCES if one.profile in ("deep", settings.profile)]
    loaded = [load_network(one, settings, download=False) for one in needed]
    networks += [network for network, source in zip(loaded, needed, strict=True) if source.convert]
    return f"{', '.join(one.name for one in networks)} are undamaged"


def _providers(settings: Settings, networks: list[Network]) -> str:
    """One that fails is a fault only if it is the chosen one."""
    from attention_nodes.models.backbones.providers import installed_providers, require_provider

    if not importlib.util.find_spec("onnxruntime"):
        return "there is none without ONNX Runtime"
    require_provider(settings.provider)
    lines, is_usable = [f"{settings.provider} is chosen"], True
    for provider in dict.fromkeys([settings.provider, *installed_providers()]):
        try:
            times = ", ".join(_timed(one, settings.threads, provider) for one in networks)
            lines.append(f"{provider}: {times or 'there is no network to time'}")
        except AttentionError as error:
            lines.append(f"{provider} is of no use: {error}")
            is_usable &= provider != settings.provider
    if not is_usable:
        raise AttentionError("\n       ".join(lines))
    return "\n       ".join(lines)


def _timed(network: Network, threads: int, provider: str) -> str:
    """The best of a few runs, since the first also prepares for the input's size."""
    from attention_nodes.models.backbones.network import checked_session, usual_input
    from attention_nodes.models.backbones.providers import precision_on
    from attention_nodes.models.backbones.runtime import INPUT

    run = partial(checked_session(network, threads, provider).run, None, {INPUT: usual_input(network.name)})
    seconds = min(timeit.repeat(run, number=1, repeat=_TIMED_RUNS))
    return f"{network.name} {1e3 * seconds:.1f} ms in {precision_on(provider, network.name)}"


def _memory(arguments: Namespace) -> str:
    from attention_nodes.long_term.store import Store

    folder = memory_folder(arguments.memory, absolute_namespace(arguments.namespace))
    store = Store(folder, warn=lambda _: None)
    store.saved.task()
    store.saved.experience()
    store.map.read("", "")
    for name in sorted(store.files):
        store.is_intact(name)
    if store.damage.notes:
        raise AttentionError("\n       memory: ".join(store.damage.notes))
    nearest = next(one for one in (folder, *folder.parents) if one.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise AttentionError(f"{nearest} cannot be written ({error.strerror}); correct its permissions") from error
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        raise AttentionError(f"the disk of {folder} has {free // 10**6} MB left; free some space")
    return f"{folder} holds {len(store.examples)} examples and {len(store.vocabulary.captions)} captions"


def _ros() -> str:
    require_ros()
    absent = [name for name in ("tf2_msgs", "vision_msgs", "tornado") if not importlib.util.find_spec(name)]
    return f"domain {os.environ.get('ROS_DOMAIN_ID', 0)}" + (
        f"; optional and absent: {', '.join(absent)}" * bool(absent)
    )


def _camera(arguments: Namespace) -> str:
    require_ros()
    from attention_nodes.nodes.client.camera_check import checked_camera

    return checked_camera(checked_ros_name(arguments.image, "topic"), arguments.timeout)
