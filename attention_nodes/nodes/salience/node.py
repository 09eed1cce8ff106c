"""The salience node. It alone has the frames, so following runs here too."""

from __future__ import annotations

import importlib
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from task_attention.msg import InternalFeedback, InternalGains
from task_attention.srv import Pause

from attention_nodes.core.messages import Feedback, Gains
from attention_nodes.core.process import yield_to_following
from attention_nodes.core.sources import Source
from attention_nodes.following.frame_loop import Looker
from attention_nodes.following.rig import Rig
from attention_nodes.following.stage import Following
from attention_nodes.models.external.onnx_detector import OnnxDetector
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message
from attention_nodes.nodes.common.detector_labels import detector_labels
from attention_nodes.nodes.common.run_note import RunNote
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.annotator import Annotator
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.nodes.salience.detector_link import DetectorFile, DetectorInbox, DetectorTopic
from attention_nodes.nodes.salience.follow_loop import FollowLoop
from attention_nodes.nodes.salience.follow_requests import FollowRequests
from attention_nodes.nodes.salience.grounding_link import GroundingLink
from attention_nodes.nodes.salience.overlay import Overlay
from attention_nodes.nodes.salience.search import Search
from attention_nodes.nodes.salience.shapes import ShapeTopics
from attention_nodes.nodes.salience.transform_listener import TransformListener
from attention_nodes.salience.stage import Salience
from attention_nodes.shape.stage import Shaping


class SalienceNode(StageNode):
    def __init__(self) -> None:
        super().__init__("salience")
        settings = self.settings()
        self._labels, self._profile = detector_labels(settings), load_profile(settings)
        if self._labels:
            importlib.import_module("scipy.optimize")  # now, since the first answer would hold up frames for it
        self._detector = OnnxDetector(Path(settings.detector), settings) if settings.runs_detector else None
        # Epochs and handles that no earlier run has used, so that working memory starts afresh if this node restarts.
        self._salience, self._rig = Salience(self._profile), Rig(time.time_ns())
        self._workers = {source: ThreadPoolExecutor(1, initializer=yield_to_following) for source in Source}
        self._tf, self._grounding = TransformListener(self), GroundingLink(self)
        self._paused, self._searches = RunNote(self, "paused"), list[Search]()
        self.create_subscription(InternalGains, "internal/gains", self._on_gains, qos.LATCHED)
        self.create_subscription(InternalFeedback, "internal/feedback", self._on_feedback, self.newest_of_each)
        self._loops = [self._watch(number, detector) for number, detector in enumerate(settings.camera_detectors)]
        FollowRequests(self, self._loops)
        Annotator(self, self._loops[0].camera, self._profile)
        self.serve(Pause, "pause", self._pause)
        self.health.details = self._health

    def _watch(self, number: int, detector: str) -> FollowLoop:
        """All that one camera has to itself."""
        settings, camera = self.settings(), Camera(self, self.cameras[number], self._tf)
        camera.set_paused(bool(self._paused.read()))
        self._searches.append(search := Search(self, self._salience, camera, self._workers[Source.SEARCH]))
        lookers: dict[Source, Looker] = {Source.SEARCH: search, Source.GROUNDING: self._grounding}
        inbox = DetectorInbox(self, camera, self._labels, detector) if detector else None
        if inbox and self._detector:
            lookers[Source.DETECTOR] = DetectorFile(self, inbox, self._detector, self._workers[Source.DETECTOR])
        elif inbox:
            DetectorTopic(self, camera, inbox, settings.camera_detectors.count(detector) > 1)
        stage = Following(self._profile, settings, self._rig, number, bool(inbox))
        loop = FollowLoop(self, stage, camera, lookers, inbox)
        Overlay(self, camera)
        ShapeTopics(self, camera.prefix, Shaping(self._profile), loop.shot_at)
        return loop

    def _on_gains(self, message: Any) -> None:
        self._salience.set_gains(from_message(Gains, message))

    def _on_feedback(self, message: Any) -> None:
        self._salience.set_feedback(from_message(Feedback, message))

    async def _pause(self, request: Any, reply: Any) -> str:
        for loop in self._loops:
            loop.camera.set_paused(request.paused)
        self._paused.write(request.paused)
        return "paused" if request.paused else "running"

    def _health(self) -> dict[str, object]:
        values: dict[str, object] = {"paused": str(self._loops[0].camera.paused).lower()}
        for loop, search in zip(self._loops, self._searches, strict=True):
            camera = loop.camera
            own = {"camera": camera.topic, "received": camera.received, "dropped": camera.dropped, "bad": loop.bad}
            own |= {"searched": search.rounds} | ({"detector_answers": loop.inbox.answers} if loop.inbox else {})
            values |= {camera.prefix + key: value for key, value in own.items()}
        return values
