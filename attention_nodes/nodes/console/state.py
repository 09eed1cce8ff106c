"""The one state that every browser renders. Reading it never waits for a node."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.results import Explanation
from attention_nodes.core.task import Keyword
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.console.goals import Goals
from attention_nodes.nodes.console.watcher import Watcher

_MOST_EXPLAINED = 100
_PLAN_EVERY_S = 15.0  # what streams teach changes the plan too, slowly


class _Asked:
    """A part that comes from services. It is asked for again, on its own thread, whenever its cause has changed."""

    def __init__(self, ask: Callable[[], Any]) -> None:
        self._ask, self._worker, self._turn = ask, ThreadPoolExecutor(max_workers=1), threading.Lock()
        self._job: Future[None] | None = None
        self._cause: object = None
        self.value: Any = None

    def follow(self, cause: object) -> Any:
        with self._turn:
            if cause != self._cause and (self._job is None or self._job.done()):
                self._job = self._worker.submit(self._refresh, cause)
        return self.value

    def _refresh(self, cause: object) -> None:
        with suppress(AttentionError):  # the node's health says why, and the next request tries again
            self.value, self._cause = self._ask(), cause


class RobotState:
    def __init__(self, client: Client, watcher: Watcher, goals: Goals) -> None:
        self._client, self._watcher, self._goals = client, watcher, goals
        self._objects, self._plan = _Asked(self._ask_objects), _Asked(self._ask_plan)
        self.changes = 0  # that the console has made itself, of which diagnostics tell only a second later

    def parts(self, camera: str) -> dict[str, Any]:
        watcher, now = self._watcher, time.monotonic()
        biasing, memory = watcher.health("biasing"), watcher.health("working_memory")
        taught = biasing.get("started"), biasing.get("revision"), self.changes
        task, standing = watcher.task("task"), watcher.task("standing_task")
        return {
            "status": watcher.status(camera),
            "held": watcher.camera(camera).held(),
            "task": task and asdict(task),
            "standing": standing and asdict(standing),
            "catalogue": self._objects.follow(taught) if biasing else self._objects.value,
            "plan": self._plan.follow((taught, memory["started"], task, standing, now // _PLAN_EVERY_S))
            if memory
            else None,
            "goals": self._goals.shown(),
        }

    def _ask_objects(self) -> dict[str, Any]:
        biasing, objects = self._watcher.health("biasing"), self._client.list_objects()
        # An id names a picture only within one run of one folder.
        source = {name: biasing.get(name) for name in ("started", "revision", "profile")}
        return {**source, "changes": self.changes, "objects": list(map(asdict, objects))}

    def _ask_plan(self) -> dict[str, Any]:
        """What a task can name, each keyword's own graph, and the verdict on each object."""
        client, task, standing = self._client, self._watcher.task("task"), self._watcher.task("standing_task")
        offered = client.list_keywords()
        current, waiting = (one.keywords if one else () for one in (task, standing))
        known = {one: root for one in dict.fromkeys([*current, *waiting]) if (root := self._root(one))}
        roots = {one: root for one, root in known.items() if one in current}
        names = [one.name for one in client.list_objects()[:_MOST_EXPLAINED]] if roots else []
        verdicts = [
            client.explain(name, [*roots]) for name in dict.fromkeys([*names, *(one.entity for one in roots.values())])
        ]
        verdicts.sort(key=lambda one: (not one.relevant, -one.relevance))
        answered = {one.name for one in offered} | {one.keyword for one in verdicts if one.relevant and one.steps}
        knows_words = self._watcher.health("biasing").get("profile") == "open"
        return {
            "keywords": list(map(asdict, offered)),
            "graphs": [_graph(keyword, root, verdicts) for keyword, root in roots.items()],
            "verdicts": [asdict(one) | {"task_graph": ()} for one in verdicts if knows_words or one.entity in names],
            "unanswered": [
                one.name
                for one in (() if knows_words else waiting)
                if one not in known or known[one].entity not in answered
            ],
            "readings": [[one.name, reading_in(root)] for one, root in known.items()],
        }

    def _root(self, keyword: Keyword) -> Explanation | None:
        try:
            return self._client.explain(keyword.name, [keyword])
        except AttentionError as error:
            if error.code is not Code.UNKNOWN_OBJECT:
                raise
            return None


def reading_in(explanation: Explanation) -> str:
    """How a phrase was read; empty if that is just as it was typed."""
    return explanation.reason.partition(" (read as ")[2].removesuffix(")")


def _graph(keyword: Keyword, root: Explanation, verdicts: list[Explanation]) -> dict[str, Any]:
    own = (
        step for one in verdicts if one.relevant and one.keyword in (root.entity, keyword.name) for step in one.steps
    )
    edges = {step.target: step for step in (*root.task_graph, *own)}
    return {
        "name": keyword.name,
        "root": root.entity,
        "relevance": keyword.relevance,
        "edges": list(map(asdict, edges.values())),
    }
