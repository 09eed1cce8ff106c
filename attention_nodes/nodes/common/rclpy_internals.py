"""All that relies on what rclpy does not document. Check each name when a distribution is added.

| Name | Run on | Read in the source of |
|---|---|---|
| `Executor._take_subscription` | Jazzy | Humble, Jazzy |
| `LifecycleNodeMixin._state_machine` | Jazzy | Humble, Jazzy |
| `ActionClient._get_result_async` and `_cancel_goal_async` | Jazzy | Jazzy |
| `Service.callback`, which is assigned to | Jazzy | Humble, Jazzy |
"""

from __future__ import annotations

import faulthandler
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor

from attention_nodes.nodes.common import qos

# Of the whole process's CPU time, which stands still if the process is stopped, and which its other threads use too.
_LONGEST_TAKE_S = max(2.0, (os.cpu_count() or 1) / 4)


class WatchedExecutor(SingleThreadedExecutor):
    """Ends the process if taking a message never returns, so that the node is started again.

    It has one thread, since the multi-threaded executor loses most frames under load.
    Fast DDS 2.14 can loop for ever there, once a reliable writer has withdrawn a partly received message. The loop
    holds the interpreter, so only the kernel can end it.
    """

    def __init__(self) -> None:
        super().__init__()
        faulthandler.register(signal.SIGVTALRM, all_threads=False, chain=True)

    def _take_subscription(self, subscription: Any) -> Any:
        signal.setitimer(signal.ITIMER_VIRTUAL, _LONGEST_TAKE_S)
        try:
            return super()._take_subscription(subscription)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class ThreadSafeActionClient(ActionClient):
    """rclpy notes a request only after sending it, so an executor on another thread can drop a quick reply."""

    def __init__(self, node: Any, action_type: Any, name: str) -> None:
        self._sending = threading.Lock()
        super().__init__(node, action_type, name, **qos.ACTION_REQUESTS)

    def take_data(self) -> Any:
        with self._sending:
            return super().take_data()

    def send_goal_async(self, goal: Any, feedback_callback: Any = None) -> Any:
        with self._sending:
            return super().send_goal_async(goal, feedback_callback)

    def _get_result_async(self, goal_handle: Any) -> Any:
        with self._sending:
            return super()._get_result_async(goal_handle)

    def _cancel_goal_async(self, goal_handle: Any) -> Any:
        with self._sending:
            return super()._cancel_goal_async(goal_handle)


def refuse_invalid_transitions(node: Any, on_refusal: Callable[[int], object]) -> None:
    """rclpy raises at a transition that is not possible, and would leave the caller without a reply."""
    service = next(one for one in node.services if one.srv_type is ChangeState)
    change = service.callback

    def answer(request: Any, reply: Any) -> Any:
        try:
            return change(request, reply)
        except RuntimeError:
            on_refusal(request.transition.id)
            return reply

    service.callback = answer


def destroy_state_machine(node: Any) -> None:
    node._state_machine.destroy_when_not_in_use()
