"""Which nodes to start, and how. `attention up` and the launch files both follow this."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from attention_nodes.errors import AttentionError
from attention_nodes.settings import Settings
from attention_nodes.share import SHARE

NODES = ("salience", "biasing", "recognition", "working_memory")
NAMESPACE = "attention"
CAMERA_TOPIC = "/camera/image_raw"
_TOPICS = ("image", "camera_info", "depth")
_SETTINGS = [setting for setting in fields(Settings) if setting.name in ("memory", "profile", "weights", "ontology")]

# Name: default and description. A parameter left empty here keeps its value from the parameter files.
ARGUMENTS: dict[str, tuple[str, str]] = {
    "image": (CAMERA_TOPIC, "Camera topic, of type Image or CompressedImage."),
    **{setting.name: ("", setting.metadata["description"]) for setting in _SETTINGS},
    "namespace": (NAMESPACE, "Namespace of the nodes and of all that they offer."),
    "params_file": ("", "Parameter file, applied over config/attention.yaml."),
    "use_sim_time": ("", "true to follow /clock."),
    "camera_info": ("", "Reserved: no node reads camera information."),
    "depth": ("", "Reserved: no node reads depth."),
}


@dataclass(frozen=True)
class NodePlan:
    name: str
    namespace: str
    parameter_files: list[str]
    parameters: dict[str, str | bool]  # these win over the files
    remappings: list[tuple[str, str]]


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


def plan_nodes(given: Mapping[str, str]) -> list[NodePlan]:
    if strangers := sorted(set(given) - set(ARGUMENTS)):
        raise AttentionError(
            f"there is no argument {strangers[0]!r}; use NAME:=VALUE with one of {', '.join(ARGUMENTS)}"
        )
    values = {name: given.get(name, default) for name, (default, _) in ARGUMENTS.items()}
    Settings(profile=values["profile"] or Settings.profile)

    files = [str(SHARE / "config" / "attention.yaml")]
    if values["params_file"]:
        files.append(_absolute_path(values["params_file"]))
        if not Path(files[-1]).is_file():
            raise AttentionError(f"the params_file {files[-1]} does not exist; start from a copy of {files[0]}")
    if (sim_time := values["use_sim_time"].lower()) not in ("", "true", "false"):
        raise AttentionError(f"use_sim_time is {values['use_sim_time']!r}; give true or false")
    values |= {name: _absolute_path(values[name]) for name in ("memory", "weights", "ontology") if values[name]}
    remappings = [(topic, checked_ros_name(values[topic], f"{topic} topic")) for topic in _TOPICS if values[topic]]

    def parameters(node: str) -> dict[str, str | bool]:
        own = {one.name: values[one.name] for one in _SETTINGS if values[one.name] and node in one.metadata["nodes"]}
        return {**own, "use_sim_time": sim_time == "true"} if sim_time else {**own}

    namespace = absolute_namespace(values["namespace"])
    return [NodePlan(node, namespace, files, parameters(node), remappings) for node in NODES]
