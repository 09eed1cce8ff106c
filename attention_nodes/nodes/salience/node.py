"""The salience node."""

from __future__ import annotations

import threading
import time
from typing import Any

from sensor_msgs.msg import Image
from task_attention.msg import InternalCandidates, InternalFeedback, InternalGains
from task_attention.srv import InternalGetFrame, Pause

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import Feedback, Gains
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.annotator import Annotator
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.overlay import Overlay
from attention_nodes.salience.stage import FLAT_WARNING, Salience


class SalienceNode(StageNode):
    def __init__(self) -> None:
        super().__init__("salience")
        # An epoch that no earlier run has used, so that working memory starts afresh if this node restarts.
        self._stage = Salience(profile := load_profile(self.settings()), first_epoch=time.time_ns())
        self._bad = 0
        self._candidates = self.create_publisher(InternalCandidates, "internal/candidates", qos.NEWEST)
        self._map = self.create_publisher(Image, "salience", qos.NEWEST)
        self.create_subscription(InternalGains, "internal/gains", self._on_gains, qos.LATCHED)
        self.create_subscription(InternalFeedback, "internal/feedback", self._on_feedback, qos.NEWEST)
        self._camera = Camera(self)
        self._overlay = Overlay(self, self._camera)
        self._annotator = Annotator(self, self._camera, profile)
        self.serve(Pause, "pause", self._pause)
        self.serve(InternalGetFrame, "internal/get_frame", self._get_frame)
        self.health.details = self._health
        threading.Thread(target=self._process_frames, daemon=True).start()

    def _on_gains(self, message: Any) -> None:
        self._stage.set_gains(from_message(Gains, message))

    def _on_feedback(self, message: Any) -> None:
        self._stage.set_feedback(from_message(Feedback, message))

    async def _pause(self, request: Any, reply: Any) -> str:
        self._camera.set_paused(request.paused)
        return "paused" if request.paused else "running"

    async def _get_frame(self, request: Any, reply: Any) -> str:
        wanted_ns = stamp_ns(request.stamp)
        frame = self._camera.recent(wanted_ns) if wanted_ns else self._camera.latest()
        if frame is None:
            raise AttentionError(
                f"no recent frame is stamped {wanted_ns / 1e9:.6f}; send the image itself, or no stamp for the latest",
                Code.NO_CAMERA,
            )
        reply.image = image_message(decode_image(frame), frame.header)
        return ""

    def _health(self) -> dict[str, object]:
        camera = self._camera
        counts = {
            "received": camera.received,
            "dropped": camera.dropped,
            "bad": self._bad,
        }
        return {"camera": camera.topic, "paused": str(camera.paused).lower(), **counts}

    def _process_frames(self) -> None:
        """On its own thread, so that the executor stays free to receive, and the frame taken next is the newest."""
        while self.context.ok():
            message = self._camera.take_newest()
            started = time.monotonic()
            try:
                self._process(message)
            except Exception as error:
                self._bad += 1
                self.complain(f"skipped a frame from {self._camera.topic}: {self.explain(error)[1]}")
            while (rate := self.settings().max_rate) and (rest := started + 1 / rate - time.monotonic()) > 0:
                time.sleep(min(rest, 0.1))  # in steps, so that a new cap takes effect at once

    def _process(self, message: Any) -> None:
        header, image = message.header, decode_image(message)
        camera = self._camera.sensors.state(header, image)
        batch, scan = self._stage.step(image, stamp_ns(header.stamp), header.frame_id, self.settings(), camera)
        self._candidates.publish(to_message(InternalCandidates, batch))
        self.health.note(batch.frame)
        if self._map.get_subscription_count():
            self._map.publish(image_message(scan.field.salience, header))
        if scan.flat:
            self.complain(f"{self._camera.topic}: {FLAT_WARNING}")
