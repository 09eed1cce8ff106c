"""Bearings, positions, remembered objects and the gaze target."""

import itertools
import math

import cv2
import numpy as np
import pytest
from rooms import LENS, MATRIX, WALL_M, view, wall
from scenes import CUP_ELSEWHERE, on, scene, teach_both

from attention_nodes import Attention, AttentionError, Calibration

THERE = scene(1, cup=CUP_ELSEWHERE)


class Robot:
    def __init__(self, attention):
        self.attention, self._stamps = attention, itertools.count()
        attention.set_task({"cup": 2.0})

    def sees(self, picture, pan=0.0, frames=20, change=lambda image, depth: None, **left_out):
        image, depth, pose = view(picture, pan)
        change(image, depth)
        camera = {"calibration": LENS, "depth": depth, "pose": pose} | left_out
        return [self.attention.step(image, next(self._stamps) / 10, **camera) for _ in range(frames)][-1]

    def places(self):
        """How far to the left each remembered cup is."""
        return sorted(round(one.position.y, 1) for one in self.attention.where_is("cup"))


@pytest.fixture
def robot(lite):
    return Robot(lite)


def test_bearings_need_a_calibration_and_positions_valid_depth(lite):
    lite.set_task({"cup": 2.0})
    assert lite.look(THERE, calibration=Calibration()).detections[0].bearing is None
    ray = np.linalg.solve(MATRIX, [454, 120, 1])
    glance = lite.look(THERE, calibration=LENS)
    assert glance.detections[0].bearing == pytest.approx(ray / np.linalg.norm(ray), abs=0.02)
    assert all(np.linalg.norm(one.bearing) == pytest.approx(1) for one in glance.fixations)
    for depth in (np.full((480, 640), 1500, np.uint16), np.full((240, 320), 1.5, np.float32)):
        *point, frame_id = lite.look(THERE, calibration=LENS, depth=depth).detections[0].position
        assert (point, frame_id) == (pytest.approx(1.5 * ray, abs=0.03), "camera")
    for invalid in (np.uint16(0), np.uint16(65535), *np.float32([np.nan, np.inf, -np.inf])):
        found = lite.look(THERE, calibration=LENS, depth=np.full((480, 640), invalid)).detections[0]
        assert (found.position, on(found, CUP_ELSEWHERE)) == (None, True)


def test_a_pose_keeps_a_track_and_the_relevance_map_on_an_object_through_a_jump(robot):
    picture = wall(0.0)
    before = robot.sees(picture, pan=-22, depth=None).detections[0]
    after = robot.sees(picture, pan=22, frames=1, depth=None)
    column = 320 + 500 * math.tan(math.radians(22))
    assert [(one.id, one.last_seen_ns, on(one, (column - 15, 225, 30, 30))) for one in after.detections] == [
        (before.id, 2 * 10**9, True)
    ]
    assert cv2.resize(after.relevance, (640, 480))[240, 640 - round(column)] <= 1


def test_an_object_out_of_view_is_remembered_and_keeps_its_identity(robot):
    picture = wall(0.0)
    first = robot.sees(picture).detections[0]
    assert first.position == (
        pytest.approx(WALL_M, abs=0.03),
        pytest.approx(0, abs=0.05),
        pytest.approx(0, abs=0.05),
        "world",
    )
    assert robot.sees(picture, pan=45).detections == []
    assert [(one.id, one.last_seen_ns) for one in robot.attention.where_is("tableware")] == [
        (first.id, first.last_seen_ns)
    ]
    assert [one.id for one in robot.sees(picture, pan=10).detections] == [first.id]
    assert robot.places() == [0.0]


def test_two_identical_objects_are_two_entries(robot):
    picture = wall(1.2, -1.2)
    ids = [robot.sees(picture, pan).detections[0].id for pan in (30, -30, 30, -30)]
    assert ids[0] == ids[2] != ids[1] == ids[3]
    assert robot.places() == [-1.2, 1.2]


def test_an_object_that_is_moved_loses_its_old_place_once_that_is_seen_empty(robot):
    robot.sees(wall(1.2), pan=30)
    robot.sees(wall(-1.2), pan=-30, frames=40)
    assert robot.places() == [-1.2, 1.2]
    robot.attention.set_task({})  # it need not be sought
    robot.sees(wall(-1.2), pan=30, frames=40)
    assert robot.places() == [-1.2]


def test_an_object_that_is_carried_in_view_stays_one_entry(robot):
    first = robot.sees(wall(0.0)).detections[0]
    for left in np.arange(0, 0.61, 0.02):
        robot.sees(wall(left), frames=1)
    assert [one.id for one in robot.sees(wall(0.6)).detections] == [first.id]
    assert robot.places() == [0.6]


def test_a_place_that_is_hidden_is_not_empty(robot):
    def stand_in_front(image, depth):
        image[150:330, 230:410], depth[150:330, 230:410] = 90, 1.0

    robot.sees(wall(0.0))
    assert robot.sees(wall(0.0), frames=50, change=stand_in_front).detections == []
    assert robot.places() == [0.0]


def test_entries_expire_and_can_be_cleared_and_go_with_their_object():
    robot = Robot(teach_both(Attention("lite", remember_for=3.0)))
    for end in (
        lambda: robot.sees(wall(), pan=45),
        robot.attention.clear_remembered,
        lambda: robot.attention.forget("cup"),
    ):
        robot.sees(wall(0.0))
        robot.sees(wall(0.0), pan=45)
        assert robot.attention.clear_remembered("plate") == 0
        assert robot.places() == [0.0]
        end()
        assert robot.attention.where_is() == []


