"""Working memory's side of the saved map. Biasing has the memory folder, so the nodes share no files."""

from __future__ import annotations

from collections.abc import Callable

from task_attention.srv import InternalLoadMap, InternalSaveMap

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.messages import MapRow
from attention_nodes.nodes.common.convert import from_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.working_memory.stage import WorkingMemory

_EVERY_S, _RETRY_S = 0.1, 1.0
_ENTRIES_AT_ONCE = 32  # so that a request stays about the size of a frame


class MapClient:
    def __init__(self, node: StageNode, working_memory: WorkingMemory, on_loaded: Callable[[], None]) -> None:
        self._node, self._recall, self._map = node, working_memory.recall, working_memory.scene.mapper.map
        self._loader = node.client_of(InternalLoadMap, "internal/load_map")
        self._saver = node.client_of(InternalSaveMap, "internal/save_map")
        self.is_loaded, self._is_busy, self._on_loaded = False, False, on_loaded
        node.every(_EVERY_S, self._work, node.waiting_group)

    async def _work(self) -> None:
        if self._is_busy:
            return
        self._is_busy = True
        try:
            await (self._save() if self.is_loaded else self._load())
        except AttentionError:  # biasing reports its own faults, and its absence is reported anyway
            await self._node.until(bool, _RETRY_S, _RETRY_S / 4)
        finally:
            self._is_busy = False

    async def _load(self) -> None:
        rows: list[MapRow] = []
        while page := (
            await self._node.ask(self._loader, InternalLoadMap.Request(after=rows[-1].key if rows else ""), "biasing")
        ).rows:
            rows += (from_message(MapRow, one) for one in page)
        self._map.restore(rows)
        self.is_loaded = True
        self._on_loaded()

    async def _save(self) -> None:
        while (changes := self._recall.changes(_ENTRIES_AT_ONCE)) and (changes.rows or changes.removed):
            try:
                await self._node.ask(self._saver, to_message(InternalSaveMap.Request, changes), "biasing")
            except AttentionError:
                self._map.not_saved(changes)
                raise
