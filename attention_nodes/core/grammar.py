"""The grammar of phrases. Every word of a text ends up in what it is read as, or the text is refused."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import pyparsing as pp

from attention_nodes.core import english as en
from attention_nodes.core.errors import AttentionError
from attention_nodes.core.phrases import Choice, Condition, Description, Order, Phrase, Relation, lowered

FORMS = (
    "A phrase can have colours ('red or blue can', 'non-red can'), a list ('cat, cup'), a relation (on, in, with, "
    "near, under, above, behind, in front of, between, left of, right of, each also with 'not') and an order "
    "('the leftmost', 'the second from the right', 'the biggest', 'the nearest'). "
    'Words that belong to the name of a thing go in double quotes, as in "no entry" sign'
)
_END = r"(?![\w'-])"
_OF = object()  # as in "the biggest of the cups"


class Item(NamedTuple):
    """One of a list, or the only one."""

    text: str
    phrase: Phrase


class _Colours(NamedTuple):
    options: tuple[tuple[str, ...], ...]  # any will do, and each has all of its own
    negated: bool = False


class _Noun(NamedTuple):
    descriptions: tuple[Description, ...]
    is_plural: bool
    has_article: bool = False


class _Rank(NamedTuple):
    skipped: int
    pattern: str


class _End(NamedTuple):
    """As in "from the left", which is nothing without a rank."""

    order: Order


class _RefusalError(Exception):
    """It has the pattern of a word that is in the grammar, but makes no sense where it is."""


@lru_cache(maxsize=4096)
def read(text: str, names: frozenset[str] = frozenset()) -> tuple[Item, ...]:
    """`names` stand for a noun, whatever their words."""
    if not any(map(str.isalnum, words := lowered(text))):
        raise AttentionError(f"{text!r} has no words; describe the thing in English, such as 'red chair'")
    try:
        found = _grammar(names).parse_string(words, parse_all=True)
    except pp.ParseBaseException as error:
        rest = re.sub(f"^(?:{en.REQUEST}) ", "", words[error.loc :] or words.split()[-1])
        word = _first(rf"(?!(?:is|are) )(?:{en.UNREAD})", rest) or rest.split()[0]
    except _RefusalError as error:
        word = _first(str(error), words)
    else:
        items = (Item(words[one["locn_start"] : one["locn_end"]].strip(), one["value"][0]) for one in found)
        return tuple(items) if len(found) > 1 else (Item(text, found[0]["value"][0]),)
    raise AttentionError(f"the word {word!r} in {text!r} is not understood there, and is not ignored. {FORMS}")


def _first(pattern: str, text: str) -> str:
    return match[0] if (match := re.search(rf"(?<![\w'-])(?:{pattern}){_END}", text)) else ""


def _said(pattern: str) -> pp.ParserElement:
    return pp.Regex(f"(?:{pattern}){_END}")


def _skipped(pattern: str) -> pp.ParserElement:
    return pp.Opt(_said(pattern)).suppress()


def _giving(element: pp.ParserElement, make: Callable[..., object]) -> pp.ParserElement:
    """In a list, or a tuple would be taken for several results."""
    return element.copy().add_parse_action(lambda _text, _start, tokens: [make(*tokens)])


def _one_of(patterns: Mapping[Any, str], form: str = "{}") -> pp.ParserElement:
    """It gives the key."""
    each = (
        _said(form.format(f"(?:{pattern})")).set_parse_action(pp.replace_with(key)) for key, pattern in patterns.items()
    )
    return pp.MatchFirst(each)


def _alternatives(patterns: Iterable[str]) -> str:
    return "|".join(sorted(patterns, key=len, reverse=True))


@lru_cache(maxsize=8)
def _grammar(names: frozenset[str]) -> pp.ParserElement:
    the, no, comma = _skipped(en.DETERMINER), _said(en.NOT), pp.Regex(",").suppress()
    colours, negated_colours = _colours()
    name = _name(names)
    noun = _noun(name, colours, negated_colours)
    ranks = {n: f"{word}|{n + 1}(?:st|nd|rd|th)" for n, word in enumerate(en.ORDINALS)} | {-1: "last"}
    rank = _giving(_one_of(ranks) + ~_said("aid"), lambda n: _Rank(n, ranks[n]))
    count = _one_of({n: f"{word}|{n}" for n, word in enumerate(en.NUMBERS, start=1)})
    superlative = _giving(_one_of(en.SUPERLATIVES), Choice)
    counted = _giving(count + _one_of(en.SUPERLATIVES), lambda n, order: Choice(order, count=n))
    of_many = pp.Opt(_one_of({_OF: "(?:one )?of(?: all)?(?: the)?"}))
    before = the + pp.Opt(~name + rank) + pp.Opt(~name + (counted | superlative + of_many))

    phrase, anchor, after = pp.Forward(), pp.Forward(), pp.Forward()
    opening = pp.Opt(comma) + _skipped(r"and|but(?! the \w+ ones?)") + _skipped(en.THAT_IS) + _skipped("is|are")
    negation = pp.Opt(no.copy().set_parse_action(pp.replace_with(True)), default=False)
    between = _one_of({Relation.BETWEEN: "(?:in )?between"})
    pair = _said("(?:the )?two").suppress() + anchor | anchor + pp.Opt(_said("and").suppress() + anchor)
    the_one = _skipped("(?:the )?ones?(?: (?:that|which)(?:'s| is| are))?")
    placed = negation + the_one + _skipped(en.PLACED)
    half = _giving(placed + _one_of(en.HALVES), lambda off, side: Condition(side, (), off))
    place = pp.MatchFirst(
        [
            _giving(placed + between + pair, _between),
            half + _said(en.IN_THE_PICTURE).suppress(),
            _giving(placed + _one_of(en.NEGATED_RELATIONS) + anchor, lambda off, *rest: _related(not off, *rest)),
            _giving(placed + _one_of(en.RELATIONS) + anchor, _related),
            half,
        ]
    )
    by_distance = _one_of(
        {Order.NEAREST: "(?:nearest|closest)(?: to)?", Order.FURTHEST: "f[au]rthest(?: away)?(?: from)?"}
    )
    order = pp.MatchFirst(
        [
            _giving(_one_of(en.ENDS, "(?:(?:on|at|to) the far|f[au]rthest(?: (?:to|on|at) the)?) {}"), Choice),
            _giving(_one_of(en.ENDS, "from (?:the )?{}"), lambda end: _End(end)),
            _giving(_one_of(en.PLACES, "(?:in|at) (?:the )?{}") + ~(~_said(en.IN_THE_PICTURE) + _said("of")), Choice),
            _giving(by_distance + (_said(en.CAMERA).suppress() | pp.Opt(anchor)), _by_distance),
            superlative + ~noun + ~_said("of"),
        ]
    )
    colour_after = (negated_colours | _skipped("in") + colours) + ~noun + _skipped("ones?")
    ordering = _skipped("the") + (pp.Opt(rank) + order)
    after <<= opening + (_said(en.IN_THE_PICTURE).suppress() | colour_after | ordering | place)
    on_its_own = _giving(_said(en.DETERMINER).suppress() + noun, lambda own: own._replace(has_article=True))
    either = pp.Opt(comma) + _said("or|nor").suppress() + (on_its_own | noun)
    # What follows "and" or a comma is about the first noun. So is "or" before a noun that has a relation of its own.
    nested = ~(comma | _said("and|but")) + after
    anchor <<= _giving(before + noun + pp.ZeroOrMore(either + ~nested) + pp.ZeroOrMore(nested), _phrase)
    phrase <<= _giving(_skipped("either") + before + noun + pp.ZeroOrMore(either) + pp.ZeroOrMore(after), _phrase)

    separator = (pp.Regex(rf"[,;.&](?: ?(?:and|or){_END})?") | _said("and|or")).suppress()
    courtesy = pp.ZeroOrMore(pp.Opt(comma) + _said(en.COURTESY).suppress())
    request = pp.Opt(_said(en.REQUEST).suppress() + pp.FollowedBy(phrase))
    item = request + pp.Group(pp.Located(phrase)) + courtesy
    return item + pp.ZeroOrMore(separator + item) + pp.Opt(pp.Regex(r"[.?!,; ]+")).suppress()


def _colours() -> tuple[pp.ParserElement, pp.ParserElement]:
    """Those that a thing has, and those that it has not."""
    said = pp.Regex(rf"({_alternatives(en.COLOUR_NAMES)})(?:[- ]colou?red)?(?:{_END}|(?=-and-))", as_group_list=True)
    colour = _giving(said, lambda groups: en.COLOUR_NAMES[groups[0]])
    mixed = _giving(colour + pp.ZeroOrMore(pp.Regex(r"and\b|-and-|&").suppress() + colour), lambda *own: own)
    listed = mixed + pp.ZeroOrMore(pp.Regex(r"(?:, ?)?n?or\b(?: an?\b)?|[,/]").suppress() + mixed)
    negation = (_said(en.NOT) + _skipped("an?|the|in") | pp.Regex(r"non\b-?|not-")).suppress()
    return _giving(listed, lambda *own: _Colours(own)), _giving(negation + listed, lambda *own: _Colours(own, True))


def _name(names: frozenset[str]) -> pp.ParserElement:
    """It gives a `_Noun`. A name's last word may be a plural."""
    forms: dict[str, _Noun] = {}
    for is_plural, name in itertools.product((True, False), sorted(names, reverse=True)):
        text = re.sub(r"^(?:an?|the) ", "", lowered(name))
        forms |= dict.fromkeys(en.plurals(text) if is_plural else [text], _Noun((Description(name),), is_plural))
    return _giving(_said(_alternatives(map(re.escape, forms))), forms.__getitem__) if forms else pp.NoMatch()


