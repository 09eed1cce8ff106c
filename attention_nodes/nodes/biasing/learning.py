"""Learning in the background of the biasing node, and handing the results to salience and recognition."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from task_attention.msg import InternalGains, InternalModelIndex, InternalObjectModel
from task_attention.srv import InternalGetModels

from attention_nodes.biasing.stage import Backlog, Biasing, Knowledge
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.messages import Targets
from attention_nodes.core.model import Profile
from attention_nodes.core.process import return_freed_memory
from attention_nodes.long_term.store import Store
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import to_message
from attention_nodes.nodes.common.stage_node import StageNode

_Result = TypeVar("_Result")
_LOG_EVERY_S = 5.0
_WARM_UP_AFTER_S = 8.0  # sooner, it would take the processor from the first find


class Learning:
    """One worker takes changes to the store and steps of learning in turn, while the node goes on answering."""

    def __init__(self, node: StageNode, profile: Profile, store: Store, first: Collection[str]) -> None:
        """`first` are the objects to learn first, until working memory has sent its targets."""
        self._node, self._stage, self._first = node, Biasing(profile, store), first
        self._warm_up, self._worker = profile.learner.warm_up, ThreadPoolExecutor(max_workers=1)
        self._knowledge: Knowledge | None = None
        self.targets: Targets | None = None
        self._learned_for: Targets | None = None
        self._published: tuple[Knowledge, Targets] | None = None
        self.backlog, self.failure = Backlog(done=False), ""
        self._finishing, self._logged_at = False, 0.0
        self._gains = node.create_publisher(InternalGains, "internal/gains", qos.LATCHED)
        self._index = node.create_publisher(InternalModelIndex, "internal/model_index", qos.LATCHED)
        node.create_service(InternalGetModels, "internal/get_models", self._get_models)
        self._wake = node.create_guard_condition(self._finish, node.waiting_group)
        self._wake.trigger()
        if not node.settings().detector:  # beside one, nothing may ever be taught, and no weights needed
            self._idle = node.every(_WARM_UP_AFTER_S, self._get_ready_to_teach)

    @property
    def progress(self) -> str:
        """Empty unless there are pictures to read or objects without a model."""
        backlog = self.backlog
        if backlog.unread:
            return f"learning: {backlog.pictures - backlog.unread} of {backlog.pictures} pictures are read"
        return f"learning: {len(backlog.unlearned)} objects are left to fit" if backlog.unlearned else ""

    async def run(self, change: Callable[[], _Result]) -> _Result:
        return await self._node.result_of(self._worker.submit(change))

    async def advice(self, example_id: int) -> list[str]:
        try:
            return await self.run(lambda: self._stage.advice(example_id))
        except AttentionError:  # it has been forgotten meanwhile
            return []

    async def set_targets(self, targets: Targets) -> None:
        self.targets, self._first = targets, ()
        self._publish_gains()
        await self.learn(_names(targets))

    async def learn(self, names: Collection[str] = ()) -> None:
        """Until all is learned; or, where many pictures are unread, until these objects are."""
        wanted = set(names)
        while not (backlog := await self._step(wanted)).done:
            if (backlog.unread or backlog.unlearned) and wanted.isdisjoint(backlog.unlearned):
                break
        self._wake.trigger()

    async def _finish(self) -> None:
        if self._finishing:
            return
        self._finishing = True
        try:
            while not (await self._step()).done:
                if self.progress and time.monotonic() > self._logged_at + _LOG_EVERY_S:
                    self._logged_at = time.monotonic()
                    self._node.get_logger().info(self.progress)
        finally:
            self._finishing = False
        if self._logged_at:
            self._logged_at = 0.0
            self._node.get_logger().info(f"all {self.backlog.pictures} pictures are learned")
        self._worker.submit(return_freed_memory)

    def _get_ready_to_teach(self) -> None:
        self._node.destroy_timer(self._idle)
        self._worker.submit(self._warm_up)

    async def _step(self, first: Collection[str] = ()) -> Backlog:
        def step() -> tuple[Targets | None, Backlog]:
            targets = self.targets  # the newest, as of the worker's turn
            self.backlog = self._stage.step(targets.current.targets if targets else (), {*first, *self._first})
            return targets, self.backlog

        try:
            (targets, backlog), self.failure = await self.run(step), ""
        except Exception as error:
            self.failure = f"learning has stopped: {self._node.explain(error)[1]}"
            raise
        if targets is self.targets and backlog.unlearned.isdisjoint(_names(targets)):
            self._learned_for = targets
        # Not the step's own, which a later step may have overtaken. Nor nothing at all, just after a restart.
        if (knowledge := self._stage.learned) is not self._knowledge and (knowledge.gains or backlog.done):
            self._knowledge, models = knowledge, knowledge.models
            keys = [model.key for model in models.models]
            self._index.publish(InternalModelIndex(feature_version=models.feature_version, keys=keys))
        self._publish_gains()
        return backlog

    def _publish_gains(self) -> None:
        """Not before the targets are learned, so that results with a task's id are of a search for that task."""
        knowledge, targets = self._knowledge or self._stage.learned, self.targets
        if targets is None or (self._published and self._published[0] is knowledge and self._published[1] is targets):
            return
        gains = knowledge.gains_for(targets)
        if len(gains.models) == len(_names(targets)) or self._learned_for is targets:
            self._published = knowledge, targets
            self._gains.publish(to_message(InternalGains, gains))

    def _get_models(self, request: Any, reply: Any) -> Any:
        models, keys = self._knowledge.models.models if self._knowledge else (), set(request.keys)
        reply.success, reply.models = True, [to_message(InternalObjectModel, one) for one in models if one.key in keys]
        return reply


def _names(targets: Targets | None) -> list[str]:
    return [target.name for target in targets.current.targets if not target.words] if targets else []
