"""Stills and tasks in the profile `open`, with the real weights."""

import cv2
import numpy as np
import pytest
from photographs_by_words import ASTRONAUT, CAT_AT, COFFEE, CUP_AT, ELSEWHERE, MOTORCYCLE, WORKSHOP, wall
from scenes import attention_command, on

from attention_nodes import Attention, AttentionError, Calibration, Keyword, Outcome, Role

BOTH = wall(cup=CUP_AT, cat=CAT_AT)


def labels(attention, image, *phrases, region=None):
    attention.set_task(dict.fromkeys(phrases, 2.0), region)
    return sorted({one.label for one in attention.look(image, 3).detections})


def test_a_phrase_is_found_under_its_own_label_with_relevance_and_position(opened):
    (attention := opened()).set_task({"The Cat": 3.0, "cup": 1.5, "giraffe": 2.0})
    glance = attention.look(BOTH, calibration=Calibration(500, 500, 320, 240), depth=np.full((480, 640), 2.0))
    cat, cup = glance.detections
    assert (cat.label, cat.relevance, cup.label) == ("The Cat", 3.0, "cup")
    assert on(cat, CAT_AT)
    assert on(cup, CUP_AT)
    assert cup.position.z == pytest.approx(2.0)
    assert (glance.fixations[0].label, glance.fixations[0].outcome) == ("The Cat", Outcome.FOUND)
    assert glance.relevance.max() == 3.0
    assert labels(attention, BOTH, "cat", "cup", region="left") == ["cup"]


def test_colours_and_relations_choose(opened):
    attention = opened()
    colours = "red motorcycle", "blue motorcycle", "green motorcycle"
    assert labels(attention, WORKSHOP, *colours) == ["red motorcycle"]
    places = "cup left of the cat", "cup right of a cat", "cup on the cat", "cup near a giraffe", "cup on the right"
    assert labels(attention, BOTH, *places) == ["cup left of the cat"]
    negations = (
        "non-red motorcycle",
        "motorcycle that is not red",
        "motorcycle that is not blue",
        "red or blue motorcycle",
    )
    assert labels(attention, WORKSHOP, *negations) == sorted(negations[2:])


@pytest.mark.parametrize("text", ["cat, cup", "cat . cup .", "cat or cup", "bring me the cups and the cat, please"])
def test_each_thing_of_a_list_is_found(opened, text):
    (attention := opened()).set_task({text: 2.0})
    found = attention.look(BOTH, 3).detections
    assert sorted((on(one, CUP_AT), on(one, CAT_AT)) for one in found) == [(False, True), (True, False)]


@pytest.mark.parametrize("image", [np.zeros((480, 640, 3), np.uint8), COFFEE[:16, :16], COFFEE[:16], COFFEE[..., 0]])
def test_odd_pictures_show_no_giraffe(opened, image):
    assert labels(opened(), image, "red giraffe near a tree") == []


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        (
            {"old blue wooden folding garden chair made of painted weathered tropical reclaimed outdoor teak": 2},
            "too long",
        ),
        (
            {"small and rather old blue wooden chair that has a broken leg and two very soft cushions": 2},
            "not understood",
        ),
        ({"?!": 2}, "has no words"),
        *(
            ({word: 2}, f"only English, and does not know the word '{word}'")
            for word in ("猫", "кошка", "wasserflasche")
        ),
        ([Keyword("juggle", role=Role.ACTION)], "leads from 'juggle' to nothing"),
    ],
)
def test_what_cannot_be_read_is_refused_and_the_task_stays(opened, keywords, words):
    (attention := opened()).set_task({"cat": 2.0})
    with pytest.raises(AttentionError, match=words):
        attention.set_task(keywords)
    assert [one.label for one in attention.look(BOTH, 1).detections] == ["cat"]


@pytest.mark.parametrize("word", ["chair", "the red chair"])
def test_other_profiles_point_to_open(word):
    with pytest.raises(AttentionError, match="profile `open`"):
        Attention("lite").set_task({word: 2.0})


def test_an_action_finds_its_object_with_the_subject_and_the_table_as_cues(opened):
    (attention := opened()).set_task([Keyword("person", role=Role.SUBJECT), Keyword("drink", role=Role.ACTION)])
    glance = attention.look(np.hstack([cv2.resize(ASTRONAUT, (400, 400)), COFFEE]))
    assert [one.label for one in glance.detections] == ["cup"]
    assert "person" in [one.label for one in glance.fixations if one.outcome is Outcome.CUE]
    cup, table, person = map(attention.explain, ("the cup", "table", "person"))
    assert [step.target for step in cup.steps] == ["drinking vessel", "cup"]
    assert [(one.relevant, one.cue) for one in (cup, table, person)] == [(True, False), (True, True), (True, True)]
    assert "'cup' answers 'drink'" in table.reason
    assert not attention.explain("giraffe").relevant


def test_a_taught_name_keeps_its_meaning_also_within_a_phrase(opened):
    (attention := opened()).teach("cat", BOTH, [(105, 252, 105, 108)])  # which is the cup
    for phrase, label in (("The cat", "cat"), ("cat on the left", "cat on the left")):
        attention.set_task({phrase: 2.0})
        assert [(one.label, on(one, CUP_AT)) for one in attention.look(BOTH).detections] == [(label, True)]


def test_a_correction_of_a_phrase_lasts_and_can_be_undone(opened, tmp_path):
    (attention := opened(tmp_path)).set_task({"cup": 2.0})
    attention.teach("The cup", BOTH, [attention.look(BOTH, 1).detections[0].box], negative=True)
    assert labels(attention, BOTH, "cup", "cat") == ["cat"]
    later = opened(tmp_path)
    assert labels(later, wall(cup=ELSEWHERE), "cup") == []
    assert [(one.name, one.example_ids, one.negative_example_ids) for one in later.list_objects()] == [
        ("The cup", (), (1,))
    ]
    assert Attention("lite", tmp_path).list_objects() == []
    later.forget("The cup")
    assert labels(later, BOTH, "cup") == ["cup"]


def test_one_call_teaches_a_find_to_a_profile_that_knows_no_words(opened, tmp_path):
    (attention := opened(tmp_path)).set_task({"cup": 2.0})
    (found,) = attention.look(BOTH, 1).detections
    assert attention.teach_found(found, "espresso") == 1
    assert labels(Attention("lite", tmp_path), BOTH, "espresso") == ["espresso"]
    attention.look(WORKSHOP, 1)
    with pytest.raises(AttentionError, match="no longer kept"):
        attention.teach_found(found)


def test_a_taught_object_is_surer_in_a_view_that_was_not_taught(opened):
    found = []
    for attention in (Attention(), opened()):
        attention.teach("thing", WORKSHOP, [MOTORCYCLE])
        attention.set_task({"thing": 2.0})
        found.append(max(one.score for one in attention.look(np.rot90(WORKSHOP)).fixations))
    assert 1 - found[1] < (1 - found[0]) / 2


@pytest.mark.usefixtures("detector")
def test_the_commands_explain_and_teach_by_words(tmp_path):
    task = "--subject", "man", "--action", "drink", "--profile", "open"
    assert "table is relevant" in attention_command("explain", "table", *task).stdout
    cv2.imwrite(str(picture := tmp_path / "both.png"), BOTH)
    options = "--image", picture, "--memory", tmp_path / "memory", "--profile", "lite"
    assert "taught 'tom' as example 1" in attention_command("teach", "tom", "--find", "cat", *options).stdout
