"""Streams in the profile `open`: following what was found by its words, and the record of the rest."""

import itertools
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from photographs_by_words import ASTRONAUT, CAT_AT, COFFEE, CUP_AT, ELSEWHERE, wall
from scenes import PLATE_ELSEWHERE, on, scene, teach_both

from attention_nodes import Attention, Calibration, TrackState
from attention_nodes.core import labels
from attention_nodes.core.geometry import overlaps, shares_inside
from attention_nodes.long_term.store import Store
from attention_nodes.object_map.documents import read_row

BOTH, CAT_ALONE, MOVED = wall(cup=CUP_AT, cat=CAT_AT), wall(cat=CAT_AT), wall(cup=ELSEWHERE, cat=CAT_AT)
LENS, DEPTH, FPS = Calibration(500, 500, 319.5, 239.5), np.full((480, 640), 2.0), 10


def player(attention, **camera):
    stamps = itertools.count()
    return lambda image, seconds, **own: [
        attention.step(image, next(stamps) / FPS, **camera | own) for _ in range(round(seconds * FPS))
    ]


def placed(sideways=0.0):
    pose = np.eye(4)
    pose[0, 3] = sideways
    return {"calibration": LENS, "depth": DEPTH, "pose": pose}


def test_a_find_lands_late_in_the_present_and_is_held_between_looks(opened):
    (attention := opened()).set_task({"the cup": 2.0})
    show = player(attention, calibration=LENS)
    glances = [show(np.roll(BOTH, 12 * n, axis=1), 1 / FPS)[0] for n in range(9)]
    assert [len(one.detections) for one in glances] == [0] * 5 + [1] * 4
    first, last = glances[5].detections[0], glances[-1].detections[0]
    assert on(first, (190, 270, 60, 80))  # where it is by then
    assert (last.id, last.label, last.box.x - first.box.x) == (first.id, "the cup", pytest.approx(36, abs=5))
    assert (glances[-1].gaze_id, glances[-1].gaze_state) == (first.id, TrackState.TRACKING)
    assert all(one.fixations[0].label == "the cup" and one.relevance.max() == 2 for one in glances[5:])
    assert attention.teach_found(last) == 1


def test_the_fast_loop_finds_it_again_before_any_look_could_also_after_it_is_lost(opened):
    (attention := opened(lost_after=0.5)).set_task({"cup": 2.0})
    show = player(attention)
    (first,) = show(BOTH, 1)[-1].detections
    assert show(CAT_ALONE, 3.5)[-1].tracks == []
    (again,) = show(MOVED, 0.4)[-1].detections
    assert on(again, ELSEWHERE)
    assert again.id != first.id


def test_a_track_ends_when_its_relation_does(opened):
    (attention := opened()).set_task({"cup left of the cat": 2.0})
    show = player(attention)
    assert show(BOTH, 1)[-1].detections
    assert not show(wall(cup=ELSEWHERE, cat=(20, 40, 240, 160)), 2.5)[-1].detections


@pytest.mark.parametrize("camera", [{}, placed()])
def test_what_nobody_asked_for_is_remembered_until_it_is_seen_to_be_gone(opened, camera):
    show = player(attention := opened(), **camera)
    assert not any(one.detections for one in show(BOTH, 2))
    (cup,) = attention.where_is("A cup")
    assert (cup.label, cup.last_seen_ns, bool(cup.position)) == ("A cup", 10**9, bool(camera))
    assert on(cup, CUP_AT)
    assert cup.thumbnail[..., 2].mean() > cup.thumbnail[..., 0].mean() + 30  # it is reddish
    photo = attention.get_surroundings(cup.id)
    assert (photo.image.shape, photo.box) == (BOTH.shape, pytest.approx(cup.box))
    assert attention.where_is("giraffe") == attention.where_is("blue cup") == attention.where_is("cup on the cat") == []
    assert {"cat", "cup"} & {one.label for one in attention.where_is()}
    show(CAT_ALONE, 3)
    # Without depth it may only be hidden.
    assert [one.unconfirmed for one in attention.where_is("cup")] == ([] if camera else [True])
    assert [one.unconfirmed for one in attention.where_is("cat")] == [False]


def test_places_tell_two_alike_apart_and_what_is_hidden_or_out_of_view_stays(opened):
    show = player(attention := opened())
    show(BOTH, 1.5, **placed())
    show(CAT_ALONE, 3, **placed() | {"depth": DEPTH / 2})
    show(BOTH, 1.5, **placed(sideways=5.0))
    assert sorted(round(one.position.x) for one in attention.where_is("cup")) == [-1, 4]


