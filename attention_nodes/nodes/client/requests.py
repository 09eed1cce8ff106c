"""The client's verbs. Each returns a handle at once; `Client` makes the blocking ones from them."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rclpy.parameter import Parameter

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.geometry import Box
from attention_nodes.core.images import Array, checked_image
from attention_nodes.core.optics import Position
from attention_nodes.core.places import Habit, Places
from attention_nodes.core.results import (
    Detection,
    Explanation,
    LearnedWords,
    Photo,
    Recollection,
    TaughtObject,
    TaughtViews,
    Track,
)
from attention_nodes.core.settings import Settings
from attention_nodes.core.task import (
    Keyword,
    Keywords,
    Region,
    as_keywords,
    check_labels,
    checked_box,
    checked_keywords,
    checked_name,
    checked_region,
    checked_showing_time,
)
from attention_nodes.io.ros_messages.fields import fields_of, time_fields
from attention_nodes.io.ros_messages.images import decode_image
from attention_nodes.nodes.client.calls import Effect
from attention_nodes.nodes.client.connection import Connection
from attention_nodes.nodes.client.pending import Pending, PendingGoal
from attention_nodes.nodes.client.progress import FindProgress, StoredCaption, TeachingProgress
from attention_nodes.nodes.common.convert import from_message, image_message, places_of, recollection_of
from attention_nodes.nodes.common.find_fields import needs_fields
from attention_nodes.working_memory.follow_goal import checked_duration
from attention_nodes.working_memory.needs import Needs, check_amount, is_id

Names = str | Iterable[str] | Keywords  # a plain name has the default relevance
Area = Sequence[float] | str | Region | None  # a box or a named region


def _keyword_fields(given: Names) -> dict[str, Any]:
    keywords: Any = [given] if isinstance(given, str) else given
    if isinstance(keywords, Iterable) and not isinstance(keywords, Mapping):
        keywords = [Keyword(one) if isinstance(one, str) else one for one in keywords]
    return {"keywords": fields_of(checked_keywords(as_keywords(keywords)))}


def _task_fields(keywords: Names, region: Area) -> dict[str, Any]:
    return {**_keyword_fields(keywords), "region": fields_of(checked_region(region))}


def _picture_fields(image: Array | None) -> dict[str, Any]:
    return {} if image is None else {"image": image_message(checked_image(image), {})}


def _label_fields(name: str, parent: str, instance: str) -> dict[str, Any]:
    return {
        "name": checked_name(name),
        "parent": parent and checked_name(parent),
        "instance": instance and checked_name(instance),
    }


def _checked_id(given: Any, what: str) -> int:
    if not is_id(given) or not given:
        raise AttentionError(f"{given!r:.60} is not the id of {what}; give a whole number above 0")
    return int(given)


def _checked_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, str):
        raise AttentionError(f"the caption {words!r} is one text; give a list of words")
    return list(map(checked_name, words))


def _found(result: Any) -> list[Detection]:
    pairs = zip(result.found, result.instances, strict=True)
    return [replace(from_message(Detection, one), instance=instance or None) for one, instance in pairs]


def _find_progress(feedback: Any) -> FindProgress:
    found = [from_message(Detection, one) for one in feedback.found]
    return FindProgress(feedback.frames, feedback.elapsed, found, list(feedback.missing))


def _track(message: Any) -> Track:
    return from_message(Track, message.track)


def _teaching_progress(feedback: Any) -> TeachingProgress:
    views = [decode_image(one.thumbnail) for one in feedback.views]
    return TeachingProgress(feedback.progress, _track(feedback) if feedback.track.id else None, views)


class Requests:
    """Input that is plainly bad raises `AttentionError` at once. Any other failure is the handle's."""

    def __init__(self, connection: Connection) -> None:
        self._request, self._goal = connection.request, connection.goal
        self._advice: dict[int, list[str]] = {}

    def find(
        self,
        keywords: Names,
        region: Area = None,
        find_all: bool = False,
        timeout_s: float = 10.0,
        *,
        count: int = 1,
        exclude: Iterable[int] = (),
        positioned: bool = False,
        within: float = 0.0,
        near: Position | None = None,
        volume: Cuboid | None = None,
        still_for: float = 0.0,
        max_age: float = 0.0,
        alongside: bool = False,
        hold_for: float = 3.0,
    ) -> PendingGoal[list[Detection], FindProgress]:
        """Search once. The options are the fields of the `find` action, in metres and seconds.

        Only `hold_for` has another default, so that what is found can be followed by its id.
        """
        check_amount(timeout_s, "timeout_s", "seconds", "to wait without limit")
        ids = tuple(exclude) if isinstance(exclude, Iterable) else (exclude,)
        needs = Needs(find_all, count, ids, positioned, within, near, volume, still_for, max_age, hold_for)
        fields = _task_fields(keywords, region) | needs_fields(needs)
        fields |= {"timeout": float(timeout_s), "alongside": bool(alongside)}
        return self._goal("find", fields, _found, _find_progress, Effect.SEARCH)

    def follow(
        self, target: Sequence[float] | int, duration_s: float = 0.0, *, stamp_ns: int = 0
    ) -> PendingGoal[Track, Track]:
        """Hold a track by its id, or a box of the latest or the stamped frame. A duration of 0 is until it is lost."""
        fields: dict[str, Any] = {"duration": float(checked_duration(duration_s)), "stamp": time_fields(int(stamp_ns))}
        if isinstance(target, numbers.Integral):
            fields["track_id"] = _checked_id(target, "a track")
        else:
            fields["box"] = fields_of(checked_box(target))
        return self._goal("follow", fields, _track, _track, Effect.SEARCH)

    def where_is(self, name: str = "") -> Pending[list[Recollection]]:
        """The surest first. The handle ends with `NOT_FOUND` if nothing of that name is remembered."""
        fields = {"name": name and checked_name(name)}
        return self._request("where_is", fields, lambda reply: list(map(recollection_of, reply.objects)))

    def where_to_look(self, keywords: Names | None = None, *, with_plan: bool = False) -> Pending[Places]:
        """For the keywords or the current task, the best next place first. There is none if all has been searched."""
        return self._request(
            "where_to_look", {**_keyword_fields(keywords or {}), "with_plan": bool(with_plan)}, places_of
        )

    def list_habits(self, name: str = "") -> Pending[list[Habit]]:
        fields = {"name": name and checked_name(name)}
        return self._request("list_habits", fields, lambda reply: [from_message(Habit, one) for one in reply.habits])

    def clear_habits(self, name: str = "") -> Pending[int]:
        """Forget where things have been found before, but not where they are now. The result is how many finds went."""
        return self._clear({"name": name and checked_name(name), "habits_only": True})

    def get_surroundings(self, entry_id: int) -> Pending[Photo]:
        """A remembered thing in the picture that last showed all of it."""

        def photo(reply: Any) -> Photo:
            return Photo(bytes(reply.image.data), from_message(Box, reply.box))

        return self._request("get_surroundings", {"id": _checked_id(entry_id, "a remembered thing")}, photo)

    def clear_remembered(self, name: str | int = "") -> Pending[int]:
        """Forget where things were seen: those of a name, the one with an id, or all. The result is how many went."""
        if isinstance(name, numbers.Integral):
            return self._clear({"id": _checked_id(name, "a remembered thing")})
        return self._clear({"name": "" if name == "" else checked_name(name)})

    def set_task(self, keywords: Names, region: Area = None) -> Pending[int]:
        """Set the standing task. The result is its id."""
        fields = _task_fields(keywords, region)
        return self._request("set_task", fields, lambda reply: int(reply.task_id), Effect.REPEATABLE)

    def explain(self, entity: str, keywords: Names | None = None) -> Pending[Explanation]:
        fields = {"entity": checked_name(entity), **_keyword_fields(keywords or {})}
        return self._request("explain", fields, lambda reply: from_message(Explanation, reply.explanation))

    def list_keywords(self) -> Pending[list[Keyword]]:
        return self._request("list_keywords", {}, lambda reply: [from_message(Keyword, one) for one in reply.keywords])

    def teach(
        self,
        name: str,
        image: Array | None,
        boxes: Iterable[Sequence[float]] | None = None,
        mask: Array | None = None,
        *,
        parent: str = "",
        instance: str = "",
        negative: bool = False,
    ) -> Pending[int]:
        """With no image, from the camera's latest frame. The result is the example's id."""
        fields = _label_fields(name, parent, instance) | _picture_fields(image) | {"negative": bool(negative)}
        fields["boxes"] = fields_of([checked_box(box) for box in (() if boxes is None else boxes)])
        if mask is not None:
            fields["mask"] = image_message(np.where(mask, 255, 0).astype(np.uint8), {})
        return self._request("teach", fields, self._taught, Effect.ADDS if image is None else Effect.REPEATABLE)

    def teach_found(self, found: Detection, name: str = "", *, parent: str = "", instance: str = "") -> Pending[int]:
        """From the detection's own frame, which the system keeps for a few seconds."""
        if not isinstance(found, Detection):
            raise AttentionError(f"{found!r:.60} is not a detection; give one of those that `find` returns")
        fields = _label_fields(name or found.label, parent, instance)
        fields |= {"boxes": fields_of([found.box]), "stamp": time_fields(found.last_seen_ns)}
        return self._request("teach", fields, self._taught, Effect.REPEATABLE)

    def teach_by_following(
        self,
        name: str,
        box: Sequence[float],
        duration_s: float,
        *,
        parent: str = "",
        instance: str = "",
        stamp_ns: int = 0,
    ) -> PendingGoal[TaughtViews, TeachingProgress]:
        """Follow a box of the latest frame, or of the one with that stamp, and teach a few varied views."""
        check_labels(name, parent, instance)
        fields = _label_fields(name, parent, instance) | {"box": fields_of(checked_box(box))}
        fields |= {"duration": float(checked_showing_time(duration_s)), "stamp": time_fields(int(stamp_ns))}

        def views(result: Any) -> TaughtViews:
            return TaughtViews(list(result.example_ids), list(result.advice))

        return self._goal("teach_by_following", fields, views, _teaching_progress, Effect.ADDS)

    def advice(self, example_id: int) -> list[str]:
        """What came with the reply, for an example that this client has taught."""
        return self._advice.get(example_id, [])

    def list_objects(self) -> Pending[list[TaughtObject]]:
        return self._request(
            "list_objects", {}, lambda reply: [from_message(TaughtObject, one) for one in reply.objects]
        )

    def get_example(self, name: str, example_id: int) -> Pending[tuple[Array, list[Box]]]:
        def example(reply: Any) -> tuple[Array, list[Box]]:
            return decode_image(reply.image), [from_message(Box, box) for box in reply.boxes]

        fields = {"name": checked_name(name), "example_id": _checked_id(example_id, "an example")}
        return self._request("get_example", fields, example)

    def forget(self, name: str, example_id: int | None = None) -> Pending[str]:
        """An object, or only one of its examples. The result says what was done, and what that means for the task."""
        own_id = 0 if example_id is None else _checked_id(example_id, "an example")
        fields = {"name": checked_name(name), "example_id": own_id}
        return self._request("forget", fields, lambda reply: str(reply.message), Effect.REPEATABLE)

    def caption(self, words: Iterable[str], image: Array | None = None) -> Pending[int]:
        """With no image, of the camera's latest frame. The result is how many captions are stored."""
        fields = {"words": _checked_words(words), **_picture_fields(image)}
        effect = Effect.ADDS if image is None else Effect.REPEATABLE
        return self._request("caption", fields, lambda reply: int(reply.captions), effect)

    def list_captions(self, first: int = 0) -> Pending[tuple[list[StoredCaption], int]]:
        """Up to 50, the newest first, after passing over `first`; and how many there are."""

        def page(reply: Any) -> tuple[list[StoredCaption], int]:
            return [
                StoredCaption(one.id, list(one.words), bytes(one.thumbnail.data)) for one in reply.captions
            ], reply.total

        return self._request("list_captions", {"first": first}, page)

    def edit_caption(self, caption_id: str, words: Iterable[str]) -> Pending[None]:
        """No words removes it."""
        fields = {"id": str(caption_id), "words": _checked_words(words)}
        return self._request("edit_caption", fields, lambda _: None, Effect.REPEATABLE)

    def learn_words(
        self, *, context: bool = True, segments: bool = False, seed: int = 0
    ) -> PendingGoal[LearnedWords, float]:
        """From all stored captions. The feedback runs from 0 to 1."""
        if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**32:
            raise AttentionError(f"the seed is {seed!r}; give a whole number from 0 to {2**32 - 1}")

        def learned(result: Any) -> LearnedWords:
            return LearnedWords(list(result.words), list(result.warnings))

        fields = {"context": bool(context), "segments": bool(segments), "seed": int(seed)}
        return self._goal("learn_words", fields, learned, lambda one: float(one.progress), Effect.REPEATABLE)

    def pause(self, paused: bool = True) -> Pending[None]:
        return self._request("pause", {"paused": bool(paused)}, lambda _: None, Effect.REPEATABLE)

    def get_threshold(self) -> Pending[float]:
        fields = {"names": ["threshold"]}
        return self._request("working_memory/get_parameters", fields, lambda reply: float(reply.values[0].double_value))

    def set_threshold(self, threshold: float) -> Pending[None]:
        """Working memory hears first, so that the next goal cannot overtake the news. It tells the other nodes."""

        def check(reply: Any) -> None:
            if not reply.results[0].successful:
                raise AttentionError(reply.results[0].reason)

        value = Parameter("threshold", value=Settings(threshold=float(threshold)).threshold).to_parameter_msg()
        return self._request("working_memory/set_parameters", {"parameters": [value]}, check, Effect.REPEATABLE)

    def _clear(self, fields: dict[str, Any]) -> Pending[int]:
        return self._request("clear_remembered", fields, lambda reply: int(reply.removed), Effect.REPEATABLE)

    def _taught(self, reply: Any) -> int:
        self._advice[reply.example_id] = reply.message.splitlines()[1:]
        return int(reply.example_id)
