"""The user's own detector as a source: its boxes between answers, its labels as keywords, and its faults."""

import math
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from halls import teach_carton, view
from rooms import LENS
from scenes import CUP_BOX, CUP_ELSEWHERE, on, scene
from walkers import BLUE, GREEN, RED, boxes, id_on, street

from attention_nodes import Attention, AttentionError, Keyword, Role, TrackState
from attention_nodes.core.detections import observed
from attention_nodes.core.optics import CameraState
from attention_nodes.core.settings import Settings
from attention_nodes.following.stage import Following
from attention_nodes.models.profiles import load_profile

STANDING = (300, 200, RED)


def watching(*task, labels=("person", "cup", "dog"), **options):
    attention = Attention("lite", external_labels=labels, **options)
    attention.set_task(dict.fromkeys(task, 2.0))
    return attention


def filmed(attention, figures, frames, every=1, first=0):
    """Yields each frame's figures and glance. `figures` takes the frame's number."""
    for n in range(first, first + frames):
        given = {} if n % every else {"detections": boxes(*figures(n))}
        yield figures(n), attention.step(street(*figures(n)), n / 30, **given)


@pytest.mark.parametrize("every", [1, 10, 45])
def test_every_frame_has_a_box_under_one_id_however_seldom_the_detector_looks(every):
    def swerving(n):
        return [(100 + 4 * n, round(200 + 60 * math.sin(n / 10)), RED)]

    assert {id_on(glance, figure) for (figure,), glance in filmed(watching("person"), swerving, 90, every)} == {1}


def test_a_plain_thing_is_carried_by_its_outline():
    attention = watching("cup")
    for n in range(20):
        (image := np.full((480, 640, 3), 90, np.uint8))[200:320, 100 + 5 * n : 220 + 5 * n] = 250
        glance = attention.step(image, n / 30, detections=None if n else [("cup", (100, 200, 120, 120), 0.9)])
    assert [one.box.x for one in glance.detections] == [pytest.approx(195, abs=10)]


@pytest.mark.parametrize("every", [1, 6])
def test_two_who_meet_and_turn_back_keep_their_ids_by_their_colours(every):
    def meeting(n):
        way = 5 * min(n, 80 - n)
        return [(100 + way, 190, RED), (510 - way, 200, BLUE)]

    ids = [[id_on(glance, one) for one in both] for both, glance in filmed(watching("person"), meeting, 80, every)]
    assert ids[0] == ids[-1] == [1, 2]


def test_twins_who_cross_keep_their_ids_by_their_motion():
    attention = watching("person")
    for n in range(70):
        far, near = (100 + 6 * n, 190, RED), (520 - 6 * n, 200, RED)
        seen = boxes(near) if abs(far[0] - near[0]) < 30 else boxes(far, near)
        glance = attention.step(street(far, near), n / 30, detections=seen)
    assert [id_on(glance, far), id_on(glance, near)] == [1, 2]


def test_a_twin_who_enters_on_the_other_side_gets_a_new_id():
    def conveyor(n):
        return [(400 + 8 * n, 200, RED)] if n < 90 else [(8 * (n - 90), 200, RED)]

    ids = [id_on(glance, figure) for (figure,), glance in filmed(watching("person"), conveyor, 100)]
    assert None not in (ids[0], ids[-1])
    assert ids[0] != ids[-1]


