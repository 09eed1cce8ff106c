"""Several cameras: each has its own tracks, and they share the map and the search."""

import pytest
from halls import teach_carton, view
from rooms import LENS
from scenes import CUP_ELSEWHERE, scene

from attention_nodes import Attention
from attention_nodes.salience.stage import Salience

CARTONS = (("red", 2.0, 0.0), ("green", 2.0, 1.0))
PLACES = {"head": {}, "wrist": {"x": 0.7, "y": -0.4, "pan": 5}}


def step(attention, name, stamp, cartons=CARTONS):
    image, depth, pose = view(cartons, **PLACES[name])
    return attention.step(image, stamp, calibration=LENS, depth=depth, pose=pose, frame_id=name)


@pytest.mark.parametrize("offset_s", [0, 500])
def test_a_thing_that_both_see_has_one_id_and_one_camera_goes_on_without_the_other(offset_s):
    attention = teach_carton(Attention("lite", remember_for=60))
    attention.set_task({"carton": 2.0})
    for n in range(25):
        head, wrist = step(attention, "head", n / 10), step(attention, "wrist", offset_s + n / 10)
    (first,), (second,) = head.detections, wrist.detections
    assert (first.id, first.camera, second.camera) == (second.id, "head", "wrist")
    assert min(head.tracks[0].age, wrist.tracks[0].age) > 1
    assert [(one.id, one.in_view) for one in attention.where_is()] == [(first.id, True)]
    assert {one.id for n in range(25, 45) for one in step(attention, "wrist", offset_s + n / 10).detections} == {
        first.id
    }
    attention.teach_found(step(attention, "wrist", offset_s + 4.5).detections[0], "again")
    assert attention.follow(first.id) == first.id


def test_what_one_camera_sees_stays_in_view_while_another_sees_nothing_and_until_it_stops():
    attention, seen = Attention("lite", external_labels=["cup"]), [("cup", CUP_ELSEWHERE, 0.9)]
    for n in range(30):
        if n < 10:
            attention.step(scene(2, cup=CUP_ELSEWHERE), n / 10, frame_id="head", detections=seen)
        assert not attention.step(scene(3), n / 10, frame_id="wrist", detections=[]).tracks
        if n in (9, 29):
            assert [(one.camera, one.in_view) for one in attention.where_is("cup")] == [("head", n == 9)]


def test_things_with_no_place_in_two_cameras_are_two():
    attention = Attention("lite", external_labels=["cup"])
    for name in ("head", "wrist") * 3:
        attention.step(scene(2, cup=CUP_ELSEWHERE), 0, frame_id=name, detections=[("cup", CUP_ELSEWHERE, 0.9)])
    assert sorted((one.id, one.camera) for one in attention.where_is("cup")) == [(1, "head"), (2, "wrist")]


def test_cameras_share_one_budget_of_search_evenly_and_one_that_stops_gives_its_share_back(lite, monkeypatch):
    rounds, search = [], Salience.search
    monkeypatch.setattr(Salience, "search", lambda *given: rounds.append(given[1].shot.frame) or search(*given))
    lite.set_task({"cup": 2.0})
    for n in range(40):
        for name in "abcd" if n < 20 else "a":
            lite.step(scene(3, size=(320, 240)), n / 10, frame_id=name)
    assert [sum(one.frame_id == name and 4 <= one.number < 20 for one in rounds) for name in "abcd"] == [4] * 4
    assert sum(one.number >= 32 for one in rounds) == 8


def test_ever_new_frame_ids_take_the_place_of_the_oldest():
    attention, image = Attention("lite", external_labels=["cup"]), scene(2, size=(160, 120))
    for n in range(40):
        (found,) = attention.step(image, n, frame_id=f"{n}.jpg", detections=[("cup", (9, 9, 30, 30), 0.9)]).tracks
        assert (found.camera, found.age) == (f"{n}.jpg", 0)
    assert len(attention._cameras) == 16
