"""Holding an object through what happens to it, and knowing when it has gone."""

import itertools
import math

import cv2
import numpy as np
import pytest
from scenes import on, scene
from skimage import data

from attention_nodes import Attention, AttentionError, Code, TrackState
from attention_nodes.core.geometry import overlaps

PHOTOGRAPH = cv2.cvtColor(data.stereo_motorcycle()[0], cv2.COLOR_RGB2BGR)[:480, :640].copy()
CAT = cv2.resize(
    cv2.cvtColor(data.chelsea(), cv2.COLOR_RGB2BGR)[60:280, 130:350], (80, 80), interpolation=cv2.INTER_AREA
)


def cup_at(x, y=200):
    return (round(x), round(y), 48, 60)


def pasted(image, patch, x, y):
    image = image.copy()
    part = image[y : y + len(patch), max(x, 0) : x + patch.shape[1]]
    part[:] = patch[:, max(-x, 0) :][: len(part), : part.shape[1]]
    return image


def with_cat(x=300, y=200, degrees=0, wider=1, taller=1):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (wider, taller)
    warp = np.column_stack([turn, (x, y) - turn @ (40, 40)])
    return cv2.warpAffine(CAT, warp, (640, 480), PHOTOGRAPH.copy(), borderMode=cv2.BORDER_TRANSPARENT)


class Stream:
    def __init__(self, attention, rate=30):
        self.attention, self._stamps = attention, (n / rate for n in itertools.count())

    def play(self, images):
        return [self.attention.step(image, next(self._stamps)) for image in images]


@pytest.fixture
def cups(taught):
    taught.set_task({"cup": 2.0})
    return Stream(taught)


@pytest.fixture(params=["deep", "lite"])
def cat(request):
    stream = Stream(Attention(request.param))
    stream.play([with_cat()])
    stream.id = stream.attention.follow((260, 160, 80, 80))
    return stream


def states(glances):
    return [state for state, _ in itertools.groupby(str(one.tracks[0].state) for one in glances if one.tracks)]


def test_a_box_is_followed_through_turning_and_a_change_of_size_and_shape(cat):
    *_, turned = cat.play(with_cat(300 + n, 200 + n, 2 * n, 1 + n / 90, 1 + n / 90) for n in range(46))
    assert overlaps(turned.detections[0].box, (285, 185, 120, 120)) > 0.8
    *_, squeezed = cat.play(with_cat(345, 245, 90, 1.5 - n / 60, 1.5) for n in range(46))
    (found,) = squeezed.detections
    assert (found.id, found.label) == (cat.id, "unknown")
    assert found.box.width / found.box.height == pytest.approx(2, rel=0.2)
    assert (cat.attention.list_objects(), cat.attention.where_is()) == ([], [])


def test_blur_a_change_of_light_and_a_partial_cover_do_not_lose_it(cat):
    plain, covered = with_cat(), pasted(with_cat(), np.full((200, 60, 3), (200, 90, 30), np.uint8), 230, 100)
    changes = [cv2.blur(plain, (17, 3)), plain // 2, cv2.add(plain, plain // 2), covered]
    glances = cat.play(image for changed in changes for image in [plain] * 8 + [changed] * 8)
    assert all(overlaps([one.box for one in glance.detections], (260, 160, 80, 80)) > 0.6 for glance in glances)


def test_the_box_does_not_slide_at_the_edge_of_the_picture(cat):
    cat.play(with_cat(300 - 8 * n) for n in range(30))
    for x in [*range(60, 0, -3), *range(0, 90, 3)]:
        (found,) = cat.play([with_cat(x)])[0].detections
        assert found.box.x + found.box.width == pytest.approx(x + 40, abs=7)


@pytest.mark.parametrize("speed", [2, 6])
def test_a_cover_that_slides_over_it_and_off_does_not_take_the_track(cat, speed):
    hand = cv2.resize(cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR)[60:190, 170:280], (120, 140))
    places = range(100, 420, speed)
    glances = cat.play(pasted(with_cat(), hand, x, 130) for x in places)
    assert not any(glance.detections for glance, x in zip(glances, places, strict=True) if 226 <= x <= 254)
    assert all(on(one, (260, 160, 80, 80)) for glance in glances for one in glance.detections)
    (found,) = glances[-1].detections
    assert (found.id, overlaps(found.box, (260, 160, 80, 80)) > 0.7) == (cat.id, True)


def test_a_look_alike_in_its_place_is_not_taken_for_it(cups):
    there = scene(1, cup=cup_at(300))
    blue = pasted(there, there[200:260, 300:348, ::-1], 300, 200)
    (before,) = cups.play([there] * 30)[-1].detections
    assert before.id not in {one.id for glance in cups.play([blue] * 30)[10:] for one in glance.detections}
    assert [one.id for one in cups.play([there] * 15)[-1].detections] == [before.id]


