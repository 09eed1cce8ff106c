"""A bag's files as one recording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import zstandard

from attention_nodes.io.bags.bag_file import BagFile, Record, Topic, in_order
from attention_nodes.io.bags.layout import METADATA, PACKED, bag_files, bag_name, format_of, listing_of
from attention_nodes.io.bags.mcap_file import McapFile
from attention_nodes.io.bags.message_types import STORES, decoder_of
from attention_nodes.io.bags.ros1_file import Ros1File
from attention_nodes.io.bags.sqlite_file import SqliteFile

_FORMATS: dict[str, type[BagFile]] = {".mcap": McapFile, ".db3": SqliteFile, ".bag": Ros1File}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """It gives all that is whole. `scratch` is a folder in which to unpack."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.warnings = path, list[str]()
        self._missing, self._listed, self._undecodable = list[str](), dict[str, int](), Counter[str]()
        self._files = self._without_copies([_opened(one, scratch) for one in self._paths()])
        everything = sum((file.counts for file in self._files), Counter[Topic]())
        self._topics = [one for one in everything if one.encoding in STORES]
        self.foreign = {one.name: one for one in everything if one.encoding not in STORES}
        self.counts, self.types = Counter[str](), dict[str, str]()
        for topic in sorted(self._topics, key=lambda one: (one.name, -everything[one])):
            if self.types.setdefault(topic.name, topic.type) == topic.type:
                self.counts[topic.name] += everything[topic]
        self.start_ns = min((file.start_ns for file in self._files if +file.counts), default=0)
        self.end_ns = max((file.end_ns for file in self._files), default=0)

    def of_type(self, *types: str) -> list[str]:
        return [name for name, own in self.types.items() if own in types]

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """In the order of recording."""
        topics = {one for one in self._topics if one.name in names and one.type == self.types[one.name]}
        files = [file for file in self._files if not topics.isdisjoint(file.counts)]
        return in_order((file.start_ns, partial(file.records, topics)) for file in files)

    def decoded(self, record: Record) -> Any:
        """None if it is damaged."""
        decode, content = decoder_of(record.topic), record.content
        with suppress(Exception):  # rosbags lets NumPy's and struct's errors through
            if record.topic.encoding == "cdr" and content.startswith(_ZSTD_MAGIC):  # compressed by the message
                content = zstandard.ZstdDecompressor().decompressobj().decompress(content)
            return decode(content)
        self._undecodable[record.topic.name] += 1
        return None

    def messages(self, names: Collection[str]) -> Iterator[tuple[Record, Any]]:
        return ((one, message) for one in self.records(names) if (message := self.decoded(one)) is not None)

    def damage(self, image_topics: Collection[str] = ()) -> str:
        """What has been found so far; empty if there is none."""
        damaged = [file for file in self._files if file.fault]
        causes = [f"{file.path.name}: {file.fault}" for file in damaged]
        causes += [f"{name} is missing" for name in self._missing]
        causes += [f"some messages on {name} cannot be decoded as {self.types[name]}" for name in self._undecodable]
        causes = causes or [
            f"it holds {self.counts[name]} of the {self._listed[name]} images that it lists"
            for name in image_topics
            if self.counts[name] < self._listed.get(name, 0)
        ]
        if not causes:
            return ""
        repair = next((f", or mend it with `{file.repair}`" for file in damaged or self._files), "")
        return (
            f"the bag {self.path} is cut off or damaged ({'; '.join(causes)}), and only what is whole is read; "
            f"copy it again{repair}"
        )

    def _paths(self) -> list[Path]:
        files = bag_files(self.path)
        if not self.path.is_dir():
            return files
        if (listing := listing_of(self.path)) is None:
            if any(format_of(one) != ".bag" for one in files):
                self.warnings.append(
                    f"{self.path} has no whole {METADATA}, so its recording may have been cut off; "
                    "`ros2 bag reindex` writes one"
                )
            return files
        present, own_names = {one.name.removesuffix(PACKED) for one in files}, {*map(bag_name, listing.files)}
        self._listed, self._missing = listing.counts, [name for name in listing.files if name not in present]
        strays = [one for one in files if bag_name(one.name) not in own_names]
        if self._missing and len(self._missing) <= len(unlisted := present.difference(listing.files)):
            self.warnings.append(f"{', '.join(sorted(unlisted))} is read in place of {', '.join(self._missing)}")
            self._missing = []
        elif strays:
            self.warnings.append(f"left out, as {METADATA} does not list them: {', '.join(x.name for x in strays)}")
            return [one for one in files if one not in strays]
        return files

    def _without_copies(self, files: list[BagFile]) -> list[BagFile]:
        """A repair or an unpacking leaves two files that begin alike. The fuller one counts, and then the sounder."""
        kept: list[BagFile] = []
        for file in sorted(files, key=lambda one: (-one.counts.total(), bool(one.fault))):
            names = {topic.name for topic in +file.counts}
            twins = (
                x for x in kept if x.start_ns == file.start_ns and set() < names <= {topic.name for topic in +x.counts}
            )
            if twin := next(twins, None):
                self.warnings.append(f"{file.path.name} is left out, as {twin.path.name} has the same messages")
            else:
                kept.append(file)
        return [file for file in files if file in kept]


def _opened(path: Path, scratch: Path) -> BagFile:
    if path.suffix != PACKED:
        return _FORMATS[format_of(path)](path)
    # What was unpacked before a fault is kept, and shows itself as cut off.
    with path.open("rb") as packed, (scratch / path.stem).open("wb") as plain, suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(packed, plain)
    return _FORMATS[format_of(path)](scratch / path.stem)
