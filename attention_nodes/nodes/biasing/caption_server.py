"""The biasing node's services for adding, listing and editing captions."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from task_attention import srv
from task_attention.msg import CaptionedPicture

from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, thumbnail_jpeg
from attention_nodes.core.task import checked_new_name
from attention_nodes.long_term.captions import Caption, checked_caption, checked_words
from attention_nodes.long_term.store import MissingFileError, Store
from attention_nodes.nodes.common.convert import filled
from attention_nodes.nodes.common.stage_node import StageNode

_AT_ONCE = 50


class CaptionServer:
    def __init__(
        self,
        node: StageNode,
        store: Store,
        picture_of: Callable[[Any], Awaitable[Array]],
        change: Callable[[Callable[[], None]], Awaitable[None]],
    ) -> None:
        self._node, self._store, self._picture_of, self._change = node, store, picture_of, change
        self._reader = ThreadPoolExecutor(max_workers=1)
        node.serve(srv.Caption, "caption", self._add)
        node.serve(srv.ListCaptions, "list_captions", self._list)
        node.serve(srv.EditCaption, "edit_caption", self._edit)

    async def _add(self, request: Any, reply: Any) -> str:
        words = checked_words(request.words)
        captioned = checked_caption(await self._picture_of(request), words)
        await self._change(lambda: self._store.add_captions([captioned], keep_old=True))
        reply.captions = len(self._store.vocabulary.captions)
        return f"stored the caption {', '.join(words)}"

    async def _list(self, request: Any, reply: Any) -> str:
        captions = self._store.vocabulary.captions[::-1]
        job = self._reader.submit(lambda: list(map(self._shown, captions[request.first :][:_AT_ONCE])))
        reply.total, reply.captions = len(captions), await self._node.result_of(job)
        return f"{len(reply.captions)} of {reply.total} captions"

    def _shown(self, caption: Caption) -> Any:
        try:
            image = self._store.picture(caption.picture)
            jpeg = thumbnail_jpeg(image, Box(0, 0, *image.shape[1::-1]))
        except MissingFileError:
            jpeg = b""
        shown = CaptionedPicture(id=caption.picture, words=list(caption.words))
        return filled(shown, {"thumbnail": {"format": "jpeg", "data": jpeg}})

    async def _edit(self, request: Any, reply: Any) -> str:
        words = tuple(map(checked_new_name, checked_words(request.words))) if request.words else ()
        await self._change(lambda: self._store.edit_caption(request.id, words))
        return f"the caption is now {', '.join(words)}" if words else "removed the caption"
