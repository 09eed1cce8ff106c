"""The one task under which several find goals run side by side. Each goal judges the results by its own."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import zip_longest

from attention_nodes.core.task import Region, Target, Task


def joint_task(task_id: int, errands: Collection[Task]) -> Task:
    """Without its targets."""
    keywords, regions = {one.name: one for task in errands for one in task.keywords}, {one.region for one in errands}
    return Task(task_id, tuple(keywords.values()), regions.pop() if len(regions) == 1 else Region(), errand=True)


def joint_targets(errands: Iterable[Task]) -> tuple[Target, ...]:
    """Each goal is planned alone, since one's action would make a mere cue of another's person."""
    return joined(one for task in errands for one in task.targets)


def joined(given: Iterable[Target]) -> tuple[Target, ...]:
    """One for each name, the most relevant first."""
    targets: dict[str, Target] = {}
    for target in given:
        targets[target.name] = _both(targets[target.name], target) if target.name in targets else target
    return tuple(sorted(targets.values(), key=lambda one: -one.relevance))


def answers_of(target: Target) -> list[tuple[str, str]]:
    """The keywords that it satisfies, each with the instance that it insists on."""
    return list(zip_longest(target.answers, target.only, fillvalue=""))


def _both(a: Target, b: Target) -> Target:
    if a.cue != b.cue:
        return b if a.cue else a
    pairs = dict.fromkeys([*answers_of(a), *answers_of(b)])
    answers, only = tuple(name for name, _ in pairs), tuple(instance for _, instance in pairs)
    instance, relevance = a.instance if a.instance == b.instance else "", max(a.relevance, b.relevance)
    words, parts = tuple(dict.fromkeys(a.words + b.words)), tuple(dict.fromkeys(a.parts + b.parts))
    only = only if any(only) else ()
    return replace(a, relevance=relevance, answers=answers, only=only, instance=instance, words=words, parts=parts)
