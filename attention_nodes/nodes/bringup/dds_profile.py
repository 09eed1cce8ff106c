"""Applying the Fast DDS settings in config/ to this process."""

from __future__ import annotations

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from attention_nodes.core.share import SHARE

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3
_OWN_SETTINGS = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_LOOPBACK = "<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
_MOST_PARTICIPANTS = 120  # that a domain has ports for, which are given out from 0
_LAST_PORT = 65535 - 16  # a port that is taken gives way to the next, so some are left


@contextmanager
def dds_profile() -> Iterator[None]:
    """Applies to the nodes that are made inside, unless the user has settings of their own."""
    if any(map(os.environ.get, _OWN_SETTINGS)):
        yield
        return
    profile = (SHARE / "config/fastdds_camera.xml").read_text(encoding="utf-8")
    port, additions = _spare_port(), ""
    if _ros_adds_a_transport():
        # Every transport sends every sample. Ours is only for its receive buffer, so it gets a port that is in use.
        additions += f"<output_port>{port}</output_port>"
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":  # ROS confines only its own
        additions += _LOOPBACK
    profile = profile.replace("</transport_descriptor>", f"{additions}</transport_descriptor>")
    with tempfile.NamedTemporaryFile(suffix=".xml", buffering=0) as file:
        file.write(profile.replace("<port>0</port>", f"<port>{port}</port>").encode())
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, file.name))
        try:
            yield
        finally:  # the file is about to go
            for name in _PROFILE_VARIABLES:
                del os.environ[name]


def _ros_adds_a_transport() -> bool:
    """As rmw_fastrtps does to keep discovery on this host. Humble has no discovery range, and Kilted has only that."""
    distribution = os.environ.get("ROS_DISTRO") or "jazzy"  # the wheels do not set it
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1" and distribution == "jazzy":
        return True
    return os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and distribution != "humble"


def _spare_port() -> int:
    """One of the domain's own by RTPS's formula, but seldom the one that this node had before a restart.

    A camera goes on sending to a killed node for a while. Half of such a frame can hang Fast DDS: see WatchedExecutor.
    """
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    ports = range(7411 + 250 * (int(domain) if domain.isdecimal() else 0), _LAST_PORT, 2)[:_MOST_PARTICIPANTS]
    return random.choice(ports[len(ports) // 2 :] or [0])  # beyond domain 232, Fast DDS says what is wrong
