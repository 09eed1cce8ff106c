"""The library's way of saving its map: at once, and again each second until that works."""

from __future__ import annotations

import contextlib
import threading

from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.messages import MapChanges, MapRow
from attention_nodes.long_term.damage import log_warning
from attention_nodes.long_term.store import Store

_RETRY_S = 1.0


class MapKeeper:
    def __init__(self, store: Store, stable_frame: str) -> None:
        self._store, self._stable_frame, self._turn = store, stable_frame, threading.Lock()
        self._rows: dict[str, MapRow] = {}
        self._removed: set[str] = set()
        self._is_shut_out = self._has_failed = False
        self._retry: threading.Timer | None = None

    def keep(self, changes: MapChanges) -> None:
        """A failure is logged once."""
        has_warned = self._has_failed
        try:
            if changes.rows or changes.removed or has_warned:
                self.save(changes)
        except AttentionError as error:
            if not has_warned:
                log_warning(f"the places are not saved: {error}")

    def save(self, changes: MapChanges | None) -> None:
        with self._turn:
            if changes and not self._is_shut_out:
                self._rows, self._removed = changes.applied_to(self._rows), self._removed.union(changes.removed)
            self._has_failed = True
            # A running system's map is of the present, which an old recording must not overrule.
            self._is_shut_out = self._is_shut_out or self._store.folder.is_claimed()
            if self._is_shut_out:
                raise AttentionError(
                    f"a running system keeps the map in {self._store.folder.path}, so this instance only reads it; "
                    "stop that system first, or use a copy of the folder",
                    Code.STORAGE_ERROR,
                )
            try:
                self._store.map.write(MapChanges((*self._rows.values(),), (*self._removed,)), "", self._stable_frame)
            except AttentionError:
                if self._retry is None:
                    self._retry = threading.Timer(_RETRY_S, self._try_again)
                    self._retry.daemon = True
                    self._retry.start()
                raise
            self._rows, self._removed, self._has_failed = {}, set(), False

    def _try_again(self) -> None:
        self._retry = None
        with contextlib.suppress(AttentionError):
            self.save(None)
