"""The words of the grammar. Each string is a regular expression for the ways of saying one thing."""

from __future__ import annotations

import re

from attention_nodes.core.phrases import COLOURS, Order, Relation

COLOUR_NAMES = {name: name for name in COLOURS} | {
    **dict.fromkeys(("gray", "silver"), "grey"),
    **dict.fromkeys(("crimson", "scarlet", "maroon"), "red"),
    **dict.fromkeys(("golden", "gold"), "yellow"),
    **dict.fromkeys(("violet", "lilac"), "purple"),
    **dict.fromkeys(("navy blue", "navy"), "blue"),
}
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

DETERMINER = (
    r"(?:all|each|any|both|one)(?: of)? the|(?:a |the )?pair of|"
    r"the|an?|all|every|each|any|both|some|this|that|these|those"
)
REQUEST = (
    r"(?:(?:please|now|hey|robot,|go(?: and)?|(?:can|could|would|will) you) )*(?:"
    r"(?:bring|fetch|get|give|show|find|locate|grab|take|detect|identify|follow|pick(?: up| out)?|select)(?: me| us)?"
    r"|(?:hand|pass|track|watch|count)(?: me| us|(?= (?:the|an?|all|every) ))"
    r"|(?:look|search|point|go|drive|move) (?:for|at|to)|(?:i'm|i am) looking for|i (?:want|need|would like)|i'd like"
    r"|where(?:'s| is| are)|(?:is|are) there|(?:can|do) you see|see)|please"
)
COURTESY = r"(?:for|to) (?:me|us)|please|thanks|thank you"
THAT_IS = r"(?:that|which|who)(?:'s| is| are)?"
NOT = r"not|isn't|aren't|neither|except(?: for)?|other than|apart from|excluding|but(?= the \w+ ones?)"
PLACED = r"sitting|seated|lying|standing|placed|located|parked|hanging|resting|leaning|kept"
CAMERA = r"me|us|you|(?:the )?(?:camera|robot|viewer)"
IN_THE_PICTURE = r"(?:of|in) the (?:picture|image|photo|frame|view|scene)"

_TO_THE = r"(?:(?:on|to|at) )?(?:the )?"
_SIDE = r"(?:[- ]hand)?(?: side)?"
RELATIONS = {  # "in front of" must be tried before "in"
    Relation.LEFT: f"{_TO_THE}left{_SIDE} of",
    Relation.RIGHT: f"{_TO_THE}right{_SIDE} of",
    Relation.FRONT: "in front of|ahead of",
    Relation.BEHIND: "behind|in back of",
    Relation.ABOVE: "above|over",
    Relation.UNDER: "underneath|under|below|beneath",
    Relation.ON: "on top of|upon|atop|on|riding(?= (?:an?|the) )",
    Relation.IN: "inside(?: of)?|within|in",
    Relation.WITH: "with|holding|holds|wearing|wears|carrying|carries|has|containing",
    Relation.NEAR: "near(?: to)?|next to|close to|adjacent to|alongside|beside|by|at|against",
}
NEGATED_RELATIONS = {
    Relation.WITH: "without|with no",
    Relation.IN: "outside(?: of)?",
    Relation.NEAR: "(?:far|far away|away) from",
}
HALVES = {
    Relation.LEFT: f"(?:on|to|at) (?:the |my |your )?left{_SIDE}",
    Relation.RIGHT: f"(?:on|to|at) (?:the |my |your )?right{_SIDE}",
    Relation.ABOVE: "(?:on|at) (?:the )?top",
    Relation.UNDER: "(?:on|at) (?:the )?bottom",
}
WORN = r"shirt|jacket|coat|dress|suit|sweater|hoodie|vest|uniform|hat|cap|helmet|jeans|trousers|shorts|skirt|glasses"

