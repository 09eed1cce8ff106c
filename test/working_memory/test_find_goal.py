"""The rules of a find goal, on made-up reports and with time in hand."""

import math
from dataclasses import replace

import numpy as np
import pytest

from attention_nodes import AttentionError, Box, Calibration, Code, Cuboid, Detection, Position, Recollection, Vector
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Observations, Report
from attention_nodes.core.settings import Settings
from attention_nodes.core.sources import Source
from attention_nodes.core.task import Keyword, Region, Role, Target, Task
from attention_nodes.working_memory.find_goal import FindGoal
from attention_nodes.working_memory.goal_clock import GoalClock
from attention_nodes.working_memory.needs import Needs
from attention_nodes.working_memory.ontology_file import load_ontology
from attention_nodes.working_memory.sightings import Aliases
from attention_nodes.working_memory.stage import WorkingMemory

CUP, PLATE = (Target(name, 2.0, (name,)) for name in ("cup", "plate"))
PHRASE = Target("red can", 2.0, ("red can",), words=("red can",))
START_S = 100
POSED = {"calibration": Calibration(500, 500, 320, 240), "pose": tuple(np.eye(4).ravel()), "fixed_frame": "map"}


def thing(own_id, label="cup", x=0.0, at=None):
    return Detection(own_id, label, 0.9, Box(x, 0, 50, 50), 2.0, 0, position=at and Position(*at), camera="eye")


class Run:
    """A goal, and a camera at ten frames a second."""

    def __init__(self, *targets, timeout_s=0.0, aliases=None, **needs):
        self.tenths, self.aliases = START_S * 10, aliases or Aliases()
        self.goal = FindGoal(Needs(**needs), GoalClock(timeout_s, START_S * 10**9, START_S), self.aliases)
        keywords = dict.fromkeys(name for one in targets for name in one.answers)
        self.goal.task = Task(1, tuple(map(Keyword, keywords)), targets=targets)

    def passes(self, seconds, *things, frames=True, looks=(Source.SEARCH,), grounding=False, every=1, **view):
        """Returns the verdict."""
        for _ in range(round(seconds * 10)):
            self.tenths += 1
            now_ns, age_s = self.tenths * 10**8, self.tenths / 10
            self.goal.clock.advance(now_ns, age_s)
            if grounding and self.tenths % 10 == 0:
                self.goal.note_grounding()
            if frames and self.tenths % every == 0:
                frame = replace(Frame(now_ns, "eye", 640, 480, self.tenths, age_s=age_s), **view)
                report = Report(
                    frame, 1, tuple(replace(one, last_seen_ns=one.last_seen_ns or now_ns) for one in things)
                )
                self.aliases.observe(report.detections, frame)
                self.goal.observe(report)
                for source in looks:
                    self.goal.note_look(Observations(source, frame, 1, 0.5))
        return self.goal.verdict()

    @property
    def ids(self):
        return sorted(one.id for one in self.goal.found)


def test_a_track_last_seen_before_the_goal_does_not_count():
    run = Run(CUP, PLATE)
    assert run.passes(0.1, replace(thing(1), last_seen_ns=90)) is None
    assert run.passes(0.1, thing(1)) == (Code.OK, "found cup")


def test_all_may_be_found_in_different_frames():
    run = Run(CUP, PLATE, find_all=True)
    assert (run.passes(0.1, thing(1)), run.goal.missing) == (None, ["plate"])
    assert run.passes(0.1, thing(2, "plate")) == (Code.OK, "found cup, plate")


def test_a_member_answers_its_class_and_a_cue_answers_nothing():
    run = Run(Target("mug", 1.8, ("cup",)), Target("table", 1.5, ()), find_all=True)
    assert (run.passes(0.1, thing(1, "table")), run.goal.missing) == (None, ["cup"])
    assert run.passes(0.1, thing(2, "mug")) == (Code.OK, "found mug")


