"""Whether anyone still waits for a goal. ROS does not say who sent one, so a client can hold a lease on it."""

from __future__ import annotations

import time
import uuid
from collections import OrderedDict
from typing import Any

from task_attention.srv import KeepAlive

from attention_nodes.core.errors import Code, Ending
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.rclpy_internals import withhold_replies
from attention_nodes.nodes.common.waiting import LEASE_S, set_outcome

_MOST_LEASES = 10_000  # lapsed ones stay, since a goal may arrive after its client has gone
_UNHEARD_S = 5.0  # on top of the 20 s that DDS takes to notice a killed process


class Leases:
    def __init__(self, node: Any) -> None:
        self._node, self._renewed_at = node, OrderedDict[bytes, float]()

    def offer(self) -> None:
        """Call it last. DDS announces services in order, so whoever has found this one has found all the others."""
        service = self._node.create_service(KeepAlive, "~/keep_alive", self._renew, qos_profile=qos.REQUESTS)
        # Each reply to a client that has left would hold the node up for 2 s. One that is still there asks again.
        withhold_replies(service, lambda: self._node.health.is_catching_up)

    def has_lapsed(self, goal_id: bytes) -> bool:
        now = time.monotonic()
        return now - self._renewed_at.get(goal_id, now) > LEASE_S

    def _renew(self, request: Any, reply: Any) -> Any:
        node, reply.started = self._node, self._node.health.start_ns
        try:
            goal_ids = [uuid.UUID(one).bytes for one in request.goal_ids]
        except ValueError:
            return set_outcome(reply, Code.INVALID_REQUEST, "give each goal's id as 32 hexadecimal digits")
        for goal_id in goal_ids:
            if goal_id not in self._renewed_at or not node.health.is_catching_up:
                self._renewed_at[goal_id] = time.monotonic()
            self._renewed_at.move_to_end(goal_id)
        while len(self._renewed_at) > _MOST_LEASES:
            self._renewed_at.popitem(last=False)
        return set_outcome(reply, Code.OK if node.active else Code.UNAVAILABLE, f"{node.get_name()} is {node.state}")


class ServedGoal:
    def __init__(self, node: Any, action: str, handle: Any, leases: Leases) -> None:
        self._node, self._handle, self._leases, self._topic = node, handle, leases, f"{action}/_action/feedback"
        self.request, self.publish_feedback = handle.request, handle.publish_feedback
        self._id, self._had_client_at = bytes(handle.goal_id.uuid), time.monotonic()
        self._ending: Ending | None = None

    def interruption(self, has_limit: bool = True) -> Ending | None:
        """Why it must end now, however far it has got. One with no limit would never end by itself."""
        self._ending = self._ending or self._cause(has_limit)
        return self._ending

    def _cause(self, has_limit: bool) -> Ending | None:
        if self._handle.is_cancel_requested:
            return Code.CANCELED, "the goal was canceled"
        if self._leases.has_lapsed(self._id) or not (has_limit or self._has_client()):
            return Code.CANCELED, "the goal was canceled, since its client has gone"
        if not self._node.active:
            return Code.UNAVAILABLE, f"the {self._node.get_name()} node has stopped, or is no longer active"
        return None

    def _has_client(self) -> bool:
        """Of any goal of this action. Counting ignores remappings, which show as a topic with no publisher."""
        node, now = self._node, time.monotonic()
        if now - self._had_client_at > 1 and (
            node.count_subscribers(self._topic) or not node.count_publishers(self._topic)
        ):
            self._had_client_at = now
        return now - self._had_client_at < _UNHEARD_S
