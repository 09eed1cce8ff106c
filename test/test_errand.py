import pytest

from attention_nodes import Box, Code, Detection
from attention_nodes.core.frames import Frame
from attention_nodes.core.messages import Report
from attention_nodes.core.task import Keyword, Target, Task
from attention_nodes.working_memory.errand import Errand

TASK = Task(
    1,
    (Keyword("cup"), Keyword("plate")),
    errand=True,
    targets=tuple(Target(name, 2.0, (name,)) for name in ("cup", "plate")),
)


def report(stamp_ns, **last_seen_ns):
    found = [Detection(len(name), name, 0.9, Box(0, 0, 9, 9), 2.0, seen) for name, seen in last_seen_ns.items()]
    return Report(Frame(stamp_ns, "camera", 640, 480), 1, tuple(found))


def test_a_track_last_seen_before_the_goal_does_not_count():
    errand = Errand(TASK, need_all=False, timeout_ns=0, now_ns=100)
    errand.observe(report(110, cup=90))
    assert errand.verdict() is None
    errand.observe(report(120, cup=120))
    assert errand.verdict() == (Code.OK, "found cup")


def test_all_may_be_found_in_different_frames():
    errand = Errand(TASK, need_all=True, timeout_ns=0, now_ns=100)
    errand.observe(report(110, cup=110))
    assert (errand.verdict(), errand.missing) == (None, ["plate"])
    errand.observe(report(120, plate=120))
    assert errand.verdict() == (Code.OK, "found cup, plate")


@pytest.mark.parametrize(
    ("stamps", "code", "words"),
    [([], Code.NO_CAMERA, "no frame"), ([50], Code.NO_CAMERA, "use_sim_time"), ([110], Code.NOT_FOUND, "cup, plate")],
)
def test_a_timeout_says_why(stamps, code, words):
    errand = Errand(TASK, need_all=False, timeout_ns=50, now_ns=100)
    for stamp in stamps:
        errand.observe(report(stamp))
    errand.advance(149)
    assert errand.verdict() is None
    errand.advance(150)
    assert errand.verdict()[0] is code
    assert words in errand.verdict()[1]


def test_a_clock_that_starts_late_or_loops_spends_no_time():
    errand = Errand(TASK, need_all=False, timeout_ns=50, now_ns=0)
    for now_ns in (1000, 1020, 500, 510):
        errand.advance(now_ns)
    assert (errand.elapsed_ns, errand.verdict()) == (30, None)
    errand.observe(report(505, cup=505))
    assert errand.verdict()[0] is Code.OK


def test_a_member_answers_its_class_and_a_cue_answers_nothing():
    targets = Target("mug", 1.8, ("cup",)), Target("table", 1.5, ())
    errand = Errand(Task(1, (Keyword("cup"),), targets=targets), need_all=True, timeout_ns=0, now_ns=100)
    errand.observe(report(110, table=110))
    assert (errand.verdict(), errand.missing) == (None, ["cup"])
    errand.observe(report(120, mug=120))
    assert errand.verdict() == (Code.OK, "found mug")
