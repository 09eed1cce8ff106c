"""Blocking calls to a running system, shaped like `Attention`'s methods."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from task_attention import action, srv
from tqdm import tqdm

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, checked_image
from attention_nodes.core.results import (
    Detection,
    Explanation,
    LearnedWords,
    Recollection,
    TaughtObject,
    TaughtViews,
    Track,
)
from attention_nodes.core.settings import NAMESPACE
from attention_nodes.core.task import (
    Keyword,
    Keywords,
    as_keywords,
    checked_box,
    checked_keywords,
    checked_name,
    checked_region,
)
from attention_nodes.io.ros_messages.fields import fields_of, time_fields
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.nodes.bringup.plan import absolute_namespace
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, recollection_of
from attention_nodes.nodes.common.rclpy_internals import ThreadSafeActionClient
from attention_nodes.nodes.common.waiting import CHECK_PERIOD_S, LEARNING_WAIT_S, PEER_WAIT_S, ending, successful

_TAUGHT_AT_ONCE = 5
# By the node that offers them. Each one's type has the same name, in CamelCase.
SERVICES = {
    "salience": ("pause",),
    "biasing": ("teach", "list_objects", "forget", "get_example", "caption", "list_captions", "edit_caption"),
    "working_memory": ("set_task", "explain", "list_keywords", "where_is", "clear_remembered"),
}
_Example = tuple[str, Array, Iterable[Sequence[float]] | None, Array | None]  # name, image, and boxes or a mask


def _type_of(name: str, interfaces: Any) -> Any:
    return getattr(interfaces, name.title().replace("_", ""))


def _keyword_fields(keywords: Keywords) -> dict[str, Any]:
    return {"keywords": fields_of(checked_keywords(as_keywords(keywords)))}


def _task_fields(keywords: Keywords, region: Sequence[float] | str | None) -> dict[str, Any]:
    return {**_keyword_fields(keywords), "region": fields_of(checked_region(region))}


def _example_fields(
    name: str, image: Array | None, boxes: Iterable[Sequence[float]] | None, mask: Array | None
) -> dict[str, Any]:
    fields = {"name": checked_name(name), "boxes": fields_of([checked_box(box) for box in boxes or ()])}
    if image is not None:
        fields["image"] = image_message(checked_image(image), {})
    if mask is not None:
        fields["mask"] = image_message(np.where(mask, 255, 0).astype(np.uint8), {})
    return fields


class Client:
    """`node` must be spinning on another thread. Failures raise `AttentionError`."""

    def __init__(self, node: Any, namespace: str = NAMESPACE, patience_s: float = PEER_WAIT_S) -> None:
        self._node, self._patience_s = node, patience_s
        self._prefix = absolute_namespace(namespace).rstrip("/") + "/"
        self._clients = {
            name: node.create_client(_type_of(name, srv), self._prefix + name, qos_profile=qos.REQUESTS)
            for name in chain(*SERVICES.values())
        }
        self._actions: dict[str, Any] = {}
        self._advice: dict[int, list[str]] = {}

    def teach(
        self,
        name: str,
        image: Array | None,
        boxes: Iterable[Sequence[float]] | None = None,
        mask: Array | None = None,
        *,
        parent: str = "",
        instance: str = "",
        negative: bool = False,
    ) -> int:
        """With no image, from the camera's latest frame."""
        labels = {"parent": parent, "instance": instance, "negative": negative}
        return self._taught(self._call("teach", _example_fields(name, image, boxes, mask) | labels))

    def teach_found(self, found: Detection, name: str = "", **labels: str) -> int:
        """From the detection's own frame, which the system keeps for a few seconds."""
        fields = _example_fields(name or found.label, None, [found.box], None)
        return self._taught(self._call("teach", {**fields, **labels, "stamp": time_fields(found.last_seen_ns)}))

    def teach_each(self, examples: Iterable[_Example], parent: str = "") -> Iterator[int]:
        """Yields the examples' ids. Several are sent at once, since the system then learns them together."""
        requests = (_example_fields(*example) | {"parent": parent} for example in examples)
        while replies := [self._send("teach", fields) for fields in islice(requests, _TAUGHT_AT_ONCE)]:
            yield from (self._taught(self._await("teach", reply)) for reply in replies)

    def advice(self, example_id: int) -> list[str]:
        """What came with the reply, for an example that this client has taught."""
        return self._advice.get(example_id, [])

    def list_objects(self, within_s: float = LEARNING_WAIT_S) -> list[TaughtObject]:
        return [from_message(TaughtObject, one) for one in self._call("list_objects", {}, within_s).objects]

    def forget(self, name: str, example_id: int | None = None) -> str:
        """Returns what was done, and what that means for the task."""
        return str(self._call("forget", {"name": checked_name(name), "example_id": example_id or 0}).message)

    def set_task(self, keywords: Keywords, region: Any = None) -> int:
        return int(self._call("set_task", _task_fields(keywords, region)).task_id)

    def explain(self, entity: str, keywords: Keywords | None = None) -> Explanation:
        reply = self._call("explain", {"entity": checked_name(entity), **_keyword_fields(keywords or {})})
        return from_message(Explanation, reply.explanation)

    def where_is(self, name: str = "") -> list[Recollection]:
        return list(map(recollection_of, self._call("where_is", {"name": name and checked_name(name)}).objects))

    def clear_remembered(self, name: str = "") -> int:
        return int(self._call("clear_remembered", {"name": name and checked_name(name)}).removed)

    def list_keywords(self) -> list[Keyword]:
        return [from_message(Keyword, one) for one in self._call("list_keywords", {}).keywords]

    def get_example(self, name: str, example_id: int) -> tuple[Array, list[Box]]:
        reply = self._call("get_example", {"name": checked_name(name), "example_id": example_id})
        return decode_image(reply.image), [from_message(Box, box) for box in reply.boxes]

    def pause(self, paused: bool) -> None:
        self._call("pause", {"paused": paused})

    def find(
        self, keywords: Keywords, region: Sequence[float] | str | None, find_all: bool, timeout_s: float
    ) -> list[Detection]:
        fields = {**_task_fields(keywords, region), "find_all": find_all, "timeout": float(timeout_s)}
        return [from_message(Detection, one) for one in self.pursue("find", fields).found]

    def follow(self, target: Sequence[float] | int, duration_s: float, on_frame: Callable[[Track], object]) -> str:
        """A box of the latest frame, or a track's id. Returns how it ended."""
        what = {"track_id": target} if isinstance(target, int) else {"box": fields_of(checked_box(target))}
        fields = {**what, "duration": float(duration_s)}
        return str(self.pursue("follow", fields, lambda one: on_frame(from_message(Track, one.track))).message)

    def teach_by_following(self, name: str, box: Sequence[float], duration_s: float, **labels: str) -> TaughtViews:
        fields = {"name": checked_name(name), "box": fields_of(checked_box(box)), "duration": float(duration_s)}
        result = self._pursue_with_bar("teach_by_following", fields | labels, "following")
        return TaughtViews(list(result.example_ids), list(result.advice))

    def caption(self, words: Sequence[str], image: Array | None) -> int:
        """With no image, of the camera's latest frame. Returns how many captions are stored."""
        picture = {} if image is None else {"image": image_message(checked_image(image), {})}
        return int(self._call("caption", {"words": list(words), **picture}).captions)

    def learn_words(self, **recipe: Any) -> LearnedWords:
        result = self._pursue_with_bar("learn_words", recipe, "learning words")
        return LearnedWords(list(result.words), list(result.warnings))

    def _taught(self, reply: Any) -> int:
        self._advice[reply.example_id] = reply.message.splitlines()[1:]
        return int(reply.example_id)

    def _pursue_with_bar(self, name: str, fields: dict[str, Any], title: str) -> Any:
        with tqdm(total=100, desc=title, bar_format="{l_bar}{bar}| {remaining}", disable=None) as bar:
            return self.pursue(name, fields, lambda one: bar.update(round(100 * one.progress) - bar.n))

    def pursue(
        self,
        name: str,
        fields: dict[str, Any],
        on_feedback: Callable[[Any], object] | None = None,
        stop: threading.Event | None = None,
    ) -> Any:
        """The result of a goal with these fields. Setting `stop` cancels it."""
        goal = filled((kind := _type_of(name, action)).Goal(), fields)
        if name not in self._actions:  # not sooner, since it would hear the feedback on everyone's goals
            self._actions[name] = ThreadSafeActionClient(self._node, kind, self._prefix + name)
        client = self._actions[name]
        if not client.wait_for_server(self._patience_s):
            raise self._absent(name)
        accepted = client.send_goal_async(goal, on_feedback and (lambda one: on_feedback(one.feedback)))
        if not ending(accepted).wait(self._patience_s):
            raise self._absent(name)
        result, check = accepted.result().get_result_async(), self._watch(name)
        done = ending(result)
        try:
            while not done.wait(CHECK_PERIOD_S):
                check()
                if stop and stop.is_set():
                    stop, _ = None, accepted.result().cancel_goal_async()
                if not client.server_is_ready():
                    raise self._absent(name)
        except KeyboardInterrupt:
            ending(accepted.result().cancel_goal_async()).wait(1.0)  # or the goal would go on without us
            raise
        return successful(result.result().result)

    def _call(self, name: str, fields: dict[str, Any], within_s: float = LEARNING_WAIT_S) -> Any:
        return self._await(name, self._send(name, fields, within_s), within_s)

    def _send(self, name: str, fields: dict[str, Any], within_s: float = LEARNING_WAIT_S) -> Any:
        client = self._clients[name]
        if not client.wait_for_service(min(self._patience_s, within_s)):
            raise self._absent(name)
        return client.call_async(filled(client.srv_type.Request(), fields))

    def _await(self, name: str, reply: Any, within_s: float = LEARNING_WAIT_S) -> Any:
        return successful(self._reply(name, reply, within_s))

    def _reply(self, name: str, reply: Any, within_s: float = LEARNING_WAIT_S) -> Any:
        deadline, check = time.monotonic() + within_s, self._watch(name)
        done = ending(reply)
        while not done.wait(CHECK_PERIOD_S):
            check()
            if time.monotonic() > deadline:
                raise self._absent(name)
        return reply.result()

    def _watch(self, name: str) -> Callable[[], None]:
        """A check that raises once the server of that name is known to have gone."""
        return lambda: None

    def _absent(self, name: str) -> AttentionError:
        return AttentionError(
            f"nothing answers at {self._prefix}{name}; start the system with `attention up` or `ros2 launch`, "
            "and check the namespace and ROS_DOMAIN_ID",
            Code.UNAVAILABLE,
        )
