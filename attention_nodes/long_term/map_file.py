"""The object map in a memory folder: a database with a row for each entry, so that several writers add up."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import MapChanges, MapRow
from attention_nodes.long_term.damage import Damage
from attention_nodes.long_term.folder import Folder, UnreadableError
from attention_nodes.long_term.places_format_1 import PLACES, stored_places
from attention_nodes.object_map.documents import entry_row, read_row
from attention_nodes.object_map.entry import Entry

MAP, _FORMAT = "map.db", 2
_LOCK_WAIT_S = 1.0  # a frame may be waiting, and a write that fails is tried again
_SCHEMA = (
    "CREATE TABLE entries (key TEXT PRIMARY KEY, frame TEXT, lasting INT, run TEXT, document TEXT, thumbnail BLOB)",
    "CREATE TABLE surveys (key TEXT PRIMARY KEY, document TEXT)",
    "CREATE TABLE uses (entry TEXT, survey TEXT, PRIMARY KEY (entry, survey))",
    "CREATE INDEX users ON uses (survey)",
    f"PRAGMA user_version = {_FORMAT}",
)


class MapFile:
    """Entries in the stable frame last. The others are kept only for the restarts of one run, without pictures."""

    def __init__(self, folder: Folder, damage: Damage, taught: Callable[[], Collection[str]]) -> None:
        self._folder, self._damage, self._taught = folder, damage, taught
        self._has_tidied = False

    @property
    def exists(self) -> bool:
        return self._folder.has(MAP) or self._folder.has(PLACES)

    def read(self, run: str, stable_frame: str) -> list[MapRow]:
        """What a start gets back. It changes nothing, and damage only warns."""
        with closing(sqlite3.connect(":memory:")) as copy:
            try:
                if self._folder.has(MAP):
                    with self._opened() as database:
                        database.backup(copy)
                self._prepare(copy)
                self._tidy(copy, run, stable_frame)
                query = "SELECT key, document, frame, thumbnail, run FROM entries WHERE NOT lasting OR frame = ?"
                rows = [
                    MapRow(
                        key, document, True, frame, _surveys_of(copy, key), thumbnail, restored=not run or own != run
                    )
                    for key, document, frame, thumbnail, own in copy.execute(query, [stable_frame]).fetchall()
                ]
                used = {key for row in rows for key in row.surveys}
                rows += [MapRow(*one) for one in copy.execute("SELECT key, document FROM surveys") if one[0] in used]
            except (AttentionError, sqlite3.Error) as error:
                self._damage.note(MAP, f"{error}. Meanwhile no place is remembered")
                return []
        return list(filter(self._is_intact, rows))

    def write(self, changes: MapChanges, run: str, stable_frame: str) -> None:
        """A damaged file is set aside first. One of a later format stays, and the saving fails."""
        try:
            with self._changing() as database:
                if not self._has_tidied:
                    self._tidy(database, run, stable_frame)
                _replace(database, changes, run, stable_frame)
            self._has_tidied = True
            self._damage.clear(MAP)
        except UnreadableError:
            self._damage.warn(self._folder.set_aside(MAP))
            self.write(changes, run, stable_frame)

    def forget(self, names: Collection[str]) -> None:
        """Takes these taught names off every entry, in every frame."""
        if not self.exists:
            return
        with self._changing() as database:
            for key, document in database.execute("SELECT key, document FROM entries").fetchall():
                entry = read_row(row) if self._is_intact(row := MapRow(key, document, True)) else None
                if isinstance(entry, Entry) and any(entry.labels[one].taught for one in entry.labels.keys() & names):
                    entry.labels = {label: own for label, own in entry.labels.items() if label not in names}
                    database.execute(
                        "UPDATE entries SET document = ? WHERE key = ?", [entry_row(entry, False).document, key]
                    )
                    _replace(database, MapChanges((), () if entry.labels or entry.aspects else (key,)), "", "")

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        assert self._folder.path
        path = self._folder.path / MAP
        try:
            self._folder.make()
            with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_S, isolation_level=None)) as database:
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT:
                    text = (
                        f"{path} has format {version} and this release reads format {_FORMAT}; upgrade task_attention"
                    )
                    raise AttentionError(text, Code.STORAGE_ERROR)
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            text = f"{path} cannot be used ({error}); check its folder's free space and permissions"
            raise AttentionError(text, Code.STORAGE_ERROR) from error
        except sqlite3.DatabaseError as error:
            text = f"{path} cannot be read ({error}); restore it from a backup, or remove it"
            raise UnreadableError(text, Code.STORAGE_ERROR) from error

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        """All of it, or none. What is deleted leaves the file, since it may be a picture."""
        with self._opened() as database:
            database.execute("PRAGMA secure_delete = ON")
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                database.execute("PRAGMA auto_vacuum = FULL")
            database.execute("BEGIN IMMEDIATE")
            has_migrated = self._prepare(database)
            yield database
            database.execute("COMMIT")
            if has_migrated:
                self._folder.remove(PLACES)
            elif self._folder.has(PLACES):
                self._damage.warn(self._folder.set_aside(PLACES))
                self._damage.clear(PLACES)

    def _prepare(self, database: sqlite3.Connection) -> bool:
        """Returns whether there were places of format 1 to take in."""
        for statement in () if database.execute("PRAGMA user_version").fetchone()[0] else _SCHEMA:
            database.execute(statement)
        try:
            places = self._folder.read(PLACES, lambda document: stored_places(document, self._taught()))
        except UnreadableError as error:
            self._damage.note(PLACES, f"{error}, or remove it. Meanwhile its places are not remembered")
            return False
        for row, lasting in places or ():
            values = row.key, row.fixed_frame, lasting, "", row.document, row.thumbnail_jpeg
            database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)", values)
        return places is not None

    def _tidy(self, database: sqlite3.Connection, run: str, stable_frame: str) -> None:
        """An earlier run's entries go. Those in a frame that is only now called stable become its first."""
        if (
            stable_frame
            and not database.execute("SELECT 1 FROM entries WHERE lasting AND frame = ?", [stable_frame]).fetchone()
        ):
            database.execute("UPDATE entries SET lasting = 1 WHERE frame = ?", [stable_frame])
        stale = database.execute("SELECT key FROM entries WHERE NOT lasting AND (run = '' OR run != ?)", [run])
        _replace(database, MapChanges((), tuple(key for (key,) in stale.fetchall())), run, stable_frame)

    def _is_intact(self, row: MapRow) -> bool:
        try:
            return bool(read_row(replace(row, thumbnail_jpeg=b"")))
        except (ValueError, LookupError, TypeError) as error:
            self._damage.note(
                row.key,
                f"a row of {self._folder.path}/{MAP} cannot be read ({error!r}); restore the file from a backup",
            )
            return False


