"""What the map believes: one entry for each thing, which goes only when depth shows its place empty."""

import copy
import math
import pickle

import cv2
import numpy as np
import pytest
from halls import Robot, teach_carton, view
from rooms import LENS
from scenes import CUP_ELSEWHERE, on, scene

from attention_nodes import Attention, AttentionError

RED, GREEN = ("red", 2.0, 0.4), ("green", 2.0, -0.4)


@pytest.fixture
def robot():
    return Robot(teach_carton(Attention("lite")))


@pytest.mark.parametrize("task", [{"carton:mine": 2.0}, {"carton:yours": 2.0}, {}])
def test_a_task_never_changes_what_is_believed(task):
    robot = Robot(teach_carton(teach_carton(Attention("lite"), instance="mine"), "green", instance="yours"))
    before = {one.instance: one.id for one in robot.sees([RED, GREEN], 2).detections}
    assert set(before) == {"mine", "yours"}
    robot.attention.set_task(task)
    found = robot.sees([RED, GREEN], 5).detections
    assert [(f"carton:{one.instance}", one.id) for one in found] == [(name, before[name[7:]]) for name in task]
    assert {(one.instance, one.id, one.unconfirmed) for one in robot.attention.where_is()} == {
        (*pair, False) for pair in before.items()
    }


def test_a_carton_stays_unconfirmed_from_the_sides_that_were_never_taught(robot):
    (first,) = robot.sees([carton := ("red", 2.0, 0.0)]).detections
    for degrees in (90, 135, 180):
        x, y = 2.08 - 1.6 * math.cos(math.radians(degrees)), -1.6 * math.sin(math.radians(degrees))
        robot.sees([carton], 3, x=x, y=y, pan=degrees)
        assert [one.unconfirmed for one in robot.attention.where_is() if one.id == first.id] == [True]
    assert [one.id for one in robot.sees([carton]).detections] == [first.id]
    surest = robot.attention.where_is()[0]
    assert (surest.id, surest.unconfirmed, surest.in_view) == (first.id, False, True)


def dim(image, depth):
    image //= 8


def blind(image, depth):
    image[:], depth[:] = 90, 0


def blurred(image, depth):
    image[:] = cv2.blur(image, (61, 1))


@pytest.mark.parametrize(
    ("cartons", "options"),
    [
        ([("plain", *RED[1:])], {}),
        ([RED, ("plain", 1.0, 0.2), ("plain", 1.7, 0.35)], {"z": 0.0}),
        ([RED], {"change": dim}),
        ([RED], {"change": blurred}),
        ([], {"change": blind}),
        ([RED], {"shift": (0, 0.15, 0)}),
        ([RED], {"shift": (0.04, 0.05, -0.03), "x": 0.8, "y": -0.7, "pan": 40}),
    ],
    ids=["turned round", "hidden", "dark", "blurred", "no depth", "drift", "poor pose"],
)
def test_nothing_goes_on_weak_evidence(robot, cartons, options):
    (first,) = robot.sees([RED]).detections
    robot.attention.set_task({})
    robot.sees(cartons, 5, **options)
    assert [one.id for one in robot.attention.where_is()] == [first.id]


@pytest.mark.parametrize("place", [{}, {"x": 3.6, "y": 0.4, "pan": 180}, {"x": 1.2, "y": 0.4}])
def test_what_depth_sees_past_is_gone_and_has_its_history_when_it_is_put_back(robot, place):
    robot.sees([RED])
    (first,) = robot.attention.where_is()
    robot.attention.set_task({})
    robot.sees([], 2, **place)
    assert robot.attention.where_is() == []
    robot.attention.set_task({"carton": 2.0})
    robot.sees([RED])
    (back,) = robot.attention.where_is()
    assert (back.id, back.first_seen_ns, back.sightings > first.sightings) == (first.id, first.first_seen_ns, True)