def _noun(name: pp.ParserElement, colours: pp.ParserElement, negated_colours: pp.ParserElement) -> pp.ParserElement:
    patterns = [
        en.UNREAD,
        en.DETERMINER,
        en.THAT_IS,
        en.NOT,
        en.COURTESY,
        "and|or|but|either",
        f"(?:{en.PLACED}) (?:{'|'.join(en.RELATIONS.values())}|between)",
    ]
    patterns += [*en.RELATIONS.values(), *en.NEGATED_RELATIONS.values(), *en.SUPERLATIVES.values()]
    last_letter = pp.Regex(r"(?<=\w )a(?=[.?! ]*$)")  # as in "letter a"
    word = pp.QuotedString('"') | last_letter | ~_said("|".join(patterns)) + pp.Regex(r"\w[\w'-]*")
    of = pp.Combine(_said("of") + pp.Opt(_said(" (?:an?|the)").leave_whitespace()).suppress(), adjacent=False)
    word = ~_said(en.IN_THE_PICTURE) + ~_said("of") + word
    colouring = negated_colours | colours
    words = pp.OneOrMore(colouring + pp.FollowedBy(word | negated_colours) | word)
    by_words = _giving(words + pp.ZeroOrMore(~_said(en.IN_THE_PICTURE) + of + pp.OneOrMore(word)), _described)
    whole_name = name + ~(word | ~_said(en.IN_THE_PICTURE) + of)
    return _giving(pp.ZeroOrMore(~whole_name + colouring) + whole_name, _named) | by_words


