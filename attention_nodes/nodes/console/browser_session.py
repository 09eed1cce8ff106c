"""What one browser may ask for."""

from __future__ import annotations

import itertools
import time
from typing import Any

from attention_nodes.console.pictures import frame_url, jpeg_url, thumbnail_url
from attention_nodes.console.relocation import relocated
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_CAPTIONS
from attention_nodes.core.task import INSTANCE_MARK, Keyword, Role, check_labels, checked_box, checked_showing_time
from attention_nodes.io.ros_messages.fields import fields_of, time_fields
from attention_nodes.nodes.console.client import ConsoleClient
from attention_nodes.nodes.console.goals import Goals
from attention_nodes.nodes.console.state import RobotState
from attention_nodes.nodes.console.watcher import Watcher

_LEAST_PERIOD_S = 1 / 15
_RECENT_FRAMES = 3  # the one that is shown, and those that were on their way when it was frozen
_numbers = itertools.count(time.time_ns() // 10**6)  # never one that a page may hold from before a restart


class BrowserSession:
    def __init__(self, client: ConsoleClient, watcher: Watcher, state: RobotState, goals: Goals) -> None:
        self._client, self._watcher, self._state, self._goals = client, watcher, state, goals
        self._sent: dict[str, Any] = {}
        self._shown: dict[int, Array] = {}
        self._last: Any = None
        self._sent_at = 0.0
        watcher.watch(self, "")

    def close(self) -> None:
        self._watcher.leave(self)

    def answer(self, request: dict[str, Any]) -> object:
        if handler := getattr(self, f"_ask_{request['ask']}", None):
            return handler(**request.get("with", {}))
        if (handler := getattr(self, f"_do_{request['ask']}", None)) is None:
            raise AttentionError(f"there is no request {request['ask']!r}; reload the page")
        try:
            return handler(**request.get("with", {}))
        finally:
            self._state.changes += 1

    def _ask_view(self, layer: str) -> dict[str, Any] | None:
        """The next frame with its results, or None if none comes soon."""
        self._watcher.watch(self, layer)
        time.sleep(max(self._sent_at + _LEAST_PERIOD_S - time.monotonic(), 0))
        if (view := self._watcher.next_view(self._last)) is None:
            return None
        self._last, self._sent_at, number = view, time.monotonic(), next(_numbers)
        image = view.image()
        self._shown = dict([*self._shown.items(), (number, image)][-_RECENT_FRAMES:])
        picture = {"frame": number, "picture": frame_url(image), "width": image.shape[1], "height": image.shape[0]}
        return picture | view.results() | {"layer": self._watcher.layer(layer)}

    def _ask_status(self) -> dict[str, Any]:
        """The parts of the state that have changed since this browser last asked."""
        before, self._sent = self._sent, self._state.parts()
        return {name: part for name, part in self._sent.items() if name not in before or part != before[name]}

    def _ask_example(self, name: str, example_id: int) -> str:
        return thumbnail_url(*self._client.get_example(name, _id(example_id)))

    def _ask_captions(self, first: int) -> dict[str, Any]:
        reply = self._client.list_captions(min(max(int(first), 0), MOST_CAPTIONS))
        shown = [
            {"id": one.id, "words": list(one.words), "picture": jpeg_url(bytes(one.thumbnail.data))}
            for one in reply.captions
        ]
        return {"total": reply.total, "captions": shown}

    def _do_teach(self, frame: int, name: str, boxes: list[Any], negative: bool = False, **labels: str) -> list[str]:
        """Returns the advice."""
        labels = {key: str(labels.get(key, "")) for key in ("parent", "instance")}
        return self._client.advice(
            self._client.teach(name, self._frozen(frame), boxes, None, negative=bool(negative), **labels)
        )

    def _do_follow(self, track_id: int = 0, frame: int = 0, box: Any = None) -> None:
        self._goals.start({"track_id": _id(track_id)} if track_id else self._now(frame, box))

    def _do_teach_by_following(
        self, frame: int, box: Any, seconds: float, name: str, parent: str, instance: str
    ) -> None:
        check_labels(name, parent, instance)
        labels = {"name": name, "parent": str(parent), "instance": str(instance)}
        self._goals.start({**self._now(frame, box), **labels, "duration": float(checked_showing_time(seconds))})

    def _do_stop(self, goal: int) -> None:
        self._goals.stop(goal)

    def _do_caption(self, frame: int, words: list[str]) -> int:
        return self._client.caption(list(map(str, words)), self._frozen(frame))

    def _do_edit_caption(self, caption_id: str, words: list[str]) -> None:
        self._client.edit_caption(str(caption_id), list(map(str, words)))

    def _do_learn_words(self) -> dict[str, Any]:
        learned = self._client.learn_words()
        located = {one.name for one in self._client.list_objects() if one.caption_count}
        return {"words": [word for word in learned.words if word in located], "warnings": learned.warnings}

    def _do_forget(self, name: str, example_id: int | None = None) -> None:
        """An object that has gone leaves the standing task, with the classes that only it answered."""
        client, before = self._client, {one.name for one in self._client.list_keywords()}
        client.forget(name, None if example_id is None else _id(example_id))
        gone = before - {one.name for one in client.list_keywords()}
        if task := self._watcher.task("standing_task"):
            kept = [one for one in task.keywords if gone.isdisjoint({one.name, one.name.rpartition(INSTANCE_MARK)[0]})]
            if len(kept) < len(task.keywords):
                client.set_task(kept, task.region if kept else None)

    def _do_set_task(self, keywords: list[dict[str, Any]], region: Any = None) -> int:
        given = [Keyword(one["name"], one["relevance"], Role(one["role"]), one.get("instance", "")) for one in keywords]
        return self._client.set_task(given, region)

    def _do_pause(self, paused: bool) -> None:
        self._client.pause(bool(paused))

    def _do_set_threshold(self, threshold: float) -> None:
        self._client.set_threshold(threshold)

    def _now(self, frame: int, box: Any) -> dict[str, Any]:
        image, stamp_ns = self._watcher.newest_frame
        return {
            "box": fields_of(relocated(checked_box(box), self._frozen(frame), image)),
            "stamp": time_fields(stamp_ns),
        }

    def _frozen(self, number: int) -> Array:
        if number not in self._shown:
            raise AttentionError(
                "that frame is gone, as the connection was lost; go back to live, and freeze a new one"
            )
        return self._shown[number]


def _id(value: Any) -> int:
    if not 0 < int(value) < 2**63:
        raise AttentionError(f"{value!r} is not an id; reload the page")
    return int(value)
