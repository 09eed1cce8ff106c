"""The `learn_words` action of the biasing node."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from task_attention.action import LearnWords
from task_attention.msg import InternalWordModel

from attention_nodes.core.errors import AttentionError, Code, Ending
from attention_nodes.core.messages import Recipe
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import from_message, to_message
from attention_nodes.nodes.common.leases import ServedGoal
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.words.stage import Words


class WordServer:
    """Trains on a thread of its own, so that teaching does not wait for it. Goals take their turn."""

    def __init__(self, node: StageNode, words: Words, share: Callable[[], Awaitable[None]]) -> None:
        self._node, self._words, self._share = node, words, share
        self._trainer = ThreadPoolExecutor(max_workers=1)
        self._models = node.create_publisher(InternalWordModel, "internal/word_model", qos.LATCHED)
        node.offer(LearnWords, "learn_words", self._learn)
        self.publish_model()

    def publish_model(self) -> None:
        def publish() -> None:
            self._models.publish(to_message(InternalWordModel, self._words.model()))

        self._trainer.submit(self._node.attempt, publish, "frames cannot be annotated")

    async def _learn(self, goal: ServedGoal, result: Any) -> Ending:
        reported = -1.0

        def progress(share: float) -> None:
            nonlocal reported
            if ending := goal.interruption():
                raise AttentionError(f"{ending[1]}; what was learned before stays", ending[0])
            if share >= min(reported + 0.01, 1):
                goal.publish_feedback(LearnWords.Feedback(progress=float(reported := share)))

        job = self._trainer.submit(self._words.learn, from_message(Recipe, goal.request), progress)
        learned = await self._node.result_of(job)
        result.words, result.warnings = learned.words, learned.warnings
        self.publish_model()
        await self._share()
        return Code.OK, "; ".join([f"learned {len(result.words)} words", *result.warnings])
