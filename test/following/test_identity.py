"""Holding the right one: things that enter and leave, look-alikes, shaking, slow streams, and jumps of the map."""

import itertools

import cv2
import numpy as np
import pytest
from rooms import LENS, view, wall
from scenes import on, scene

from attention_nodes import Attention, TrackState
from attention_nodes.core.frames import Shot
from attention_nodes.core.geometry import Box, overlaps
from attention_nodes.core.images import Pyramid
from attention_nodes.core.optics import CameraState
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.following.appearance import Appearance
from attention_nodes.following.belief import Belief
from attention_nodes.following.ego_motion import EgoMotion
from attention_nodes.following.oriented_box import OrientedBox
from attention_nodes.following.tracklet import Tracklet
from attention_nodes.following.trail import Trail
from attention_nodes.following.usual_bands import UsualBands
from attention_nodes.models.profiles import load_profile

CUP = scene(1, cup=(0, 0, 48, 60))[:60, :48]


def belt(*places, seed=1):
    """320x240, with a cup at each x, and at y = 100 unless a pair says otherwise."""
    image = np.pad(scene(seed, size=(320, 240)), ((0, 0), (400, 400), (0, 0)))
    for x, y in (one if isinstance(one, tuple) else (one, 100) for one in places):
        image[y : y + 60, 400 + x : 448 + x] = CUP
    return image[:, 400:720]


@pytest.mark.parametrize("way", [1, -1])
def test_the_box_of_a_cup_that_slides_in_comes_to_cover_all_of_it(taught, way):
    taught.set_task({"cup": 2.0})
    places = [136 + way * (3 * n - 184) for n in range(50)]
    finds = [one for n, x in enumerate(places) for one in taught.step(belt(x), n / 15).detections]
    assert {one.id for one in finds} == {1}
    assert overlaps(finds[-1].box, (places[-1], 100, 48, 60)) > 0.7


