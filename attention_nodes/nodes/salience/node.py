"""The salience node. It alone has the frames, so following runs here too."""

from __future__ import annotations

import time
from typing import Any

from task_attention.msg import InternalGains
from task_attention.srv import InternalGetFrame, Pause

from attention_nodes.core.messages import Gains
from attention_nodes.following.stage import Following
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, image_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.annotator import Annotator
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.follow_loop import FollowLoop
from attention_nodes.nodes.salience.overlay import Overlay
from attention_nodes.nodes.salience.pause_mark import PauseMark
from attention_nodes.nodes.salience.search import Search
from attention_nodes.nodes.salience.shapes import ShapeTopics
from attention_nodes.salience.stage import Salience
from attention_nodes.shape.stage import Shaping


class SalienceNode(StageNode):
    def __init__(self) -> None:
        super().__init__("salience")
        self._salience = Salience(profile := load_profile(self.settings()))
        # An epoch and ids that no earlier run has used, so that working memory starts afresh if this node restarts.
        self._following = Following(profile, self.settings(), first_epoch=time.time_ns())
        self.create_subscription(InternalGains, "internal/gains", self._on_gains, qos.LATCHED)
        self._camera = Camera(self)
        self._pause_mark = PauseMark(self.get_namespace())
        self._camera.set_paused(self._pause_mark.is_set)
        self._search = Search(self, self._salience, self._camera.topic)
        self._loop = FollowLoop(self, self._following, self._camera, self._search)
        self._overlay = Overlay(self, self._camera)
        self._shapes = ShapeTopics(self, Shaping(profile.cells), self._loop.shot_at)
        self._annotator = Annotator(self, self._camera, profile)
        self.serve(Pause, "pause", self._pause)
        self.serve(InternalGetFrame, "internal/get_frame", self._get_frame)
        self.health.details = self._health

    def _on_gains(self, message: Any) -> None:
        self._salience.set_gains(from_message(Gains, message))

    async def _pause(self, request: Any, reply: Any) -> str:
        self._camera.set_paused(request.paused)
        try:
            self._pause_mark.set(request.paused)
        except OSError as error:
            self.warn(f"a restart of this node will not keep that ({error}); set XDG_CACHE_HOME")
        return "paused" if request.paused else "running"

    async def _get_frame(self, request: Any, reply: Any) -> str:
        if (picture := self._loop.gathered(stamp_ns(request.stamp))) is None:
            frame = self._camera.frame(stamp_ns(request.stamp))
            picture = decode_image(frame), frame.header
        reply.image = image_message(*picture)
        return ""

    def _health(self) -> dict[str, object]:
        camera = self._camera
        counts = {"received": camera.received, "dropped": camera.dropped, "bad": self._loop.bad}
        return {"camera": camera.topic, "paused": str(camera.paused).lower(), **counts, "searched": self._search.rounds}
