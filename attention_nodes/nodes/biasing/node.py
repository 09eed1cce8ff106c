"""The biasing node."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import task_attention.msg as ros
from std_msgs.msg import String
from task_attention.srv import Caption, Forget, GetExample, InternalGetFrame, ListObjects, Teach

from attention_nodes.biasing.head_start import HeadStart
from attention_nodes.biasing.stage import Biasing, Knowledge
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.messages import LongTerm, Targets
from attention_nodes.core.process import return_freed_memory
from attention_nodes.core.task import Target
from attention_nodes.io.ros_messages.fields import fields_of
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.long_term.captions import checked_caption, checked_words
from attention_nodes.long_term.catalogue import add_example, find_example, forget, taught_objects
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.long_term.store import Store
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.biasing.word_server import WordServer
from attention_nodes.nodes.bringup.plan import memory_folder
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.convert import filled, from_message, image_message, to_message
from attention_nodes.nodes.common.stage_node import StageNode
from attention_nodes.words.stage import Words

_Result = TypeVar("_Result")


def _is_given(image: Any) -> bool:
    return bool(image.width or image.height or len(image.data))


class BiasingNode(StageNode):
    def __init__(self) -> None:
        super().__init__("biasing")
        settings = self.settings()
        folder = memory_folder(settings.memory, self.get_namespace())
        self._store = Store(folder)
        profile = load_profile(settings)
        self._stage = Biasing(profile, self._store)
        self._standing, self._experience = self._store.saved_task(), self._store.saved_experience().to_json()
        self._targets: Targets | None = None
        self._knowledge: Knowledge | None = None
        self._revision = 0  # tells those who list the objects when to list them again
        self._worker, self._keeper = ThreadPoolExecutor(max_workers=1), ThreadPoolExecutor(max_workers=1)

        self._gains = self.create_publisher(ros.InternalGains, "internal/gains", qos.LATCHED)
        self._models = self.create_publisher(ros.InternalObjectModels, "internal/object_models", qos.LATCHED)
        self._long_term = self.create_publisher(ros.InternalLongTerm, "internal/long_term", qos.LATCHED)
        # Before the services exist, so that a client that has found them finds a system that is ready.
        self.get_logger().info(f"learning {len(self._store.examples)} examples from {folder}")
        self._head_start, self._cached = HeadStart(self._store, profile.version), self._stage.learned
        self._share(self._head_start.load() or self._stage.knowledge())
        self._worker.submit(profile.learner.warm_up)
        self._relearning = self.every(0.1, self._relearn, self.waiting_group)
        self.every(1.0, lambda: self._stage.learned is self._cached or self._worker.submit(self._cache_knowledge))
        self._keeps_state = self._store.folder.claim()
        if not self._keeps_state:
            self.get_logger().warning(
                f"another running system uses {folder}. What is taught is stored for both, but this one's task and "
                "experience will not outlast a restart; give it a folder of its own with memory:="
            )
        self.health.details = lambda: {
            "memory": folder,
            "examples": len(self._store.examples),
            "revision": self._revision,
        }
        remembered = self.create_publisher(String, "internal/relayed_remembered", qos.LATCHED)
        self.create_subscription(String, "internal/remembered", remembered.publish, qos.NEWEST)

        self.create_subscription(
            ros.InternalTargets, "internal/targets", self._on_targets, qos.LATCHED, callback_group=self.waiting_group
        )
        self.create_subscription(String, "internal/experience", self._on_experience, qos.NEWEST)
        self._frames = self.create_client(InternalGetFrame, "internal/get_frame")
        self.serve(Teach, "teach", self._teach)
        self.serve(ListObjects, "list_objects", self._list_objects)
        self.serve(Forget, "forget", self._forget)
        self.serve(GetExample, "get_example", self._get_example)
        self.serve(Caption, "caption", self._caption)
        self._words = WordServer(self, Words(profile, self._store), self._learn)

    def _cache_knowledge(self) -> None:
        """In the worker, where no change can fall between the check and the saving."""
        if self._stage.learned is not self._cached and self._stage.is_ready_for(self._sought):
            self._head_start.save(self._stage.learned)
            self._cached = self._stage.learned
            return_freed_memory()

    async def _relearn(self) -> None:
        self._relearning.cancel()
        await self._learn()

    def _share(self, knowledge: Knowledge) -> None:
        if knowledge is not self._knowledge:
            self._knowledge = knowledge
            self._models.publish(to_message(ros.InternalObjectModels, knowledge.models))
            self._publish_gains()
        self._revision += 1
        self._publish_long_term()

    def _publish_gains(self) -> None:
        if self._targets and self._knowledge:
            self._gains.publish(to_message(ros.InternalGains, self._knowledge.gains_for(self._targets)))

    def _publish_long_term(self) -> None:
        long_term = LongTerm(
            self._standing,
            self._experience,
            tuple(taught_objects(self._store)),
            self._store.vocabulary.learned.neighbours,
        )
        self._long_term.publish(to_message(ros.InternalLongTerm, long_term))

    async def _on_targets(self, message: Any) -> None:
        self._targets = from_message(Targets, message)
        self._publish_gains()
        if self._targets.standing != self._standing:
            self._standing = self._targets.standing
            self._keep("task", lambda: self._store.save_task(self._standing))
        if not self._stage.is_ready_for(self._sought):  # a word's gains are learned when it is first sought
            await self._learn()

    @property
    def _sought(self) -> tuple[Target, ...]:
        return self._targets.current.targets if self._targets else ()

    def _on_experience(self, message: Any) -> None:
        self._experience = message.data
        self._keep("experience", lambda: self._store.save_experience(self._experience))

    def _keep(self, what: str, save: Callable[[], None]) -> None:
        def try_to_save() -> None:
            try:
                save()
            except Exception as error:
                self.complain(f"the {what} will not outlast a restart: {self.explain(error)[1]}")

        self._publish_long_term()
        if self._keeps_state:
            self._keeper.submit(try_to_save)

    async def _change(self, change: Callable[[], _Result]) -> _Result:
        """Changes the store and learns from it in the worker, while this thread goes on answering.

        In two jobs, so that the changes that are waiting are all stored first, and one fit serves them all.
        """
        result = await self.result_of(self._worker.submit(change))
        await self._learn()
        return result

    async def _learn(self) -> None:
        await self.result_of(self._worker.submit(lambda: self._stage.knowledge(self._sought)))
        self._share(self._stage.learned)  # not the job's own, which a later job may have overtaken

    async def _picture(self, request: Any) -> Array:
        picture = request.image
        if not _is_given(picture):
            picture = (await self.ask(self._frames, InternalGetFrame.Request(stamp=request.stamp), "salience")).image
        elif stamp_ns(request.stamp):
            raise AttentionError("the request has both an image and a stamp; give one, or neither for the latest frame")
        return decode_image(picture)

    async def _teach(self, request: Any, reply: Any) -> str:
        image, boxes = await self._picture(request), [from_message(Box, box) for box in request.boxes]
        mask = decode_image(request.mask).max(axis=2) if _is_given(request.mask) else None
        teaching = checked_teaching(
            request.name, image, boxes, mask, request.parent, request.instance, request.negative
        )
        reply.example_id = await self._change(lambda: add_example(self._store, teaching))
        return f"{'corrected' if request.negative else 'taught'} {request.name!r} as example {reply.example_id}"

    async def _caption(self, request: Any, reply: Any) -> str:
        words = checked_words(request.words)
        captioned = checked_caption(await self._picture(request), words)
        await self._change(lambda: self._store.add_captions([captioned]))
        reply.captions = len(self._store.vocabulary.captions)
        return f"stored the caption {', '.join(words)}"

    async def _get_example(self, request: Any, reply: Any) -> str:
        example = find_example(self._store, request.name, request.example_id)
        filled(
            reply, {"image": image_message(self._store.picture(example.picture), {}), "boxes": fields_of(example.boxes)}
        )
        return ""

    async def _list_objects(self, request: Any, reply: Any) -> str:
        reply.objects = [to_message(ros.TaughtObject, one) for one in taught_objects(self._store)]
        return f"{len(reply.objects)} objects"

    async def _forget(self, request: Any, reply: Any) -> str:
        reply.examples_removed = await self._change(
            lambda: forget(self._store, request.name, request.example_id or None)
        )
        self._words.publish_model()
        return f"forgot {f'example {request.example_id} of ' if request.example_id else ''}{request.name!r}"