# A left hand is not the leftmost one.
_UNHANDED = r"(?! (?:hand|arm|leg|foot|eye|ear|shoe|glove|boot|arrow|turn)s?\b)"
SUPERLATIVES = {
    Order.LEFTMOST: f"left[- ]?most|far left|left-hand|left{_UNHANDED}",
    Order.RIGHTMOST: f"right[- ]?most|far right|right-hand|right{_UNHANDED}",
    Order.HIGHEST: "top[- ]?most|upper[- ]?most|highest|higher|upper|top(?! hat)",
    Order.LOWEST: "bottom[- ]?most|lowest|lower|bottom",
    Order.MIDDLE: "middle|centre|center|central",
    Order.BIGGEST: "biggest|largest|bigger|larger|big|large",
    Order.SMALLEST: "smallest|tiniest|smaller|small|little|tiny",
    Order.TALLEST: "tallest|taller|tall",
    Order.SHORTEST: "shortest|shorter|short",
    Order.NEAREST: "nearest|closest|nearer|closer|front[- ]?most",
    Order.FURTHEST: "furthest|farthest|further|farther|most distant|rear[- ]?most",
}
ENDS = {  # to count from
    Order.LEFTMOST: f"left{_SIDE}",
    Order.RIGHTMOST: f"right{_SIDE}",
    Order.HIGHEST: "top",
    Order.LOWEST: "bottom",
    Order.NEAREST: "front",
    Order.FURTHEST: "back",
}
PLACES = {Order.MIDDLE: "middle|centre|center", Order.NEAREST: "front|foreground", Order.FURTHEST: "back|background"}

# Whose name is a kind of thing, and not its owner.
_OF_A_KIND = r"rubik|newton|chef|baker|painter|carpenter|(?:wo)?men|children|kid|hershey|kellogg|campbell|lay|reese"

# A word that changes what is meant, and that no model of pictures reads. It cannot be a part of a noun.
UNREAD = "|".join(
    [
        *NUMBERS,
        r"first(?! aid)",
        *ORDINALS[1:],
        r"\d+(?:st|nd|rd|th)?|dozen|several|many|few|pair|half|last|next|previous|only|same|other|another|else",
        r"no|non|none|nor|never|\w+n't|non-\w+|more|most|less|least|than|too|very|rather|almost|nearly|like|unlike",
        r"i|me|my|mine|you|your|yours|he|him|his|she|her|hers|it|its|we|us|our|ours|they|them|their",
        rf"(?!(?:{_OF_A_KIND})'s)\w+'s",
        r"what|whose|where|when|if|unless|until|while|because|as|then|is|are|was|were|be|been|had|have|do|does|did",
        r"to|from|for|into|onto|off|out|up|down|around|across|along|among|amid|through|towards?|past|beyond|opposite",
        r"before|after|facing|touching|between|here|there|left|right|far|nearby|ones|(?:some|any|every|no)?thing",
        r"(?!\w*(?:chest|rest|guest|nest|vest|test)\b)\w{3,}est|older|newer|younger|heavier|darker|brighter",
        rf"(?:light|dark|pale|bright|deep)(?=[- ](?:{'|'.join(COLOUR_NAMES)}) \w)[-\w]*",
    ]
)

ANIMATE = {"person", "man", "woman", "child", "boy", "girl", "baby", "lady", "worker", "face", "hand", "arm", "leg"}
ANIMATE |= {"dog", "cat", "bird", "horse", "cow", "sheep", "fish", "kitten", "puppy", "pet", "guy", "kid"}
LIFELESS = {"toy", "stuffed", "plush", "teddy", "rocking", "hot", "table", "chair", "robot"}  # as in "hot dog"

_IRREGULAR = {"people": "person", "children": "child", "mice": "mouse", "feet": "foot", "teeth": "tooth"}
_IRREGULAR |= {"men": "man", "women": "woman", "geese": "goose", "knives": "knife", "cacti": "cactus", "skis": "ski"}
_ENDINGS = [
    (
        r"^(glasses|\w+glasses|scissors|trousers|pants|jeans|shorts|stairs|headphones|earphones|pliers|tongs|goggles|clothes)$",
        r"\1",
    ),
    (r"^(lens|canvas|gas|thermos|\w+(?:ss|us|is))$", r"\1"),
    (r"^(cookie|movie|brownie|hoodie|beanie|smoothie|pie|tie|necktie)s$", r"\1"),
    (r"ies$", "y"),
    (r"(shel|lea|loa|scar|cal|hal|wol)ves$", r"\1f"),
    (r"(ch|sh|x|ss|\bbus|cactus|lens|tomato|potato|mango)es$", r"\1"),
    (r"(\w\w)s$", r"\1"),
]


def singular(word: str) -> str:
    rule = next((one for one in _ENDINGS if re.search(one[0], word)), None)
    return _IRREGULAR.get(word) or (re.sub(*rule, word) if rule else word)


def plurals(name: str) -> list[str]:
    """All that its last word might become. A wrong form does no harm, since nobody types it."""
    start, space, word = name.rpartition(" ")
    irregular = [plural for plural, one in _IRREGULAR.items() if one == word]
    return [start + space + one for one in (f"{word}s", f"{word}es", f"{word[:-1]}ies", f"{word[:-1]}ves", *irregular)]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
