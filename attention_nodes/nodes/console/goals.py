"""The console's goals to follow something, or to teach it so. Any browser sees them and can stop them."""

from __future__ import annotations

import itertools
import threading
from dataclasses import dataclass, field
from typing import Any

from attention_nodes.console.pictures import frame_url
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.results import Track
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.nodes.common.convert import from_message
from attention_nodes.nodes.console.client import ConsoleClient


@dataclass
class _Goal:
    name: str  # to teach; empty if it only follows
    stop: threading.Event = field(default_factory=threading.Event)
    feedback: Any = None
    ending: str = ""
    advice: list[str] = field(default_factory=list)

    def shown(self) -> dict[str, Any]:
        feedback = self.feedback
        track = from_message(Track, feedback.track) if feedback and feedback.track.id else None
        return {
            "name": self.name,
            "track_id": track and track.id,
            "state": track and track.state,
            "progress": getattr(feedback, "progress", None),
            "views": [frame_url(decode_image(one.thumbnail)) for one in getattr(feedback, "views", ())],
            "ending": self.ending,
            "advice": self.advice,
        }


class Goals:
    def __init__(self, client: ConsoleClient) -> None:
        self._client, self._goals, self._numbers = client, dict[int, _Goal](), itertools.count(1)

    def shown(self) -> list[dict[str, Any]]:
        return [{"id": number, **goal.shown()} for number, goal in self._goals.copy().items()]

    def start(self, fields: dict[str, Any]) -> None:
        """Those of a TeachByFollowing goal if they have a name, and otherwise of a Follow goal."""
        for number in [number for number, old in self._goals.copy().items() if old.ending]:
            self._goals.pop(number, None)
        number = next(self._numbers)
        self._goals[number] = goal = _Goal(fields.get("name", ""))
        threading.Thread(target=self._pursue, args=(number, goal, fields), daemon=True).start()

    def stop(self, number: int) -> None:
        """One that has ended is dismissed."""
        if goal := self._goals.get(number):
            goal.stop.set()
            if goal.ending:
                self._goals.pop(number, None)

    def _pursue(self, number: int, goal: _Goal, fields: dict[str, Any]) -> None:
        def hear(feedback: Any) -> None:
            goal.feedback = feedback

        try:
            result = self._client.pursue("teach_by_following" if goal.name else "follow", fields, hear, goal.stop)
            goal.advice, goal.ending = list(getattr(result, "advice", ())), result.message
        except (AttentionError, RuntimeError) as error:  # the latter is ROS's, as the node stops
            goal.ending = str(error)
            if isinstance(error, AttentionError) and error.code is Code.CANCELED:
                self._goals.pop(number, None)
