"""A rosbag2 file in SQLite, of any version."""

from __future__ import annotations

import sqlite3
from array import array
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from attention_nodes.io.bags.bag_file import BagFile, Record, Topic

_MOST_ROWS = 2**32


class SqliteFile(BagFile):
    repair = "sqlite3 FILE .recover | sqlite3 NEW.db3"

    def __init__(self, path: Path) -> None:
        self._topics: dict[int, Topic] = {}
        self._rows = array("q")  # each message's id, topic and time. The file's own index is the first thing to break.
        super().__init__(path)

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        rows = np.frombuffer(self._rows, np.int64).reshape(-1, 3)
        rows = rows[np.isin(rows[:, 1], [number for number, topic in self._topics.items() if topic in topics])]
        with self._noting_damage(), closing(self._connect()) as database:
            for row in rows[np.argsort(rows[:, 2], kind="stable")]:
                number, topic, recorded_ns = row.tolist()
                with self._noting_damage():
                    (content,) = database.execute("select data from messages where id = ?", (number,)).fetchone()
                    yield Record(recorded_ns, self._topics[topic], content)

    def _connect(self) -> sqlite3.Connection:
        # After a crash, the last messages of the `resilient` preset are in its log, which `immutable` would pass over.
        has_log = self.path.with_name(f"{self.path.name}-wal").exists()
        mode = "mode=ro" if has_log else "immutable=1"
        database = sqlite3.connect(f"{self.path.absolute().as_uri()}?{mode}", uri=True)
        database.execute("pragma writable_schema = on")  # or a file that is shorter than its header says does not open
        return database

    def _survey(self) -> None:
        with closing(self._connect()) as database:
            definitions = {}
            if database.execute("pragma table_info(message_definitions)").fetchall():  # from Iron on
                query = "select topic_type, encoded_message_definition, encoding from message_definitions"
                definitions = {kind: (text, form == "ros2idl") for kind, text, form in database.execute(query)}
            for number, name, kind, encoding in database.execute(
                "select id, name, type, serialization_format from topics"
            ):
                self._topics[number] = Topic(name, kind, encoding or "cdr", *definitions.get(kind, ()))
            last, leap = -1, 0
            while leap < _MOST_ROWS:  # over a damaged page, in leaps that grow
                with self._noting_damage():
                    query = "select id, topic_id, timestamp from messages where id > ? order by id"
                    for row in database.execute(query, (last + leap,)):
                        self._count(self._topics[row[1]], row[2])
                        self._rows.extend(row)
                        last, leap = row[0], 0
                    return
                leap += 1 + leap // 4
