"""Subscriptions that come and go, and the last that each has brought."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

SILENT_S = 3.5


class Listener:
    """`listen_to` and `note` are for the executor's thread."""

    def __init__(self, node: Any, on_message: Callable[[Any], None], prefix: str = "") -> None:
        self._node, self._on_message, self._prefix = node, on_message, prefix
        self._subscriptions: dict[str, Any] = {}
        self._heard: dict[str, tuple[float, Any]] = {}

    @property
    def is_listening(self) -> bool:
        return bool(self._subscriptions)

    def listen_to(self, topics: Mapping[str, tuple[Any, Any]]) -> None:
        """Each with its type and its quality of service. With none, it forgets what it has heard."""
        for name in set(self._subscriptions) - set(topics):
            self._node.destroy_subscription(self._subscriptions.pop(name))
        for name in set(topics) - set(self._subscriptions):
            (kind, profile), hear = topics[name], partial(self._hear, name)
            self._subscriptions[name] = self._node.create_subscription(kind, self._prefix + name, hear, profile)
        if not topics:
            self._heard = {}

    def note(self, key: str, message: Any) -> None:
        self._heard[key] = time.monotonic(), message

    def age_s(self, key: str) -> float:
        return time.monotonic() - self._heard.get(key, (-math.inf, None))[0]

    def last(self, key: str) -> Any:
        return self._heard.get(key, (0, None))[1]

    def fresh(self, key: str, within_s: float = SILENT_S) -> Any:
        return self.last(key) if self.age_s(key) < within_s else None

    def _hear(self, topic: str, message: Any) -> None:
        self.note(topic, message)
        self._on_message(message)