def _named(*tokens: Any) -> _Noun:
    *colourings, name = tokens
    return _Noun(_coloured(name.descriptions[0], colourings), name.is_plural)


def _described(*tokens: Any) -> _Noun:
    words = [one for one in tokens if isinstance(one, str)]
    for subject, verb in itertools.pairwise(words):  # as in "man eating pizza"
        if en.singular(subject) in en.ANIMATE and re.fullmatch(r"\w*[aeiouy]\w*ing", verb) and subject != "baby":
            raise _RefusalError(verb)
    head = words.index("of") - 1 if "of" in words[1:] else len(words) - 1
    typed, words[head] = words[head], words[head] if " " in words[head] else en.singular(words[head])
    colourings = [one for one in tokens if isinstance(one, _Colours)]
    return _Noun(_coloured(Description(" ".join(words)), colourings), typed != words[head])


def _coloured(thing: Description, colourings: Iterable[_Colours]) -> tuple[Description, ...]:
    """One for each alternative."""
    things = [thing]
    for options, negated in colourings:
        if negated:
            things = [replace(one, not_colours=one.not_colours + sum(options, ())) for one in things]
        else:
            things = [replace(one, colours=one.colours + option) for one in things for option in options]
    return tuple(things)


def _related(negated: bool, relation: Relation, anchor: Phrase) -> Condition:
    is_worn = relation is Relation.IN and all(re.search(rf"\b(?:{en.WORN})$", one.noun) for one in anchor.descriptions)
    return Condition(Relation.WITH if is_worn else relation, (anchor,), negated)


