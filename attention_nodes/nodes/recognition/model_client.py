"""Fetching the object models that have changed. With hundreds of objects, all of them are tens of megabytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from task_attention.msg import InternalModelIndex
from task_attention.srv import InternalGetModels

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.messages import ObjectModel, ObjectModels
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.nodes.common.waiting import BRIEF_WAIT_S

_MODELS_IN_A_REPLY = 16  # about 1.3 MB in `deep`


class ModelClient:
    def __init__(self, node: StageNode, receive: Callable[[ObjectModels], None]) -> None:
        self._node, self._receive = node, receive
        self._models: dict[str, ObjectModel] = {}
        self._wanted: Any = None  # an index whose models have not been passed on
        self._client = node.client_of(InternalGetModels, "internal/get_models")
        node.create_subscription(
            InternalModelIndex, "internal/model_index", self._on_index, qos.LATCHED, callback_group=node.waiting_group
        )

    async def _on_index(self, index: Any) -> None:
        fetching, self._wanted = self._wanted is not None, index
        if fetching:
            return
        while missing := [key for key in self._wanted.keys if key not in self._models][:_MODELS_IN_A_REPLY]:
            asked_for, request = self._wanted, InternalGetModels.Request(keys=missing)
            try:
                reply = await self._node.ask(self._client, request, "biasing", BRIEF_WAIT_S)
            except AttentionError:  # it is being restarted
                continue
            self._models |= {one.key: from_message(ObjectModel, one) for one in reply.models}
            if len(reply.models) < len(missing):  # they are outdated, so a newer index is on its way
                await self._node.until(lambda: self._wanted is not asked_for, BRIEF_WAIT_S)  # noqa: B023
        index, self._wanted = self._wanted, None
        self._models = {key: self._models[key] for key in index.keys}
        self._receive(ObjectModels(index.feature_version, tuple(self._models.values())))
