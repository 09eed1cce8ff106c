"""The grounding node. It gets occasional frames and no files, so it can run on another machine."""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import cv2
import task_attention.msg as ros
from task_attention.srv import GetExample, InternalGetQuestion

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, checked_image
from attention_nodes.core.messages import Feedback, LongTerm, Picture, Targets
from attention_nodes.core.process import return_freed_memory
from attention_nodes.core.settings import GROUNDING
from attention_nodes.core.task import Task
from attention_nodes.grounding.stage import Grounding
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.models.profiles import load_detector
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S, ending, successful


class GroundingNode(StageNode):
    def __init__(self) -> None:
        super().__init__(GROUNDING)
        settings = self.settings()
        self._stage = Grounding(load_detector(settings), self._get_example, settings.record_megabytes > 0)
        return_freed_memory()
        self._task, self._pictures = Task(), deque[Picture](maxlen=len(self.cameras))
        self._wake, self._questions = self.in_background(self._work), ThreadPoolExecutor(1)
        self._observations = self.create_publisher(ros.InternalObservations, "internal/observations", qos.RESULTS)
        self._examples = self.client_of(GetExample, "get_example")
        self.create_subscription(ros.InternalTargets, "internal/targets", self._on_targets, qos.LATCHED)
        self.create_subscription(ros.InternalLongTerm, "internal/long_term", self._on_long_term, qos.LATCHED)
        self.create_subscription(ros.InternalPicture, "internal/picture", self._on_picture, self.newest_of_each)
        self.create_subscription(ros.InternalFeedback, "internal/feedback", self._on_feedback, self.newest_of_each)
        self.serve(InternalGetQuestion, "internal/get_question", self._get_question)

    def _on_targets(self, message: Any) -> None:
        self._task = from_message(Targets, message).current
        self._wake()

    def _on_long_term(self, message: Any) -> None:
        self._stage.examples.set_objects(from_message(LongTerm, message).objects)
        self._wake()

    def _on_feedback(self, message: Any) -> None:
        self._stage.feedback[message.frame.camera] = from_message(Feedback, message)

    def _on_picture(self, message: Any) -> None:
        if self.active:
            self._pictures.append(from_message(Picture, message))
            self._wake()

    def _work(self) -> None:
        """Looks and taught pictures take turns."""
        if self._pictures:
            self._look(self._pictures.popleft())
        if self._stage.learn(self._task.targets) or self._pictures:
            self._wake()

    def _look(self, sent: Picture) -> None:
        picture = replace(sent, image=checked_image(cv2.imdecode(sent.image, cv2.IMREAD_COLOR)))
        batch = self._stage.look(picture, lambda: self._task, self.settings().threshold)
        self._observations.publish(to_message(ros.InternalObservations, batch))
        self.health.note(picture.frame, picture.frame.search_round)

    def _get_example(self, name: str, example_id: int) -> tuple[Array, list[Box]]:
        """Not for the executor's thread."""
        future = self._examples.call_async(GetExample.Request(name=name, example_id=example_id))
        if not ending(future).wait(BRIEF_WAIT_S):
            self._examples.remove_pending_request(future)
            raise AttentionError(
                "the biasing node does not give the taught pictures; check that it is running", Code.UNAVAILABLE
            )
        reply = successful(future.result())
        return decode_image(reply.image), [from_message(Box, box) for box in reply.boxes]

    async def _get_question(self, request: Any, reply: Any) -> str:
        job = self._questions.submit(self._stage.question, request.words, self.settings().threshold)
        reply.question = to_message(ros.InternalQuestion, await self.result_of(job))
        return ""
