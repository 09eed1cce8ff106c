"""The following stage in the salience node: every frame, the slower speeds' results, and requests to follow."""

from __future__ import annotations

import threading
import time
from dataclasses import replace
from typing import Any

import cv2
from task_attention.msg import InternalFollowed, InternalFrame, InternalPicture, InternalSightings, View
from task_attention.srv import InternalFollow, InternalGetViews

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.messages import Followed, Sightings
from attention_nodes.core.results import TrackState
from attention_nodes.following.stage import Following
from attention_nodes.io.ros_messages.fields import fields_of, header_fields, time_fields
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.search import Search

_LONGEST_WAIT_S = 2.0  # for a round's result, when no newer frame comes
_REACQUIRE_WITHIN_S = 0.2  # even if there is no time to spare


class FollowLoop:
    """While nothing is in sight, a frame's result waits for its round, unless the next frame comes first."""

    def __init__(self, node: StageNode, stage: Following, camera: Camera, search: Search) -> None:
        self._node, self._stage, self._camera, self._search = node, stage, camera, search
        self.bad, self._reacquired_at = 0, 0.0
        self._turn = threading.Lock()  # at the stage
        self._waiting: tuple[Followed, float] | None = None
        self._followed = node.create_publisher(InternalFollowed, "internal/followed", qos.RESULTS)
        node.create_subscription(InternalSightings, "internal/sightings", self._on_sightings, qos.RESULTS)
        self._pictures = node.create_publisher(InternalPicture, "internal/picture", qos.NEWEST)
        node.create_subscription(InternalSightings, "internal/grounded", self._on_grounded, qos.RESULTS)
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
                node.complain(f"skipped a frame from {self._camera.topic}: {node.explain(error)[1]}")
            while (rate := node.settings().max_rate) and (rest := started + 1 / rate - time.monotonic()) > 0:
                time.sleep(min(rest, 0.1))  # in steps, so that a new cap takes effect at once

    def _process(self, message: Any) -> None:
        header, image = message.header, decode_image(message)
        camera = self._camera.sensors.state(header, image)
        with self._turn:
            if self._waiting:
                self._publish(self._stage.followed())
            self._stage.step(image, stamp_ns(header.stamp), header.frame_id, camera)
            search_round = None if self._search.busy else self._stage.search_round()
            followed = self._stage.followed()
            in_sight = self._stage.can_follow and any(one.state is TrackState.TRACKING for one in followed.tracks)
            if search_round and not in_sight:
                self._waiting = followed, time.monotonic()
            else:
                self._publish(followed)
            self._stage.learn()
            if search_round:
                self._search.start(search_round)
            if self._pictures.get_subscription_count() and (picture := self._stage.look_round()):
                jpeg = cv2.imencode(".jpg", picture.image)[1].ravel()  # a tenth of the size, for another machine
                self._pictures.publish(to_message(InternalPicture, replace(picture, image=jpeg)))
            if not self._camera.is_ahead or time.monotonic() - self._reacquired_at > _REACQUIRE_WITHIN_S:
                self._stage.reacquire()
                self._reacquired_at = time.monotonic()

    def _publish(self, followed: Followed) -> None:
        self._waiting = None
        self._followed.publish(to_message(InternalFollowed, followed))
        self._node.health.note(followed.frame, followed.frame.number)

    def _on_sightings(self, message: Any) -> None:
        sightings = from_message(Sightings, message)
        with self._turn:
            self._stage.land(sightings)
            if self._waiting and self._waiting[0].frame.number == sightings.frame.number:
                self._publish(self._stage.followed())

    def _on_grounded(self, message: Any) -> None:
        sightings = from_message(Sightings, message)
        with self._turn:
            self._stage.land_look(sightings)

    def _stop_waiting(self) -> None:
        if (waiting := self._waiting) and time.monotonic() - waiting[1] > _LONGEST_WAIT_S:
            with self._turn:
                if self._waiting is waiting:
                    self._publish(self._stage.followed())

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
            reply.frame = to_message(InternalFrame, self._stage.followed().frame)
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
