"""A ROS 1 bag. One whose recorder did not end has no index, and is read from its start."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader
from rosbags.rosbag1.reader import Header, RecordType, decompressors, normalize, read_bytes, read_uint32

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.bags.bag_file import BagFile, Record, Topic

_MAGIC = b"#ROSBAG V2.0\n"


class Ros1File(BagFile):
    repair = "rosbag reindex FILE"

    def __init__(self, path: Path) -> None:
        self._topics: dict[int, Topic] = {}
        self._is_indexed = False
        super().__init__(path)

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        with self._noting_damage():
            if not self._is_indexed:
                yield from (record for record in self._scanned() if record.topic in topics)
                return
            with Reader(self.path) as reader:
                wanted = [one for one in reader.connections if self._topics[one.id] in topics]
                last_ns = -1
                for start_ns in sorted(one.start_time for one in reader.chunk_infos):
                    if start_ns > last_ns:  # the first chunk, or the next after a bad one
                        with self._noting_damage():
                            for connection, last_ns, content in reader.messages(wanted, start_ns):
                                yield Record(last_ns, self._topics[connection.id], content)
                            return

    def _survey(self) -> None:
        with self._noting_damage(), Reader(self.path) as reader:
            for one in reader.connections:
                self._topics[one.id] = Topic(one.topic, one.msgtype, "ros1", one.msgdef.data)
                self.counts[self._topics[one.id]] += one.msgcount
            self.start_ns, self.end_ns, self._is_indexed = reader.start_time, reader.end_time - 1, True
        for record in () if self._is_indexed else self._scanned():
            self._count(record.topic, record.recorded_ns)

    def _scanned(self) -> Iterator[Record]:
        with self.path.open("rb") as file:
            if file.read(len(_MAGIC)) == _MAGIC:
                yield from self._walk(file, self.path.stat().st_size)

    def _walk(self, file: BinaryIO, end: int) -> Iterator[Record]:
        while file.tell() < end:
            header, size = Header.read(file), read_uint32(file)
            if header.get("encryptor"):
                raise AttentionError(f"{self.path} is encrypted; run `rosbag decrypt` on it")
            if (kind := header.get_uint8("op")) == RecordType.CHUNK and header.get_string("compression") == "none":
                continue  # its records follow, and the last chunk's size was never filled in
            body = read_bytes(file, size)
            if kind == RecordType.CHUNK:
                content = decompressors[header.get_string("compression")](body)
                yield from self._walk(BytesIO(content), len(content))
            elif kind == RecordType.CONNECTION:
                about = Header.read(BytesIO(size.to_bytes(4, "little") + body))
                name, message_type = normalize(header.get_string("topic")), about.get_string("type")
                self._topics[header.get_uint32("conn")] = Topic(
                    name, message_type.replace("/", "/msg/"), "ros1", about.get_string("message_definition")
                )
            elif kind == RecordType.MSGDATA:
                yield Record(header.get_time("time"), self._topics[header.get_uint32("conn")], body)
