"""Checking a user's parameter file. ROS passes over most mistakes in one without a word."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import yaml

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.settings import GROUNDING, NODES, Settings

_KEY = "ros__parameters"
_NODES = (*NODES, GROUNDING, "console")
_DEFAULTS = {one.name: one.default for one in fields(Settings)} | {"use_sim_time": False}
_OWNERS = {one.name: one.metadata["nodes"] for one in fields(Settings)} | {"use_sim_time": _NODES}
_OF_ROS = ("qos_overrides", "start_type_description_service")
_LOOKS = {  # of a value that is not quoted, in the order that ROS tries them
    bool: r"[yYnN]|[yY]es|YES|[nN]o|NO|[tT]rue|TRUE|[fF]alse|FALSE|[oO]n|ON|[oO]ff|OFF",
    int: r"[-+]?(\d+|0[xX][\da-fA-F]+)",
    float: r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
}
_DEEPEST = 16


class ParameterFile(NamedTuple):
    values: dict[str, str]  # those that reach some node
    warnings: list[str]


def read_parameter_file(path: str, namespace: str) -> ParameterFile:
    try:
        document = yaml.compose(Path(path).read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise AttentionError(f"the parameter file {path} cannot be read as YAML: {error}") from error
    values, idle = {}, []
    for pattern, section in _sections(document, ()) if document else ():
        reached = [node for node in _NODES if _matches(pattern, f"{namespace.rstrip('/')}/{node}")]
        if not isinstance(section, yaml.MappingNode):
            idle.append(f"{pattern.lstrip('/')!r} is not under a node's name and `{_KEY}:`")
        elif not reached:
            idle.append(f"{pattern!r} names none of the nodes; write /** or, say, {namespace.rstrip('/')}/salience")
        for key, value in section.value if reached and isinstance(section, yaml.MappingNode) else ():
            if (name := str(key.value)) not in _DEFAULTS:
                hint = "".join(f" (did you mean {one}?)" for one in difflib.get_close_matches(name, _DEFAULTS, 1))
                idle += [f"there is no parameter {name!r}{hint}"] * (not name.startswith(_OF_ROS))
            elif set(reached).isdisjoint(_OWNERS[name]):
                idle.append(f"{name} is a parameter of {', '.join(_OWNERS[name])}, and not of {pattern}")
            elif _type_of(value) is not type(_DEFAULTS[name]):
                raise AttentionError(
                    f"the parameter {name} is wrong on line {key.start_mark.line + 1} of {path}; "
                    f"give a value written like {_DEFAULTS[name]!r}"
                )
            else:
                values[name] = value.value
    return ParameterFile(values, [f"this has no effect in {path}: {one}" for one in idle])


def _sections(node: yaml.Node, names: tuple[str, ...]) -> Iterator[tuple[str, yaml.Node | None]]:
    """Each node's name with its parameters; or, with None, what is under no such name."""
    if not isinstance(node, yaml.MappingNode) or len(names) > _DEEPEST:
        yield "/" + "/".join(names), None
        return
    for key, value in node.value:
        if key.value == _KEY:
            yield "/" + "/".join(names), value
        else:
            yield from _sections(value, (*names, str(key.value).strip("/")))


def _matches(pattern: str, name: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    return bool(re.fullmatch("".join(wildcards.get(one, re.escape(f"/{one}")) for one in pattern[1:].split("/")), name))


def _type_of(value: yaml.Node) -> type:
    if not isinstance(value, yaml.ScalarNode):
        return list
    return next((kind for kind, look in _LOOKS.items() if not value.style and re.fullmatch(look, value.value)), str)