@pytest.mark.parametrize("looks_away", [0, 1, 14])
@pytest.mark.parametrize("shift", [(0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0)])
def test_a_loop_closure_leaves_one_entry(robot, shift, looks_away):
    (first,) = robot.sees([carton := ("red", 2.0, 0.0)]).detections
    if looks_away:
        robot.sees([carton], looks_away, pan=90)
    robot.sees([carton], 4, shift)
    assert robot.places() == [(2.0 + shift[0], shift[1])]
    assert shift[1] or robot.attention.where_is()[0].id == first.id


def test_a_stray_position_is_outvoted_but_a_move_is_not(robot):
    def further(image, depth):
        depth += 0.48

    robot.sees([RED], 2)
    robot.sees([RED], 0.3, change=further)
    robot.sees([RED], 0.1, pan=90)
    assert robot.places() == [(2.0, 0.4)]
    robot.sees([RED], 2, change=further)
    robot.sees([RED], 0.1, pan=90)
    assert robot.places() == [(2.5, 0.5)]


def test_a_thing_that_only_seemed_gone_is_back_without_being_sought(robot):
    robot.sees([RED])
    robot.attention.set_task({})
    robot.sees([RED], 2, shift=(0, 0.6, 0))
    assert robot.places() == []
    robot.sees([RED], 1)
    assert robot.places() == [(2.0, 0.4)]


def test_one_of_a_row_of_twins_is_seen_to_be_gone(robot):
    robot.sees(row := [("red", 2.0, y) for y in (-0.25, 0.0, 0.25)], 3)
    assert len(robot.places()) == 3
    robot.attention.set_task({})
    robot.sees(row[::2], 3)
    assert [round(abs(one.position.y) / 0.25) for one in robot.attention.where_is()] == [1, 1]


def test_instances_that_have_changed_places_are_where_they_are_now():
    robot = Robot(teach_carton(teach_carton(Attention("lite"), instance="mine"), "green", instance="yours"))
    robot.sees([RED, GREEN], 2)
    robot.sees([], 13, pan=90)
    robot.sees([("green", *RED[1:]), ("red", *GREEN[1:])], 3)
    assert (robot.places("carton:mine"), robot.places("carton:yours")) == ([(2.0, -0.4)], [(2.0, 0.4)])


def test_a_sighting_with_no_depth_is_of_the_thing_in_its_line_of_sight(robot):
    (first,) = robot.sees([RED]).detections
    robot.sees([RED], 13, pan=90)
    assert [one.id for one in robot.sees([RED], change=lambda _, depth: depth.fill(0)).detections] == [first.id]
    robot.sees([], 3)
    assert robot.attention.where_is() == []


def test_a_pose_that_drops_out_leaves_the_place_and_its_3d_box(robot):
    robot.sees([RED])
    image, depth, _ = view((RED,))
    for n in range(1, 15):
        assert robot.attention.step(image, robot.stamp + n / 10, calibration=LENS, depth=depth).detections
    (carton,) = robot.attention.where_is()
    assert [one.frame_id for one in (carton.position, carton.cuboid.centre, carton.seen_from)] == ["world"] * 3


def test_with_no_depth_only_things_that_were_seen_side_by_side_are_two(robot):
    for y in (0.0, 0.9, 0.0, 0.9):
        assert robot.sees([RED], y=y, change=lambda _, depth: depth.fill(0)).detections
        robot.sees([RED], 0.5, pan=90, change=lambda _, depth: depth.fill(0))
    assert len(robot.attention.where_is()) == 1


def test_a_carried_thing_is_where_it_was_put_down(robot):
    robot.sees([("red", 2.0, 0.0)])
    for y in [*np.arange(0, -0.61, -0.06).tolist(), -0.6, -0.6, -0.6]:
        robot.sees([("red", 2.0, y)], 0.1)
    robot.sees([], 0.5, pan=90)
    assert robot.places() == [(2.0, -0.6)]


