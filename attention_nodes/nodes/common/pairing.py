"""A frame's fixations and its detections or tracks, which come from two nodes in either order, as pairs to show."""

from __future__ import annotations

from collections import deque
from typing import Any

from task_attention.msg import Fixations

from attention_nodes.io.ros_messages.images import stamp_ns

_LATE_NS = 10**9  # anything earlier is a rewind
_SHOWN_FOR_NS = 3 * 10**8


class Pairing:
    """A round of the search may end after later frames have been shown. Its scanpath then goes on the next few."""

    def __init__(self) -> None:
        self._results: deque[Any] = deque(maxlen=60)
        self._shown_ns = self._late_until_ns = 0
        self._late: Any = ()

    def add(self, result: Any) -> None:
        self._results.append(result)

    def take(self, header: Any) -> tuple[Any, Any] | None:
        """That frame's fixations and its other message, once both have come, unless a later frame has been shown."""
        parts = {isinstance(one, Fixations): one for one in self._results if one.header == header}
        if len(parts) < 2:
            return None
        for part in parts.values():
            self._results.remove(part)
        fixations, now_ns = parts[True].fixations, stamp_ns(header.stamp)
        if 0 < self._shown_ns - now_ns < _LATE_NS:
            self._late, self._late_until_ns = fixations, self._shown_ns + _SHOWN_FOR_NS
            return None
        self._shown_ns = now_ns
        return self._late if 0 < self._late_until_ns - now_ns < _LATE_NS else fixations, parts[False]
