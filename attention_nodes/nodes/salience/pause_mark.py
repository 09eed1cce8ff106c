"""Keeps a pause through a restart of the node, but not of the system."""

import os
from contextlib import suppress

from attention_nodes.core.files import cache_folder
from attention_nodes.long_term.folder import digest
from attention_nodes.nodes.bringup.plan import RUN_VARIABLE


class PauseMark:
    def __init__(self, namespace: str) -> None:
        self._run = os.environ.get(RUN_VARIABLE, "")
        self._path = cache_folder() / "paused" / digest(f"{os.environ.get('ROS_DOMAIN_ID')}{namespace}".encode())

    @property
    def is_set(self) -> bool:
        with suppress(OSError):
            return self._path.read_text() == self._run != ""
        return False

    def set(self, paused: bool) -> None:
        self._path.unlink(missing_ok=True)
        if paused:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(self._run)
