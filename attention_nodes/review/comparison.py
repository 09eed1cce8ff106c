"""What has changed since an earlier evaluation."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_nodes.core.errors import AttentionError
from attention_nodes.review.scores import Point

_COMPARED = ("found@1", "found@3", "precision", "recall", "f1", "ap", "switches")


@dataclass(frozen=True)
class Result:
    figures: dict[str, dict[str, float]]  # by object
    mistakes: Counter[tuple[str, str, str]]  # by kind, label and place
    curve: list[Point]

    @staticmethod
    def of(document: Any) -> Result:
        rows = {**document["objects"], "(all)": document["all"]}
        figures = {
            name: {key: float(value) for key, value in row.items() if value is not None} for name, row in rows.items()
        }
        places = (
            (one["kind"], one["label"], Path(str(one.get("file", one.get("frame")))).name) for one in document["errors"]
        )
        curve = [Point(*(float(one[name]) for name in Point._fields)) for one in document["curve"]]
        return Result(figures, Counter(places), curve)

    @staticmethod
    def read(path: Path) -> Result:
        try:
            return Result.of(json.loads(path.read_bytes()))
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise AttentionError(
                f"{path} is not a result ({error!r}); give a file that `evaluate --json` wrote"
            ) from error


def changes(before: Result, after: Result) -> Iterator[str]:
    old, new = before.figures["(all)"], after.figures["(all)"]
    if any(old.get(key) != new.get(key) for key in ("searches", "boxes")):
        yield "the earlier result is of other labels or objects, so the figures are not alike"
    for name, row in after.figures.items():
        earlier = before.figures.get(name, {})
        if keys := [key for key in _COMPARED if key in row and key in earlier]:
            yield f"{name}: " + ", ".join(
                f"{key} {row[key] - earlier[key]:+.{3 * (key != 'switches')}f}" for key in keys
            )
    gone, come = (before.mistakes - after.mistakes).total(), (after.mistakes - before.mistakes).total()
    yield f"errors that have gone: {gone}; new ones: {come}"
