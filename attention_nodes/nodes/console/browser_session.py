"""What one browser may ask for."""

from __future__ import annotations

import itertools
import time
from typing import Any

from attention_nodes.console.pictures import frame_url, jpeg_url, thumbnail_url
from attention_nodes.console.relocation import relocated
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.limits import MOST_CAPTIONS
from attention_nodes.core.task import Keyword, Role, check_labels, checked_box
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.console.goals import Goals
from attention_nodes.nodes.console.lessons import corrected, taught
from attention_nodes.nodes.console.map_browser import MapBrowser
from attention_nodes.nodes.console.standing_task import dropping_what_goes, without_repeats
from attention_nodes.nodes.console.state import RobotState
from attention_nodes.nodes.console.watcher import Watcher

_LEAST_PERIOD_S = 1 / 15
_RECENT_FRAMES = 3  # the one that is shown, and those that were on their way when it was frozen
_numbers = itertools.count(time.time_ns() // 10**6)  # never one that a page may hold from before a restart


class BrowserSession:
    def __init__(self, client: Client, watcher: Watcher, state: RobotState, goals: Goals) -> None:
        self._client, self._watcher, self._state, self._goals = client, watcher, state, goals
        self._map, self._camera = MapBrowser(client), ""
        self._sent: dict[str, dict[str, Any]] = {}  # the last reply to each request that is repeated
        self._shown: dict[int, Array] = {}
        self._last: Any = None
        self._sent_at = 0.0
        watcher.join(self)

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

    def _ask_view(self, layer: str, camera: str = "") -> dict[str, Any] | None:
        """The next frame with its results, or None if none comes soon."""
        watched, self._camera = self._watcher.camera(camera), camera
        self._watcher.watch(self, camera, layer)
        time.sleep(max(self._sent_at + _LEAST_PERIOD_S - time.monotonic(), 0))
        if (view := watched.next_view(self._last)) is None:
            return None
        self._last, self._sent_at, number = view, time.monotonic(), next(_numbers)
        image = view.image()
        self._shown = dict([*self._shown.items(), (number, image)][-_RECENT_FRAMES:])
        picture = {"frame": number, "picture": frame_url(image), "width": image.shape[1], "height": image.shape[0]}
        return picture | view.results() | {"layer": watched.layer(layer), "camera": camera}

    def _ask_status(self) -> dict[str, Any]:
        return self._news("status", self._state.parts(self._camera))

    def _ask_map(self, question: str, rows: int) -> dict[str, Any]:
        parts = self._map.parts(str(question), int(rows))
        return self._news("map", parts | {"now_s": self._watcher.camera(self._camera).time_ns / 1e9})

    def _ask_entry(self, entry_id: int) -> dict[str, Any]:
        return self._map.choose(_id(entry_id))

    def _ask_example(self, name: str, example_id: int) -> str:
        return thumbnail_url(*self._client.get_example(name, _id(example_id)))

    def _ask_captions(self, first: int) -> dict[str, Any]:
        captions, total = self._client.list_captions(min(max(int(first), 0), MOST_CAPTIONS))
        shown = [{"id": one.id, "words": one.words, "picture": jpeg_url(one.thumbnail_jpeg)} for one in captions]
        return {"total": total, "captions": shown}

    def _do_teach(self, frame: int, name: str, boxes: list[Any], parent: str = "", instance: str = "") -> object:
        return taught(self._client, name, self._frozen(frame), boxes, str(parent), str(instance))

    def _do_correct(self, frame: int, name: str, box: Any) -> object:
        return corrected(self._client, name, self._frozen(frame), box)

    def _do_name_entry(self, entry_id: int, name: str) -> object:
        return self._map.name(_id(entry_id), name)

    def _do_correct_entry(self, entry_id: int) -> object:
        return self._map.correct(_id(entry_id))

    def _do_remove_entry(self, entry_id: int) -> int:
        return self._client.clear_remembered(_id(entry_id))

    def _do_clear_habits(self, name: str) -> int:
        return self._client.clear_habits(name)

    def _do_follow(self, track_id: int = 0, frame: int = 0, box: Any = None) -> None:
        target, stamp_ns = (_id(track_id), 0) if track_id else self._now(frame, box)
        self._goals.add(self._client.start.follow(target, stamp_ns=stamp_ns))

    def _do_teach_by_following(
        self, frame: int, box: Any, seconds: float, name: str, parent: str, instance: str
    ) -> None:
        check_labels(name, parent, instance)
        now, stamp_ns = self._now(frame, box)
        teach = self._client.start.teach_by_following
        self._goals.add(teach(name, now, seconds, parent=parent, instance=instance, stamp_ns=stamp_ns), name)

    def _do_stop(self, goal: int) -> None:
        self._goals.stop(goal)

    def _do_caption(self, frame: int, words: list[str]) -> int:
        return self._client.caption(list(map(str, words)), self._frozen(frame))

    def _do_edit_caption(self, caption_id: str, words: list[str]) -> None:
        self._client.edit_caption(str(caption_id), list(map(str, words)))

    def _do_learn_words(self) -> dict[str, Any]:
        with dropping_what_goes(self._client, self._watcher):
            learned = self._client.learn_words()
        located = {one.name for one in self._client.list_objects() if one.caption_count}
        return {"words": [word for word in learned.words if word in located], "warnings": learned.warnings}

    def _do_forget(self, name: str, example_id: int | None = None) -> None:
        with dropping_what_goes(self._client, self._watcher):
            self._client.forget(name, None if example_id is None else _id(example_id))

    def _do_set_task(self, keywords: list[dict[str, Any]], region: Any = None) -> dict[str, Any]:
        given = [Keyword(one["name"], one["relevance"], Role(one["role"]), one.get("instance", "")) for one in keywords]
        kept, repeats = without_repeats(given, self._client)
        return {"id": self._client.set_task(kept, region), "repeats": repeats}

    def _do_pause(self, paused: bool) -> None:
        self._client.pause(bool(paused))

    def _do_set_threshold(self, threshold: float) -> None:
        self._client.threshold = threshold

    def _news(self, request: str, parts: dict[str, Any]) -> dict[str, Any]:
        """The parts that have changed since this browser last asked."""
        before, self._sent[request] = self._sent.get(request, {}), parts
        return {name: part for name, part in parts.items() if name not in before or part != before[name]}

    def _now(self, frame: int, box: Any) -> tuple[Box, int]:
        """Where a box of a frozen frame is in the newest, and that frame's stamp."""
        if self._camera:
            raise AttentionError("a box can be followed only in the first camera; choose that one")
        image, stamp_ns = self._watcher.camera("").newest_frame
        return relocated(checked_box(box), self._frozen(frame), image), stamp_ns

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
