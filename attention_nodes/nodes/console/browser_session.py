"""What one browser may ask for."""

from __future__ import annotations

import itertools
import time
from dataclasses import asdict
from typing import Any

from attention_nodes.console.pictures import frame_url, thumbnail_url
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.images import Array
from attention_nodes.core.results import Step
from attention_nodes.core.task import Keyword, Role
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.console.watcher import Watcher

_LEAST_PERIOD_S = 1 / 15
_RECENT_FRAMES = 3  # the one that is shown, and those that were on their way when it was frozen
_MOST_EXPLAINED = 100
_numbers = itertools.count(time.time_ns() // 10**6)  # never one that a page may hold from before a restart


class BrowserSession:
    def __init__(self, client: Client, watcher: Watcher) -> None:
        self._client, self._watcher = client, watcher
        self._shown: dict[int, Array] = {}
        self._last: Any = None
        self._sent_at = 0.0
        watcher.watch(self, "")

    def close(self) -> None:
        self._watcher.leave(self)

    def answer(self, request: dict[str, Any]) -> object:
        if (handler := getattr(self, f"_ask_{request['ask']}", None)) is None:
            raise AttentionError(f"there is no request {request['ask']!r}; reload the page")
        return handler(**request.get("with", {}))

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
        return self._watcher.status()

    def _ask_teach(self, frame: int, name: str, boxes: list[Any], parent: str = "", negative: bool = False) -> int:
        return self._client.teach(name, self._frozen(frame), boxes, parent=str(parent), negative=bool(negative))

    def _ask_caption(self, frame: int, words: list[str]) -> int:
        return self._client.caption(list(map(str, words)), self._frozen(frame))

    def _ask_learn_words(self) -> dict[str, Any]:
        return asdict(self._client.learn_words())

    def _ask_objects(self) -> dict[str, Any]:
        objects, keywords = self._client.list_objects(), self._client.list_keywords()
        return {"objects": list(map(asdict, objects)), "keywords": list(map(asdict, keywords))}

    def _ask_example(self, name: str, example_id: int) -> str:
        return thumbnail_url(*self._client.get_example(name, _example_id(example_id)))

    def _ask_forget(self, name: str, example_id: int | None = None) -> None:
        self._client.forget(name, None if example_id is None else _example_id(example_id))

    def _ask_set_task(self, keywords: list[dict[str, Any]]) -> int:
        return self._client.set_task([Keyword(one["name"], one["relevance"], Role(one["role"])) for one in keywords])

    def _ask_plan(self) -> dict[str, Any]:
        """The task graph with the paths to the relevant objects, and the verdict on each object."""
        verdicts = [self._client.explain(one.name) for one in self._client.list_objects()[:_MOST_EXPLAINED]]
        edges: dict[str, Step] = {}
        for step in (step for one in verdicts for step in (*one.steps * one.relevant, *one.task_graph)):
            edges.setdefault(step.target, step)
        verdicts.sort(key=lambda one: (not one.relevant, -one.relevance))
        return {"edges": list(map(asdict, edges.values())), "verdicts": [asdict(one) for one in verdicts]}

    def _ask_found(self) -> list[dict[str, Any]]:
        now_ns = self._watcher.newest_stamp_ns
        return [
            asdict(one) | {"age_s": now_ns and (now_ns - one.last_seen_ns) / 1e9} for one in self._client.where_is()
        ]

    def _frozen(self, number: int) -> Array:
        if number not in self._shown:
            raise AttentionError("that frame is gone, as the connection was lost; resume, and freeze a new one")
        return self._shown[number]


def _example_id(value: Any) -> int:
    if not 0 < int(value) < 2**63:
        raise AttentionError(f"{value!r} is not an example's id; reload the page")
    return int(value)