def _between(negated: bool, relation: Relation, *anchors: Phrase) -> Condition:
    return Condition(relation, anchors, negated)


def _by_distance(order: Order, anchor: Phrase | None = None) -> Choice:
    return Choice(order, anchor=anchor)


def _phrase(*tokens: Any) -> Phrase:
    def of_kind(kind: type) -> list[Any]:
        return [one for one in tokens if isinstance(one, kind)]

    nouns, colourings, conditions, choices, ranks, ends = map(
        of_kind, (_Noun, _Colours, Condition, Choice, _Rank, _End)
    )
    things = list(nouns[0].descriptions)
    for noun in nouns[1:]:  # in "red cup or mug" both are red
        is_bare = not (noun.has_article or noun.descriptions[0].has_colour)
        shared = (replace(one, noun=noun.descriptions[0].noun) for one in nouns[0].descriptions)
        things += shared if is_bare else noun.descriptions
    descriptions = tuple(dict.fromkeys(new for one in things for new in _coloured(one, colourings)))
    if ranks and not (choices or ends):  # as in "the second cup on the left"
        halves = [one for one in conditions if not (one.anchors or one.negated)]
        conditions = [one for one in conditions if one not in halves]
        choices = [Choice(_FROM_A_HALF[one.relation]) for one in halves]
    choice = _choice(choices, ranks, ends)
    # "The small cups" does not say how many, and "the middle of the table" is no choice among tables.
    if choice and choice.count == 1 and nouns[-1].is_plural != any(one is _OF for one in tokens):
        raise _RefusalError(f"{en.SUPERLATIVES[choice.order]}|{ranks[0].pattern if ranks else 'in|on|at'}")
    return Phrase(descriptions, tuple(conditions), choice)


def _choice(choices: list[Choice], ranks: list[_Rank], ends: list[_End]) -> Choice | None:
    if ends and not ranks:
        raise _RefusalError("from")
    is_last = bool(ranks) and ranks[0].skipped < 0  # the last from one end is the first from the other
    choices = [*choices, *(Choice(_OPPOSITES[one.order] if is_last else one.order) for one in ends)]
    if len(ranks) > len(choices):
        raise _RefusalError(ranks[-1].pattern)
    if len(choices) > 1:
        raise _RefusalError("|".join(en.SUPERLATIVES[one.order] for one in choices))
    return replace(choices[0], skipped=max(ranks[0].skipped, 0)) if ranks else next(iter(choices), None)


_FROM_A_HALF = {
    Relation.LEFT: Order.LEFTMOST,
    Relation.RIGHT: Order.RIGHTMOST,
    Relation.ABOVE: Order.HIGHEST,
    Relation.UNDER: Order.LOWEST,
}
_ENDS = list(en.ENDS)
_OPPOSITES = {end: _ENDS[n ^ 1] for n, end in enumerate(_ENDS)}
