"""The `follow` and `teach_by_following` actions. Salience does the following; this node has the ids that users see."""

from __future__ import annotations

import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from std_msgs.msg import Empty
from task_attention.action import Follow, TeachByFollowing
from task_attention.srv import InternalFollow, InternalGetViews, Teach

from attention_nodes.core.english import counted
from attention_nodes.core.errors import AttentionError, Code, Ending
from attention_nodes.core.frames import Frame
from attention_nodes.core.geometry import NO_BOX, Box
from attention_nodes.core.messages import Followed, Report
from attention_nodes.core.task import check_labels, checked_showing_time, unknown_track
from attention_nodes.io.ros_messages.fields import fields_of, header_fields
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message
from attention_nodes.nodes.common.leases import ServedGoal
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import LEARNING_WAIT_S, PEER_WAIT_S
from attention_nodes.working_memory.follow_goal import TRACK_ENDED, FollowGoal, checked_duration
from attention_nodes.working_memory.scene import Scene

_VIEWS_EVERY_S, _POLL_S = 0.3, 0.1
_LONGEST_PAUSE_S = 120.0  # that a follow waits for; a camera that just stops is given up much sooner
_NO_CAMERA = Code.NO_CAMERA, "frames have stopped; check the camera, and that the system is not paused"


def _progress(goal: FollowGoal) -> dict[str, Any]:
    return {"header": header_fields(goal.frame), "track": fields_of(goal.track) or {}}


class FollowServer:
    def __init__(self, node: StageNode, scene: Scene) -> None:
        self._node, self._scene = node, scene
        self._goals: dict[FollowGoal, Callable[[FollowGoal], object]] = {}  # with what to do at each frame
        self._starting, self._heard_at = 0, dict[int, float]()  # the times are by camera
        self._paused_at = -math.inf
        node.create_subscription(Empty, "internal/paused", self._on_pause, qos.NEWEST)
        self._follower = node.client_of(InternalFollow, "internal/follow")
        self._views = node.client_of(InternalGetViews, "internal/get_views")
        self._teacher = node.client_of(Teach, "teach")
        node.offer(Follow, "follow", self._follow)
        node.offer(TeachByFollowing, "teach_by_following", self._teach)

    def observe(self, followed: Followed, report: Report) -> None:
        self._heard_at[report.frame.camera] = time.monotonic()
        for goal, on_frame in self._goals.items():
            if goal.observe(report):
                on_frame(goal)
        for track in followed.tracks:
            if track.requested:  # its goal may have died with an earlier run of this node
                self._release(track.id)

    def _on_pause(self, _: object) -> None:
        self._paused_at = time.monotonic()

    def _release(self, own_id: int) -> None:
        if not self._starting and all(goal.own_id != own_id for goal in self._goals):
            self._follower.call_async(InternalFollow.Request(track_id=own_id, release=True))

    @asynccontextmanager
    async def _following(
        self, request: Any, duration_s: float, on_frame: Callable[[FollowGoal], object] = bool
    ) -> AsyncIterator[FollowGoal]:
        self._starting += 1
        try:
            reply = await self._node.ask(self._follower, request, "salience")
        finally:
            self._starting -= 1
        goal = FollowGoal(reply.track_id, from_message(Frame, reply.frame), duration_s)
        self._goals[goal], self._heard_at[goal.frame.camera] = on_frame, time.monotonic()
        try:
            yield goal
        finally:
            del self._goals[goal]
            self._release(goal.own_id)

    def _outcome(self, handle: ServedGoal, goal: FollowGoal, longest_pause_s: float = 0.0) -> Ending | None:
        heard_at = self._heard_at[goal.frame.camera]
        excused_until = min(max(self._paused_at, heard_at), heard_at + longest_pause_s)
        silent_s = time.monotonic() - excused_until
        interruption = handle.interruption(has_limit=bool(handle.request.duration))
        return interruption or goal.verdict or (_NO_CAMERA if silent_s > PEER_WAIT_S else None)

    async def _follow(self, handle: ServedGoal, result: Any) -> Ending:
        wish, own_id, since = handle.request, 0, time.monotonic()
        if bool(wish.track_id) == (from_message(Box, wish.box) != NO_BOX):
            raise AttentionError("give either a box or a track_id")
        if wish.track_id and not (own_id := next(iter(self._scene.handles_of(wish.track_id)), 0)):
            raise unknown_track(wish.track_id)

        def on_frame(goal: FollowGoal) -> None:
            handle.publish_feedback(filled(Follow.Feedback(), _progress(goal)))

        request = InternalFollow.Request(box=wish.box, stamp=wish.stamp, track_id=own_id)
        async with self._following(request, checked_duration(wish.duration), on_frame) as goal:
            await self._node.until(lambda: self._outcome(handle, goal, _LONGEST_PAUSE_S), poll_s=_POLL_S)
            filled(result, _progress(goal))
            outcome = self._outcome(handle, goal, _LONGEST_PAUSE_S) or _NO_CAMERA
        return (
            await self._node.blamed(outcome, ["salience"], since) if outcome in (_NO_CAMERA, TRACK_ENDED) else outcome
        )

    async def _teach(self, handle: ServedGoal, result: Any) -> Ending:
        wish = handle.request
        check_labels(wish.name, wish.parent, wish.instance)
        request = InternalFollow.Request(box=wish.box, stamp=wish.stamp, gather=True)
        async with self._following(request, checked_showing_time(wish.duration)) as goal:
            while not (outcome := self._outcome(handle, goal)):
                so_far = await self._node.ask(self._views, InternalGetViews.Request(track_id=goal.own_id), "salience")
                feedback = TeachByFollowing.Feedback(progress=goal.progress, views=so_far.views)
                handle.publish_feedback(filled(feedback, _progress(goal)))
                await self._node.until(lambda: self._outcome(handle, goal), _VIEWS_EVERY_S, _POLL_S)
            if interruption := handle.interruption():
                return interruption
            last = InternalGetViews.Request(track_id=goal.own_id, finish=True)
            gathered = await self._node.ask(self._views, last, "salience")
            labels = {"name": wish.name, "parent": wish.parent, "instance": wish.instance}
            requests = [Teach.Request(boxes=[view.box], stamp=view.stamp, **labels) for view in gathered.views]
            try:
                replies = await self._node.ask_together(self._teacher, requests, "biasing", LEARNING_WAIT_S)
            except AttentionError as error:
                raise AttentionError(f"{error}; some of the views may have been stored", error.code) from None
        result.example_ids = [reply.example_id for reply in replies]
        of_the_box = replies[0].message.splitlines()[1:]
        result.advice = [
            *gathered.advice,
            *of_the_box,
            *([f"it ended early: {outcome[1]}"] if outcome[0] is not Code.OK else []),
        ]
        return Code.OK, f"taught {wish.name!r} from {counted(len(replies), 'view')}"