def test_a_followed_thing_is_remembered_once_under_its_tracks_id_and_goes_when_it_has_gone(opened):
    (attention := opened()).set_task({"cup": 2.0})
    show = player(attention, **placed())
    (held,) = show(BOTH, 1.5)[-1].detections
    (cup,) = attention.where_is("the cup")
    assert (cup.id, cup.last_seen_ns, cup.thumbnail is not None) == (held.id, held.last_seen_ns, True)
    attention.set_task({})
    show(CAT_ALONE, 3.5)
    assert attention.where_is("cup") == []


def test_the_record_is_bounded_and_can_be_cleared_or_switched_off(opened):
    show = player(attention := opened(record_megabytes=0.1))
    for place in range(8):
        show(BOTH, 1, **placed(sideways=5.0 * place))
    assert 0.05e6 < attention._working_memory.scene.mapper.map.record_bytes <= 0.1e6
    cups = attention.where_is("cup")
    assert 1 <= len(cups) < 8
    assert round(cups[0].position.x) == 34  # the oldest go first
    assert (attention.clear_remembered("cup"), attention.where_is("cup")) == (len(cups), [])
    assert attention.where_is("cat")
    attention.clear_remembered()
    assert attention.where_is("cat") == []
    player(silent := opened(record_megabytes=0))(BOTH, 1)
    assert silent.where_is("cup") == []


def test_an_unchanging_view_is_looked_at_twice(opened):
    attention, looks = opened(), []
    look = attention._grounding.survey
    attention._grounding.survey = lambda picture, task: looks.append(picture.frame.age_s) or look(picture, task)
    show = player(attention)
    show(BOTH, 4)
    show(MOVED, 3)
    assert looks == pytest.approx([0, 1, 4.1, 5.1], abs=0.25)


def test_a_new_task_in_a_still_view_is_answered_from_the_last_look(opened):
    show = player(attention := opened())
    show(BOTH, 2)
    attention.set_task({"cat": 2.0})
    show(BOTH + 1, 1 / FPS)
    assert np.array_equal(attention._grounding._last[0, False].image, BOTH)
    assert show(BOTH + 1, 0.5)[-1].detections


def test_two_phrases_and_a_taught_name_are_questions_about_one_entry(opened):
    show = player(attention := opened(), **placed())
    show(BOTH, 2)
    (unasked,) = attention.where_is("cup")
    attention.set_task({"cup": 2.0, "coffee cup": 2.0})
    found = show(BOTH, 2)[-1].detections
    assert {(one.label, one.id) for one in found} == {("cup", unasked.id), ("coffee cup", unasked.id)}
    attention.teach_found(found[0], "mine")
    attention.set_task({"mine": 2.0})
    assert [one.id for one in show(BOTH, 2)[-1].detections] == [unasked.id]
    assert [[one.id for one in attention.where_is(name)] for name in ("mine", "cup")] == [[unasked.id]] * 2
    assert [one.label for one in attention.where_is() if math.dist(one.position[:3], unasked.position[:3]) < 0.1] == [
        "mine"
    ]
    attention.forget("mine")
    assert [one.id for one in attention.where_is("cup")] == [unasked.id]


@pytest.mark.parametrize("task", [{}, {"cup": 2.0}])
def test_the_record_outlasts_a_restart_and_another_profile_but_keeps_no_animal(opened, tmp_path, task):
    (attention := opened(tmp_path, stable_frame="map")).set_task(task)
    player(attention, **placed())(BOTH, 2)
    (cup,), (_,) = attention.where_is("cup"), attention.where_is("cat")
    (other := teach_both(Attention("lite", tmp_path, stable_frame="map"))).set_task({"plate": 2.0})
    player(other, **placed(sideways=5.0))(scene(1, plate=PLATE_ELSEWHERE), 3)
    assert [one.label for one in other.where_is()] == ["plate"]
    other.forget("cup")  # a taught one, of the same name
    (back,) = (attention := opened(tmp_path, stable_frame="map")).where_is("cup")
    assert (back.id, back.position, back.restored, back.thumbnail is not None) == (cup.id, cup.position, True, True)
    assert (len(attention.where_is("plate")), attention.where_is("cat")) == (1, [])


