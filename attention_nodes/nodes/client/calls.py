"""One request or goal, as the client's thread carries it out."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatus

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.nodes.client.pending import Pending, PendingGoal
from attention_nodes.nodes.common.waiting import LEARNING_WAIT_S, PEER_WAIT_S


class Effect(Enum):
    """What the caller is told when a request has been sent, and no answer will come."""

    NONE = "it changes nothing, and is safe to repeat"
    SEARCH = "the goal has been given up, and is safe to send again"
    REPEATABLE = "it may or may not take effect, and is safe to repeat"
    ADDS = "it may or may not be stored, and repeating it would add another; list what is stored first"


class Call(ABC):
    answer_within_s: float | None  # after it is sent; None if the node ends it itself
    goal_id: uuid.UUID | None = None

    def __init__(self, pending: Pending[Any], request: Any, read: Callable[[Any], object], effect: Effect) -> None:
        self.pending, self._request, self._read, self.effect = pending, request, read, effect
        self.process = 0  # of the node, which has been heard from since the call was made
        self.is_sent = self.is_announced = False
        self.waited_s = self.silent_s = 0.0  # since it was made or sent; since the node was last heard
        self._futures: list[Any] = []

    @abstractmethod
    def try_sending(self) -> bool: ...

    @abstractmethod
    def cancel(self) -> None:
        """Of one that has been sent. It may be called many times."""

    def give_up(self, code: Code, cause: str) -> None:
        self.pending._end(code, f"{cause}; {self.effect.value}" if self.is_sent else cause)
        for future in self._futures:
            future.cancel()  # so that rclpy forgets it

    def _when_answered(self, future: Any, take: Callable[[Any], None]) -> None:
        def on_done(_: object) -> None:
            try:
                if not self.pending.done:
                    take(future.result())
            except AttentionError as error:
                self.pending._end(error.code, str(error))
            except Exception as error:  # it must not end the thread that all other calls need
                self.give_up(Code.INTERNAL_ERROR, f"the client cannot read the answer ({error!r})")

        self._futures.append(future)
        future.add_done_callback(on_done)

    def _take_reply(self, reply: Any) -> None:
        """ROS's own services have no code."""
        code, message = Code(getattr(reply, "code", Code.OK)), getattr(reply, "message", "")
        self.pending._end(code, message, self._read(reply) if code is Code.OK else None)


class ServiceCall(Call):
    answer_within_s = LEARNING_WAIT_S

    def __init__(self, client: Any, *call: Any) -> None:
        super().__init__(*call)
        self._client = client

    def try_sending(self) -> bool:
        if is_ready := bool(self._client.service_is_ready()):
            self._when_answered(self._client.call_async(self._request), self._take_reply)
        return is_ready

    def cancel(self) -> None:
        self.give_up(Code.CANCELED, "the request was canceled after it had been sent")


class GoalCall(Call):
    pending: PendingGoal[Any, Any]
    goal_id: uuid.UUID
    _accepted: Any  # rclpy's handle, until the goal is canceled

    def __init__(self, client: Any, *call: Any) -> None:
        super().__init__(*call)
        self._client, self.goal_id, self.answer_within_s = client, uuid.uuid4(), 2 * PEER_WAIT_S
        self._ros_id, self._accepted = GoalInfo().goal_id, None
        self._ros_id.uuid = list(self.goal_id.bytes)

    def try_sending(self) -> bool:
        if is_ready := bool(self._client.server_is_ready()):
            sent = self._client.send_goal_async(
                self._request, lambda one: self.pending._hear(one.feedback), self._ros_id
            )
            self._when_answered(sent, self._take_acceptance)
        return is_ready

    def cancel(self) -> None:
        """A goal that is given up needs no cancel request, since its lease lapses."""
        if self._accepted:  # a cancel request could overtake a goal that has not been accepted
            self._accepted, _ = None, self._accepted.cancel_goal_async()

    def _take_acceptance(self, handle: Any) -> None:
        self.answer_within_s, self._accepted = None, handle
        self._when_answered(handle.get_result_async(), self._take_result)

    def _take_result(self, answer: Any) -> None:
        if answer.status == GoalStatus.STATUS_UNKNOWN:
            self.give_up(
                Code.UNAVAILABLE, "the node has no record of the goal: it has restarted, or its clock has jumped"
            )
        else:
            self._take_reply(answer.result)