@pytest.mark.parametrize("late", [3, 20, 100])
def test_a_late_answer_is_matched_in_its_own_frame_and_carried_to_the_present(late):
    settings = Settings("lite")
    stage, ids = Following(load_profile(settings), settings, has_detector=True), set()
    for n in range(2 * late + 20):
        stage.step(street((50 + 2 * n, 200, RED)), n * 10**9 // 30, "camera", CameraState())
        if n >= late and (n - late) % 10 == 0:
            then = stage.crowd.reel.nearest((n - late) * 10**9 // 30).frame
            stage.land(observed(boxes((50 + 2 * (n - late), 200, RED)), {0: "person"}, then, 0.5)[0])
        if (held := stage.followed(False).tracks) or n >= late:
            assert [(one.state, one.box.x) for one in held] == [(TrackState.TRACKING, pytest.approx(50 + 2 * n, abs=9))]
            ids.add(held[0].id)
    assert len(ids) == 1


def test_nothing_seen_ends_a_track_and_silence_does_not():
    told, silent = watching("person"), watching("person")
    for n in range(120):
        seen = boxes(STANDING) if n < 5 else None
        glances = (
            told.step(street(STANDING), n / 30, detections=seen or []),
            silent.step(street(STANDING), n / 30, detections=seen),
        )
    assert [(one.tracks[0].state, "not answered" in one.warning) for one in glances] == [
        (TrackState.SEARCHING, False),
        (TrackState.TRACKING, True),
    ]
    assert [one.unconfirmed for one in silent.where_is("person")] == [False]


def test_what_goes_while_the_detector_is_silent_is_not_reported_for_long():
    attention = watching("person")
    attention.step(street(STANDING), 0, detections=boxes(STANDING))
    assert not [attention.step(street(), n / 30) for n in range(1, 17)][-1].detections


def test_a_weak_box_keeps_a_track_and_starts_none():
    attention, other = watching("person"), (100, 100, GREEN)
    for n in range(30):
        seen = boxes(STANDING, score=0.3 if n else 0.9) + boxes(other, score=0.3)
        glance = attention.step(street(STANDING, other), n / 30, detections=seen)
    assert [(one.id, one.score) for one in glance.detections] == [(1, pytest.approx(0.3, abs=0.01))]


MIXED = [("person", (300, 200, 40, 100), 0.9), ("cup", CUP_BOX, 0.8), ("dog", (400, 300, 90, 60), 0.7)]


@pytest.mark.parametrize(
    ("task", "region", "labels"),
    [
        ({}, None, {"person", "cup", "dog"}),
        ({"cup": 2.0}, None, {"cup"}),
        ({"tableware": 2.0}, None, {"cup"}),
        ({"animal": 2.0}, None, {"person", "dog"}),
        ([Keyword("drink", role=Role.ACTION)], None, {"cup"}),
        ({"cup": 2.0, "dog": 2.0}, "right", {"dog"}),
    ],
)
def test_its_labels_are_keywords_and_the_task_decides_only_what_is_reported(task, region, labels):
    (attention := watching()).set_task(task, region)
    assert {one.label for one in attention.look(street(), detections=MIXED).detections} == labels
    assert {one.label for one in attention.step(street(), 0, detections=MIXED).detections} == labels
    assert {one.label for one in attention.where_is()} == {"person", "cup", "dog"}
    assert [one.label for one in attention.where_is("tableware")] == ["cup"]


def test_its_finds_have_places_shapes_and_the_gaze_and_only_things_outlast_a_restart(tmp_path):
    image, depth, pose = view((("red", 2.0, 0.0),))
    given = [("cup", (296, 283, 48, 62), 0.9), ("person", (100, 290, 60, 60), 0.9)]
    attention = watching("cup", memory=tmp_path, stable_frame="map")
    for n in range(5):
        glance = attention.step(image, n / 10, calibration=LENS, depth=depth, pose=pose, detections=given)
    (cup,) = glance.detections
    assert (glance.gaze_id, cup.position[:2]) == (cup.id, pytest.approx((2.0, 0.0), abs=0.05))
    assert (cup.mask.mean() > 0.8, max(cup.size)) == (True, pytest.approx(0.24, abs=0.05))
    attention.save()
    assert Attention("lite", tmp_path, stable_frame="map").where_is() == []
    assert [(one.id, one.label) for one in watching(memory=tmp_path, stable_frame="map").where_is()] == [
        (cup.id, "cup")
    ]


@pytest.mark.parametrize(
    ("box", "is_shown"),
    [((305, 230, 20, 25), True), ((340, 150, 100, 100), True), ((352, 150, 100, 100), False)],
    ids=["before", "in its margin", "beside"],
)
def test_a_thing_gets_no_picture_that_shows_a_person(box, is_shown):
    attention = watching()
    attention.step(street(), 0, detections=[*MIXED, ("cup", box, 0.9)])
    pictureless = sorted((one.box.x, one.thumbnail is None) for one in attention.where_is("cup"))
    assert pictureless == [(100, False), (box[0], is_shown)]


def test_a_followed_track_outlasts_the_task():
    attention = watching("person")
    (first,) = attention.step(street(STANDING), 0, detections=boxes(STANDING)).detections
    attention.follow(first.id)
    attention.set_task({"cup": 2.0})
    assert id_on(attention.step(street(STANDING), 0.1), STANDING) == first.id
    attention.unfollow(first.id)
    assert not attention.step(street(STANDING), 0.2).detections


def test_two_labels_on_one_box_are_one_track_until_they_part():
    attention = watching()
    for n in range(30):
        walker = (300 + 6 * max(n - 9, 0), 200, BLUE)
        seen = boxes(STANDING, label="dog", score=0.6) + boxes(walker)
        found = attention.step(street(STANDING, walker), n / 30, detections=seen).detections
        assert n > 9 or [one.label for one in found] == ["person"]
    assert sorted((one.label, one.id == 1) for one in found) == [("dog", False), ("person", True)]


@pytest.mark.parametrize("parent", ["cup", ""])
def test_a_thing_that_is_taught_and_detected_is_one_track_under_its_taught_name(parent):
    attention, image, seen = watching(), scene(2, cup=CUP_ELSEWHERE), [("cup", CUP_ELSEWHERE, 0.9)]
    attention.teach("stripes", scene(0, cup=CUP_BOX), [CUP_BOX], parent=parent)
    attention.set_task({"cup": 2.0, "stripes": 2.0})
    glances = [attention.step(image, n / 30, detections=seen) for n in range(25)]
    assert {tuple(one.id for one in glance.tracks) for glance in glances} == {(1,)}
    assert [one.label for one in glances[-1].detections] == ["stripes"]
    assert [[one.id for one in attention.where_is(name)] for name in ("", "cup", "stripes")] == [[1]] * 3
    assert [one.label for one in attention.look(image, detections=seen).detections] == ["stripes"]


def test_a_track_passes_between_the_search_and_the_detector_under_one_id():
    attention, image = watching(), scene(2, cup=CUP_ELSEWHERE)
    attention.teach("cup", scene(0, cup=CUP_BOX), [CUP_BOX])
    attention.set_task({"cup": 2.0})
    for n in range(90):
        glance = attention.step(image, n / 30, detections=[("cup", CUP_ELSEWHERE, 0.9)] * (30 <= n < 50))
        if n % 30 == 29 or n == 49:
            assert [(one.id, one.state, on(one, CUP_ELSEWHERE)) for one in glance.tracks] == [
                (1, TrackState.TRACKING, True)
            ]


def test_a_taught_instance_says_which_one_a_label_is():
    attention = teach_carton(teach_carton(watching(labels=["carton"]), instance="mine"), "green", instance="yours")
    image = view((("red", 2.0, 0.4), ("green", 2.0, -0.4), ("plain", 2.0, 0.0)))[0]
    seen = [("carton", (x, 283, 48, 62), 0.9) for x in (196, 296, 396)]

    def instances(glance):
        return [one.instance for one in sorted(glance.detections, key=lambda one: one.box.x)]

    attention.set_task({"carton": 2.0})
    assert instances([attention.step(image, n / 10, detections=seen) for n in range(20)][-1]) == ["mine", None, "yours"]
    assert instances(attention.look(image, detections=seen)) == ["mine", None, "yours"]
    attention.set_task({"carton:yours": 2.0})
    assert instances(attention.step(image, 2, detections=seen)) == ["yours"]


CORNERS = np.array([[300.0, 200, 340, 300]])
_ULTRALYTICS = SimpleNamespace(
    boxes=SimpleNamespace(xyxy=CORNERS, conf=np.array([0.8]), cls=np.array([7.0])), names={7: "cup"}
)


@pytest.mark.parametrize(
    "given",
    [
        [(np.int64(1), np.array([300, 200, 40, 100]), np.float32(0.8))],
        SimpleNamespace(xyxy=CORNERS, confidence=np.array([0.8]), class_id=np.array([1]), data={}),
        SimpleNamespace(xyxy=CORNERS, confidence=[0.8], class_id=[41], data={"class_name": np.array(["cup"])}),
        _ULTRALYTICS,
        [_ULTRALYTICS],
    ],
)
def test_other_libraries_results_are_taken_by_their_attributes(given):
    (found,) = watching().step(street(), 0, detections=given).detections
    assert (found.label, found.box, found.score) == ("cup", (300, 200, 40, 100), pytest.approx(0.8))


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (("person", (700, 10, 40, 40), 0.9), "outside the 640x480 image"),
        (("person", (0.1, 0.1, 0.2, 0.3), 0.9), "in that image's pixels"),
        (("person", (10, 10, math.nan, 40), 0.9), "not four numbers"),
        (("person", (10, 10, 40, 40), math.nan), "a score is nan"),
        (("person", (10, 10, 40, 40), 87), "from 0 to 1"),
        (("zebra", (10, 10, 40, 40), 0.9), "'zebra' is not among its labels (person, cup, dog)"),
    ],
)
def test_a_faulty_box_gets_one_message_and_the_rest_goes_on(bad, words, caplog):
    attention = watching("person")
    for n in range(3):
        glance = attention.step(street(STANDING), n / 30, detections=[bad, bad, *boxes(STANDING)])
        assert ([one.box for one in glance.detections], glance.warning.count(words)) == (
            [pytest.approx((300, 200, 40, 100), abs=1)],
            1,
        )
    assert [words in message for message in caplog.messages] == [True]
    assert not attention.step(street(STANDING), 0.2, detections=boxes(STANDING)).warning


