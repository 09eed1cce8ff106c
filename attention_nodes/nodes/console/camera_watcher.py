"""One camera's frames, each paired with its results. It subscribes only while a browser shows that camera."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from task_attention.msg import Annotation, Fixations, Tracks

from attention_nodes.console import pictures
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.images import Array
from attention_nodes.core.results import Fixation, Track
from attention_nodes.io.drawing import fate
from attention_nodes.io.ros_messages.images import decode_depth, decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed
from attention_nodes.nodes.common.pairing import Pairing
from attention_nodes.nodes.common.waiting import PEER_WAIT_S
from attention_nodes.nodes.console.listener import SILENT_S, Listener

_RESULTS = {"fixations": (Fixations, qos.RESULTS), "tracks": (Tracks, qos.RESULTS)}
_LAYERS = {"salience": (Image, qos.NEWEST), "relevance": (Image, qos.NEWEST), "annotation": (Annotation, qos.NEWEST)}
_RESULTS_WAIT_S = 1.0  # after which frames are shown with the last tracks, marked as late


@dataclass(frozen=True, eq=False)
class ConsoleView:
    frame: Any
    fixations: Any
    tracks: Any
    late: bool = False  # the tracks are of an earlier frame

    def image(self) -> Array:
        return decode_image(self.frame)

    def results(self) -> dict[str, Any]:
        fixations = [from_message(Fixation, one) for one in self.fixations]
        return {
            "fixations": [{"x": one.x, "y": one.y, "fate": fate(one)} for one in fixations],
            "tracks": [asdict(from_message(Track, one)) for one in self.tracks],
            "late": self.late,
        }


class CameraWatcher:
    """`follow` and the private methods run on the executor's thread. The rest is for the server's."""

    def __init__(self, node: Any, prefix: str, topic: str) -> None:
        self.topic, self.is_paused, self._clock = topic, False, node.get_clock()
        self._feed = Feed(node, [topic, f"{topic}/compressed"], IMAGE_TYPES, self._on_frame)
        self._listener, self._pairing = Listener(node, self._on_result, prefix), Pairing()
        self._frames: deque[Any] = deque(maxlen=15)
        self._view: ConsoleView | None = None
        self._news, self._since = threading.Condition(), time.monotonic()

    def follow(self, layers: Collection[str]) -> None:
        """`layers` are those that browsers show, with "" for the plain picture."""
        if not self._listener.is_listening:
            self._since = time.monotonic()
        wanted = _RESULTS | {name: kind for name, kind in _LAYERS.items() if name in layers}
        self._listener.listen_to(wanted if layers else {})
        self._feed.follow(bool(layers))
        if not layers:
            self._frames.clear()
            self._view = None

    def status(self) -> dict[str, Any]:
        is_settled = self._listener.is_listening and time.monotonic() - self._since > SILENT_S
        return {"topic": self.topic, "live": self._listener.fresh("frame") is not None, "settled": is_settled}

    def held(self) -> dict[str, Any]:
        """What is held now, whichever frame a browser shows."""
        tracks, names = (from_message(Track, one) for one in self._last_tracks), ("id", "label", "instance", "state")
        return {
            "tracks": [{name: getattr(one, name) for name in names} | {"score": round(one.score, 2)} for one in tracks],
            "late": self._listener.age_s("tracks") > _RESULTS_WAIT_S or bool((view := self._view) and view.late),
        }

    def next_view(self, last: ConsoleView | None) -> ConsoleView | None:
        with self._news:
            return self._view if self._news.wait_for(lambda: self._view not in (None, last), 1.0) else None

    @property
    def newest_frame(self) -> tuple[Array, int]:
        """With the stamp by which the nodes know it, or 0. They may not have a frame that has no results yet."""
        if (frame := self._listener.fresh("frame")) is None:
            raise AttentionError(f"nothing arrives on {self.topic}; start the camera", Code.NO_CAMERA)
        if self._feed.restamps or (answered := self._listener.fresh("answered", _RESULTS_WAIT_S)) is None:
            return decode_image(frame), 0
        return decode_image(answered), stamp_ns(answered.header.stamp)

    @property
    def time_ns(self) -> int:
        """By the camera's clock, which runs on when the camera stops. Before any frame, by the node's."""
        age_s, frame = self._listener.age_s("frame"), self._listener.last("frame")
        if frame is None or not np.isfinite(age_s):
            return int(self._clock.now().nanoseconds)
        return stamp_ns(frame.header.stamp) + round(1e9 * age_s)

    def layer(self, name: str) -> dict[str, Any] | None:
        if name not in _LAYERS or (message := self._listener.fresh(name)) is None:
            return None
        if name == "annotation":
            return pictures.word_layer(message.words, np.reshape(message.labels, (message.rows, message.columns)))
        return (pictures.salience_layer if name == "salience" else pictures.relevance_layer)(decode_depth(message))

    @property
    def _last_tracks(self) -> Any:
        return message.tracks if (message := self._listener.fresh("tracks", PEER_WAIT_S)) else ()

    def _on_result(self, message: Any) -> None:
        if isinstance(message, (Fixations, Tracks)):
            self._pairing.add(message)
            self._show_with_results(message.header)

    def _on_frame(self, frame: Any) -> None:
        self._listener.note("frame", frame)
        self._frames.append(frame)
        if not self._show_with_results(frame.header) and self._listener.age_s("answered") > _RESULTS_WAIT_S:
            self._show(ConsoleView(frame, (), () if self.is_paused else self._last_tracks, late=True))

    def _show_with_results(self, header: Any) -> bool:
        frame = next((one for one in reversed(self._frames) if one.header == header), None)
        if frame is None and self._feed.restamps:  # salience has stamped it by its own arrival
            frame = min(
                self._frames, key=lambda one: abs(stamp_ns(one.header.stamp) - stamp_ns(header.stamp)), default=None
            )
        if frame is None or (pair := self._pairing.take(header)) is None:
            return False
        self._listener.note("answered", frame)
        self._show(ConsoleView(frame, pair[0], pair[1].tracks))
        return True

    def _show(self, view: ConsoleView) -> None:
        with self._news:
            self._view = view
            self._news.notify_all()
