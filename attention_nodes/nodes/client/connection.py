"""The client's own node and thread. No call depends on the user's executor, so none can hold it up or be held up."""

from __future__ import annotations

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from itertools import chain
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.logging import LoggingSeverity
from task_attention import action, srv

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.settings import NODES
from attention_nodes.nodes.bringup.dds_profile import dds_profile
from attention_nodes.nodes.bringup.plan import absolute_namespace
from attention_nodes.nodes.client.calls import Call, Effect, GoalCall, ServiceCall
from attention_nodes.nodes.client.link import Link
from attention_nodes.nodes.client.pending import Pending, PendingGoal, Result, Update
from attention_nodes.nodes.client.spinning import spinning_node
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled

# By the node that offers them. Each one's type has the same name, in CamelCase.
_SERVICES = {
    "salience": ("pause",),
    "biasing": ("teach", "list_objects", "forget", "get_example", "caption", "list_captions", "edit_caption"),
    "working_memory": (
        "set_task",
        "explain",
        "list_keywords",
        "where_is",
        "get_surroundings",
        "clear_remembered",
        "where_to_look",
        "list_habits",
    ),
}
_ACTIONS = {"biasing": ("learn_words",), "working_memory": ("find", "follow", "teach_by_following")}
_OF_ROS = {
    "working_memory/get_parameters": GetParameters,
    "working_memory/set_parameters": SetParameters,
}
_OWNERS = {name: node for node, names in chain(_SERVICES.items(), _ACTIONS.items()) for name in names}
_STEP_S, _LONGEST_STEP_S = 0.05, 0.5  # a longer one means that this process was held up, which is no node's fault
_CLOSING_S = 2.0
_CLOSED = "the client has been closed, or ROS has been shut down"


def _type_of(name: str, interfaces: Any) -> Any:
    return getattr(interfaces, name.title().replace("_", ""))


class Connection:
    def __init__(self, users_node: Any, namespace: str, patience_s: float) -> None:
        self.prefix, self._patience_s = absolute_namespace(namespace).rstrip("/") + "/", patience_s
        self._users_node, self._callbacks = users_node, deque[Callable[[], object]]()
        self._users_wake: Any = None
        self._actions: dict[str, Any] = {}
        self._turn, self._open, self.is_closed = threading.RLock(), list[Pending[Any]](), False
        self._new, self._stack = deque[tuple[Link, Call, float]](), ExitStack()
        # Fast DDS reads its settings once for a process, and a program that has started ROS has made its choice.
        with nullcontext() if users_node or rclpy.ok() else dds_profile():
            spinning = spinning_node("attention_client", users_node and users_node.context, self._end_all)
            self.node = node = self._stack.enter_context(spinning)
        node.get_logger().set_level(LoggingSeverity.ERROR)  # rclpy takes a late answer for a sign of a second server
        kinds = {name: _type_of(name, srv) for name in chain(*_SERVICES.values())} | _OF_ROS
        self._services = {
            name: node.create_client(kind, self.prefix + name, qos_profile=qos.REQUESTS) for name, kind in kinds.items()
        }
        self._links = {name: Link(node, self.prefix, name) for name in NODES}
        self._services |= {f"{name}/keep_alive": link.pinger for name, link in self._links.items()}
        self._timer: Any = None  # while a call is open
        self._stepped_at = 0.0
        self._wake = node.create_guard_condition(self._step)
        atexit.register(self.close)

    def request(
        self,
        name: str,
        fields: dict[str, Any],
        read: Callable[[Any], Result],
        effect: Effect = Effect.NONE,
        patience_s: float | None = None,
    ) -> Pending[Result]:
        client, pending = self._services[name], Pending[Result](self)
        self._add(
            name, ServiceCall(client, pending, filled(client.srv_type.Request(), fields), read, effect), patience_s
        )
        return pending

    def goal(
        self,
        name: str,
        fields: dict[str, Any],
        read: Callable[[Any], Result],
        read_feedback: Callable[[Any], Update],
        effect: Effect,
    ) -> PendingGoal[Result, Update]:
        kind, pending = _type_of(name, action), PendingGoal[Result, Update](self, read_feedback)
        with self._turn:
            self.require_open()
            if name not in self._actions:  # not sooner, since it would hear the feedback on everyone's goals
                options = {**qos.ACTION_REQUESTS, "feedback_sub_qos_profile": qos.FEEDBACK}
                self._actions[name] = ActionClient(self.node, kind, self.prefix + name, **options)
        self._add(name, GoalCall(self._actions[name], pending, filled(kind.Goal(), fields), read, effect), None)
        return pending

    def require_open(self) -> None:
        if self.is_closed:
            raise AttentionError(f"{_CLOSED}; make a new one", Code.UNAVAILABLE)

    def wake(self) -> None:
        _trigger(self._wake)

    def for_the_user(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Returns a call, for any thread, that has the executor of the user's node run the callback."""
        if self._users_node is None:
            raise AttentionError("a callback or `await` needs your node's executor; make the client with Client(node)")
        with self._turn:
            if self._users_wake is None:  # in a group of its own, since a callback that awaits blocks its group
                self._users_wake = self._users_node.create_guard_condition(self._call_back, ReentrantCallbackGroup())
                if executor := self._users_node.executor:
                    executor.wake()

        def hand_over() -> None:
            self._callbacks.append(callback)
            _trigger(self._users_wake)

        return hand_over

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._turn:
            self.is_closed, unfinished, stack = True, list(self._open), self._stack.pop_all()
        deadline = time.monotonic() + _CLOSING_S
        with stack:
            for pending in unfinished:
                pending.cancel()
            for pending in unfinished:
                pending.wait(max(deadline - time.monotonic(), 0))

    def _add(self, name: str, call: Call, patience_s: float | None) -> None:
        link = self._links[name.rpartition("/")[0] or _OWNERS[name]]
        with self._turn:
            self.require_open()
            self._open = [one for one in self._open if not one.done] + [call.pending]
            self._new.append((link, call, patience_s or self._patience_s))
        self.wake()

    def _step(self) -> None:
        now = time.monotonic()
        seconds, self._stepped_at = min(now - self._stepped_at, _LONGEST_STEP_S) if self._timer else 0.0, now
        while self._new:
            link, call, patience_s = self._new.popleft()
            link.calls[call] = patience_s
        for link in self._links.values():
            link.step(seconds)
        if any(link.calls for link in self._links.values()):
            self._timer = self._timer or self.node.create_timer(_STEP_S, self._step)
        elif self._timer:
            self.node.destroy_timer(self._timer)
            self._timer = None

    def _call_back(self) -> None:
        """One at a time, so that a callback which raises loses no other."""
        with self._turn:
            callback = self._callbacks.popleft() if self._callbacks else bool
        if self._callbacks:
            _trigger(self._users_wake)
        callback()

    def _end_all(self) -> None:
        with self._turn:
            self.is_closed = True
        for pending in self._open:
            pending._end(Code.CANCELED, _CLOSED)
        for client in self._actions.values():  # `destroy_node` leaves these
            client.destroy()


def _trigger(guard: Any) -> None:
    with suppress(InvalidHandle, RuntimeError):  # its node has been destroyed, or ROS shut down
        guard.trigger()
