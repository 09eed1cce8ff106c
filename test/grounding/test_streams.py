"""Streams in the profile `open`: following what was found by its words, and the record of the rest."""

import itertools

import numpy as np
import pytest
from photographs_by_words import CAT_AT, CUP_AT, ELSEWHERE, wall
from scenes import on

from attention_nodes import Calibration, TrackState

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
    assert attention.where_is("giraffe") == attention.where_is("blue cup") == attention.where_is("cup on the cat") == []
    assert {"cat", "cup"} & {one.label for one in attention.where_is()}
    show(CAT_ALONE, 3)
    assert (attention.where_is("cup"), len(attention.where_is("cat"))) == ([], 1)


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
    assert 0.05e6 < attention._grounding.stage.record.nbytes <= 0.1e6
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
    look = attention._grounding.stage.look
    attention._grounding.stage.look = lambda picture: looks.append(picture.frame.age_s) or look(picture)
    show = player(attention)
    show(BOTH, 4)
    show(MOVED, 3)
    assert looks == pytest.approx([0, 1, 4.1, 5.1], abs=0.25)


def test_a_new_task_in_a_still_view_is_answered_from_the_last_look(opened):
    show = player(attention := opened())
    show(BOTH, 2)
    attention.set_task({"cat": 2.0})
    show(BOTH + 1, 1 / FPS)
    assert np.array_equal(attention._grounding.stage._last[0], BOTH)
    assert show(BOTH + 1, 0.5)[-1].detections