def _surveys_of(database: sqlite3.Connection, key: str) -> tuple[str, ...]:
    return tuple(survey for (survey,) in database.execute("SELECT survey FROM uses WHERE entry = ?", [key]))


def _replace(database: sqlite3.Connection, changes: MapChanges, run: str, stable_frame: str) -> None:
    """People and animals move by themselves, so they are never stored."""
    entries, surveys = [row for row in changes.rows if row.is_entry], {row.key: row for row in changes.rows}
    released = set[str]()
    for key in (*changes.removed, *(row.key for row in entries)):
        released.update(_surveys_of(database, key))
        database.execute("DELETE FROM entries WHERE key = ?", [key])
        database.execute("DELETE FROM uses WHERE entry = ?", [key])
    for row in entries:
        if not row.animate and ((lasting := row.fixed_frame == stable_frame != "") or run):
            values = row.key, row.fixed_frame, lasting, run, row.document, row.thumbnail_jpeg if lasting else b""
            database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", values)
            for key in row.surveys:
                database.execute("INSERT INTO uses VALUES (?, ?)", [row.key, key])
                database.execute("INSERT OR IGNORE INTO surveys VALUES (?, ?)", [key, surveys[key].document])
    unused = "DELETE FROM surveys WHERE key = :key AND NOT EXISTS (SELECT 1 FROM uses WHERE survey = :key)"
    database.executemany(unused, [{"key": key} for key in released])
