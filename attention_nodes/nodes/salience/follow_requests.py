"""What the other nodes tell following and ask of it. A box is the first camera's, and a track may be any's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from std_msgs.msg import Empty
from task_attention.msg import InternalCorrection, InternalFrame, InternalObservations, InternalTargets, View
from task_attention.srv import InternalFollow, InternalGetFrame, InternalGetViews

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import Box
from attention_nodes.core.messages import Correction, Observations, Targets
from attention_nodes.following.stage import Following
from attention_nodes.io.ros_messages.fields import fields_of, header_fields, time_fields
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.common.health import HEALTH_PERIOD_S
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.follow_loop import FollowLoop
from attention_nodes.nodes.salience.turns import Turns


class FollowRequests:
    def __init__(self, node: StageNode, loops: Sequence[FollowLoop]) -> None:
        self._loops, self._first, self._turns = loops, loops[0], [Turns(node, one) for one in loops]
        node.create_subscription(InternalTargets, "internal/targets", self._on_targets, qos.LATCHED)
        node.create_subscription(InternalObservations, "internal/observations", self._on_observations, qos.RESULTS)
        node.create_subscription(
            InternalCorrection,
            "internal/corrections",
            self._on_correction,
            qos.RESULTS,
            callback_group=node.waiting_group,
        )
        node.serve(InternalFollow, "internal/follow", self._follow)
        node.serve(InternalGetViews, "internal/get_views", self._get_views)
        node.serve(InternalGetFrame, "internal/get_frame", self._get_frame)
        self._pauses = node.create_publisher(Empty, "internal/paused", qos.NEWEST)
        node.every(HEALTH_PERIOD_S, self._tell_of_pause)

    def _tell_of_pause(self) -> None:
        """Again and again, so that a pause cannot seem to outlast this node."""
        if self._first.camera.paused:
            self._pauses.publish(Empty())

    def _on_targets(self, message: Any) -> None:
        task = from_message(Targets, message).current
        for loop in self._loops:
            loop.stage.task = task

    def _on_observations(self, message: Any) -> None:
        message.inventory = []  # it is for the map
        batch = from_message(Observations, message)
        self._turns[batch.frame.camera].land(batch)

    async def _on_correction(self, message: Any) -> None:
        for turns in self._turns:
            await turns.do(lambda stage: stage.correct(from_message(Correction, message)))

    async def _follow(self, request: Any, reply: Any) -> str:
        if request.release:
            for turns in self._turns:
                await turns.do(lambda stage: stage.release(request.track_id))
        else:
            reply.track_id, frame = await (self._follow_track if request.track_id else self._follow_box)(request)
            reply.frame = to_message(InternalFrame, frame)
        return ""

    async def _follow_box(self, request: Any) -> tuple[int, Frame]:
        message, box = self._first.camera.frame(stamp_ns(request.stamp)), from_message(Box, request.box)
        earlier = decode_image(message), stamp_ns(message.header.stamp)
        return await self._turns[0].do(lambda stage: (stage.follow_box(box, earlier, request.gather), stage.frame))

    async def _follow_track(self, request: Any) -> tuple[int, Frame]:
        def follow(stage: Following) -> Frame | None:
            if not stage.holds(request.track_id):
                return None
            stage.follow_track(request.track_id)
            return stage.frame

        for loop, turns in zip(self._loops, self._turns, strict=True):
            if frame := await turns.do(follow):
                # It refuses a camera that has stopped. Working memory lets go of a track that has no goal.
                loop.camera.frame(stamp_ns(request.stamp))
                return request.track_id, frame
        raise AttentionError("that track has just ended; follow a box, or find it with hold_for", Code.UNKNOWN_OBJECT)

    async def _get_views(self, request: Any, reply: Any) -> str:
        def gathered(stage: Following) -> Any:
            if (showing := stage.showings.get(request.track_id)) is None:
                raise AttentionError(
                    "the salience node has restarted, and its views are gone; try again", Code.UNAVAILABLE
                )
            showing.finished = request.finish
            return showing.views, showing.advice()

        views, reply.advice = await self._turns[0].do(gathered)
        for view in views:
            fields = {"stamp": time_fields(view.shot.frame.stamp_ns), "box": fields_of(view.box)}
            reply.views.append(filled(View(thumbnail=image_message(view.crop, header_fields(view.shot.frame))), fields))
        return ""

    async def _get_frame(self, request: Any, reply: Any) -> str:
        """A view that is kept for teaching, or else a recent frame."""
        wanted_ns = stamp_ns(request.stamp)
        views = await self._turns[0].do(lambda stage: [view for one in stage.showings.values() for view in one.views])
        if shot := next((one.shot for one in views if one.shot.frame.stamp_ns == wanted_ns), None):
            reply.image = image_message(shot.pyramid[0], header_fields(shot.frame))
        else:
            frame = self._first.camera.frame(wanted_ns)
            reply.image = image_message(decode_image(frame), frame.header)
        return ""
