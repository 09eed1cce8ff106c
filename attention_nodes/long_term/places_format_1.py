"""The migration of format 1, which kept the places in one JSON file."""

from __future__ import annotations

import base64
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from attention_nodes.core.cuboids import Cuboid
from attention_nodes.core.geometry import Box
from attention_nodes.core.messages import MapRow
from attention_nodes.core.optics import Position, Vector
from attention_nodes.core.results import Detection
from attention_nodes.long_term.folder import digest
from attention_nodes.object_map.documents import entry_row
from attention_nodes.object_map.entry import Entry, Evidence
from attention_nodes.object_map.site import Site

PLACES = "places.json"


def stored_places(document: Any, taught: Collection[str]) -> list[tuple[MapRow, bool]]:
    """Each with whether it is in a frame that was called stable."""
    stable = [(one, True) for own in dict(document["stable"]).values() for one in own]
    places = [*stable, *((one, False) for one in document["others"])]
    return [(entry_row(_entry(one, taught), False), lasting) for one, lasting in places]


def _entry(document: Any, taught: Collection[str]) -> Entry:
    last, own, size = document["last"], document["evidence"], max(document["extent"])
    position, bearing = last["position"] and Position(*last["position"]), last["bearing"] and Vector(*last["bearing"])
    found = Detection(**last | {"box": Box(*last["box"]), "position": position, "bearing": bearing})
    counts = own["sightings"], own["total_score"], own["best_score"], own["instance"]
    centres = np.array(own["points"] or [position[:3]]) if size else np.zeros((1, 3))
    middle = np.median(centres, axis=0, keepdims=True)
    return Entry(
        found,
        own["first_seen_ns"],
        time.time(),
        key=digest(repr(document).encode()),
        labels={found.label: Evidence(found.label in taught, *counts)},
        place=Site(position.frame_id, middle + np.array([[-size / 2], [size / 2]]), centres, middle) if size else None,
        cuboids=[Cuboid.of(numbers, frame_id) for frame_id, *numbers in own["cuboids"]],
        thumbnail_jpeg=base64.b64decode(own["thumbnail_jpeg"], validate=True),
        seen_from=own["seen_from"] and Position(*own["seen_from"]),
    )
