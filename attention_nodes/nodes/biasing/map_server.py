"""Biasing's side of the saved map: it stores working memory's changes, and gives the map back after a restart."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from task_attention.msg import InternalMapRow
from task_attention.srv import InternalLoadMap, InternalSaveMap

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.messages import MapChanges
from attention_nodes.long_term.map_file import MapFile
from attention_nodes.nodes.bringup.plan import RUN_VARIABLE
from attention_nodes.nodes.common.convert import from_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode

_PAGE_BYTES = 500_000


class MapServer:
    def __init__(self, node: StageNode, file: MapFile, is_writer: bool) -> None:
        self._node, self._file, self._is_writer, self._worker = node, file, is_writer, ThreadPoolExecutor(1)
        self._start = os.environ.get(RUN_VARIABLE, ""), node.settings().stable_frame
        # It is in RAM too, since the folder does not get every entry, nor every picture.
        self._rows = {row.key: row for row in file.read(*self._start)}
        if is_writer and file.exists:  # so that an earlier run's entries go at once
            self._worker.submit(file.write, MapChanges((), ()), *self._start)
        node.serve(InternalLoadMap, "internal/load_map", self._load)
        node.serve(InternalSaveMap, "internal/save_map", self._save)

    async def _load(self, request: Any, reply: Any) -> str:
        page, size = [], 0
        for key in sorted(key for key in self._rows if key > request.after):
            page.append(to_message(InternalMapRow, row := self._rows[key]))
            if (size := size + len(row.document) + len(row.thumbnail_jpeg)) > _PAGE_BYTES:
                break
        reply.rows = page
        return ""

    async def _save(self, request: Any, reply: Any) -> str:
        changes = from_message(MapChanges, request)
        self._rows = changes.applied_to(self._rows)
        try:
            if self._is_writer:
                await self._node.result_of(self._worker.submit(self._file.write, changes, *self._start))
        except AttentionError as error:
            self._node.complain(f"the places are not saved yet: {error}")
            raise
        return ""
