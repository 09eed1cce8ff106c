"""Choosing the Fast DDS settings in config/ for a node's process."""

from __future__ import annotations

import os
import random
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from attention_nodes.core.share import SHARE

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3
_OWN_SETTINGS = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_LOOPBACK = "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
_SPARE_PARTICIPANTS = range(60, 120)  # a domain has ports for 120, and they are given out from 0


@contextmanager
def dds_profile(nodes: Collection[str]) -> Iterator[None]:
    """Applies to the nodes that are made inside, unless the user has settings of their own."""
    name = "fastdds.xml" if {"salience", "grounding", "console"}.isdisjoint(nodes) else "fastdds_camera.xml"
    profile = (SHARE / "config" / name).read_text(encoding="utf-8")
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":  # ROS adds a transport of its own for this, and leaves ours open
        profile = profile.replace("</transport_descriptor>", f"{_LOOPBACK}</transport_descriptor>")
    with tempfile.NamedTemporaryFile(suffix=".xml", buffering=0) as file:
        file.write(profile.replace("<port>0</port>", f"<port>{_frame_port()}</port>").encode())
        if not any(map(os.environ.get, _OWN_SETTINGS)):
            os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, file.name))
        yield


def _frame_port() -> int:
    """One of the domain's own by RTPS's formula, but seldom the one that this node had before a restart.

    A camera goes on sending to a killed node for a while. Half of such a frame can hang Fast DDS: see WatchedExecutor.
    """
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    return 7411 + 250 * (int(domain) if domain.isdecimal() else 0) + 2 * random.choice(_SPARE_PARTICIPANTS)