def test_a_twin_that_appears_while_the_first_is_hidden_does_not_take_its_place(robot):
    def cover(image, depth):
        image[200:420, 130:310], depth[200:420, 130:310] = 90, 1.0

    (first,) = robot.sees([RED]).detections
    robot.sees([RED], 1.5, change=cover)
    robot.sees([RED, ("red", 2.0, -0.5)], 3, change=cover)
    assert robot.places() == [(2.0, -0.5), (2.0, 0.4)]
    assert [round(one.position.y, 1) for one in robot.attention.where_is() if one.id == first.id] == [0.4]


@pytest.mark.parametrize("step_s", [-90.0, -1.7e9, 1.7e9])
def test_a_clock_that_is_set_loses_nothing_and_time_goes_on(step_s):
    (robot := Robot(teach_carton(Attention("lite", remember_for=6.0)))).sees([RED])
    robot.stamp += step_s
    robot.sees([RED], 4, pan=90)
    assert robot.places() == [(2.0, 0.4)]
    robot.sees([RED], 3, pan=90)
    assert robot.places() == []


def test_the_surest_comes_first_although_a_look_alike_was_seen_later(robot):
    robot.sees([RED], 3)
    robot.sees([RED], 0.1, pan=90)
    robot.sees([("red", 2.0, -1.4)], 0.5, y=-1.4)
    sure, glimpsed = robot.attention.where_is()
    assert (sure.last_seen_ns < glimpsed.last_seen_ns, sure.sightings > glimpsed.sightings) == (True, True)


@pytest.mark.parametrize("profile", ["deep", "lite"])
def test_a_correction_touches_only_what_looks_like_it(profile):
    robot = Robot(teach_carton(Attention(profile)))
    for x in np.arange(0, 1.01, 0.05):  # nearer than it was taught, where a check would not find it again
        (held,) = robot.sees([carton := ("red", 2.0, 0.0)], 0.1 if x else 1.5, x=x).detections
    robot.attention.teach("carton", scene(3, plate=(*map(int, held.box[:2]), 90, 90)), [held.box], negative=True)
    assert [[one.id for one in robot.sees([carton], 0.1, x=1.0).detections] for _ in range(10)] == [[held.id]] * 10
    assert [one.id for one in robot.attention.where_is()] == [held.id]
    drawn = np.add(held.box, (-4, 3, 6, -2))
    robot.attention.teach("carton", view((carton,), x=1.0)[0], [drawn], negative=True)
    assert (robot.sees([carton], 0.1, x=1.0).detections, robot.attention.where_is()) == ([], [])


def test_a_correction_finds_its_entry_after_the_track_has_ended(robot):
    (found,) = robot.sees([RED]).detections
    robot.attention.set_task({})
    robot.sees([RED], pan=90)
    robot.attention.teach("carton", view((GREEN,), y=-0.8)[0], [found.box], negative=True)
    assert robot.places() == [(2.0, 0.4)]
    robot.attention.teach("carton", view((RED,))[0], [found.box], negative=True)
    assert robot.places() == []


def test_a_mask_that_can_no_longer_be_had_is_an_error(lite):
    lite.set_task({"cup": 2.0})
    image = scene(1, cup=[CUP_ELSEWHERE, *((60 + 110 * n, 300, 48, 60) for n in range(5))])
    read, unread, *rest = (one for n in range(20) for one in lite.step(image, n / 30).detections)
    mask, copies = read.mask, [copy.deepcopy(read), pickle.loads(pickle.dumps(read))]
    while len(rest) < 600:
        rest += lite.step(image, len(rest)).detections
    assert (read.mask is mask, rest[-1].mask.any(), copies) == (True, True, [read] * 2)
    assert any(on(one, CUP_ELSEWHERE) for one in rest)
    for found in (unread, *copies):
        with pytest.raises(AttentionError, match="read `mask`"):
            found.mask.any()
