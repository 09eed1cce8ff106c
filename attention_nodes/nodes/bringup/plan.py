"""Which nodes to start, and how. `attention up` and the launch files both follow this."""

from __future__ import annotations

import json
import logging
import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.limits import MOST_CAMERAS, within_limit
from attention_nodes.core.settings import CAMERA_TOPIC, GROUNDING, NAMESPACE, NODES, Settings
from attention_nodes.core.share import SHARE
from attention_nodes.nodes.bringup.parameter_file import ParameterFile, read_parameter_file

TOGETHER = "together"  # the executable that runs all the stages' nodes
REFUSED_STATUS = 2  # of a node that refuses its settings. Any other end is mended by starting it again.
RESTART_DELAY_S = 0.2
RUN_VARIABLE = "TASK_ATTENTION_RUN"  # the same for a node that is restarted, and another at each start of the system
_CAMERA_TOPICS = ("image", "camera_info", "depth", "depth_info", "pose")
_PATHS = ("memory", "weights", "ontology")
_NAMES = (
    *_PATHS,
    "profile",
    "provider",
    "detector",
    "detector_labels",
    "cameras",
    "fixed_frame",
    "mount_frame",
    "stable_frame",
    "object_frames",
    "record_megabytes",
    "autostart",
    "console_host",
    "console_port",
)
_ALL_NODES = ",".join((*NODES, GROUNDING))
_SETTINGS = [setting for setting in fields(Settings) if setting.name in _NAMES]

# Name: default and description. A parameter left empty here keeps its value from the parameter files.
ARGUMENTS: dict[str, tuple[str, str]] = {
    "image": (CAMERA_TOPIC, "Camera topic, of type Image or CompressedImage. Commas separate several cameras."),
    **{setting.name: ("", setting.metadata["description"]) for setting in _SETTINGS},
    "namespace": (NAMESPACE, "Namespace of the nodes and of all that they offer."),
    "params_file": ("", "Parameter file, applied over config/attention.yaml."),
    "use_sim_time": ("", "true to follow /clock."),
    "camera_info": ("", "CameraInfo topic, for bearings. Default: beside the camera's."),
    "depth": ("", "Depth topic, for positions."),
    "depth_info": ("", "CameraInfo topic of depth that is not registered to the camera. Default: beside the depth's."),
    "pose": ("", "PoseStamped topic of the camera's optical frame in a fixed frame, in place of TF."),
    "tf": ("", "TF topic of a robot that has its own. Default: /tf."),
    "tf_static": ("", "Its static transforms. Default: /tf_static."),
    "console": ("false", "true to serve the web console."),
    "single_process": ("false", "true to run the nodes in one process, which saves memory."),
    "nodes": (_ALL_NODES, "Which to start on this machine. By default grounding starts only in the profile open."),
}


@dataclass(frozen=True)
class ProcessPlan:
    name: str  # of the executable
    namespace: str
    parameter_files: list[str]
    parameters: dict[str, dict[str, object]]  # by node; these win over the files
    remappings: list[tuple[str, str]]

    def files_in(self, folder: Path) -> list[str]:
        """All parameters as files. Under a node's full name, so that they win; quoted, so that text stays text."""
        prefix = self.namespace.rstrip("/")
        document = {f"{prefix}/{node}": {"ros__parameters": own} for node, own in self.parameters.items() if own}
        (file := folder / f"{self.name}.yaml").write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        return [*self.parameter_files, *([str(file)] if document else [])]


def run_environment() -> dict[str, str]:
    return {RUN_VARIABLE: uuid.uuid4().hex}


