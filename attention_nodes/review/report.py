"""One self-contained page of the events. It has no script, and all that users have named is escaped."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from attention_nodes.core.english import counted
from attention_nodes.core.task import UNKNOWN
from attention_nodes.review.search import EVENTS, Part, SearchPlan, Summary

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _events(parts: Sequence[Part]) -> Iterator[tuple[str, Part, Any]]:
    """With their anchors. They are read again for each use, so that the thumbnails are never all in memory."""
    return ((f"e{n}-{m}", part, event) for n, part in enumerate(parts) for m, event in enumerate(part.read(EVENTS)))


def report_page(search: SearchPlan, parts: Sequence[Part]) -> Iterator[str]:
    summaries = {part: part.summary for part in parts}
    bars: dict[str, dict[tuple[Part, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    doubts = 0
    for anchor, part, event in _events(parts):
        bars[event["label"]][part, event.get("topic", "")].append(_bar(anchor, event, summaries[part]))
        doubts += event["doubtful"]
    yield (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><title>What was found</title>'
        f"<style>{Path(__file__).with_suffix('.css').read_text()}</style><h1>What was found</h1><ul>"
    )
    for part, summary in summaries.items():
        failure = f' <b class="failure">{escape(summary.failure)}</b>' * bool(summary.failure)
        searched = f"{counted(summary.processed, 'frame')} searched"
        yield f"<li>{escape(str(part.source))} <small>{searched}</small>{failure}"
    yield "</ul>" if bars else "</ul><p>Nothing was found.</p>"
    if doubts:
        yield f'<p><a href="#doubtful">Doubtful events: {doubts}</a></p>'
    if unfound := "".join(f"<li>{escape(one)}" for one in _unfound(summaries.values(), bars)):
        yield f'<section id="unfound"><h2>Sought and not found</h2><ul>{unfound}</ul></section>'
    for label, by_part in sorted(bars.items()):
        yield f"<section><h2>{escape(label)}</h2>"
        for (part, topic), own in by_part.items():
            span = f"{_clock(summaries[part].start_s)} to {_clock(summaries[part].end_s)}"
            name = escape(f"{part.source} {topic}".rstrip())
            yield f'{name} <small>{span}</small><div class="timeline">{"".join(own)}</div>'
        yield '<div class="events">'
        for anchor, part, event in _events(parts):
            if event["label"] == label and not event["doubtful"]:
                yield _card(anchor, event, _teaching(search, part, summaries[part], event))
        yield "</div></section>"
    if doubts:
        yield '<section id="doubtful"><h2>Doubtful</h2><p>These scored low, or were seen only for a moment.</p>'
        yield '<div class="events">'
        for anchor, part, event in _events(parts):
            if event["doubtful"]:
                yield _card(anchor, event, _teaching(search, part, summaries[part], event))
        yield "</div></section>"


def _unfound(summaries: Iterable[Summary], found: Collection[str]) -> Iterator[str]:
    """Each keyword with no find in any recording. Of a class or a list that has some, the members that have none."""
    sought: dict[str, set[str]] = defaultdict(set)
    for summary in summaries:
        for keyword, labels in summary.sought.items():
            sought[keyword].update(labels)
    for keyword, own in sought.items():
        if own.isdisjoint(found):
            yield keyword
        elif missing := sorted(own.difference(found)):
            yield f"{', '.join(missing)} (for {keyword})"


def _bar(anchor: str, event: Any, summary: Summary) -> str:
    whole = (summary.end_s - summary.start_s) or 1
    place = f"left:{(event['start'] - summary.start_s) / whole:.2%};width:{(event['end'] - event['start']) / whole:.2%}"
    kind = "doubtful" * event["doubtful"]
    return f'<a href="#{anchor}" class="{kind}" style="{place}" title="{escape(_when(event))}"></a>'


def _when(event: Any) -> str:
    return " to ".join(dict.fromkeys([_clock(event["start"]), _clock(event["end"])]))


def _teaching(search: SearchPlan, part: Part, summary: Summary, event: Any) -> list[str]:
    """The command's words up to the name. Each value is joined to its option, so none is taken for one."""
    source = part.source / event["file"] if "file" in event and part.source.is_dir() else part.source
    memory, weights = (
        search.settings[name] and Path(search.settings[name]).expanduser().absolute() for name in ("memory", "weights")
    )
    options = {
        "image": source.absolute(),
        # Among several cameras, times count from the first frame of any.
        "time": "" if "file" in event or "topic" in event else str(event["best_time"]),
        "frame": str(event["best_frame"]) * ("topic" in event),
        "topic": event.get("topic", summary.topic),
        "memory": memory or "my_objects",
        "profile": search.settings["profile"],
        "weights": weights,
    }
    return [
        "attention",
        "teach",
        *(f"--{name}={value}" for name, value in options.items() if value),
        "--box",
        *map(str, event["box"]),
    ]


def _card(anchor: str, event: Any, teaching: list[str]) -> str:
    label = event["label"]
    commands = {"It is right: teach this view": [*teaching, "--", "NAME" if label == UNKNOWN else label]}
    if label != UNKNOWN:
        commands["It is wrong: correct it"] = [*teaching, "--negative", "--", label]
    notes = [
        _when(event),
        event.get("file"),
        f"score {event['best_score']:.2f}",
        event["instance"],
        event.get("camera"),
    ]
    notes.append(event["position"] and "at {x:.2f}, {y:.2f}, {z:.2f} m in {frame_id}".format(**event["position"]))
    return (
        f'<figure id="{anchor}" class="{"doubtful" * event["doubtful"]}">'
        f'<img alt="{escape(label)}" src="data:image/jpeg;base64,{event["thumbnail"]}">'
        f"<figcaption><b>{escape(label)} #{event['id']}</b> {escape(', '.join(filter(None, notes)))}"
        f"<br><small>{escape(event['input'])}</small></figcaption>"
        + "".join(
            f"<details{' open' * event['doubtful']}><summary>{title}</summary>"
            f"<code>{escape(shlex.join(words))}</code></details>"
            for title, words in commands.items()
        )
        + "</figure>"
    )