def test_what_is_no_list_of_detections_is_refused_and_changes_nothing():
    attention = watching()
    for given in (5, [("cup", (1, 2, 3), 0.5)], [(10, 10, 40, 40)], "cup"):
        with pytest.raises(AttentionError, match=r"give \(label, \(x, y, width, height\), score\)"):
            attention.step(street(), 0, detections=given)
    with pytest.raises(AttentionError, match="external_labels"):
        Attention("lite").step(street(), 0, detections=[])
    with pytest.raises(AttentionError, match="give a list of names"):
        Attention("lite", external_labels="cup")
    assert attention.where_is() == []


def test_with_only_external_labels_no_weights_are_downloaded_or_loaded(tmp_path):
    script = """
import sys, numpy as np
from attention_nodes import Attention
attention, seen = Attention(external_labels=["cup"]), [("cup", (40, 40, 50, 50), 0.9)]
image = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
for stamp, task in enumerate([{}, {"cup": 2.0}]):
    attention.set_task(task)
    found = attention.step(image, stamp, detections=seen).detections + attention.look(image, detections=seen).detections
    assert [one.mask.shape for one in found] == [(50, 50)] * 2
attention.follow(found[0].id)
assert not {"onnxruntime", "huggingface_hub"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})
    assert not [*tmp_path.iterdir()]
