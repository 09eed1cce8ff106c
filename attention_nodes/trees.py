"""Behaviours for py_trees, over one `Client`. A tick never waits, and an interrupted behaviour cancels its goal."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

try:
    from py_trees.behaviour import Behaviour
    from py_trees.common import Access, Status
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("attention_nodes.trees needs py_trees: pip install py-trees", name="py_trees") from error

from attention_nodes.core.errors import AttentionError, Code

if TYPE_CHECKING:
    from attention_nodes.nodes.client.client import Client
    from attention_nodes.nodes.client.pending import Pending, PendingGoal
    from attention_nodes.nodes.client.requests import Names


class Asking(Behaviour):
    """It runs while its request does. On success the result is on the blackboard under `key`, and otherwise None is.

    `code` says how its last request ended. It is None before that, and after an interruption.
    """

    def __init__(self, name: str, client: Client, key: str, reads: str = "") -> None:
        super().__init__(name)
        self.client, self.key = client, key
        self.code: Code | None = None
        self.blackboard = self.attach_blackboard_client()
        self.blackboard.register_key(key, Access.WRITE)
        if reads and reads != key:
            self.blackboard.register_key(reads, Access.READ)
        self._pending: Pending[Any] | None = None

    @property
    def result(self) -> Any:
        """What is under its key."""
        return self.blackboard.get(self.key) if self.blackboard.exists(self.key) else None

    @abstractmethod
    def ask(self) -> Pending[Any]: ...

    def initialise(self) -> None:
        self.code, self._pending, self.feedback_message = None, None, ""
        try:
            self._pending = self.ask()
        except AttentionError as error:
            self.code, self.feedback_message = error.code, str(error)
        self.blackboard.set(self.key, None)

    def update(self) -> Status:
        if pending := self._pending:
            if not pending.done:
                return Status.RUNNING
            self.code, self.feedback_message = pending.code, pending.message
            if self.code is Code.OK:
                self.blackboard.set(self.key, pending.result())
        return Status.SUCCESS if self.code is Code.OK else Status.FAILURE

    def terminate(self, new_status: Status) -> None:
        if self._pending:
            self._pending.cancel()

    def _things(self, key: str) -> list[Any]:
        """What is under a key, as a list: one thing or id, several, or nothing."""
        value = self.blackboard.get(key) if key and self.blackboard.exists(key) else None
        return [] if value is None else list(value) if isinstance(value, (list, set)) else [value]


class Find(Asking):
    """Its result is a list of detections. `options` are those of `Client.find`.

    The things or ids under `exclude_key` do not count.
    """

    def __init__(
        self,
        client: Client,
        keywords: Names,
        *,
        key: str = "found",
        exclude_key: str = "",
        name: str = "",
        **options: Any,
    ) -> None:
        super().__init__(name or f"Find {keywords}", client, key, exclude_key)
        self._keywords, self._exclude_key, self._options = keywords, exclude_key, options

    def ask(self) -> Pending[Any]:
        options = dict(self._options)
        options["exclude"] = [*options.get("exclude", ()), *map(_id_of, self._things(self._exclude_key))]
        return self.client.start.find(self._keywords, **options)


class Follow(Asking):
    """Follows the first thing under `target_key`: a detection, an id or a box. While it runs, `key` has its `Track`.

    It succeeds after `duration_s`, or with 0 never. It fails with `NOT_FOUND` when the thing is lost.
    """

    def __init__(
        self, client: Client, *, target_key: str = "found", duration_s: float = 0.0, key: str = "track", name: str = ""
    ) -> None:
        super().__init__(name or f"Follow {target_key}", client, key, target_key)
        self._target_key, self._duration_s = target_key, duration_s

    def ask(self) -> Pending[Any]:
        if not (things := self._things(self._target_key)):
            raise AttentionError(f"the blackboard has nothing under {self._target_key!r} to follow; find it first")
        self._goal: PendingGoal[Any, Any] = self.client.start.follow(_id_of(things[0]), self._duration_s)
        return self._goal

    def update(self) -> Status:
        if (status := super().update()) is not Status.SUCCESS:
            self.blackboard.set(self.key, self._goal.feedback if status is Status.RUNNING else None)
        return status


class WhereIs(Asking):
    """Its result is a list of recollections, the surest first. It fails with `NOT_FOUND` if there is none."""

    def __init__(self, client: Client, thing: str, *, key: str = "remembered", name: str = "") -> None:
        super().__init__(name or f"Where is {thing}", client, key)
        self._thing = thing

    def ask(self) -> Pending[Any]:
        return self.client.start.where_is(self._thing)


class WhereToLook(Asking):
    """Its result is a list of places, the best next one first. It fails with `NOT_FOUND` if all has been searched."""

    def __init__(self, client: Client, keywords: Names | None = None, *, key: str = "places", name: str = "") -> None:
        super().__init__(name or f"Where to look for {keywords or 'the task'}", client, key)
        self._keywords = keywords

    def ask(self) -> Pending[Any]:
        return self.client.start.where_to_look(self._keywords)

    def update(self) -> Status:
        if (status := super().update()) is Status.SUCCESS and not self.result:
            self.code, status = Code.NOT_FOUND, Status.FAILURE
            self.blackboard.set(self.key, None)
        return status


class EndedWith(Behaviour):
    """A condition that chooses a branch by how another behaviour's last request ended."""

    def __init__(self, behaviour: Asking, *codes: Code, name: str = "") -> None:
        super().__init__(name or f"{behaviour.name}: {' or '.join(code.name for code in codes)}?")
        self._behaviour, self._codes = behaviour, codes

    def update(self) -> Status:
        return Status.SUCCESS if self._behaviour.code in self._codes else Status.FAILURE


def _id_of(thing: Any) -> Any:
    return getattr(thing, "id", thing)
