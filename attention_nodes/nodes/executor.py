"""The nodes' executor. The multi-threaded one loses most frames under load."""

from __future__ import annotations

import faulthandler
import os
import signal
from typing import Any

from rclpy.executors import SingleThreadedExecutor

# Of the whole process's CPU time, which stands still if the process is stopped, and which its other threads use too.
_LONGEST_TAKE_S = max(2.0, (os.cpu_count() or 1) / 4)


class WatchedExecutor(SingleThreadedExecutor):
    """Ends the process if taking a message never returns, so that the node is started again.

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
