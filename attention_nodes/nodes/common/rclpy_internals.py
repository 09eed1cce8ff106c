"""All that relies on what rclpy does not document. Check each name when a distribution is added.

| Name | Run on | Read in the source of |
|---|---|---|
| `Executor._take_subscription` | Jazzy | Humble, Jazzy |
| `LifecycleNodeMixin._state_machine` | Jazzy | Humble, Jazzy |
| `Service.callback` and `send_response`, which are assigned to | Jazzy | Humble, Jazzy |
"""

from __future__ import annotations

import faulthandler
import os
import signal
from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor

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


def withhold_replies(service: Any, when: Callable[[], bool]) -> None:
    send = service.send_response
    service.send_response = lambda reply, header: None if when() else send(reply, header)


def destroy_state_machine(node: Any) -> None:
    node._state_machine.destroy_when_not_in_use()