WORKING, NO_FRAMES, NO_SEARCH = {}, {"frames": False}, {"looks": ()}


@pytest.mark.parametrize(
    ("periods", "code", "words"),
    [
        ([(10, WORKING)], Code.NOT_FOUND, "cup, plate in 100 frames"),
        ([(10, NO_FRAMES)], Code.NO_CAMERA, "no frame"),
        ([(10, {"stamp_ns": 50})], Code.NO_CAMERA, "stamped before the goal; set use_sim_time"),
        ([(0.1, {"stamp_ns": 50}), (9.9, NO_FRAMES)], Code.NO_CAMERA, "no frame was processed"),
        ([(10, NO_SEARCH)], Code.UNAVAILABLE, "had not begun"),
        ([(0.1, WORKING), (9.9, NO_FRAMES)], Code.NO_CAMERA, "a part of the time"),
        ([(0.1, WORKING), (9.9, NO_SEARCH)], Code.UNAVAILABLE, "a part of the time"),
        ([(6, WORKING), (4, NO_SEARCH)], Code.UNAVAILABLE, "a part of the time"),
        ([(9.9, NO_FRAMES), (0.1, WORKING)], Code.NO_CAMERA, "a part of the time"),
        ([(1, WORKING), (7, NO_SEARCH), (2, WORKING)], Code.UNAVAILABLE, "a part of the time"),
        ([(1, WORKING), (3.5, NO_SEARCH), (5.5, WORKING)], Code.NOT_FOUND, "cup"),
        ([(30, {"every": 50})], Code.NOT_FOUND, "6 frames"),
        ([(0.5, WORKING)], Code.NOT_FOUND, "5 frames"),
        ([(0.1, WORKING), (1.4, NO_FRAMES)], Code.NO_CAMERA, "a part of the time"),
        ([(8, NO_FRAMES), (2, NO_SEARCH)], Code.UNAVAILABLE, "had not begun"),
        ([(0.1, NO_SEARCH), (9.9, NO_FRAMES)], Code.NO_CAMERA, "a part of the time"),
    ],
)
def test_not_found_means_that_the_search_ran(periods, code, words):
    run = Run(CUP, PLATE, timeout_s=round(sum(seconds for seconds, _ in periods), 1))
    *earlier, last = (run.passes(seconds, **state) for seconds, state in periods)
    assert (any(earlier), last[0], words in last[1]) == (False, code, True)


def test_a_phrase_beside_a_taught_name_must_have_been_looked_for():
    assert "by words had not begun" in Run(CUP, PHRASE, timeout_s=10).passes(10, grounding=True)[1]
    for stays, code in ((True, Code.NOT_FOUND), (False, Code.UNAVAILABLE)):  # one look is enough for a still scene
        (run := Run(CUP, PHRASE, timeout_s=10)).passes(0.1, looks=(Source.SEARCH, Source.GROUNDING))
        assert run.passes(9.9, grounding=stays)[0] is code


def test_a_track_from_before_the_threshold_was_raised_does_not_count():
    (run := Run(CUP, timeout_s=1)).goal.least_score = 0.95
    assert run.passes(1, thing(1)) == (
        Code.NOT_FOUND,
        "did not find cup in 10 frames; cup 1 scores 0.90, which is under the threshold",
    )


def test_a_clock_that_starts_late_or_loops_spends_no_time():
    clock = GoalClock(50e-9, 0, 0)
    for now_ns in (1000, 1020, 500, 510):
        clock.advance(now_ns, 0)
    assert (clock.elapsed_s, clock.is_overdue, clock.start_ns) == (30e-9, False, 500)
    goal = FindGoal(Needs(), clock, Aliases())
    goal.task = Task(1, (Keyword("cup"),), targets=(CUP,))
    assert goal.verdict() is None
    goal.observe(Report(Frame(505, "eye", 640, 480), 1, (replace(thing(1), last_seen_ns=505),)))
    assert goal.verdict()[0] is Code.OK


