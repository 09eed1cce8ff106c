"""The client, with what only the console asks for. It gives up on a node as soon as diagnostics miss it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.settings import GROUNDING, Settings
from attention_nodes.nodes.client.client import SERVICES, Client
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S
from attention_nodes.nodes.console.watcher import Watcher

_OWNERS = {name: node for node, names in SERVICES.items() for name in names} | {"learn_words": "biasing"}
_AFTER_RESTART_S = 2.0  # for which a reply may still be on its way from the new process


class _RestartedError(AttentionError):
    pass


class ConsoleClient(Client):
    def __init__(self, node: Any, watcher: Watcher) -> None:
        super().__init__(node, node.get_namespace(), patience_s=BRIEF_WAIT_S)
        self._watcher = watcher
        for name in ("recognition", "salience", GROUNDING):
            self._clients[f"{name}/set_parameters"] = node.create_client(SetParameters, f"{name}/set_parameters")

    def set_threshold(self, threshold: float) -> None:
        value = Parameter("threshold", value=Settings(threshold=float(threshold)).threshold).to_parameter_msg()
        for name in ("recognition", "salience", *[GROUNDING] * bool(self._watcher.health(GROUNDING))):
            reply = self._reply(service := f"{name}/set_parameters", self._send(service, {"parameters": [value]}))
            if not reply.results[0].successful:
                raise AttentionError(reply.results[0].reason)

    def list_captions(self, first: int) -> Any:
        return self._call("list_captions", {"first": first})

    def edit_caption(self, caption_id: str, words: Sequence[str]) -> None:
        self._call("edit_caption", {"id": caption_id, "words": list(words)})

    def _call(self, name: str, *arguments: Any) -> Any:
        """A request that went to a process that had died goes to the new one. None does harm if it is made twice."""
        try:
            return super()._call(name, *arguments)
        except _RestartedError:
            return super()._call(name, *arguments)

    def _watch(self, name: str) -> Callable[[], None]:
        first, restarted_at = self._watcher.health(node := _owner(name)), 0.0

        def check() -> None:
            nonlocal first, restarted_at
            if not (health := self._watcher.health(node)):
                if self._watcher.is_settled:
                    raise self._absent(name)
            elif health["started"] != (first := first or health)["started"]:
                restarted_at = restarted_at or time.monotonic()
                if time.monotonic() > restarted_at + _AFTER_RESTART_S:
                    raise _RestartedError(
                        f"the {node.replace('_', ' ')} node has restarted; try again", Code.UNAVAILABLE
                    )

        return check

    def _absent(self, name: str) -> AttentionError:
        text = f"the {_owner(name).replace('_', ' ')} node does not answer; check that it is running"
        return AttentionError(text, Code.UNAVAILABLE)


def _owner(name: str) -> str:
    return name.rpartition("/")[0] or _OWNERS.get(name, "working_memory")  # which has the other actions
