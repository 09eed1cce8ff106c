"""How phrases are read, and which are refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attention_nodes import AttentionError
from attention_nodes.core.grammar import read
from attention_nodes.core.labels import is_about


def reading(text, *names):
    return "; ".join(str(item.phrase) for item in read(text, frozenset(names)))


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (
            "'red chair'",
            ["The  RED Chair.", "all the red chairs", "chair that is red", "Please find a red chair for me!"],
        ),
        ("'orange'", ["an orange", "oranges", "where are the oranges?"]),
        ("'grey and white cat'", ["gray-and-white cat"]),
        ("'knife'", ["hand me the knives"]),
        ("'hand towel'", ["hand towel"]),
        ("'glass of red wine'", ["a glass of red wine"]),
        ("'no entry sign'", ['"no entry" sign']),
        ('"rubik\'s cube"', ["Rubik's cube"]),
        ("'letter a'", ["letter a"]),
        ("'cat'; 'cup'", ["cat, cup", "cat . cup .", "a cat and a cup", "cats; cups"]),
        ("'cup' or 'mug'", ["cup or mug", "either a cup or a mug"]),
        ("'red can' or 'blue can'", ["red or blue can", "a red can or a blue can", "can that is red or blue"]),
        ("'red cup' or 'plate'", ["a red cup or a plate"]),
        ("'non-red can'", ["non-red can", "the can that isn't red", "any can but the red one", "cans except red ones"]),
        ("'non-red non-blue cup'", ["cup that is neither red nor blue"]),
        ("'cup' with ('red lid')", ["cup with a red lid"]),
        ("'man' with ('red shirt')", ["man in a red shirt", "the man wearing a red shirt"]),
        ("'person' not with ('helmet')", ["people without a helmet", "person who is not wearing a helmet"]),
        ("'mug' on ('table')", ["a mug on top of the table", "the mug that's standing on a table"]),
        ("'mug' left of ('blue box')", ["mug on the left of a blue box", "mug left of the blue box"]),
        ("'mug' in the right half", ["the mug on the right", "mug on the right side of the picture"]),
        ("'man' in front of ('door')", ["man in front of a door"]),
        ("'cup' not under ('table')", ["cup not under the table", "cup that isn't beneath a table"]),
        ("'pen' in ('cup' near ('lamp'))", ["pen in a cup near the lamp"]),
        ("'pen' in ('cup') and near ('lamp')", ["pen in a cup and near the lamp"]),
        ("'cup' on ('table' or 'chair')", ["cup on the table or the chair"]),
        ("'cup' on ('table'); 'mug' on ('shelf')", ["cup on the table or mug on the shelf"]),
        ("'cup' between ('plate') and ('jar')", ["cup between the plate and the jar"]),
        ("'cup' between ('plate')", ["cup between two plates"]),
        (
            "'cup', and of those the leftmost",
            ["leftmost cup", "the left cup", "cup on the far left", "last cup from the right"],
        ),
        ("'cup', and of those number 2 from the rightmost", ["the second cup from the right", "2nd cup on the right"]),
        ("'cup', and of those the biggest", ["the largest cup", "the biggest of the cups", "the cup that is biggest"]),
        ("'cup', and of those the 2 nearest", ["the two nearest cups"]),
        ("'cup', and of those the nearest, measured from ('door')", ["cup closest to the door"]),
    ],
)
def test_the_ways_of_saying_one_thing_are_read_alike(expected, texts):
    assert [reading(text) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("where is my cup", "my"),
        ("two cups", "two"),
        ("the other cup", "other"),
        ("the second cup", "second"),
        ("the small cups", "small"),
        ("the heaviest box", "heaviest"),
        ("light blue cup", "light"),
        ("man eating pizza", "eating"),
        ("cup behind", "behind"),
        ("pen in a cup near me", "me"),
        ("chair opposite the door", "opposite"),
        ("bring the cup to the kitchen", "to"),
        ("left hand", "left"),
        ("Kim's mug", "kim's"),
    ],
)
def test_a_word_that_cannot_be_honoured_is_named(text, word):
    with pytest.raises(AttentionError, match=f"the word .{word}. in .*'the leftmost'"):
        read(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("red kim's mug on the big thing", "\"red Kim's mug\" on ('big thing')"),
        ("berries under the leftmost mug:mine", "'berry' under ('mug:mine', and of those the leftmost)"),
        ("berry box", "'berry box'"),
    ],
)
def test_a_name_is_a_noun_whatever_its_words(text, expected):
    assert reading(text, "Kim's mug", "big thing", "berry", "mug:mine") == expected


_SOME_WORDS = (
    'the a red not non- or and , . cup cups on of second from left biggest two between with one that is last "'
)


@given(st.lists(st.sampled_from(_SOME_WORDS.split()), max_size=8).map(" ".join) | st.text(max_size=20))
def test_any_text_is_read_or_refused(text):
    try:
        assert "'" in reading(text) or '"' in reading(text)
    except AttentionError as error:
        assert repr(text) in str(error)  # noqa: PT017


def test_a_correction_holds_for_the_same_thing_in_other_words():
    assert [is_about("chair", one) for one in ("the chairs", "red chair", "chair leg")] == [True, True, False]
    assert not is_about("red chair", "chair")


def test_the_deepest_nesting_that_fits_in_a_keyword_is_read():
    assert reading("b between " * 19 + "b").count("between") == 19
