"""One camera's following in the salience node: a thread that takes its frames."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any

from task_attention.msg import InternalFollowed

from attention_nodes.core.frames import Frame, Shot
from attention_nodes.core.messages import Followed, Observations
from attention_nodes.core.sources import Source
from attention_nodes.following.frame_loop import FrameLoop, Looker
from attention_nodes.following.stage import Following
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.detector_link import DetectorInbox

_LONGEST_WAIT_S = 2.0  # for a round's result, when no newer frame comes


class FollowLoop:
    """Whoever uses `stage` holds `turn`."""

    def __init__(
        self,
        node: StageNode,
        stage: Following,
        camera: Camera,
        lookers: Mapping[Source, Looker],
        inbox: DetectorInbox | None,
    ) -> None:
        self._node, self.stage, self.camera, self.inbox = node, stage, camera, inbox
        self._loop, self.turn = FrameLoop(stage, lookers, self._publish), threading.Lock()
        self.bad, self._taken_at = 0, 0.0
        self._followed = node.create_publisher(InternalFollowed, "internal/followed", qos.RESULTS)
        node.every(_LONGEST_WAIT_S / 4, self._stop_waiting)
        threading.Thread(target=self._process_frames, daemon=True).start()

    def shot_at(self, wanted_ns: int) -> Shot | None:
        with self.turn:
            return self.stage.shot_at(wanted_ns)

    def land(self, batch: Observations) -> None:
        with self.turn:
            self._loop.land(batch)

    def _process_frames(self) -> None:
        """On its own thread, so that the executor stays free to receive, and the frame taken next is the newest."""
        node = self._node
        while node.context.ok():
            message = self.camera.take_newest()
            started = time.monotonic()
            try:
                self._process(message)
            except Exception as error:
                self.bad += 1
                node.survive(error, f"skipped a frame from {self.camera.topic}")
            while (rate := node.settings().max_rate) and (rest := started + 1 / rate - time.monotonic()) > 0:
                time.sleep(min(rest, 0.1))  # in steps, so that a new cap takes effect at once

    def _process(self, message: Any) -> None:
        header, image = message.header, decode_image(message)
        state = self.camera.sensors.state(header, image)
        with self.turn:
            self._taken_at = time.monotonic()
            self._loop.take(image, stamp_ns(header.stamp), header.frame_id, state, self._answers, self.camera.is_ahead)

    def _answers(self, frame: Frame) -> Iterable[Observations]:
        return self.inbox.take(self.stage.crowd, frame) if self.inbox else ()

    def _publish(self, followed: Followed) -> None:
        self._followed.publish(to_message(InternalFollowed, followed))
        self._node.health.note(followed.frame, followed.frame.number)

    def _stop_waiting(self) -> None:
        """It does not wait for the turn, which would hold up the executor for as long as a crowded frame takes."""
        if time.monotonic() - self._taken_at > _LONGEST_WAIT_S and self.turn.acquire(blocking=False):
            try:
                self._loop.flush()
            finally:
                self.turn.release()
