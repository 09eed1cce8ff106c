"""The biasing node."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import task_attention.msg as ros
from std_msgs.msg import String
from task_attention.srv import Forget, GetExample, InternalGetFrame, ListObjects, Teach

from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array
from attention_nodes.core.messages import LongTerm, Targets
from attention_nodes.core.task import Task
from attention_nodes.io.ros_messages.fields import fields_of
from attention_nodes.io.ros_messages.images import decode_image, stamp_ns
from attention_nodes.long_term.captions import word_counts
from attention_nodes.long_term.catalogue import (
    add_example,
    changed_objects,
    forget,
    shown_example,
    taught_objects,
)
from attention_nodes.long_term.examples import checked_teaching
from attention_nodes.long_term.experience import Experience
from attention_nodes.long_term.store import Store
from attention_nodes.models.profiles import load_profile
from attention_nodes.nodes.biasing.caption_server import CaptionServer
from attention_nodes.nodes.biasing.learning import Learning
from attention_nodes.nodes.biasing.map_server import MapServer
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
        self._store, profile = Store(folder, self.warn), load_profile(settings)
        self._standing, self._experience = self._store.saved.task(), self._store.saved.experience()
        self._phrases = settings.knows_words
        self._objects = taught_objects(self._store, self._phrases)
        self._revision = 0  # tells those who list the objects when to list them again
        self._saver = ThreadPoolExecutor(max_workers=1)
        self._unsaved: dict[str, Callable[[], None]] = {}
        self._saves_state = self._store.folder.claim()
        if not self._saves_state:
            self.warn(
                f"another running system uses {folder}. What is taught is stored for both, but this one's task, "
                "experience and places will not outlast a restart; give it a folder of its own with memory:="
            )
        self.get_logger().info(f"learning {len(self._store.examples)} examples from {folder}")
        self._learning = Learning(self, profile, self._store, [keyword.name for keyword in self._standing.keywords])
        self.health.details, self.health.check = self._details, self._check

        self._long_term = self.create_publisher(ros.InternalLongTerm, "internal/long_term", qos.LATCHED)
        self._share_objects()
        self._map = MapServer(self, self._store.map, self._saves_state)
        self._corrections = self.create_publisher(ros.InternalCorrection, "internal/corrections", qos.RESULTS)
        self.create_subscription(
            ros.InternalTargets, "internal/targets", self._on_targets, qos.LATCHED, callback_group=self.waiting_group
        )
        self.create_subscription(String, "internal/experience", self._on_experience, qos.NEWEST)
        self._frames = self.client_of(InternalGetFrame, "internal/get_frame")
        self.serve(Teach, "teach", self._teach)
        self.serve(ListObjects, "list_objects", self._list_objects)
        self.serve(Forget, "forget", self._forget)
        self.serve(GetExample, "get_example", self._get_example)
        self._captions = CaptionServer(self, self._store, self._picture, self._change)
        self._words = WordServer(self, Words(profile, self._store), self._learn)

    def _details(self) -> dict[str, object]:
        backlog = self._learning.backlog
        return {
            "memory": self._store.folder.path,
            "profile": self.settings().profile,
            "captions": len(self._store.vocabulary.captions),
            "examples": len(self._store.examples),
            "revision": self._revision,
            "pictures_to_read": backlog.unread,
            "objects_to_fit": len(backlog.unlearned),
        }

    def _check(self) -> str:
        for what, save in self._unsaved.copy().items():
            self._save(what, save)
        self._store.require_index()
        if self._shared != (self._store.examples, self._store.vocabulary):  # learning met another process's change
            self._share_objects()
        if self._learning.failure:
            raise AttentionError(self._learning.failure)
        return next(iter(self._store.damage.notes), self._learning.progress)

    def _share_objects(self) -> None:
        self._shared = self._store.examples, self._store.vocabulary
        before, self._objects = self._objects, taught_objects(self._store, self._phrases)
        self._experience.forget(changed_objects(before, self._objects))
        self._revision += 1
        self._publish_long_term()

    def _publish_long_term(self) -> None:
        experience, neighbours = json.dumps(self._experience.to_document()), self._store.vocabulary.learned.neighbours
        long_term = LongTerm(self._standing, experience, tuple(self._objects), neighbours)
        self._long_term.publish(to_message(ros.InternalLongTerm, long_term))

    async def _on_targets(self, message: Any) -> None:
        targets = from_message(Targets, message)
        if targets.standing != self._standing:
            self._standing = targets.standing
            self._publish_long_term()
            self._save("task", lambda: self._store.saved.save_task(self._standing))
        await self._learning.set_targets(targets)

    def _on_experience(self, message: Any) -> None:
        self._experience = Experience.from_document(json.loads(message.data))
        self._publish_long_term()
        self._save("experience", lambda: self._store.saved.save_experience(self._experience.to_document()))

    def _save(self, what: str, save: Callable[[], None]) -> None:
        """What fails is tried again at each check, with what is newest by then."""

        def until_saved() -> None:
            self._unsaved[what] = save
            save()
            del self._unsaved[what]

        if self._saves_state:
            self._saver.submit(self.attempt, until_saved, f"the {what} is not saved yet")

    async def _change(self, change: Callable[[], _Result], name: str = "") -> _Result:
        """In two jobs, so that the changes that are waiting are all stored first, and one fit serves them all."""
        result = await self._learning.run(change)
        await self._learn(name)
        return result

    async def _learn(self, name: str = "") -> None:
        self._share_objects()
        await self._learning.learn([name])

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
        reply.example_id = await self._change(lambda: add_example(self._store, teaching, self._phrases), teaching.name)
        for correction in teaching.corrections:  # only now, or the old model would find the same thing again
            self._corrections.publish(to_message(ros.InternalCorrection, correction))
        done = f"{'corrected' if request.negative else 'taught'} {request.name!r} as example {reply.example_id}"
        return "\n".join([done, *await self._learning.advice(reply.example_id)])

    async def _get_example(self, request: Any, reply: Any) -> str:
        image, boxes = shown_example(self._store, request.name, request.example_id)
        filled(reply, {"image": image_message(image, {}), "boxes": fields_of(boxes)})
        return ""

    async def _list_objects(self, request: Any, reply: Any) -> str:
        reply.objects = [to_message(ros.TaughtObject, one) for one in taught_objects(self._store, self._phrases)]
        return f"{len(reply.objects)} objects"

    async def _forget(self, request: Any, reply: Any) -> str:
        task = self._learning.targets.current if self._learning.targets else Task()
        captions = 0 if request.example_id else word_counts(self._store.vocabulary.captions).get(request.name)
        reply.examples_removed = await self._change(
            lambda: forget(self._store, request.name, request.example_id or None)
        )
        self._words.publish_model()
        done = f"forgot {f'example {request.example_id} of ' if request.example_id else ''}{request.name!r}"
        done += f", and took it out of {captions} of the captions" * bool(captions)
        return "; ".join(filter(None, [done, task.emptiness([one.name for one in self._objects])]))
