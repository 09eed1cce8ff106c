"""The public client of a running system, with the verbs and the result types of `Attention`."""

from __future__ import annotations

import functools
import math
import queue
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Concatenate, ParamSpec

from task_attention.msg import Tracks
from tqdm import tqdm

from attention_nodes.core.errors import AttentionError, Code, about
from attention_nodes.core.images import Array
from attention_nodes.core.results import (
    Detection,
    LearnedWords,
    Recollection,
    Track,
    TrackState,
    plain_detection,
)
from attention_nodes.core.settings import NAMESPACE
from attention_nodes.nodes.bringup.plan import checked_ros_name
from attention_nodes.nodes.client.connection import Connection
from attention_nodes.nodes.client.pending import Pending, PendingGoal, Result, Update
from attention_nodes.nodes.client.requests import Requests
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S, CHECK_PERIOD_S, PEER_WAIT_S
from attention_nodes.working_memory.needs import check_amount

_TAUGHT_AT_ONCE = 5
_Example = tuple[str, Array, Iterable[Sequence[float]] | None, Array | None]  # name, image, and boxes or a mask
_Arguments = ParamSpec("_Arguments")


def _blocking(
    verb: Callable[Concatenate[Requests, _Arguments], Pending[Result]],
) -> Callable[Concatenate[Client, _Arguments], Result]:
    @functools.wraps(verb, assigned=("__name__", "__doc__"))
    def call(client: Client, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> Result:
        return verb(client.start, *arguments, **options).result()

    return call


def with_bar(goal: PendingGoal[Result, Update], title: str, share_of: Callable[[Update], float]) -> Result:
    """The goal's result. On a terminal, its progress is shown meanwhile."""
    try:
        with tqdm(total=100, desc=title, bar_format="{l_bar}{bar}| {remaining}", disable=None) as bar:
            for update in goal.updates():
                bar.update(round(100 * share_of(update)) - bar.n)
    finally:
        goal.cancel()
    return goal.result()


class Client:
    """Its verbs wait for their results, and raise `AttentionError`. Those of `start` return handles at once.

    It has a thread of its own, and may be used from any other. `close` it, or use it in a `with` block.
    """

    def __init__(self, node: Any = None, namespace: str = NAMESPACE, patience_s: float = PEER_WAIT_S) -> None:
        """`node` is your own, if you have one. A call waits `patience_s` for a system that does not answer yet."""
        if isinstance(node, str):
            raise AttentionError(f"{node!r} is not a node; for a namespace, write Client(namespace={node!r})")
        if not patience_s > 0:
            raise AttentionError(f"patience_s is {patience_s!r}; give seconds above 0")
        self._connection = Connection(node, namespace, patience_s)
        self.start = Requests(self._connection)
        self._followed: list[tuple[int, Pending[Track]]] = []

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels all that is under way."""
        self._connection.close()

    find = _blocking(Requests.find)
    where_to_look = _blocking(Requests.where_to_look)
    list_habits = _blocking(Requests.list_habits)
    clear_habits = _blocking(Requests.clear_habits)
    get_surroundings = _blocking(Requests.get_surroundings)
    clear_remembered = _blocking(Requests.clear_remembered)
    set_task = _blocking(Requests.set_task)
    explain = _blocking(Requests.explain)
    list_keywords = _blocking(Requests.list_keywords)
    teach = _blocking(Requests.teach)
    teach_found = _blocking(Requests.teach_found)
    teach_by_following = _blocking(Requests.teach_by_following)
    list_objects = _blocking(Requests.list_objects)
    get_example = _blocking(Requests.get_example)
    forget = _blocking(Requests.forget)
    caption = _blocking(Requests.caption)
    list_captions = _blocking(Requests.list_captions)
    edit_caption = _blocking(Requests.edit_caption)
    pause = _blocking(Requests.pause)

    @property
    def threshold(self) -> float:
        """The least score of a find. It may be changed at any time."""
        return self.start.get_threshold().result()

    @threshold.setter
    def threshold(self, value: float) -> None:
        self.start.set_threshold(value).result()

    def where_is(self, name: str = "") -> list[Recollection]:
        """Each thing that is an object, is of a class or fits a phrase, or else everything; the surest first."""
        try:
            return self.start.where_is(name).result()
        except AttentionError as error:
            if error.code is not Code.NOT_FOUND:
                raise
            return []

    def follow(self, target: Sequence[float] | int) -> int:
        """Hold a box of the latest frame, or a track by its id, until it is lost or `unfollow` is called.

        Returns the track's id. `start.follow` gives its feedback and its ending too.
        """
        goal = self.start.follow(target)
        track = next(goal.updates(), None) or goal.result()
        self._followed = [pair for pair in self._followed if not pair[1].done] + [(track.id, goal)]
        return track.id

    def unfollow(self, track_id: int) -> None:
        """Undo `follow`. The track goes on only if the task asks for its object."""
        for goal in [goal for own, goal in self._followed if own == track_id]:
            goal.cancel()
            goal.wait()

    def teach_each(self, examples: Iterable[_Example], parent: str = "") -> Iterator[int]:
        """Yields the examples' ids. Several are sent at once, since the system then learns them together."""
        requests = (self.start.teach(*example, parent=parent) for example in examples)
        while sent := list(islice(requests, _TAUGHT_AT_ONCE)):
            yield from (one.result() for one in sent)

    def advice(self, example_id: int) -> list[str]:
        """What would have made an example that this client has taught teach more."""
        return self.start.advice(example_id)

    def learn_words(
        self,
        captions: Iterable[tuple[Array, Iterable[str]]] = (),
        *,
        context: bool = True,
        segments: bool = False,
        seed: int = 0,
    ) -> LearnedWords:
        """Add pictures with the words for what is in them, and learn from all captions so far."""
        for number, (image, words) in enumerate(captions, start=1):
            with about(f"caption {number}"):
                self.caption(words, image)
        return with_bar(self.start.learn_words(context=context, segments=segments, seed=seed), "learning words", float)

    def detections(self, timeout_s: float = 10.0, camera: str = "") -> Iterator[list[Detection]]:
        """Yields what each frame shows of the task's objects. A slow reader gets the newest frame, and misses the rest.

        It raises when no frame has come for `timeout_s`, unless that is 0. `camera` names one after the first.
        """
        check_amount(timeout_s, "timeout_s", "seconds", "to wait without limit")
        connection, newest = self._connection, queue.Queue[Any]()
        topic = connection.prefix + (camera and f"{checked_ros_name(camera, 'camera')}/") + "tracks"

        def hear(message: Any) -> None:
            with suppress(queue.Empty):
                newest.get_nowait()
            newest.put(message)

        connection.require_open()
        subscription = connection.node.create_subscription(Tracks, topic, hear, qos.NEWEST)
        try:
            while True:
                tracks = (from_message(Track, one) for one in self._next(newest, topic, timeout_s or math.inf).tracks)
                yield [plain_detection(one) for one in tracks if one.state is TrackState.TRACKING]
        finally:
            if not connection.is_closed:
                connection.node.destroy_subscription(subscription)

    def _next(self, messages: queue.Queue[Any], topic: str, timeout_s: float) -> Any:
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            self._connection.require_open()
            with suppress(queue.Empty):
                return messages.get(timeout=CHECK_PERIOD_S)
        with about(f"nothing has come on {topic} for {timeout_s:g} s"):
            for node in ("working_memory", "salience"):
                self._connection.request(f"{node}/keep_alive", {}, bool, patience_s=BRIEF_WAIT_S).result()
            raise AttentionError("check the camera, and that the system is not paused", Code.NO_CAMERA)
