"""What the other nodes tell following and ask of it. A box is the first camera's, and a track may be any's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from task_attention.msg import InternalCorrection, InternalFrame, InternalObservations, InternalTargets, View
from task_attention.srv import InternalFollow, InternalGetFrame, InternalGetViews

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box
from attention_nodes.core.messages import Correction, Observations, Targets
from attention_nodes.io.ros_messages.fields import fields_of, header_fields, time_fields
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.follow_loop import FollowLoop


class FollowRequests:
    def __init__(self, node: StageNode, loops: Sequence[FollowLoop]) -> None:
        self._loops, self._first = loops, loops[0]
        node.create_subscription(InternalTargets, "internal/targets", self._on_targets, qos.LATCHED)
        node.create_subscription(InternalObservations, "internal/observations", self._on_observations, qos.RESULTS)
        node.create_subscription(InternalCorrection, "internal/corrections", self._on_correction, qos.RESULTS)
        node.serve(InternalFollow, "internal/follow", self._follow)
        node.serve(InternalGetViews, "internal/get_views", self._get_views)
        node.serve(InternalGetFrame, "internal/get_frame", self._get_frame)

    def _on_targets(self, message: Any) -> None:
        task = from_message(Targets, message).current
        for loop in self._loops:
            loop.stage.task = task

    def _on_observations(self, message: Any) -> None:
        message.inventory = []  # it is for the map
        batch = from_message(Observations, message)
        self._loops[batch.frame.camera].land(batch)

    def _on_correction(self, message: Any) -> None:
        for loop in self._loops:
            with loop.turn:
                loop.stage.correct(from_message(Correction, message))

    async def _follow(self, request: Any, reply: Any) -> str:
        if not request.track_id:
            message, box = self._first.camera.frame(stamp_ns(request.stamp)), from_message(Box, request.box)
            with self._first.turn:
                earlier = decode_image(message), stamp_ns(message.header.stamp)
                reply.track_id = self._first.stage.follow_box(box, earlier, request.gather)
                reply.frame = to_message(InternalFrame, self._first.stage.frame)
            return ""
        for loop in self._loops:
            with loop.turn:
                if request.release:
                    loop.stage.release(request.track_id)
                elif loop.stage.holds(request.track_id):
                    loop.camera.frame(stamp_ns(request.stamp))  # which refuses a camera that has stopped
                    loop.stage.follow_track(request.track_id)
                    reply.track_id, reply.frame = request.track_id, to_message(InternalFrame, loop.stage.frame)
        if not request.release and not reply.track_id:
            raise AttentionError("that track has just been lost; follow a box", Code.UNKNOWN_OBJECT)
        return ""

    async def _get_views(self, request: Any, reply: Any) -> str:
        with self._first.turn:
            if (showing := self._first.stage.showings.get(request.track_id)) is None:
                raise AttentionError(
                    "the salience node has restarted, and its views are gone; try again", Code.UNAVAILABLE
                )
            showing.finished, views, reply.advice = request.finish, showing.views, showing.advice()
        for view in views:
            fields = {"stamp": time_fields(view.shot.frame.stamp_ns), "box": fields_of(view.box)}
            reply.views.append(filled(View(thumbnail=image_message(view.crop, header_fields(view.shot.frame))), fields))
        return ""

    async def _get_frame(self, request: Any, reply: Any) -> str:
        """A view that is kept for teaching, or else a recent frame."""
        wanted_ns = stamp_ns(request.stamp)
        with self._first.turn:
            shots = [view.shot for showing in self._first.stage.showings.values() for view in showing.views]
        if shot := next((one for one in shots if one.frame.stamp_ns == wanted_ns), None):
            reply.image = image_message(shot.pyramid[0], header_fields(shot.frame))
        else:
            frame = self._first.camera.frame(wanted_ns)
            reply.image = image_message(decode_image(frame), frame.header)
        return ""