@pytest.mark.parametrize(("timeout_s", "ends_s"), [(1, 5), (20, 20), (0, math.inf)])
def test_a_clock_that_stands_still_ends_a_goal_that_has_a_limit(timeout_s, ends_s):
    clock = GoalClock(timeout_s, 7, 0)
    for wall_s in (4, 6, 19, 21, 1e6):
        clock.advance(7, wall_s)
        assert clock.is_overdue == (wall_s > ends_s)


def test_a_thing_that_comes_back_under_a_new_id_is_not_counted_twice():
    run = Run(CUP, count=2, timeout_s=1)
    assert run.passes(0.3, thing(1)) is run.passes(0.3, thing(2, x=200)) is None
    assert run.passes(0.1, thing(2, x=200), thing(3))[0] is Code.OK
    assert run.ids == [2, 3]
    assert "did not find 2 of cup" in Run(CUP, count=2, timeout_s=1).passes(1, thing(1))[1]


def test_things_in_different_places_are_counted_across_frames_and_for_each_keyword():
    run = Run(CUP, PLATE, count=2, find_all=True)
    run.passes(0.1, thing(1, at=(0, 0, 1, "map")), thing(3, "plate"), thing(4, "plate", x=200))
    assert (run.passes(0.1, thing(5, at=(0, 0, 1.01, "map"))), run.goal.missing) == (None, ["cup"])
    assert run.passes(0.1, thing(2, at=(1, 0, 1, "map")), thing(4, "plate", x=200))[0] is Code.OK
    assert run.ids == [2, 3, 4, 5]


def test_an_excluded_thing_stays_excluded_under_new_ids_while_the_camera_turns():
    (first := Run(CUP)).passes(0.1, thing(1, x=100))
    for own_id, turned in ((2, 60), (3, 150)):
        run = Run(CUP, exclude=(1,), timeout_s=1, aliases=first.aliases)
        assert run.passes(1, thing(own_id, x=100 + turned), motion_x=turned)[1].endswith(f"cup {own_id} is excluded")
    run = Run(CUP, exclude=(1,), aliases=first.aliases)
    run.passes(0.1, thing(4, x=100), thing(5, x=250), motion_x=150)
    assert run.ids == [4]


TURNED_TABLE = Cuboid(Position(0, 0, 2, "map"), (0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8)), Vector(2, 0.2, 1))


@pytest.mark.parametrize(
    ("needs", "at", "code", "words"),
    [
        ({"positioned": True}, None, Code.UNAVAILABLE, "has no position"),
        ({"positioned": True}, (0, 0, 2, "eye"), Code.OK, ""),
        ({"within": 2.1}, (0, 0, 2, "map"), Code.OK, ""),
        ({"within": 1.9}, (0, 0, 2, "map"), Code.NOT_FOUND, "2.00 m away"),
        ({"within": 0.6, "near": Position(0, 0.5, 2, "map")}, (0, 0, 2, "map"), Code.OK, ""),
        ({"within": 0.6, "near": Position(0, 0.5, 2, "odom")}, (0, 0, 2, "map"), Code.UNAVAILABLE, "asks in 'odom'"),
        ({"volume": TURNED_TABLE}, (0.5, 0.5, 2, "map"), Code.OK, ""),
        ({"volume": TURNED_TABLE}, (0.5, -0.5, 2, "map"), Code.NOT_FOUND, "outside the volume"),
        ({"volume": TURNED_TABLE}, (0, 0, 2, "eye"), Code.UNAVAILABLE, "asks in 'map'"),
    ],
)
def test_a_position_is_held_to_the_goal_s_bounds(needs, at, code, words):
    verdict = Run(CUP, timeout_s=1, **needs).passes(1, thing(1, at=at), **POSED)
    assert (verdict[0], words in verdict[1]) == (code, True)