@pytest.mark.parametrize("apart", [200, 380])
def test_each_cup_on_a_belt_has_an_id_of_its_own(taught, apart):
    taught.set_task({"cup": 2.0})
    ids = [set(), set(), set()]
    for n in range((2 * apart + 300) // 8):
        places = [8 * n - 48 - apart * number for number in range(3)]
        found = taught.step(belt(*(x for x in places if -48 < x < 320)), n / 15).detections
        for own, x in zip(ids, places, strict=True):
            own |= {one.id for one in found if on(one, (x, 100, 48, 60))}
    assert ids == [{1}, {2}, {3}]


def test_a_cup_that_comes_back_where_it_left_keeps_its_id(taught):
    taught.set_task({"cup": 2.0})
    places = [*range(180, 400, 8), *range(400, 180, -8)]
    glances = [taught.step(belt(x), n / 15) for n, x in enumerate(places)]
    assert not glances[len(places) // 2].detections
    assert [[one.id for one in glances[n].detections] for n in (5, -1)] == [[1], [1]]


@pytest.mark.parametrize("profile", ["deep", "lite"])
@pytest.mark.parametrize("twin", [(190, 100), (20, 10)])
def test_a_twin_that_was_seen_beside_it_is_not_taken_for_it(profile, twin):
    attention = Attention(profile)
    attention.step(belt(130, twin), 0)
    followed = attention.follow((130, 100, 48, 60))
    for n in range(1, 70):
        is_there = not 10 <= n < 50
        found = attention.step(belt(*[130] * is_there, (twin[0], twin[1] + n)), n / 30).detections
        assert all(on(one, (130, 100, 48, 60)) for one in found)
    assert [one.id for one in found] == [followed]


@pytest.mark.parametrize("step", [0, 30])
def test_a_moving_cup_is_found_at_two_frames_a_second(taught, step):
    taught.set_task({"cup": 2.0})
    found = [one.id for n in range(7) for one in taught.step(belt(12 + step * n), n / 2).detections]
    assert (len(found) >= 5, set(found)) == (True, {1})


@pytest.mark.parametrize("jump", [(0, 0.6, 0), (0, -3, 0), (0.5, 0, 0.4)])
def test_a_loop_closure_moves_a_cups_position_and_leaves_its_track(lite, jump):
    lite.set_task({"cup": 2.0})
    image, depth, pose = view(wall(0.5))
    for n in range(30):
        pose[:3, 3] = np.multiply(jump, n >= 15)
        found = lite.step(image, n / 10, calibration=LENS, depth=depth, pose=pose).detections
        assert n < 8 or [one.id for one in found] == [1]
    assert found[0].position[:3] == pytest.approx(np.add((2, 0.5, 0), jump), abs=0.05)
    assert [one.id for one in lite.where_is("cup")] == [1]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_under_a_twin_it_is_unsure_and_does_not_leave_with_it(profile):
    attention, own = Attention(profile), (130, 100, 48, 60)
    attention.step(belt(130, (20, 112)), 0)
    followed, places = attention.follow(own), [*range(20, 124, 3), *[124] * 45, *range(124, 20, -3)]
    glances = [attention.step(belt(130, (x, 112)), n / 30) for n, x in enumerate(places, start=1)]
    assert all(overlaps(one.box, own) > 0.6 for glance in glances for one in glance.detections)
    under = glances[len(places) // 2]
    assert ([one.state for one in under.tracks], under.detections, under.gaze_id) == ([TrackState.UNSURE], [], followed)
    assert [one.id for one in glances[-1].detections] == [followed]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_passer_by_of_the_same_shape_does_not_take_the_track(profile):
    def street(n):
        image = scene(1, size=(320, 240)) // 4 + 150
        for x, trousers in ((80 + 2 * n, (150, 90, 50)), (250 - 3 * n, (30, 30, 30))):
            cv2.circle(image, (x + 14, 88), 8, (90, 110, 160), -1)
            image[96:134, x : x + 28], image[134:170, x + 4 : x + 24] = 25, trousers
        return image

    (attention := Attention(profile)).step(street(0), 0)
    followed = attention.follow((78, 78, 32, 94))
    for n in range(1, 70):
        found = attention.step(street(n), n / 20).detections
        assert all(overlaps(one.box, (78 + 2 * n, 78, 32, 94)) > 0.3 for one in found)
    assert [one.id for one in found] == [followed]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_it_is_held_through_shaking_and_blur_and_found_again_across_the_picture(profile):
    (attention := Attention(profile)).step(belt(130), 0)
    followed, before = attention.follow((130, 100, 48, 60)), 0
    for n, shift in enumerate([0, 0, 0, *[34, 0, -36, -4, 32] * 5], start=1):
        image = cv2.blur(np.roll(belt(130), shift, axis=0), (1, 1 + abs(shift - before) // 3))
        found, before = attention.step(image, n / 25).detections, shift
        assert [on(one, (130, 100 + shift, 48, 60)) for one in found] == [True]
    glances = [attention.step(belt(*[(250, 20)] * (n > 80)), n / 25) for n in range(30, 100)]
    assert [(one.id, on(one, (250, 20, 48, 60))) for one in glances[-1].detections] == [(followed, True)]


def test_a_followed_sliver_comes_to_cover_all_of_what_slides_in():
    (attention := Attention("lite")).step(belt(-26), 0)
    followed = attention.follow((0, 100, 22, 60))
    *_, last = (attention.step(belt(x), n / 30) for n, x in enumerate(range(-24, 40, 2), start=1))
    assert [(one.id, overlaps(one.box, (38, 100, 48, 60)) > 0.7) for one in last.detections] == [(followed, True)]


def test_what_comes_out_beside_where_it_was_lost_is_soon_found_each_time():
    def grey(*places):
        image = scene(1)
        for x in places:
            image[200:230, x : x + 24] = cv2.resize(CUP, (24, 30))
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

    (attention := Attention("lite")).step(grey(300), 0)
    followed, stamps = attention.follow((300, 200, 24, 30)), (n / 30 for n in range(1, 200))
    for x in (345, 300):
        *_, last = (attention.step(image, next(stamps)) for image in [grey()] * 35 + [grey(x)] * 20)
        assert [(one.id, on(one, (x, 200, 24, 30))) for one in last.detections] == [(followed, True)]


@pytest.mark.parametrize("pan", [0, 3])
def test_a_box_that_shows_only_what_was_there_before_is_on_the_background(pan):
    ego_motion, trail = EgoMotion(itertools.count(), 0), None
    for n, x in enumerate(range(40, 200, 8)):
        pyramid = Pyramid(np.roll(belt(x), pan * n, axis=1))
        shot = Shot(ego_motion.advance(pyramid, n * 10**8, "", CameraState()), pyramid, CameraState())
        box = Box(x + pan * n, 100, 48, 60)
        trail = trail or Trail(shot, box)
        assert not trail.is_background(shot, box)
        trail.note(shot, box)
    assert trail.is_background(shot, box._replace(y=165))


def walker(trousers, stride=0):
    image = np.full((240, 320, 3), 190, np.uint8)
    cv2.circle(image, (114, 88), 8, (90, 110, 160), -1)
    image[96:134, 103:125] = 25
    for foot in (stride, -stride):
        cv2.line(image, (114, 136), (114 + foot, 168), trousers, 12)
    return image


def test_a_walker_in_other_trousers_is_not_taken_up_though_the_views_would_allow_it():
    box, blue, grey = OrientedBox(114, 125, 44, 98), (120, 70, 30), (60, 60, 60)
    appearance = Appearance(load_profile(Settings()).describe, Pyramid(walker(blue)), box, 0.0)
    same, other = Pyramid(walker(blue, 4)), Pyramid(walker(grey))
    known = [appearance.recognises(appearance.look(one, box).descriptor, box.upright, one) for one in (same, other)]
    assert known == [True, False]
    assert appearance.views.recognise(appearance.look(other, box).descriptor)


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_walker_in_other_trousers_who_steps_into_its_place_is_not_taken_for_it(profile):
    own, other = walker((120, 70, 30)), walker((60, 60, 60))
    (attention := Attention(profile)).step(own, 0)
    followed, nobody = attention.follow((92, 76, 44, 98)), np.full_like(own, 190)
    images = [*[own] * 20, *[nobody] * 3, *[other] * 10, *[own] * 10]
    ids = [[one.id for one in attention.step(image, n / 20).detections] for n, image in enumerate(images, start=1)]
    assert (ids[19], ids[20:33], ids[-1]) == ([followed], [[]] * 13, [followed])


@pytest.mark.parametrize("shade", [0.35, 0.65])
def test_it_is_held_through_a_shadow_that_gives_it_the_colours_of_the_wall(shade):
    def grey_cup_at(x, blur=1):
        image = np.full((240, 320, 3), 190, np.uint8)
        image[100:160, x : x + 48] = cv2.cvtColor(CUP, cv2.COLOR_BGR2GRAY)[..., None] // 3 + 140
        light = np.interp(np.arange(320), (150, 190), (1, shade))[:, None]
        return (cv2.blur(image, (blur, 1)) * light).astype(np.uint8)

    (attention := Attention()).step(grey_cup_at(60), 0)
    followed = attention.follow((60, 100, 48, 60))
    jolt = [grey_cup_at(60, blur=25)] * 2  # colours are compared only for a while after a doubt
    images = [*[grey_cup_at(60)] * 14, *jolt, *map(grey_cup_at, range(68, 240, 8))]
    ids = [[one.id for one in attention.step(image, n / 30).detections] for n, image in enumerate(images, start=1)]
    assert ids == [[followed]] * len(images)


def test_in_its_own_place_it_is_taken_up_at_once_though_it_has_tilted():
    (attention := Attention("lite")).step(belt(130), 0)
    followed = attention.follow((130, 100, 48, 60))
    tilted = cv2.warpAffine(belt(130), cv2.getRotationMatrix2D((154, 130), 32, 1), (320, 240))
    images = [*[belt(130)] * 3, *[belt()] * 12, tilted]
    *_, gone, back = (attention.step(image, n / 10) for n, image in enumerate(images, start=1))
    assert (gone.tracks[0].state, [one.id for one in back.detections]) == (TrackState.SEARCHING, [followed])


@pytest.mark.parametrize("gain", [(0.55, 0.55, 0.55), (0.7, 0.85, 1.0)])
def test_it_is_found_again_though_the_light_has_changed_while_it_was_away(gain):
    (attention := Attention()).step(belt(130), 0)
    followed = attention.follow((130, 100, 48, 60))
    images = [*[belt(130)] * 40, *[belt()] * 15, *[cv2.multiply(belt(130), (*gain, 0))] * 20]
    *_, last = (attention.step(image, n / 20) for n, image in enumerate(images, start=1))
    assert [one.id for one in last.detections] == [followed]


def street(*walkers):
    """Walkers who differ little, behind a kiosk. Each is an x and the colour of their trousers."""
    image = np.pad(scene(1, size=(480, 240)) // 4 + 150, ((0, 0), (200, 200), (0, 0)))
    for x, trousers in walkers:
        cv2.circle(image, (x + 214, 88), 8, (90, 110, 160), -1)
        image[96:134, x + 200 : x + 228], image[134:170, x + 204 : x + 224] = 25, trousers
    image[60:190, 280:350] = (170, 200, 90)
    return image[:, 200:680]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_in_a_crowd_a_twin_who_walks_in_while_it_is_hidden_is_not_taken_for_it(profile):
    blue, bystander = (120, 70, 30), (190, (105, 65, 40))
    (attention := Attention(profile)).step(street((20, blue), bystander), 0)
    followed = attention.follow((18, 78, 32, 94))
    for n, x in enumerate([*range(23, 101, 3), *[101] * 50, *range(101, 20, -3)], start=1):
        newcomer = max(480 - 6 * (n - 24), 260), blue
        found = attention.step(street((x, blue), bystander, newcomer), n / 20).detections
        assert all(on(one, (x - 30, 78, 92, 94)) for one in found)
    assert [one.id for one in found] == [followed]


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_lone_thing_that_is_snatched_across_the_picture_is_found_there(profile):
    (attention := Attention(profile)).step(belt(20), 0)
    followed = attention.follow((20, 100, 48, 60))
    images = [*[belt(20)] * 20, *[belt()] * 4, *[belt((260, 20))] * 12]
    *_, last = (attention.step(image, n / 30) for n, image in enumerate(images, start=1))
    assert [(one.id, on(one, (260, 20, 48, 60))) for one in last.detections] == [(followed, True)]


def test_the_places_with_its_bands_begin_with_the_walker_who_has_them_in_the_same_order():
    blue, box = (120, 70, 30), Box(18, 78, 32, 94)
    usual, later = UsualBands(box, Pyramid(street((20, blue)))), street((200, (40, 40, 160)), (300, blue), (400, blue))
    later[:, 390:440] = later[::-1, 390:440]
    assert overlaps(usual.places(box, Pyramid(later), 3)[0], box._replace(x=298)) > 0.6


def test_a_hidden_track_keeps_its_own_framing_when_the_search_finds_it_in_a_loose_box():
    ego_motion, own, loose = EgoMotion(itertools.count(), 0), Box(200, 60, 48, 60), Box(190, 48, 68, 84)

    def shot(n, *places):
        pyramid = Pyramid(belt(*places))
        return Shot(ego_motion.advance(pyramid, n * 10**8, "", CameraState()), pyramid, CameraState())

    belief, describe = Belief(Source.SEARCH, 3.0, 0.0), load_profile(Settings()).describe
    track = Tracklet(1, "cup", belief, shot(0, 60), own._replace(x=60, y=100), describe)
    track.follow(shot(1), 5.0)
    track.restart(shot(2, own[:2]), loose, 3.0)
    assert overlaps(track.box, own) > 0.8


def test_ground_that_has_only_its_colours_does_not_keep_it_from_coming_back_there():
    def picture(x=None):
        image = np.full((240, 320), 120, np.uint8)
        image[100:160, 200:248] = np.where(np.indices((60, 48)).sum(axis=0) // 8 % 2, 230, 20)
        if x is not None:
            image[100:160, x : x + 48] = 20
            cv2.circle(image, (x + 24, 130), 13, 230, 9)
        return image

    (attention := Attention("lite")).step(picture(60), 0)
    followed = attention.follow((60, 100, 48, 60))
    images = [*[picture(60)] * 20, *[picture()] * 20, *[picture(200)] * 15]
    *_, last = (attention.step(image, n / 30) for n, image in enumerate(images, start=1))
    assert [(one.id, on(one, (200, 100, 48, 60))) for one in last.detections] == [(followed, True)]
