"""The following stage in the salience node: every frame, the sources' answers, and requests to follow."""

from __future__ import annotations

import threading
import time
from typing import Any

from task_attention.msg import (
    InternalCorrection,
    InternalFollowed,
    InternalFrame,
    InternalObservations,
    InternalTargets,
    View,
)
from task_attention.srv import InternalFollow, InternalGetViews

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Correction, Followed, Observations, Targets
from attention_nodes.core.sources import Source
from attention_nodes.following.frame_loop import FrameLoop
from attention_nodes.following.stage import Following
from attention_nodes.io.ros_messages.fields import fields_of, header_fields, time_fields
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.grounding_link import GroundingLink
from attention_nodes.nodes.salience.search import Search

_LONGEST_WAIT_S = 2.0  # for a round's result, when no newer frame comes


class FollowLoop:
    def __init__(self, node: StageNode, stage: Following, camera: Camera, search: Search) -> None:
        self._node, self._stage, self._camera = node, stage, camera
        self._loop = FrameLoop(stage, {Source.SEARCH: search, Source.GROUNDING: GroundingLink(node)}, self._publish)
        self.bad, self._taken_at = 0, 0.0
        self._turn = threading.Lock()  # at the stage
        self._followed = node.create_publisher(InternalFollowed, "internal/followed", qos.RESULTS)
        node.create_subscription(InternalTargets, "internal/targets", self._on_targets, qos.LATCHED)
        node.create_subscription(InternalObservations, "internal/observations", self._on_observations, qos.RESULTS)
        node.create_subscription(InternalCorrection, "internal/corrections", self._on_correction, qos.RESULTS)
        node.serve(InternalFollow, "internal/follow", self._follow)
        node.serve(InternalGetViews, "internal/get_views", self._get_views)
        node.every(_LONGEST_WAIT_S / 4, self._stop_waiting)
        threading.Thread(target=self._process_frames, daemon=True).start()

    def gathered(self, wanted_ns: int) -> tuple[Array, dict[str, Any]] | None:
        """The image and header of a view that is kept for teaching."""
        with self._turn:
            shots = [view.shot for showing in self._stage.showings.values() for view in showing.views]
        return next(
            ((one.pyramid[0], header_fields(one.frame)) for one in shots if one.frame.stamp_ns == wanted_ns), None
        )

    def shot_at(self, wanted_ns: int) -> Shot | None:
        with self._turn:
            return self._stage.shot_at(wanted_ns)

    def _process_frames(self) -> None:
        """On its own thread, so that the executor stays free to receive, and the frame taken next is the newest."""
        node = self._node
        while node.context.ok():
            message = self._camera.take_newest()
            started = time.monotonic()
            try:
                self._process(message)
            except Exception as error:
                self.bad += 1
                node.survive(error, f"skipped a frame from {self._camera.topic}")
            while (rate := node.settings().max_rate) and (rest := started + 1 / rate - time.monotonic()) > 0:
                time.sleep(min(rest, 0.1))  # in steps, so that a new cap takes effect at once

    def _process(self, message: Any) -> None:
        header, image = message.header, decode_image(message)
        camera = self._camera.sensors.state(header, image)
        with self._turn:
            self._taken_at = time.monotonic()
            self._loop.take(image, stamp_ns(header.stamp), header.frame_id, camera, self._camera.is_ahead)

    def _publish(self, followed: Followed) -> None:
        self._followed.publish(to_message(InternalFollowed, followed))
        self._node.health.note(followed.frame, followed.frame.number)

    def _on_targets(self, message: Any) -> None:
        self._stage.task = from_message(Targets, message).current

    def _on_observations(self, message: Any) -> None:
        message.inventory = []  # it is for the map
        batch = from_message(Observations, message)
        with self._turn:
            self._loop.land(batch)

    def _on_correction(self, message: Any) -> None:
        with self._turn:
            self._stage.correct(from_message(Correction, message))

    def _stop_waiting(self) -> None:
        with self._turn:
            if time.monotonic() - self._taken_at > _LONGEST_WAIT_S:
                self._loop.flush()

    async def _follow(self, request: Any, reply: Any) -> str:
        if request.release:
            with self._turn:
                self._stage.release(request.track_id)
            return ""
        wanted_ns, box = stamp_ns(request.stamp), from_message(Box, request.box)
        message = self._camera.frame(wanted_ns)
        with self._turn:
            if not request.track_id:
                earlier = decode_image(message), stamp_ns(message.header.stamp)
                reply.track_id = self._stage.follow_box(box, earlier, request.gather)
            elif self._stage.follow_track(request.track_id):
                reply.track_id = request.track_id
            else:
                raise AttentionError("that track has just been lost; follow a box", Code.UNKNOWN_OBJECT)
            reply.frame = to_message(InternalFrame, self._stage.frame)
        return ""

    async def _get_views(self, request: Any, reply: Any) -> str:
        with self._turn:
            if (showing := self._stage.showings.get(request.track_id)) is None:
                raise AttentionError(
                    "the salience node has restarted, and its views are gone; try again", Code.UNAVAILABLE
                )
            showing.finished, views, reply.advice = request.finish, showing.views, showing.advice()
        for view in views:
            fields = {"stamp": time_fields(view.shot.frame.stamp_ns), "box": fields_of(view.box)}
            reply.views.append(filled(View(thumbnail=image_message(view.crop, header_fields(view.shot.frame))), fields))
        return ""
