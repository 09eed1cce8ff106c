"""An MCAP file, of any profile, with or without chunks and an index.

The mcap library parses the records. Its readers are not used to walk through them, since they stop at the first bad
chunk, and hold a whole file that has no index in memory to sort it.
"""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import IO, Any

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message, Schema

from attention_nodes.core.errors import AttentionError
from attention_nodes.io.bags.bag_file import BagFile, Record, Topic, in_order

_MAGIC = b"\x89MCAP0\r\n"
_HEAD = struct.Struct("<BQ")  # of a record: its kind and its length
_BLOCK_BYTES = 1 << 20


@dataclass
class _Block:
    """A chunk, or a run of messages outside any."""

    offset: int
    end: int
    start_ns: int = 2**64
    channels: set[int] = field(default_factory=set)  # empty if they are not known


class McapFile(BagFile):
    repair = "mcap recover FILE -o NEW.mcap"

    def __init__(self, path: Path) -> None:
        self._schemas: dict[int, Schema] = {}
        self._topics: dict[int, Topic] = {}
        self._blocks: list[_Block] = []
        super().__init__(path)

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        wanted = {number for number, topic in self._topics.items() if topic in topics}
        blocks = [one for one in self._blocks if wanted & (one.channels or wanted)]
        return in_order((one.start_ns, partial(self._read, one, wanted)) for one in blocks)

    def _survey(self) -> None:
        with self.path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it does not begin as an MCAP file does")
            if not self._take_summary(file):
                self._scan(file)

    def _take_summary(self, file: IO[bytes]) -> bool:
        """Whether it has one that tells all. Each of its parts is optional."""
        summary = None
        with suppress(Exception):  # the scan says what is wrong
            file.seek(0)
            summary = SeekingReader(file).get_summary()
        if not (summary and summary.chunk_indexes and (totals := summary.statistics) and totals.channel_message_counts):
            return False
        channels = [summary.channels.get(number) for number in totals.channel_message_counts]
        if not all(one and one.schema_id in (0, *summary.schemas) for one in channels):
            return False
        self._schemas = summary.schemas
        for channel in filter(None, channels):
            self._topics[channel.id] = self._topic(channel)
            self.counts[self._topics[channel.id]] += totals.channel_message_counts[channel.id]
        self.start_ns, self.end_ns = totals.message_start_time, totals.message_end_time
        self._blocks = [
            _Block(offset, offset + one.chunk_length, one.message_start_time, {*one.message_index_offsets})
            for one in summary.chunk_indexes
            for offset in [one.chunk_start_offset]
        ]
        return True

    def _scan(self, file: IO[bytes]) -> None:
        end = _written_size(file)
        file.seek(offset := len(_MAGIC))
        for kind, body, is_whole in _walk(file, end):
            if kind in (Opcode.DATA_END, Opcode.FOOTER):
                return
            if not self._blocks or offset - self._blocks[-1].offset > _BLOCK_BYTES:
                self._blocks.append(_Block(offset, offset))
            (block := self._blocks[-1]).end = offset = file.tell()
            for message in self._messages(kind, body, is_whole):
                self._count(self._topics[message.channel_id], message.log_time)
                block.channels.add(message.channel_id)
                block.start_ns = min(block.start_ns, message.log_time)
        raise EOFError

    def _read(self, block: _Block, wanted: Collection[int]) -> list[Record]:
        found: list[Message] = []
        with self._noting_damage(), self.path.open("rb") as file:
            file.seek(block.offset)
            for record in _walk(file, block.end):
                found += [one for one in self._messages(*record) if one.channel_id in wanted]
        found.sort(key=lambda one: one.log_time)
        return [Record(one.log_time, self._topics[one.channel_id], one.data) for one in found]

    def _messages(self, kind: int, body: bytes, is_whole: bool) -> Iterator[Message]:
        """Those in one record. Of a chunk that is cut off, the whole ones."""
        stream = ReadDataStream(BytesIO(body))
        with self._noting_damage():
            if kind == Opcode.CHUNK:
                content = self._unpacked(Chunk.read(stream), is_whole)
                for record in _walk(BytesIO(content), len(content)):
                    yield from self._messages(*record)
            if not is_whole:
                raise EOFError
            if kind == Opcode.MESSAGE:
                yield Message.read(stream, len(body))
            elif kind == Opcode.SCHEMA:
                schema = Schema.read(stream)
                self._schemas[schema.id] = schema
            elif kind == Opcode.CHANNEL:
                channel = Channel.read(stream)
                self._topics[channel.id] = self._topic(channel)

    def _unpacked(self, chunk: Chunk, is_whole: bool) -> bytes:
        unpackers: dict[str, Any] = {
            "zstd": lambda data: zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(),
            "lz4": lambda data: lz4.frame.LZ4FrameDecompressor().decompress(data),
            "": bytes,
        }
        if chunk.compression not in unpackers and chunk.compression.isalnum():
            raise AttentionError(f"{self.path} is compressed with {chunk.compression}; convert it to zstd or lz4")
        content: bytes = unpackers[chunk.compression](chunk.data)
        if is_whole and chunk.uncompressed_crc and chunk.uncompressed_crc != zlib.crc32(content):
            raise ValueError("a chunk does not match its checksum")
        return content

    def _topic(self, channel: Channel) -> Topic:
        if (schema := self._schemas.get(channel.schema_id)) is None:
            return Topic(channel.topic, "", channel.message_encoding)
        kind = re.sub("^([^/]+)/([^/]+)$", r"\1/msg/\2", schema.name.replace("::", "/"))
        definition = schema.data.decode(errors="replace") * schema.encoding.endswith(("msg", "idl"))
        return Topic(channel.topic, kind, channel.message_encoding, definition, schema.encoding.endswith("idl"))


def _written_size(file: IO[bytes]) -> int:
    """Without the zeros that a file system leaves where it never got to write. A whole file ends in none."""
    for start in range(file.seek(0, SEEK_END) // _BLOCK_BYTES * _BLOCK_BYTES, -1, -_BLOCK_BYTES):
        file.seek(start)
        if written := file.read(_BLOCK_BYTES).rstrip(b"\0"):
            return start + len(written)
    return 0


def _walk(file: IO[bytes], end: int) -> Iterator[tuple[int, bytes, bool]]:
    """Each record's kind and body, and whether that is whole."""
    while file.tell() + _HEAD.size <= end:
        kind, length = _HEAD.unpack(file.read(_HEAD.size))
        if not kind:
            raise ValueError("a part of it is blank")
        body = file.read(min(length, end - file.tell()))
        yield kind, body, len(body) == length