def test_a_thing_must_stand_still_in_the_world_and_without_a_break():
    run = Run(CUP, still_for=1.0)
    assert not any(run.passes(0.1, thing(1, x=3 * n)) for n in range(30))
    assert run.passes(0.1) is run.passes(0.8, thing(1)) is run.passes(5, frames=False) is None
    assert run.passes(0.1) is run.passes(0.8, thing(1)) is None
    assert [bool(run.passes(0.1, thing(1, x=30 * n), motion_x=30 * n)) for n in range(1, 5)][::3] == [False, True]

    run = Run(CUP, still_for=1.0)  # it comes straight at the camera
    assert not any(run.passes(0.1, thing(1, at=(0, 0, 3 - n / 50, "map")), **POSED) for n in range(30))
    assert run.passes(1.2, thing(1, at=(0, 0, 2, "map")), **POSED)[0] is Code.OK


@pytest.mark.parametrize(
    ("changes", "will_do"),
    [
        ({}, True),
        ({"last_seen_ns": 89 * 10**9}, False),
        ({"last_seen_ns": 101 * 10**9}, False),
        ({"unconfirmed": True}, False),
        ({"id": 7}, False),
        ({"position": Position(0, 0, 1, "eye")}, False),
    ],
)
def test_what_of_the_map_will_do(changes, will_do):
    run = Run(CUP, max_age=10, positioned=True, exclude=(7,))
    remembered = Recollection(**vars(thing(1, at=(0, 0, 1, "map"))) | {"last_seen_ns": 95 * 10**9} | changes)
    run.goal.recall("cup", [remembered], START_S * 10**9, None)
    assert run.goal.verdict() == ((Code.OK, "found cup in the map") if will_do else None)


@pytest.mark.parametrize(
    ("needs", "words"),
    [
        ({"count": 0}, "count is 0"),
        ({"exclude": ("cup",)}, "no id"),
        ({"within": math.nan}, "within is nan"),
        ({"near": Position(0, 0, 0, "map")}, "as `within`"),
        ({"near": Position(1, 0, 0, ""), "within": 1}, "with its frame"),
        ({"volume": TURNED_TABLE._replace(size=Vector(1, 0, 1))}, "sizes above 0"),
        ({"still_for": 1, "max_age": 1}, "not both"),
    ],
)
def test_faulty_needs_are_refused(needs, words):
    with pytest.raises(AttentionError, match=words):
        Needs(**needs)


def test_goals_side_by_side_keep_their_own_meanings_and_regions():
    memory = WorkingMemory(load_ontology(""), Settings("open"), bool)
    watch = memory.start_goal([Keyword("man", role=Role.SUBJECT)], Region(name="left"))
    drink = memory.start_goal(
        [Keyword("man", role=Role.SUBJECT), Keyword("drink", role=Role.ACTION)], Region(), [watch.id]
    )
    joint = memory.targets.current
    assert (watch.target("man").cue, drink.target("man").cue, joint.target("man").cue) == (False, True, False)
    assert ({one.name for one in joint.targets}, joint.region) == ({one.name for one in drink.targets}, Region())
    memory.end_goal([watch.id])
    assert (memory.targets.current.targets, memory.targets.current.region) == (watch.targets, watch.region)
    memory.end_goal()
    assert memory.targets.current == memory.targets.standing


def test_a_phrase_is_answered_under_its_own_label_and_not_by_its_parts():
    memory = WorkingMemory(load_ontology(""), Settings("lite"), detected=["cup", "plate"])
    run = Run(*memory.targets_of(keywords := [Keyword("cup near a plate")]), timeout_s=5.0)
    run.goal.task = replace(run.goal.task, keywords=tuple(keywords))
    assert (run.passes(1, thing(1), thing(2, "plate")), run.goal.missing) == (None, ["cup near a plate"])
    assert run.passes(1, thing(1, "cup near a plate")) == (Code.OK, "found cup near a plate")
