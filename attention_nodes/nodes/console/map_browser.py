"""One browser's question to the map, and the entry that it has chosen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attention_nodes.console.map_parts import evidence_part, floor_part, place_part, thing_part
from attention_nodes.console.pictures import jpeg_url, photo_url
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.geometry import Box, grown
from attention_nodes.core.images import THUMBNAIL_CONTEXT
from attention_nodes.core.results import Photo, Recollection
from attention_nodes.core.task import Keyword
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.client.pending import Pending
from attention_nodes.nodes.console.lessons import corrected, taught
from attention_nodes.nodes.console.state import reading_in

_MOST_PLACES = 8  # the best; more would hide the things on the plan
_ROW_SIDE = 200  # pixels


class MapBrowser:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._things: dict[int, Recollection] = {}  # as the page has them
        self._pictured: dict[int, int] = {}  # for each listed thing, its last sighting when the page got its picture
        self._chosen: tuple[Recollection, Photo | None] | None = None  # with the picture that the user sees

    def parts(self, question: str, rows: int) -> dict[str, Any]:
        """With no question, all things answer. `rows` is how many answers the page lists."""
        everything, caveat = self._where_is("")
        answers = everything
        refusal = reading = ""
        if question:
            try:
                answers, caveat = self._where_is(question)
                reading = reading_in(self._client.explain(question, [Keyword(question)]))
            except AttentionError as error:
                answers, refusal = [], str(error)
        self._things = {one.id: one for one in (*everything, *answers)}
        habits = self._client.list_habits(question) if question and not refusal else []
        return {
            "things": list(map(thing_part, self._things.values())),
            "answers": [one.id for one in answers],
            "refusal": refusal,
            "caveat": caveat,
            "reading": reading,
            "habits": [{"label": one.label, "where": one.where, "finds": one.finds, "of": one.total} for one in habits],
            "pictures": self._new_pictures(answers[: max(rows, 0)]),
            **self._search("" if refusal else question),
        }

    def choose(self, entry_id: int) -> dict[str, Any]:
        if (thing := self._things.get(entry_id)) is None:
            raise AttentionError(f"the thing #{entry_id} is no longer remembered", Code.NOT_FOUND)
        self._chosen = thing, (photo := _photo_in(self._client.start.get_surroundings(entry_id)))
        pictures = {"surroundings": photo_url(photo) if photo else "", "close_up": jpeg_url(thing.thumbnail_jpeg)}
        return thing_part(thing) | evidence_part(thing) | pictures

    def name(self, entry_id: int, name: str) -> object:
        thing, surroundings = self._the_chosen(entry_id)
        photo = _required(surroundings or _close_up(thing))
        return taught(self._client, name, photo.image, [photo.box])

    def correct(self, entry_id: int) -> object:
        """By the map's own picture, since a correction touches only the entries that look like it."""
        thing, surroundings = self._the_chosen(entry_id)
        photo = _required(_close_up(thing) or surroundings)
        return corrected(self._client, thing.label, photo.image, photo.box)

    def _the_chosen(self, entry_id: int) -> tuple[Recollection, Photo | None]:
        if not self._chosen or self._chosen[0].id != entry_id:
            raise AttentionError("that picture is gone, as the connection was lost; choose the thing again")
        return self._chosen

    def _where_is(self, question: str) -> tuple[list[Recollection], str]:
        """With what the robot adds when its answer is incomplete, as it is while grounding is silent."""
        (request := self._client.start.where_is(question)).wait()
        return ([], "") if request.code is Code.NOT_FOUND else (request.result(), request.message.partition(", ")[2])

    def _search(self, question: str) -> dict[str, Any]:
        """Where to look for what is asked about, or else for the task."""
        try:
            places = self._client.where_to_look(question or None, with_plan=True)
        except AttentionError as error:  # the things can be listed all the same
            return {"places": [], "summary": str(error), "floor": None}
        floor = places.plan and floor_part(places.plan)
        return {"places": list(map(place_part, places[:_MOST_PLACES])), "summary": places.summary, "floor": floor}

    def _new_pictures(self, listed: Sequence[Recollection]) -> dict[int, str]:
        due = [one for one in listed if self._pictured.get(one.id) != one.last_seen_ns]
        requests = [self._client.start.get_surroundings(one.id) for one in due]
        photos, self._pictured = list(map(_photo_in, requests)), {one.id: one.last_seen_ns for one in listed}
        return {
            one.id: photo_url(photo, _ROW_SIDE) if photo else jpeg_url(one.thumbnail_jpeg)
            for one, photo in zip(due, photos, strict=True)
        }


def _photo_in(request: Pending[Photo]) -> Photo | None:
    request.wait()
    return None if request.code is Code.NOT_FOUND else request.result()


def _close_up(thing: Recollection) -> Photo | None:
    if (image := thing.thumbnail) is None:
        return None
    return Photo(thing.thumbnail_jpeg, grown(Box(0, 0, *image.shape[1::-1]), 1 / THUMBNAIL_CONTEXT))


def _required(photo: Photo | None) -> Photo:
    if photo is None:
        raise AttentionError("there is no picture of it; show it to the camera, and draw a box there")
    return photo