@pytest.mark.parametrize("rate", [10, 60])
def test_the_states_are_timed_in_seconds(memory, rate):
    attention = Attention("lite", memory, lost_after=2.0)
    attention.set_task({"cup": 2.0})
    (stream := Stream(attention, rate)).play([scene(1, cup=cup_at(300))] * 8)
    gone = stream.play([scene(1)] * (5 * rate))
    assert not any(glance.detections for glance in gone)
    assert [str(gone[round(s * rate)].tracks[0].state) for s in (0, 0.8, 1.1, 1.8, 2.1, 3.5)] == [
        *["coasting"] * 2,
        *["searching"] * 2,
        *["lost"] * 2,
    ]
    assert gone[-1].tracks == []


def test_it_coasts_behind_a_cover_by_its_own_motion(cups):
    wall = np.full((200, 130, 3), 90, np.uint8)
    boxes = [cup_at(60 + 7 * n) for n in range(65)]
    glances = cups.play(pasted(scene(1, cup=box), wall, 270, 120) for box in boxes)
    assert states(glances) == ["tracking", "coasting", "tracking"]
    assert all(abs(one.tracks[0].box.x - box[0]) < 30 for one, box in zip(glances[5:], boxes[5:], strict=True))
    assert {track.id for one in glances for track in one.tracks} == {1}
    last = glances[-1].tracks[0]
    assert (last.velocity, last.age) == (pytest.approx((210, 0), abs=20), pytest.approx(2.1, abs=0.15))


def test_what_comes_back_elsewhere_has_its_old_id(cups, cat):
    for stream, first, empty, second, box in (
        (cups, scene(1, cup=cup_at(100)), scene(2), scene(3, cup=cup_at(480, 330)), cup_at(480, 330)),
        (cat, with_cat(), scene(2), with_cat(520, 90, 20), (480, 50, 80, 80)),
    ):
        (before,) = stream.play([first] * 10)[-1].detections
        assert not any(glance.detections for glance in stream.play([empty] * 40))
        assert [(one.id, on(one, box)) for one in stream.play([second] * 30)[-1].detections] == [(before.id, True)]


@pytest.mark.parametrize(("speed", "apart"), [(4, 0), (8, 0), (6, 20)])
def test_identical_objects_that_cross_keep_their_ids(cups, speed, apart):
    paths = [(cup_at(130 + x), cup_at(470 - x, 200 + apart)) for x in range(0, 340, speed)]
    glances = cups.play(scene(1, cup=list(boxes)) for boxes in paths)

    def ids(n):
        return [[one.id for one in glances[n].detections if on(one, box)] for box in paths[n]]

    assert sorted(ids(14)) == [[1], [2]]
    assert ids(-1) == ids(14)


def test_an_object_that_moves_30_pixels_a_frame_before_a_textured_wall_is_found_and_held(cups):
    cup, places = scene(1, cup=cup_at(0, 0))[:60, :48], [20 + abs((30 * n + 540) % 1080 - 540) for n in range(60)]
    glances = cups.play(pasted(PHOTOGRAPH, cup, x, 200) for x in places)
    held = [
        [one.id for one in glance.detections if on(one, cup_at(x))] for glance, x in zip(glances, places, strict=True)
    ]
    assert held[15:] == [held[15]] * 45 != [[]] * 45


def test_on_an_unchanging_picture_the_id_stays_and_the_box_does_not_creep():
    attention, box = Attention("lite"), (92, 196, 34, 28)
    attention.teach("tail light", PHOTOGRAPH, [box])
    attention.set_task({"tail light": 2.0})
    other = cv2.cvtColor(data.stereo_motorcycle()[1], cv2.COLOR_RGB2BGR)[:480, :640]
    finds = [one for glance in Stream(attention, 60).play([other] * 600) for one in glance.detections]
    assert len(finds) > 550
    assert {one.id for one in finds} == {1}
    assert overlaps(finds[30].box, finds[-1].box) > 0.85


def test_a_box_that_is_left_on_a_part_of_its_object_is_put_right_by_the_checks(cups):
    small, whole = (304, 220, 31, 38), (292, 205, 56, 70)
    glances = cups.play([scene(2, cup=small)] * 10 + [scene(2, cup=whole)] * 90)
    assert {one.id for glance in glances for one in glance.detections} == {1}
    assert overlaps(glances[-1].detections[0].box, whole) > 0.6


def test_the_search_eases_off_while_all_is_held_and_still_finds_a_second_one_within_a_second(cups):
    one, two = scene(1, cup=cup_at(100)), scene(1, cup=[cup_at(100), (500, 380, 32, 40)])
    cups.play([one] * 40)
    calm = cups.play([one] * 60)
    assert 2 <= sum(len(glance.fixations) > 1 for glance in calm) <= 8
    assert all(glance.fixations[0].label == "cup" for glance in calm)
    assert len(cups.play([two] * 30)[-1].detections) == 2