def checked_ros_name(name: str, what: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise AttentionError(
            f"the {what} {name!r} is not a ROS name; use letters, digits, _ and /, and no leading digit"
        )
    return name


def absolute_namespace(name: str) -> str:
    return "/" + checked_ros_name(name, "namespace").lstrip("/") if name.strip("/") else "/"


def _absolute_path(path: str) -> str:
    return str(Path(path).expanduser().absolute())  # a shell leaves the ~ of memory:=~/cups alone


def memory_folder(memory: str, namespace: str) -> Path:
    ros_home = Path(os.environ.get("ROS_HOME") or "~/.ros")
    default = ros_home / "task_attention" / (namespace.strip("/").replace("/", "-") or "-")
    return Path(memory or default).expanduser().absolute()


def _typed(name: str, text: str, like: object) -> object:
    if isinstance(like, bool):
        if text.lower() not in ("true", "false"):
            raise AttentionError(f"{name} is {text!r}; give true or false")
        return text.lower() == "true"
    if isinstance(like, int):
        if not text.isdecimal():
            raise AttentionError(f"{name} is {text!r}; give a whole number")
        return int(text)
    if isinstance(like, float):
        if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
            raise AttentionError(f"{name} is {text!r}; give a number of at least 0")
        return float(text)
    return _absolute_path(text) if name in _PATHS else text


def _camera_names(images: str, given: str) -> str:
    """Of those after the first."""
    within_limit(count := images.count(",") + 1, MOST_CAMERAS, "cameras")
    names = [checked_ros_name(one.strip(), "camera's name") for one in given.split(",") if one.strip()]
    if given and (len(set(names)) != len(names) or len(names) != count - 1 or "/" in given):
        raise AttentionError(
            f"image has {count} topics and cameras is {given!r}; give a plain name of its own to each after the first"
        )
    return ",".join(names or [f"camera{number}" for number in range(2, count + 1)])


def _remappings(values: Mapping[str, str]) -> list[tuple[str, str]]:
    """With several cameras, each of their arguments is a list in their order, in which a blank leaves the default."""
    settings = Settings(cameras=values["cameras"], detector=values["detector"])
    for detector in filter(None, () if settings.runs_detector else settings.camera_detectors):
        checked_ros_name(detector, "detector's topic")
    pairs = [("/tf", values["tf"]), ("/tf_static", values["tf_static"])]
    for argument in filter(values.get, _CAMERA_TOPICS):
        topics, prefixes = [one.strip() for one in values[argument].split(",")], settings.camera_prefixes
        if len(topics) != len(prefixes):
            raise AttentionError(
                f"{argument} has {len(topics)} topics for {len(prefixes)} cameras; give one for each, or a blank"
            )
        pairs += [(prefix + argument, topic) for prefix, topic in zip(prefixes, topics, strict=True)]
    return [(name, checked_ros_name(topic, f"{name} topic")) for name, topic in pairs if topic]


def plan_processes(given: Mapping[str, str]) -> list[ProcessPlan]:
    if strangers := sorted(set(given) - set(ARGUMENTS)):
        raise AttentionError(
            f"there is no argument {strangers[0]!r}; use NAME:=VALUE with one of {', '.join(ARGUMENTS)}"
        )
    values = {name: given.get(name, default) for name, (default, _) in ARGUMENTS.items()}
    Settings(profile=values["profile"] or Settings.profile)

    namespace, own_file = absolute_namespace(values["namespace"]), ParameterFile({}, [])
    files = [str(SHARE / "config" / "attention.yaml")]
    if values["params_file"]:
        files.append(_absolute_path(values["params_file"]))
        if not Path(files[-1]).is_file():
            raise AttentionError(f"the params_file {files[-1]} does not exist; start from a copy of {files[0]}")
        own_file = read_parameter_file(files[-1], namespace)
    for warning in own_file.warnings:
        logging.getLogger("attention_nodes").warning(warning)
    values["cameras"] = _camera_names(values["image"], values["cameras"] or own_file.values.get("cameras", ""))
    remappings = _remappings(values)

    def parameters(node: str) -> dict[str, object]:
        likes = {one.name: one.default for one in _SETTINGS if node in one.metadata["nodes"]} | {"use_sim_time": False}
        return {name: _typed(name, values[name], like) for name, like in likes.items() if values[name]}

    chosen = [name for name in re.split(r"[,\s]+", values["nodes"]) if name]
    together, console = (_typed(name, values[name], False) for name in ("single_process", "console"))
    if set(chosen) - {*NODES, GROUNDING} or not (chosen or console) or (together and set(NODES) - set(chosen)):
        raise AttentionError(f"nodes is {values['nodes']!r}; give some of {_ALL_NODES}, or all for single_process")
    if (values["profile"] or own_file.values.get("profile")) == "open":
        chosen += [GROUNDING] if together and GROUNDING not in chosen else []
    elif values["nodes"] == _ALL_NODES:
        chosen.remove(GROUNDING)
    elif GROUNDING in chosen:
        raise AttentionError("only the profile open has a grounding node; add profile:=open, or leave it out of nodes")
    processes = {TOGETHER: chosen} if together else {name: [name] for name in chosen}
    processes |= {"console": ["console"]} if console else {}
    return [
        ProcessPlan(name, namespace, files, {node: parameters(node) for node in nodes}, remappings)
        for name, nodes in processes.items()
    ]
