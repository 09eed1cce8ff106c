"""What the three formats of a bag's files have in common."""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from attention_nodes.core.errors import AttentionError


class Topic(NamedTuple):
    name: str
    type: str  # as ROS 2 spells it
    encoding: str  # of its messages: cdr, ros1, or another writer's
    definition: str = ""  # of its type; empty if the file has none
    is_idl: bool = False


class Record(NamedTuple):
    recorded_ns: int
    topic: Topic
    content: bytes


class BagFile(ABC):
    """A damaged file does not raise. It gives what is whole, and says what is wrong in `fault`."""

    repair: str  # a command that saves what is left

    def __init__(self, path: Path) -> None:
        self.path, self.fault = path, ""
        self.counts = Counter[Topic]()
        self.start_ns, self.end_ns = 2**64, 0
        with self._noting_damage():
            if not path.stat().st_size:
                raise EOFError("it is empty")
            self._survey()

    @abstractmethod
    def _survey(self) -> None:
        """Fills in the counts and the times."""

    @abstractmethod
    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        """In the order of recording."""

    def _count(self, topic: Topic, recorded_ns: int) -> None:
        self.counts[topic] += 1
        self.start_ns, self.end_ns = min(self.start_ns, recorded_ns), max(self.end_ns, recorded_ns)

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except AttentionError:
            raise
        except PermissionError as error:
            raise AttentionError(f"{self.path} cannot be read ({error.strerror}); check its permissions") from error
        except Exception as error:  # the storage and compression libraries' errors have no class in common
            self.fault = self.fault or str(error).rstrip(".") or "it ends too early"


def in_order(pieces: Iterable[tuple[int, Callable[[], Iterable[Record]]]]) -> Iterator[Record]:
    """Merges pieces that are each in order. A piece is opened only when its first time, given with it, has come."""
    closed = sorted(pieces, key=lambda piece: piece[0])[::-1]
    heads: list[tuple[int, int, Record, Iterator[Record]]] = []

    def advance(rank: int, records: Iterator[Record]) -> None:
        if record := next(records, None):
            heapq.heappush(heads, (record.recorded_ns, rank, record, records))

    while closed or heads:
        if closed and (not heads or closed[-1][0] < heads[0][0]):
            advance(-len(closed), iter(closed.pop()[1]()))
        else:
            _, rank, record, records = heapq.heappop(heads)
            yield record
            advance(rank, records)
