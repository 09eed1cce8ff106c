"""Keeping the standing task free of repeats, and of words that nothing answers any more."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from attention_nodes.core.phrases import plain
from attention_nodes.core.task import INSTANCE_MARK, Keyword, checked_name
from attention_nodes.nodes.client.client import Client
from attention_nodes.nodes.console.watcher import Watcher


def without_repeats(keywords: Sequence[Keyword], client: Client) -> tuple[list[Keyword], list[tuple[str, str]]]:
    """Also returns each name that is left out, with the one that it repeats. Known names are never the same."""
    texts = [plain(checked_name(one.name)) for one in keywords]
    known = {one.name for one in client.list_keywords()} if len(set(texts)) < len(texts) else set()
    first: dict[str, Keyword] = {}
    kept, repeats = [], []
    for keyword, text in zip(keywords, texts, strict=True):
        other = first.setdefault(text, keyword)
        if other is keyword or keyword.name in known or INSTANCE_MARK in text:
            kept.append(keyword)
        else:
            repeats.append((keyword.name, other.name))
    return kept, repeats


@contextmanager
def dropping_what_goes(client: Client, watcher: Watcher) -> Iterator[None]:
    """An object that goes in the block leaves the standing task, with the classes that only it answered."""
    before = {one.name for one in client.list_keywords()}
    yield
    gone = before - {one.name for one in client.list_keywords()}
    if task := watcher.task("standing_task"):
        kept = [one for one in task.keywords if gone.isdisjoint({one.name, one.name.rpartition(INSTANCE_MARK)[0]})]
        if len(kept) < len(task.keywords):
            client.set_task(kept, task.region if kept else None)