@pytest.mark.parametrize(
    ("name", "entry_id", "sightings"), [("memory_format_1_places", 1, 10), ("memory_format_2", 15, 1)]
)
def test_a_phrase_s_place_in_a_folder_of_each_format_is_there(opened, name, entry_id, sightings):
    (cup,) = opened(Path(__file__).parents[1] / "fixtures" / name, stable_frame="map").where_is("espresso cup")
    assert (cup.id, cup.sightings, cup.position[:3]) == (entry_id, sightings, pytest.approx((8.37, 0.33, 2), abs=0.02))


@pytest.mark.parametrize("task", [{}, {"cup": 2.0}])
@pytest.mark.parametrize("shift", [-0.5, 0.5])
def test_a_loop_closure_leaves_one_entry_for_a_phrase(opened, task, shift):
    (attention := opened()).set_task(task)
    (show := player(attention))(BOTH, 2, **placed())
    (before,), (camera := placed())["pose"][:3, 3] = attention.where_is("cup"), shift * np.array([-0.3, 0.16, 0.94])
    show(BOTH, 4, **camera)
    assert [(one.id, one.position.z) for one in attention.where_is("cup")] == [
        (before.id, pytest.approx(2 + 0.94 * shift, abs=0.05))
    ]


def test_no_stored_picture_shows_a_person(opened, tmp_path):
    image = wall(cup=ELSEWHERE)
    image[:300, :300] = cv2.resize(ASTRONAUT, (300, 300))
    player(attention := opened(tmp_path, stable_frame="map"), **placed())(image, 2)
    (face,) = attention.where_is("face")
    stored = [read_row(row) for row in Store(tmp_path).map.read("", "map") if row.thumbnail_jpeg]
    assert any(on(one.last, ELSEWHERE) for one in stored)
    assert [one.kind for one in stored if shares_inside(face.box, one.last.box) > 0.3] == []


@pytest.mark.parametrize(
    ("words", "is_animate"), [("tall girl with a cup", True), ("hot dog", False), ("dog bowl", False)]
)
def test_which_phrases_name_what_moves_by_itself(words, is_animate):
    assert labels.is_animate(words) == is_animate


def test_a_held_thing_is_checked_once_and_its_check_goes_into_the_map(opened):
    (attention := opened()).set_task({"cup": 2.0})
    checker, boxes = attention._grounding._detector.checker, []
    embedding = checker.embedding
    checker.embedding = lambda image, box: boxes.append(box) or embedding(image, box)
    show = player(attention)
    found = [show(np.roll(BOTH, 3 * n, axis=1), 1 / FPS)[0].detections for n in range(35)][-1]
    its_way = found[0].box._replace(x=CUP_AT[0], width=found[0].box.x + found[0].box.width - CUP_AT[0])
    assert (len(found), sum(overlaps(box, its_way)[0, 0] > 0.03 for box in boxes)) == (1, 1)
    object_map = attention._working_memory.scene.mapper.map
    aspects = object_map.entries[found[0].id].aspects
    assert len(aspects) > 2
    assert all(object_map.surveys[one.survey].checked[one.row] >= 0 for one in aspects)


def test_something_small_is_found_by_a_closer_look(opened):
    image, box = wall(cup=(470, 330, 54, 36), cat=CAT_AT), (470, 330, 54, 36)
    (attention := opened()).set_task({"cup": 2.0})
    assert {on(one, box) for one in attention.look(image, 1).detections} == {True}
    glances = player(attention)(image, 2.5)
    assert not glances[8].detections  # the look at the whole picture has landed
    assert {on(one, box) for one in glances[-1].detections} == {True}


def test_a_kept_find_still_goes_by_its_words(opened):
    def showing(cup):
        image = wall()
        image[150:350, 100:400] = cv2.resize(cup, (300, 200), interpolation=cv2.INTER_AREA)
        return image

    brown, blue, found = showing(COFFEE), showing(COFFEE[..., ::-1]), {}
    for name in ("blue cup", "thing"):
        (attention := opened()).teach(name, blue, [(185, 157, 125, 145)])
        attention.set_task({name: 2.0})
        glances = [*player(attention)(blue, 1)[-1:], *player(attention)(brown, 3)]
        found[name] = [
            any(one.detections for one in own) for own in (glances[:1], glances[1:], [attention.look(brown)])
        ]
    assert found == {"blue cup": [True, False, False], "thing": [True, True, True]}


def test_a_correction_takes_its_word_off_a_thing_that_nobody_asked_for(opened):
    show = player(attention := opened(), **placed())
    show(BOTH, 1.0)
    (cat,) = (one for one in attention.where_is() if one.label == "cat")
    attention.teach("cat", BOTH, [cat.box], negative=True)
    assert [one.label for one in attention.where_is() if one.id == cat.id] == ["thing"]
