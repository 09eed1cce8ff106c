from dataclasses import replace

import pytest

from attention_nodes import Box, Code, Detection
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Report
from attention_nodes.core.task import Keyword, Target, Task
from attention_nodes.working_memory.find_goal import FindGoal

TASK = Task(
    1,
    (Keyword("cup"), Keyword("plate")),
    errand=True,
    targets=tuple(Target(name, 2.0, (name,)) for name in ("cup", "plate")),
)


def started(task, need_all, timeout_ns, now_ns):
    goal = FindGoal(need_all, timeout_ns / 1e9 * 0.999, now_ns)
    goal.task = task
    return goal


def report(stamp_ns, **last_seen_ns):
    found = [Detection(len(name), name, 0.9, Box(0, 0, 9, 9), 2.0, seen) for name, seen in last_seen_ns.items()]
    return Report(Frame(stamp_ns, "camera", 640, 480), 1, tuple(found))


def test_a_track_last_seen_before_the_goal_does_not_count():
    goal = started(TASK, need_all=False, timeout_ns=0, now_ns=100)
    goal.observe(report(110, cup=90))
    assert goal.verdict() is None
    goal.observe(report(120, cup=120))
    assert goal.verdict() == (Code.OK, "found cup")


def test_all_may_be_found_in_different_frames():
    goal = started(TASK, need_all=True, timeout_ns=0, now_ns=100)
    goal.observe(report(110, cup=110))
    assert (goal.verdict(), goal.missing) == (None, ["plate"])
    goal.observe(report(120, plate=120))
    assert goal.verdict() == (Code.OK, "found cup, plate")


@pytest.mark.parametrize(
    ("stamps", "code", "words"),
    [([], Code.NO_CAMERA, "no frame"), ([50], Code.NO_CAMERA, "use_sim_time"), ([110], Code.NOT_FOUND, "cup, plate")],
)
def test_a_timeout_says_why(stamps, code, words):
    goal = started(TASK, need_all=False, timeout_ns=50, now_ns=100)
    for stamp in stamps:
        goal.observe(report(stamp))
    goal.advance(149)
    assert goal.verdict() is None
    goal.advance(150)
    assert goal.verdict()[0] is code
    assert words in goal.verdict()[1]


def test_a_clock_that_starts_late_or_loops_spends_no_time():
    goal = started(TASK, need_all=False, timeout_ns=50, now_ns=0)
    for now_ns in (1000, 1020, 500, 510):
        goal.advance(now_ns)
    assert (goal.elapsed_ns, goal.verdict()) == (30, None)
    goal.observe(report(505, cup=505))
    assert goal.verdict()[0] is Code.OK


def test_a_member_answers_its_class_and_a_cue_answers_nothing():
    targets = Target("mug", 1.8, ("cup",)), Target("table", 1.5, ())
    goal = started(Task(1, (Keyword("cup"),), targets=targets), need_all=True, timeout_ns=0, now_ns=100)
    goal.observe(report(110, table=110))
    assert (goal.verdict(), goal.missing) == (None, ["cup"])
    goal.observe(report(120, mug=120))
    assert goal.verdict() == (Code.OK, "found mug")


def test_frames_that_were_searched_for_another_task_do_not_make_it_not_found():
    goal = started(replace(TASK, id=2), need_all=False, timeout_ns=50, now_ns=100)
    goal.observe(report(110))
    goal.advance(150)
    assert goal.verdict()[0] is Code.UNAVAILABLE
