"""The client's calls to one node, and its check that the node is still the process that took them.

DDS takes 20 s to notice a killed process, and never notices a stuck one. Until then a request would be sent into
the void. So nothing is sent before the node has answered `keep_alive`, which goes on while any call is open.
"""

from __future__ import annotations

from collections import deque
from typing import Any

from task_attention.srv import KeepAlive

from attention_nodes.core.errors import Code
from attention_nodes.nodes.client.calls import Call
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.waiting import PEER_WAIT_S

_PING_EVERY_S, _MOST_PINGS = 0.5, 50


class Link:
    """For the client's thread."""

    def __init__(self, node: Any, prefix: str, name: str) -> None:
        self.pinger = node.create_client(KeepAlive, f"{prefix}{name}/keep_alive", qos_profile=qos.REQUESTS)
        self._name, self._prefix = f"the {name.replace('_', ' ')} node", prefix
        self.calls: dict[Call, float] = {}  # each with the seconds that it waits for the node before it is sent
        self._pings, self._since_ping_s, self._has_answered = deque[Any](), 0.0, False

    def step(self, seconds: float = 0.0) -> None:
        for call, patience_s in self.calls.items():
            call.waited_s, call.silent_s = call.waited_s + seconds, call.silent_s + seconds
            try:
                self._advance(call, patience_s)
            except Exception as error:  # it must not end the thread that all other calls need
                call.pending._end(Code.INVALID_REQUEST, f"ROS cannot send that request ({error!r})")
        self.calls = {call: patience_s for call, patience_s in self.calls.items() if not call.pending.done}
        self._since_ping_s += seconds
        is_due = self._since_ping_s >= _PING_EVERY_S or not all(one.is_announced for one in self.calls)
        if self.calls and is_due and self.pinger.service_is_ready():
            self._ping(list(self.calls))

    def _advance(self, call: Call, patience_s: float) -> None:
        if call.pending.done:
            return
        if call.is_sent:
            if call.silent_s > PEER_WAIT_S:
                call.give_up(Code.UNAVAILABLE, f"{self._name} took the request, and has gone silent")
            elif call.answer_within_s and call.waited_s > call.answer_within_s:
                call.give_up(Code.UNAVAILABLE, f"{self._name} has not answered in {call.answer_within_s:g} s")
            elif call.pending.is_cancel_requested:
                call.cancel()
        elif call.pending.is_cancel_requested:
            call.give_up(Code.CANCELED, "it was canceled before it was sent")
        elif call.process and call.try_sending():
            call.is_sent, call.waited_s = True, 0.0
        elif call.waited_s > patience_s:
            remedy = "start the system with `attention up` or `ros2 launch`, and check the namespace and ROS_DOMAIN_ID"
            remedy = "check that it is running" if self._has_answered else remedy
            text = f"{self._name} does not answer in {self._prefix.rstrip('/') or '/'}, so nothing was sent; {remedy}"
            call.give_up(Code.UNAVAILABLE, text)

    def _ping(self, calls: list[Call]) -> None:
        for call in calls:
            call.is_announced = True
        ping = self.pinger.call_async(KeepAlive.Request(goal_ids=[one.goal_id.hex for one in calls if one.goal_id]))
        ping.add_done_callback(lambda _: self._on_answer(ping.result().started, calls))
        self._since_ping_s = 0.0
        self._pings.append(ping)
        if len(self._pings) > _MOST_PINGS:
            self.pinger.remove_pending_request(self._pings.popleft())

    def _on_answer(self, process: int, calls: list[Call]) -> None:
        self._has_answered = True
        for call in (one for one in calls if not one.pending.done):
            if call.is_sent and call.process != process:
                call.give_up(Code.UNAVAILABLE, f"{self._name} went after it took the request, and has restarted")
            call.process, call.silent_s = process, 0.0
        self.step()
