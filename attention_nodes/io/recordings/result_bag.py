"""Writing results as a ROS 2 bag, with the topics and types of the live system."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer

from attention_nodes.core.frames import Frame
from attention_nodes.core.images import Array
from attention_nodes.core.results import Glance
from attention_nodes.core.settings import NAMESPACE
from attention_nodes.io.bags.message_types import known_types
from attention_nodes.io.recordings.recording import RecordedFrame
from attention_nodes.io.ros_messages.fields import result_fields

_TOPICS = ("fixations", "detections")


class ResultBag:
    def __init__(self, path: Path, task_id: int) -> None:
        self._types, self._task_id = known_types(), task_id
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections = {
            topic: self._writer.add_connection(
                f"/{NAMESPACE}/{topic}", f"task_attention/msg/{topic.title()}", typestore=self._types
            )
            for topic in _TOPICS
        }

    def write(self, source: RecordedFrame, image: Array, glance: Glance) -> None:
        frame = Frame(source.stamp_ns, source.frame_id, image.shape[1], image.shape[0])
        for topic, connection in self._connections.items():
            fields = result_fields(frame, self._task_id, **{topic: getattr(glance, topic)})
            content = self._types.serialize_cdr(self._message(connection.msgtype, fields), connection.msgtype)
            self._writer.write(connection, source.recorded_ns, content)

    def close(self) -> None:
        self._writer.close()

    def _message(self, type_name: str, fields: dict[str, Any]) -> Any:
        """Fields that are not given are zero."""
        values = {}
        definition: Any = self._types.fielddefs[type_name][1]
        for name, (kind, detail) in definition:
            if kind == Nodetype.NAME:
                values[name] = self._message(detail, fields.get(name, {}))
            elif kind == Nodetype.SEQUENCE:
                values[name] = [self._message(detail[0][1], item) for item in fields[name]]
            else:
                values[name] = fields.get(name, "" if detail[0] == "string" else 0)
        return self._types.types[type_name](**values)