def test_with_no_geometry_the_last_sighting_is_remembered(lite):
    lite.set_task({"cup": 2.0})
    for n, image in enumerate(([THERE] * 10 + [scene(1)] * 10) * 2):
        lite.step(image, n)
    assert [(one.last_seen_ns, one.position) for one in lite.where_is("cup")] == [(29 * 10**9, None)]


def test_the_gaze_target_is_steady_while_the_camera_sways(robot):
    picture = wall(0.5)
    robot.sees(picture)
    targets = np.array([robot.sees(picture, pan=8 * math.sin(n / 3), frames=1).gaze_target[:3] for n in range(30)])
    assert targets == pytest.approx(np.tile([WALL_M, 0.5, 0], (30, 1)), abs=0.06)
    assert len(np.unique(targets, axis=0)) < 8


@pytest.mark.parametrize("with_pose", [True, False])
def test_a_head_that_follows_the_gaze_target_finds_and_centres_what_was_out_of_view(robot, with_pose):
    picture, pan = wall(-1.4), 15.0
    for _ in range(200):
        x, y, z, frame_id = robot.sees(picture, pan, 1, depth=None, **({} if with_pose else {"pose": None})).gaze_target
        assert frame_id == ("world" if with_pose else "camera")
        error = math.degrees(math.atan2(y, x)) - pan if with_pose else -math.degrees(math.atan2(x, z))
        pan = float(np.clip(pan + np.clip(error, -3, 3), -40, 25))
    assert pan == pytest.approx(math.degrees(math.atan2(-1.4, WALL_M)), abs=2)


def test_a_new_search_looks_first_where_its_target_was(robot):
    robot.sees(picture := wall(-1.2), pan=-30)
    robot.attention.set_task({"plate": 2.0})
    robot.sees(picture, pan=20)
    robot.attention.set_task({"cup": 2.0})
    assert robot.sees(picture, pan=20, frames=12).gaze_target[:2] == pytest.approx((WALL_M, -1.2), abs=0.1)


@pytest.mark.parametrize(
    ("camera", "words"),
    [
        (lambda: {"depth": np.ones((480, 640))}, "need the camera's calibration"),
        (lambda: {"calibration": LENS, "depth": np.ones((480, 848))}, "registered"),
        (lambda: {"calibration": LENS, "depth": np.ones((480, 640), np.uint8)}, "uint16 millimetres or float metres"),
        (lambda: {"calibration": LENS, "pose": np.zeros((4, 4))}, "4x4 rotation and translation"),
        (lambda: {"calibration": Calibration(math.nan, 1, 1, 1)}, "finite"),
        (lambda: {"calibration": Calibration(1, 1, 1, 1, (0.1, 0.2))}, "2 distortion coefficients"),
    ],
)
def test_bad_geometry_is_explained(lite, camera, words):
    with pytest.raises(AttentionError, match=words):
        lite.step(THERE, 0, **camera())


def head(attention, pictures, pan=0.0):
    """It goes where the gaze says, at 10 Hz. Returns each frame's state, id, and aim in degrees."""
    robot, course = Robot(attention), []
    for picture in pictures:
        glance = robot.sees(picture, pan, 1, depth=None)
        x, y, z, _ = glance.gaze_target
        aim = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
        pan += float(np.clip(aim[0] - pan, -6, 6))
        course.append((str(glance.gaze_state), glance.gaze_id, *aim))
    return course


def test_after_a_loss_the_gaze_coasts_and_holds_and_then_searches_outward_within_its_limits():
    limits = {"gaze_pan_min": -0.5, "gaze_pan_max": 0.6, "gaze_tilt_min": 0.0, "gaze_tilt_max": 0.1}
    attention = teach_both(Attention("lite", gaze_hold=1.5, **limits))
    course = head(attention, [wall(0.03 * n) for n in range(12)] + [wall()] * 110)
    states, ids, pans, tilts = (np.array(column) for column in zip(*course, strict=True))
    assert [state for state, _ in itertools.groupby(states[5:])] == ["tracking", "coasting", "searching"]
    assert sum(states == "coasting") == pytest.approx(10 + 15, abs=2)
    assert set(ids[states == "coasting"]) == {1}
    assert set(ids[states == "searching"]) == {0}
    assert pans[11] + 2 < pans[20] == pans[33]  # it moves on the way the cup went, and then stands
    assert pans[40] > pans[33] + 10
    assert (pans.min(), pans.max()) == pytest.approx(np.degrees([-0.5, 0.6]), abs=0.1)
    assert -0.01 <= tilts.min() <= tilts.max() <= 5.8


def test_a_gaze_that_may_not_search_stays_where_it_lost_its_object():
    course = head(teach_both(Attention("lite", gaze_search=False)), [wall(0.5)] * 10 + [wall()] * 70 + [wall(0.5)] * 5)
    assert [state for state, _ in itertools.groupby(one[0] for one in course[5:])] == [
        "tracking",
        "coasting",
        "lost",
        "tracking",
    ]
    assert np.ptp([one[2] for one in course[9:]]) < 2


def test_a_track_has_its_speed_in_the_fixed_frame(robot):
    robot.sees(wall(0.0))
    (track,) = [robot.sees(wall(0.03 * n), pan=n / 2, frames=1) for n in range(15)][-1].tracks
    assert track.linear_velocity == pytest.approx((0, 0.3, 0), abs=0.05)


def test_limits_that_are_swapped_are_refused():
    with pytest.raises(AttentionError, match="gaze_pan_min is above gaze_pan_max"):
        Attention("lite", gaze_pan_min=1.0, gaze_pan_max=-1.0)
