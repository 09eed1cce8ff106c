"""The map's entries and surveys as rows of JSON. The memory folder keeps them, and they cross between nodes."""

from __future__ import annotations

import base64
import dataclasses
import functools
import json
import types
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.core.messages import MapRow
from attention_nodes.core.survey import Survey
from attention_nodes.object_map.entry import Entry

_field_types: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def entry_row(entry: Entry, animate: bool) -> MapRow:
    """The thumbnail goes beside the document, since it is not always to be stored."""
    document = {name: value for name, value in vars(entry).items() if name != "thumbnail_jpeg"}
    surveys, frame_id = tuple({one.survey for one in entry.aspects}), entry.place.frame_id if entry.place else ""
    return MapRow(
        entry.key, json.dumps(document, default=_plain), True, frame_id, surveys, entry.thumbnail_jpeg, animate
    )


def survey_row(key: str, survey: Survey) -> MapRow:
    return MapRow(key, json.dumps(survey, default=_plain))


def read_row(row: MapRow) -> Entry | Survey:
    """Raises ValueError, LookupError or TypeError for a damaged one."""
    value: Entry | Survey = _typed(Entry if row.is_entry else Survey, json.loads(row.document))
    if isinstance(value, Entry):
        value.thumbnail_jpeg, value.restored = row.thumbnail_jpeg, value.restored or row.restored
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):  # as in a user's calibration
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    return {one.name: getattr(value, one.name) for one in dataclasses.fields(value)}


def _typed(kind: Any, value: Any) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind == Array:
        return np.frombuffer(base64.b64decode(value[2]), value[0]).reshape(value[1])
    if origin in (typing.Union, types.UnionType):
        return None if value is None else _typed(parts[0], value)
    if origin is dict:
        return {key: _typed(parts[1], one) for key, one in dict(value).items()}
    if origin:
        return origin(_typed(parts[0], one) for one in value)
    if dataclasses.is_dataclass(kind):
        return typing.cast("Any", kind)(
            **{name: _typed(_field_types(kind)[name], one) for name, one in dict(value).items()}
        )
    if issubclass(kind, tuple):
        return kind(*map(_typed, _field_types(kind).values(), value))
    return kind(value)
