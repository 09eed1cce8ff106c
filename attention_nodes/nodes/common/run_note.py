"""A value that outlasts a restart of its node, but not of the system."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from attention_nodes.core.files import cache_folder, write_atomically
from attention_nodes.long_term.folder import digest
from attention_nodes.nodes.bringup.plan import RUN_VARIABLE


class RunNote:
    def __init__(self, node: Any, subject: str) -> None:
        self._node, self._run = node, os.environ.get(RUN_VARIABLE, "")
        owner = f"{os.environ.get('ROS_DOMAIN_ID')}{node.get_fully_qualified_name()}"
        self._path = cache_folder() / "running" / f"{digest(owner.encode())}.{subject}"

    def read(self) -> Any:
        """None if this run has written none."""
        with suppress(OSError, ValueError, TypeError):
            run, value = json.loads(self._path.read_bytes())
            return value if run == self._run != "" else None
        return None

    def write(self, value: object) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps([self._run, value]).encode())
        except OSError as error:
            self._node.warn(f"a restart of this node may not keep what was just set ({error}); set XDG_CACHE_HOME")
