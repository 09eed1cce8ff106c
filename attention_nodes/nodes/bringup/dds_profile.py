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
_SPARE_PARTICIPANTS = range(60, 120)  # a domain has ports for 120, and they are given out from 0


@contextmanager
def dds_profile() -> Iterator[None]:
    """Applies to the nodes that are made inside, unless the user has settings of their own."""
    if any(map(os.environ.get, _OWN_SETTINGS)):
        yield
        return
    profile = (SHARE / "config/fastdds_camera.xml").read_text(encoding="utf-8")
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":  # ROS adds a transport of its own for this, and leaves ours open
        profile = profile.replace("</transport_descriptor>", f"{_LOOPBACK}</transport_descriptor>")
    with tempfile.NamedTemporaryFile(suffix=".xml", buffering=0) as file:
        file.write(profile.replace("<port>0</port>", f"<port>{_spare_port()}</port>").encode())
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, file.name))
        try:
            yield
        finally:  # the file is about to go
            for name in _PROFILE_VARIABLES:
                del os.environ[name]


def _spare_port() -> int:
    """One of the domain's own by RTPS's formula, but seldom the one that this node had before a restart.

    A camera goes on sending to a killed node for a while. Half of such a frame can hang Fast DDS: see WatchedExecutor.
    """
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    return 7411 + 250 * (int(domain) if domain.isdecimal() else 0) + 2 * random.choice(_SPARE_PARTICIPANTS)