def test_a_correction_ends_a_wrong_hold(lite):
    image = scene(1, cup=cup_at(300))
    lite.set_task({"cup": 2.0})
    assert (stream := Stream(lite)).play([image] * 30)[-1].detections
    lite.teach("cup", image, [cup_at(300)], negative=True)
    assert not stream.play([image])[0].detections


def test_a_track_that_is_followed_has_the_gaze_and_outlasts_the_task(cups):
    image, attention = scene(1, cup=[cup_at(100), cup_at(400)]), cups.attention
    glance = cups.play([image] * 15)[-1]
    (other,) = {one.id for one in glance.detections} - {glance.gaze_id}
    assert attention.follow(other) == other
    assert cups.play([image])[0].gaze_id == other
    attention.set_task({})
    assert [(one.id, one.label, one.state) for one in cups.play([image])[0].tracks] == [
        (other, "cup", TrackState.TRACKING)
    ]
    attention.unfollow(other)
    assert cups.play([image])[0].tracks == []


@pytest.mark.parametrize(
    ("profile", "frames", "target", "code", "words"),
    [
        ("lite", 0, (1, 1, 30, 30), Code.NO_CAMERA, "no frame"),
        ("lite", 1, (700, 1, 30, 30), Code.INVALID_REQUEST, "640x480 image"),
        ("lite", 1, (1, 1, 30, math.nan), Code.INVALID_REQUEST, "four numbers"),
        ("lite", 1, "cup", Code.INVALID_REQUEST, "four numbers"),
        ("lite", 1, 7, Code.UNKNOWN_OBJECT, "no track has the id 7"),
        ("paper", 1, (1, 1, 30, 30), Code.INVALID_REQUEST, "deep or lite"),
    ],
)
def test_what_cannot_be_followed_is_refused(profile, frames, target, code, words):
    Stream(attention := Attention(profile)).play([PHOTOGRAPH] * frames)
    with pytest.raises(AttentionError, match=words) as raised:
        attention.follow(target)
    assert raised.value.code is code


@pytest.mark.parametrize("box", [(0, 0, 640, 480), (0, 0, 8, 8), (300, 0, 9, 480), (630, 470, 50, 50)])
@pytest.mark.parametrize("image", [PHOTOGRAPH, PHOTOGRAPH * 0], ids=["photograph", "black"])
def test_odd_boxes_and_flat_pictures_give_finite_tracks(box, image):
    (stream := Stream(Attention("lite"))).play([image])
    stream.attention.follow(box)
    for glance in stream.play([image] * 3 + [scene(1)] * 12 + [image * 0] * 3):
        assert np.isfinite([*glance.tracks[0].box, *glance.tracks[0].velocity]).all()


def test_teaching_by_following_stores_varied_views_that_are_sure_of_what_one_picture_is_not(tmp_path):
    shown, single = Attention("deep", tmp_path), Attention("deep")
    taught = shown.teach_by_following(
        "cat", ((with_cat(300 + n, 200, 2 * n), n / 30) for n in range(60)), (260, 160, 80, 80)
    )
    single.teach("cat", with_cat(), [(260, 160, 80, 80)])
    assert (len(taught.example_ids), taught.advice) == (6, [])
    assert list(Attention("lite", tmp_path).list_objects()[0].example_ids) == taught.example_ids
    for attention in (shown, single):
        attention.set_task({"cat": 2.0})
        finds = attention.look(with_cat(150, 350, 95)).detections
        assert any(on(one, (110, 310, 80, 80)) and one.score > 0.9 for one in finds) == (attention is shown)


def test_teaching_by_following_says_what_went_wrong_and_stores_no_view_of_nothing():
    frames = [with_cat()] * 5 + [scene(2)] * 20
    taught = Attention("lite").teach_by_following(
        "cat", zip(frames, np.arange(25) / 30, strict=True), (260, 160, 80, 80)
    )
    assert len(taught.example_ids) == 1
    assert ["hardly changed" in taught.advice[0], "hidden or lost" in taught.advice[1]] == [True, True]


def test_the_search_eases_off_in_a_restless_picture_and_while_following_seeks_too(lite):
    def rounds(images):
        return sum(len(glance.fixations) > 1 for glance in cups.play(images))

    lite.set_task({"cup": 2.0})
    cups, cup = Stream(lite), scene(1, cup=cup_at(100))
    restless = [cv2.circle(cup.copy(), (300 + 4 * n, 400), 20, (255, 255, 255), -1) for n in range(70)]
    cups.play(restless[:25])
    assert 2 <= rounds(restless[25:]) <= 4
    assert 5 <= rounds([scene(1)] * 20) <= 11
