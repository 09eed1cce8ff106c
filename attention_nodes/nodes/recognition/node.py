"""The recognition node."""

from __future__ import annotations

from typing import Any

from task_attention.msg import Fixations, InternalCandidates, InternalObservations

from attention_nodes.core.messages import Candidates, ObjectModels
from attention_nodes.io.ros_messages.fields import result_fields
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.recognition.model_client import ModelClient
from attention_nodes.recognition.stage import Recognition


class RecognitionNode(StageNode):
    def __init__(self) -> None:
        super().__init__("recognition")
        self._stage = Recognition(load_profile(self.settings()))
        self._observations = self.create_publisher(InternalObservations, "internal/observations", qos.RESULTS)
        self._fixations = [self.create_publisher(Fixations, f"{one}fixations", qos.RESULTS) for one in self.cameras]
        self.health.details = lambda: {"threshold": self.settings().threshold}
        self._models, self._has_models = ModelClient(self, self._set_models), False
        self.create_subscription(InternalCandidates, "internal/candidates", self._on_candidates, self.newest_of_each)

    def _set_models(self, models: ObjectModels) -> None:
        self._stage.set_models(models)
        self._has_models = True

    def _on_candidates(self, message: Any) -> None:
        # After a restart it knows no object until biasing has answered, and must not say that none is there.
        if not self.active or (message.task.targets and not self._has_models):
            return
        batch = self._stage.recognise(from_message(Candidates, message), self.settings().threshold)
        frame = batch.frame
        self._observations.publish(internal := to_message(InternalObservations, batch))
        fixations = filled(Fixations(fixations=internal.fixations), result_fields(frame, batch.task_id))
        self._fixations[frame.camera].publish(fixations)
        self.health.note(frame, frame.search_round)
