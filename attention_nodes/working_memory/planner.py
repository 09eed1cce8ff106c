"""From a user's keywords to the taught objects, the detector's labels and in `open` the phrases that answer them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

import networkx as nx
import yaml

from attention_nodes.core.english import ANIMATE
from attention_nodes.core.errors import AttentionError, Code
from attention_nodes.core.grammar import read
from attention_nodes.core.labels import is_animate, phrase_of
from attention_nodes.core.limits import MOST_KEYWORDS
from attention_nodes.core.messages import Neighbours
from attention_nodes.core.phrases import Description, Phrase, plain
from attention_nodes.core.results import Explanation, TaughtObject
from attention_nodes.core.settings import DEFAULT_RELEVANCE
from attention_nodes.core.share import SHARE
from attention_nodes.core.task import (
    INSTANCE_MARK,
    OPEN_ADVICE,
    Keyword,
    Role,
    Target,
    checked_keywords,
    checked_name,
    unknown_object,
)
from attention_nodes.long_term.experience import Experience
from attention_nodes.working_memory.ontology import Ontology
from attention_nodes.working_memory.phrase_targets import phrase_reasons, words_for
from attention_nodes.working_memory.reading import Noun, Reading, Readings, for_keywords, nouns_of
from attention_nodes.working_memory.task_graph import BASELINE, TaskGraph
from attention_nodes.working_memory.whereabouts import Whereabouts

_FURTHEST = 4  # edges from a taught object to a word that is offered
_MOST_CUES = 2  # more would crowd the targets out of the fixations


class Planner:
    def __init__(
        self,
        ontology: Ontology,
        experience: Experience,
        check_words: Callable[[str], None] | None,
        tells_instances: bool,
        detected: Collection[str] = (),
    ) -> None:
        """`check_words` refuses a text that grounding cannot read. Without it, only what is taught can be sought."""
        self._written, self._check_words, self.detected = ontology, check_words, _as_objects(detected, ontology)
        self.experience, self._tells_instances = experience, tells_instances
        self.taught: dict[str, TaughtObject] = {}
        self._name_objects()
        self.neighbours: Sequence[Neighbours] = ()
        self.wants_landmarks = False  # they are of use only with depth and poses

    @property
    def knows_words(self) -> bool:
        return self._check_words is not None

    def set_objects(self, objects: Sequence[TaughtObject]) -> bool:
        """Returns whether they differ from the last."""
        by_name = {one.name: one for one in objects if one.example_ids or one.caption_count}
        if by_name == self.taught:
            return False
        self.taught = by_name
        self._name_objects()
        return True

    def _name_objects(self) -> None:
        self.objects = self.detected | self.taught
        self._ontology = self._written.with_taught([*self.detected.values(), *self.taught.values()])
        instances = (f"{one.name}{INSTANCE_MARK}{own}" for one in self.objects.values() for own in one.instances)
        self._names = frozenset([*self._ontology.entities, *instances])
        self.whereabouts, self.is_animate = Whereabouts(self._ontology), cache(self._is_animate)

    def checked(self, keywords: Iterable[Keyword]) -> tuple[Keyword, ...]:
        """Each object keyword must lead to something to find. Subjects and actions need do so only between them."""
        nouns = self._known(nouns_of(self._readings(checked := checked_keywords(keywords))))
        answered = {name for target in self._targets(nouns, 0) for name in target.answers}
        for keyword in nouns:
            entity = self._entity(keyword.name)
            is_object = self._role(entity) is Role.OBJECT and not (self.knows_words and keyword.role is Role.SUBJECT)
            if keyword.name not in answered and (is_object or not answered):
                raise self._unanswered(keyword.name)
            if self.insisted(keyword.name)[1] and not self._tells_instances:
                raise AttentionError("the paper's model does not tell instances apart; use the profile deep or lite")
            own = self.objects.get(entity, TaughtObject(entity, ())).instances
            if (instance := self.insisted(keyword.name)[1] or keyword.instance) and instance not in own:
                raise AttentionError(
                    f"{entity!r} has no instance {instance!r}; teach it, or use one of {list(own)}",
                    Code.UNKNOWN_OBJECT,
                )
        return checked

    def targets(self, keywords: Sequence[Keyword], prior: float) -> tuple[Target, ...]:
        """All that is relevant, the most relevant first. A fixated object then needs only a look-up."""
        readings: list[tuple[Keyword, Reading]] = []
        for keyword in keywords:
            with contextlib.suppress(AttentionError):  # a name in it has been forgotten, so nothing answers it
                readings += self._readings([keyword])
        return for_keywords(self._targets(nouns_of(readings), prior), readings)

    def read(self, text: str) -> list[Reading]:
        """One for each item of a list. A known name is never taken apart, whatever its words."""
        if self._meaning(text) in self._ontology.entities:
            return [Reading(text, Phrase((Description(text),)), (Noun(Description(text), text),))]
        try:
            items = read(text, self._names)
        except AttentionError:
            if self.knows_words or any(plain(name) in plain(text) for name in self.objects):
                raise
            raise self._unknown(text) from None
        return [Reading(*item, tuple(map(self._noun, dict.fromkeys(item.phrase.all_descriptions())))) for item in items]

    def reading_of(self, keywords: Iterable[Keyword]) -> str:
        """In plain words."""
        readings = self._readings(keywords)
        return ", ".join(
            one.label if str(one.phrase) == repr(one.label) else f"{one.label} (read as {one.phrase})"
            for _, one in readings
        )

    def _readings(self, keywords: Iterable[Keyword]) -> Readings:
        return [(keyword, reading) for keyword in keywords for reading in self.read(keyword.name)]

    def _noun(self, description: Description) -> Noun:
        """Grounding judges the colours of what it finds. Those of the rest are judged once it is found."""
        is_by_words = self._is_untaught(self.insisted(description.noun)[0])
        return Noun(description, str(description) if is_by_words else description.noun)

    def _targets(self, keywords: Sequence[Keyword], prior: float) -> tuple[Target, ...]:
        meanings = self._meanings(keywords)
        ontology = self._ontology_for(meanings)
        graph = self._graph(ontology, meanings)
        instances = {one.name: one.instance for one in meanings.values()}
        targets = []
        for name in self.objects:
            if reasons := [one for one in graph.explanations(name) if one.relevant]:
                size, spread = self.experience.likely_size(name) if prior else (0.0, 0.0)
                meant = [one.keyword for one in reasons if not one.cue]
                answers = tuple(
                    typed
                    for one in dict.fromkeys(meant)
                    for typed in meanings
                    if meanings[typed].name == one and (one == name or not self.insisted(typed)[1])
                )
                spread /= (prior or 1) ** 0.5
                only = tuple(self.insisted(typed)[1] for typed in answers)
                only = only if any(only) else ()
                instance = "" if len(only) > 1 else next(iter(only), instances.get(name, ""))
                relevance, sources = _relevance(reasons[0]), (name in self.taught, name in self.detected)
                targets.append(Target(name, relevance, answers, instance, size, spread, (), only, *sources))
        if self.wants_landmarks:
            targets += [Target(name, _relevance(why), ()) for name, why in self._landmarks(targets).items()]
        targets.sort(key=lambda target: -target.relevance)
        spare = [target for target in targets if target.cue and target.taught][_MOST_CUES:]
        for label, reasons in self._phrase_reasons(ontology, meanings).items():
            answers, words = tuple(one.keyword for one in reasons if not one.cue), self.words(reasons[0].entity)
            targets.append(Target(label, _relevance(reasons[0]), answers, words=words))
        return tuple(sorted((target for target in targets if target not in spare), key=lambda one: -one.relevance))

    def _landmarks(self, targets: Sequence[Target]) -> dict[str, Explanation]:
        """The other taught objects that those are usually on or by. As cues, they are mapped while those are sought."""
        others, reasons = self.taught.keys() - {one.name for one in targets}, dict[str, Explanation]()
        for target in (one for one in targets if one.answers and one.relevance > BASELINE and one.taught):
            usual = self.whereabouts.usual_for([target.name])
            for name in sorted(filter(usual, others - reasons.keys())):
                relevance = BASELINE + usual(name) * (target.relevance - BASELINE) / 2
                text = f"it is a cue: {target.name!r} is often on or by one"
                reasons[name] = Explanation(name, relevance, True, True, text, target.answers[0], (), ())
        return reasons

    def insisted(self, name: str) -> tuple[str, str]:
        """The object and the instance in "mug:mine". Any other name is itself, with no instance."""
        splits = (n for n, letter in enumerate(name) if letter == INSTANCE_MARK and name not in self._ontology.entities)
        parts = ((name[:n].strip(), name[n + 1 :].strip()) for n in splits)
        return next(((one, instance) for one, instance in parts if instance and one in self.objects), (name, ""))

    def words(self, name: str) -> tuple[str, ...]:
        """By which grounding knows it; none for a taught name, which keeps its meaning."""
        entity = self._entity(name)
        if not self._is_untaught(entity) or self._role(entity) is Role.ACTION:
            return ()
        return words_for(self._ontology, entity, self._untaught())

    def members(self, name: str) -> set[str]:
        """The taught objects that are, or are of the class, `name`."""
        name = self._entity(name)
        return {one for one in self.objects if name in (one, *self._ontology.ancestors(one))}

    def _is_animate(self, label: str) -> bool:
        """Whether it names a person or an animal, as the ontology's subjects do."""

        def is_subject(name: str) -> bool:
            kinds = [name, *self._ontology.ancestors(name)] if name in self._ontology.entities else []
            return any(self._role(one) is Role.SUBJECT for one in kinds)

        return is_subject(label) or is_animate(label, lambda noun: noun in ANIMATE or is_subject(noun))

    def keywords(self) -> list[Keyword]:
        """The taught names, and then the words of the ontology that something answers."""
        entities, graph = self._ontology.entities, self._ontology.graph
        near = {word for name in self.objects for word in nx.single_source_shortest_path_length(graph, name, _FURTHEST)}
        near = (near | set(self._untaught())) - set(self.objects)
        words = [Keyword(word, role=entities[word].role) for word in sorted(near)[:MOST_KEYWORDS]]
        answered = [word for word in words if any(target.answers for target in self._targets([word], 0))]
        return [Keyword(name, role=entities[name].role) for name in self.objects] + answered

    def explain(self, entity: str, keywords: Iterable[Keyword]) -> Explanation:
        """Of a phrase, it is about the first noun, and also says how the phrase is read."""
        readings, (own, *_) = self._readings(checked := checked_keywords(keywords)), self.read(checked_name(entity))
        explanation = self._explanation(
            self._entity(own.nouns[0].name), self._meanings(self._known(nouns_of(readings)))
        )
        keyword = next(
            (one.name for one, its in readings if explanation.keyword in (noun.name for noun in its.nouns)), ""
        )
        phrases = {one.name: one for one in (Keyword(checked_name(entity)), *checked) if one.name in (entity, keyword)}
        notes = [text for one in phrases.values() if (text := self.reading_of([one])) != one.name]
        reason = "; ".join([explanation.reason, *(f"the phrase is {text}" for text in notes)])
        return replace(explanation, keyword=keyword or explanation.keyword, reason=reason)

    def _explanation(self, entity: str, meanings: dict[str, Keyword]) -> Explanation:
        graph = self._graph(ontology := self._ontology_for(meanings), meanings)
        by_words = (own[0] for own in self._phrase_reasons(ontology, meanings).values() if own[0].entity == entity)
        if not (own := next(by_words, graph.explain(entity))).relevant and self.wants_landmarks:
            sought = [one for one in self._targets(list(meanings.values()), 0) if one.answers]
            own = self._landmarks(sought).get(entity, own)
        return replace(own, task_graph=graph.expansion())

    def _graph(self, ontology: Ontology, meanings: dict[str, Keyword]) -> TaskGraph:
        """An action is asked for whatever its number, so one that is too low to reach anything is treated leniently."""

        def reaches_nothing(action: Keyword) -> bool:
            return not any(
                why.relevant and not why.cue for why in map(TaskGraph(ontology, [action]).explain, self.objects)
            )

        low = [
            one
            for one in meanings.values()
            if self._role(one.name) is Role.ACTION and one.relevance < DEFAULT_RELEVANCE
        ]
        return TaskGraph(ontology, [*meanings.values()], [one.name for one in low if reaches_nothing(one)])

    def _ontology_for(self, meanings: dict[str, Keyword]) -> Ontology:
        counts = dict(self.experience.cooccurrences)
        for pair in self.neighbours:
            near, times = counts.get((pair.sought, pair.seen), (0, 0))
            counts[pair.sought, pair.seen] = near + pair.near, times + pair.times
        ontology = self._ontology.with_cooccurrences(counts) if counts else self._ontology
        return ontology.with_phrases(one.name for one in meanings.values()) if self.knows_words else ontology

    def _phrase_reasons(self, ontology: Ontology, meanings: dict[str, Keyword]) -> dict[str, list[Explanation]]:
        if not self.knows_words:
            return {}
        return phrase_reasons(ontology, meanings, list(filter(self._is_untaught, ontology.entities)))

    def _is_untaught(self, entity: str) -> bool:
        """A class that only teaching has named is no English to rely on."""
        is_own = entity in self.objects or (entity in self._ontology.entities and entity not in self._written.entities)
        return self.knows_words and not is_own

    def _untaught(self) -> list[str]:
        return list(filter(self._is_untaught, self._written.entities))

    def _role(self, entity: str) -> Role:
        return self._ontology.entities[entity].role if entity in self._ontology.entities else Role.OBJECT

    def _meanings(self, keywords: Iterable[Keyword]) -> dict[str, Keyword]:
        """By the name as it was typed."""
        return {one.name: replace(one, name=self._meaning(one.name)) for one in keywords}

    def _meaning(self, name: str) -> str:
        """In `open`, "The Mug" is the mug that is taught, or else the ontology's."""
        name = self.insisted(name)[0]
        if not self.knows_words or name in self.objects:
            return name
        text, known = plain(name), (*self.objects, *self._ontology.entities)
        return next((one for one in known if plain(one) == text), text)

    def _entity(self, name: str) -> str:
        if (entity := self._meaning(name := checked_name(name))) in self._ontology.entities:
            return entity
        if self._check_words is None:
            raise self._unknown(name)
        self._check_words(phrase_of(entity).descriptions[0].words)
        return entity

    def _unknown(self, name: str) -> AttentionError:
        error = unknown_object(name, self.objects, also_valid=self._ontology.entities)
        return AttentionError(f"{error}. {OPEN_ADVICE}", error.code)

    def _known(self, keywords: Iterable[Keyword]) -> tuple[Keyword, ...]:
        for keyword in (checked := tuple(keywords)):
            role = self._role(entity := self._entity(keyword.name))
            if keyword.role is Role.ACTION and entity not in self._ontology.entities:
                raise self._unanswered(keyword.name)
            # Any visible thing can be a subject, and the default role takes every word.
            if keyword.role is not Role.OBJECT and (keyword.role is Role.ACTION) != (role is Role.ACTION):
                raise AttentionError(
                    f"{keyword.name!r} is among the {role.value}s, not the {keyword.role.value}s; change its role"
                )
        return checked

    def _unanswered(self, name: str) -> AttentionError:
        if self.knows_words:
            text = f"the ontology leads from {name!r} to nothing to look for; name the thing, or raise the relevance"
        else:
            text = (
                f"{name!r} is not a taught object, and nothing taught answers it in the ontology; teach it, "
                f"or give it as a parent. Known so far: {', '.join(self.objects) or 'nothing'}. {OPEN_ADVICE}"
            )
        return AttentionError(text, Code.UNKNOWN_OBJECT)


def _as_objects(labels: Collection[str], ontology: Ontology) -> dict[str, TaughtObject]:
    """A detector's label is known as a taught name is, but has no examples."""
    members = yaml.safe_load((SHARE / "config" / "coco_classes.yaml").read_bytes()) if labels else {}
    parents = {name: parent for parent, names in members.items() for name in names if name not in ontology.entities}
    return {name: TaughtObject(name, (), parent=parents.get(name, "")) for name in labels}


def _relevance(reason: Explanation) -> float:
    """A cue's is rounded, or every tally would make a new task."""
    return round(reason.relevance, 1) if reason.cue else reason.relevance
