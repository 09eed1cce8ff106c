"""Holding the right one: things that enter and leave, look-alikes, and slow streams."""

import numpy as np
import pytest
from scenes import on, scene

from attention_nodes import Attention
from attention_nodes.core.geometry import overlaps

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
