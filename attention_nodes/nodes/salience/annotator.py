"""The labelled-scene topics. They belong to the salience node, which alone has the frames."""

from __future__ import annotations

import array
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from task_attention.msg import Annotation, InternalWordModel

from attention_nodes.core.messages import WordModel
from attention_nodes.core.model import Profile
from attention_nodes.io.drawing import word_overlay
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, image_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.salience.camera import Camera
from attention_nodes.words.stage import annotate

_PERIOD_S = 0.5


class Annotator:
    def __init__(self, node: StageNode, camera: Camera, profile: Profile) -> None:
        self._node, self._camera, self._profile = node, camera, profile
        self._model: WordModel | None = None
        self._last: Any = None
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._job: Future[None] | None = None
        self._labels = node.create_publisher(Annotation, "annotation", qos.NEWEST)
        self._pictures = node.create_publisher(Image, "annotation_overlay", qos.NEWEST)
        node.create_subscription(InternalWordModel, "internal/word_model", self._on_model, qos.LATCHED)
        node.every(_PERIOD_S, self._tick)

    def _on_model(self, message: Any) -> None:
        self._model = from_message(WordModel, message)

    def _tick(self) -> None:
        wanted = self._labels.get_subscription_count() or self._pictures.get_subscription_count()
        model, frame, is_free = self._model, self._camera.newest, self._job is None or self._job.done()
        if wanted and is_free and model and model.words and frame is not None and frame is not self._last:
            self._last, self._job = frame, self._worker.submit(self._node.attempt, lambda: self._publish(model, frame))

    def _publish(self, model: WordModel, frame: Any) -> None:
        annotation = annotate(self._profile, model, image := decode_image(frame))
        message = Annotation(header=frame.header, words=annotation.words)
        message.image_height, message.image_width = image.shape[:2]
        message.rows, message.columns = annotation.labels.shape
        message.labels = array.array("H", annotation.labels.astype(np.uint16).tobytes())
        message.probabilities = array.array("f", annotation.probabilities.tobytes())
        self._labels.publish(message)
        if self._pictures.get_subscription_count():
            self._pictures.publish(image_message(word_overlay(image, annotation), frame.header))
