"""The relevance map of a head: with no depth, on a base that turns, and for what the search has to find."""

import itertools
import math
from dataclasses import replace

import halls
import numpy as np
import pytest
from rooms import LENS, view, wall
from scenes import teach_both

from attention_nodes import Attention, AttentionError, Box
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Feedback, Observations
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Target, Task
from attention_nodes.grounding.zooming import Hopes
from attention_nodes.models.learned.tiles import TileSchedule
from attention_nodes.relevance.panorama import orientation

LIMITS = {"gaze_pan_min": -0.6, "gaze_pan_max": 0.6, "gaze_tilt_min": 0.0, "gaze_tilt_max": 0.0}


class Head:
    def __init__(self, with_pose=True):
        self.attention, self.pan = teach_both(Attention("lite", **LIMITS)), 0.0
        self._stamps, self._with_pose = itertools.count(), with_pose
        self.attention.set_task({"cup": 2.0})

    def turn_to(self, degrees, picture):
        steps = np.linspace(self.pan, degrees, 2 + (0 if self._with_pose else int(abs(degrees - self.pan) / 4)))
        for self.pan in [*steps[1:], *[degrees] * 7]:
            image, _, pose = view(picture, self.pan)
            self.attention.step(
                image, next(self._stamps) / 10, calibration=LENS, pose=pose if self._with_pose else None
            )

    def degrees_to(self, place):
        x, y, z, frame_id = place.position
        assert frame_id == ("world" if self._with_pose else "camera")
        return math.degrees(math.atan2(y, x)) if self._with_pose else self.pan - math.degrees(math.atan2(x, z))


@pytest.mark.parametrize("with_pose", [True, False])
def test_with_no_depth_it_offers_directions_until_all_have_been_searched(with_pose):
    head, picture, visited = Head(with_pose), wall(), []
    head.turn_to(0.0, picture)
    while places := head.attention.where_to_look():
        assert len(visited) < 4
        visited.append(head.degrees_to(places[0]))
        head.turn_to(visited[-1], picture)
    assert (min(visited), max(visited)) == pytest.approx((-34.4, 34.4), abs=0.1 if with_pose else 4)
    assert "there is no 'cup' here" in places.summary
    assert len(head.attention.where_to_look("plate")) >= 2  # the search has not looked for that

    head.attention.set_task({"plate": 2.0})
    head.turn_to(0.0, picture)
    assert head.attention.where_to_look("cup") == []  # and another task's looks undo nothing


def test_with_no_depth_the_direction_in_which_it_was_seen_comes_first():
    head, picture = Head(), wall(1.0)
    head.turn_to(30.0, picture)
    head.turn_to(-30.0, picture)
    best = head.attention.where_to_look()[0]
    assert (head.degrees_to(best), best.reason[:19]) == (pytest.approx(26.6, abs=2), "a cup was seen here")


def test_the_gaze_s_limits_turn_with_the_mount():
    attention, image, pans = Attention("lite", external_labels=["cup"], **LIMITS), view(wall())[0][::4, ::4], []
    attention.set_task({"cup": 2.0})
    base, pan = np.eye(4), 2.0
    base[:2, :2] = [[math.cos(2.0), -math.sin(2.0)], [math.sin(2.0), math.cos(2.0)]]
    lens = replace(LENS, fx=125, fy=125, cx=79.5, cy=59.5)
    for n in range(50):
        x, y, _, _ = attention.step(
            image, n / 10, calibration=lens, pose=orientation(pan, 0), mount=base, detections=[]
        ).gaze_target
        pans.append(pan := math.atan2(y, x))
    assert (min(pans), max(pans)) == pytest.approx((1.4, 2.6), abs=0.01)
    with pytest.raises(AttentionError, match="the mount needs the camera's pose"):
        attention.step(image, 9.0, calibration=lens, mount=base)


def test_taught_furniture_is_mapped_while_a_small_thing_is_sought(lite):
    lite.teach("shelf", halls.view((("green", 2.0, 0.0),))[0], [(296, 283, 48, 62)])
    assert halls.Robot(lite, "plate").sees([("green", 2.0, 0.3)]).detections == []
    assert [one.position[:2] for one in lite.where_is("shelf")] == [pytest.approx((2.0, 0.3), abs=0.1)]
    assert lite.explain("shelf").reason == "it is a cue: 'plate' is often on or by one"


def test_a_likely_place_draws_the_tiles(monkeypatch):
    robot, guides = halls.Robot(halls.teach_carton(Attention("lite"))), []
    robot.sees([("red", 2.0, 0.5)], seconds=1.0)
    robot.attention.set_task({})
    robot.sees([], seconds=0.5, pan=180.0)
    robot.attention.set_task({"carton": 2.0})
    next_tiles = TileSchedule.next_tiles
    monkeypatch.setattr(TileSchedule, "next_tiles", lambda *given: guides.append(given[3]) or next_tiles(*given))
    robot.sees([("plain", 2.0, 0.5)], seconds=0.6, x=-1.9)  # too far to rule it out
    row, left, right = (round(one / 8) for one in (240 + 500 * 0.3 / 3.9, 320 - 500 * 0.5 / 3.9, 320 + 500 * 1.5 / 3.9))
    assert guides[-1][row, left] > guides[-1][row, right] + 0.3


def test_a_likely_place_draws_a_zoomed_look():
    frame, task = (
        Frame(0, "camera", 640, 480, typical_depth=4.0),
        Task(7, (Keyword("key"),), targets=(Target("key", 2.0, ("key",), words=("key",)),)),
    )
    feedback = Feedback(frame, 7, np.array([(20, 30, 60, 60, 0.7), (500, 380, 80, 80, 1.5)]))
    batch = Observations(Source.GROUNDING, frame, 7, 0.5)
    assert Hopes.of(batch, task, feedback).part_of(frame) == pytest.approx(Box(0.42, 0.42, 0.58, 0.58))
    assert Hopes.of(batch, task, None).boxes == []
