"""Every goal and request ends, and says truly why. One system takes each fault in turn, with all actions under way."""

import contextlib
import shutil
import signal
import subprocess
from types import SimpleNamespace

import pytest
from filelock import FileLock
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rig import ARGUMENTS, SimulatedRig
from rooms import view, wall
from scenes import COMMAND, attention_command, room
from system import System, result_of, wait_for
from task_attention.action import Find
from task_attention.msg import Tracks

from attention_nodes import AttentionError, Client, Code

PICTURE, CUP = wall(0.5), (171, 210, 48, 60)
PROMISED_S = 25  # within which a fault ends a goal
LONG_S = 500.0


@pytest.fixture(scope="module")
def running(node, memory, tmp_path_factory):
    folder = shutil.copytree(memory, tmp_path_factory.mktemp("endings") / "memory")
    with (
        System(node, folder.parent, *ARGUMENTS, f"memory:={folder}", "profile:=lite") as system,
        SimulatedRig(node, PICTURE) as system.rig,
        Client(node, system.namespace, patience_s=60) as system.client,  # one for all restarts
    ):
        system.memory_lock = FileLock(folder / ".lock")
        for seed, words in enumerate((["floor"], ["wall"])):
            system.client.caption(words, room(seed, words))
        yield system
    assert "Traceback" not in system.log


@pytest.fixture
def system(running):
    assert running.client.find("cup", timeout_s=60)
    return running


@contextlib.contextmanager
def all_under_way(system, find_s=6.0, showing_s=LONG_S):
    """Biasing's goal and request wait for the memory folder, until the block ends."""
    start = system.client.start
    with system.memory_lock:
        goals = SimpleNamespace(
            teach=start.teach("cup", view(PICTURE)[0], [CUP]),
            learn=start.learn_words(),
            watch=start.find("plate", timeout_s=0, alongside=True),
            follow=start.follow(CUP),
        )
        wait_for(lambda: goals.follow.feedback and goals.watch.feedback)
        goals.show = start.teach_by_following("cup", CUP, showing_s)
        wait_for(lambda: goals.show.feedback)
        goals.find = start.find("plate", timeout_s=find_s)
        wait_for(lambda: goals.find.feedback and goals.find.feedback.frames)
        yield goals
    for goal in (one for one in (goals.teach, goals.learn) if not one.done):
        goal.result(60)
    for goal in vars(goals).values():
        goal.cancel()
    assert all(goal.wait(60) for goal in vars(goals).values())


@contextlib.contextmanager
def fault(system, name, kind):
    """Yields a call that lets a killed node be started again before the block ends."""
    process, starts = system.process_of(name), system.log.count(f"{name}]: ready")
    with contextlib.ExitStack() as held:
        if kind == signal.SIGKILL:
            held.enter_context(system.without(name))
        else:
            process.suspend()
            held.callback(process.resume)
        yield held.close if kind == signal.SIGKILL else bool
    wait_for(lambda: system.log.count(f"{name}]: ready") == starts + (kind == signal.SIGKILL))


def start_command(system, *words, **options):
    return subprocess.Popen([*COMMAND, *words, "--namespace", system.namespace], **options)


def stop_the_frames(system, switch, words):
    """By turning off one of the rig's switches."""
    with all_under_way(system) as goals:
        system.memory_lock.release()
        setattr(system.rig, switch, False)
        try:
            ends(goals.find, Code.NO_CAMERA, words)
            ends(goals.follow, Code.NO_CAMERA)
            assert "ended early" in goals.show.result(60).advice[-1]
            with pytest.raises(AttentionError, match="check the camera") as error:
                next(system.client.detections(0.5))
            assert error.value.code is Code.NO_CAMERA
        finally:
            setattr(system.rig, switch, True)
        go_on(goals.watch)


def ends(goal, code, words=""):
    assert goal.wait(PROMISED_S)
    assert (goal.code, words in goal.message) == (code, True), goal.message


def go_on(*goals):
    for goal in goals:
        before = goal.feedback
        wait_for(lambda goal=goal, before=before: goal.done or goal.feedback != before)
        assert not goal.done, goal.message


faults = pytest.mark.parametrize("kind", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])


@faults
def test_without_working_memory(system, kind):
    command = start_command(
        system, "find", "plate=7", "--timeout", "0", "--alongside", stderr=subprocess.PIPE, text=True
    )
    wait_for(lambda: system.tasks[-1].errand and system.tasks[-1].keywords[-1].relevance == 7)
    with all_under_way(system, find_s=LONG_S) as goals, fault(system, "working_memory", kind) as restart:
        restart()
        if kind == signal.SIGKILL:  # DDS still takes the killed process for the server
            assert system.client.find("cup", timeout_s=60)
        for goal in (goals.find, goals.watch, goals.follow):
            ends(goal, Code.UNAVAILABLE, "safe to send again")
        ends(goals.show, Code.UNAVAILABLE, "the working memory node")
        assert system.client.list_objects()
        assert "safe to send again" in command.communicate(timeout=PROMISED_S)[1]
    assert attention_command("task", "--namespace", system.namespace).returncode == 0  # no backlog holds it up
    wait_for(lambda: not system.tasks[-1].errand)


@faults
def test_without_salience(system, kind):
    with all_under_way(system) as goals, fault(system, "salience", kind) as restart:
        ends(goals.find, Code.UNAVAILABLE, "salience node")
        restart()
        for goal in (goals.follow, goals.show):
            ends(goal, Code.UNAVAILABLE, "salience node")
        assert system.client.where_is("cup")
        assert not goals.watch.done


@faults
def test_without_recognition(system, kind):
    with all_under_way(system) as goals, fault(system, "recognition", kind):
        ends(goals.find, Code.UNAVAILABLE, "recognition node")
        go_on(goals.follow, goals.watch)
        assert not goals.show.done


@faults
def test_without_biasing(system, kind):
    with all_under_way(system, showing_s=3.0) as goals, fault(system, "biasing", kind) as restart:
        restart()
        for goal in (goals.teach, goals.learn):
            ends(goal, Code.UNAVAILABLE, "may or may not take effect, and is safe to repeat")
        if kind == signal.SIGSTOP:
            ends(goals.show, Code.UNAVAILABLE, "biasing node does not answer")
        else:  # the views are given to the new process
            system.memory_lock.release()
            assert goals.show.result(60).example_ids
        go_on(goals.follow, goals.watch)


def test_a_camera_that_stops_and_clients_that_are_killed(system):
    """They share their waiting."""
    standing = system.client.set_task("cup")
    tracks = system.listen(Tracks, "tracks")
    endless = ["find", "plate=7", "--timeout", "0", "--alongside"], ["follow", "--box", "450", "300", "70", "70"]
    commands = [start_command(system, *words) for words in endless]
    try:
        wait_for(lambda: system.tasks[-1].errand and system.tasks[-1].keywords[-1].relevance == 7)
        wait_for(lambda: tracks and any(one.label == "unknown" for one in tracks[-1].tracks))
    finally:
        for command in commands:
            command.kill()
            command.wait()
    stop_the_frames(system, "camera_runs", "only a part of the time")
    wait_for(lambda: system.tasks[-1].id == standing and all(one.label == "cup" for one in tracks[-1].tracks), 30)
    system.client.set_task({})


def test_a_simulated_clock_that_stands_still(system):
    stop_the_frames(system, "clock_runs", "clock stands still")


def test_fifty_follow_goals_at_once(system):
    boxes = [(20 + n % 10 * 60, 30 + n // 10 * 85, 50, 50) for n in range(50)]
    goals = [system.client.start.follow(box, duration_s=LONG_S if n % 2 else 2.0) for n, box in enumerate(boxes)]
    wait_for(lambda: all(goal.feedback for goal in goals))
    assert len({goal.feedback.id for goal in goals}) == 50
    assert system.client.find("cup", timeout_s=60)
    assert system.client.where_is("cup")
    for goal in goals[1::2]:
        goal.cancel()
    assert [goal.wait(60) and goal.code for goal in goals] == [Code.OK, Code.CANCELED] * 25


def test_what_is_set_while_running_reaches_all_nodes_and_outlasts_a_restart(system):
    def value(node, name):
        return system.ask_node(node, GetParameters, "get_parameters", names=[name]).values[0].double_value

    def set_on(node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return system.ask_node(node, SetParameters, "set_parameters", parameters=parameters).results[0].successful

    def goal_after_the_restart():
        """Working memory may hear of the new process later than this test does, and then rightly names the restart."""
        goal = system.client.start.find("cup", timeout_s=3, max_age=LONG_S)
        assert goal.wait(PROMISED_S)
        return "restarting during the goal" not in goal.message and goal

    system.client.threshold = 0.9
    wait_for(lambda: value("salience", "threshold") == 0.9)
    assert not set_on("salience", "threshold", float("nan"))
    with fault(system, "recognition", signal.SIGKILL):
        pass
    wait_for(lambda: system.next_health("recognition")["threshold"] == "0.9")
    assert system.client.threshold == 0.9
    system.client.threshold = 1.0
    ends(wait_for(goal_after_the_restart), Code.NOT_FOUND)
    with system.without("recognition"):
        assert set_on("salience", "threshold", 0.5)
    wait_for(lambda: system.log.count("recognition]: threshold is 0.5"))
    wait_for(lambda: system.next_health("recognition")["threshold"] == "0.5")
    assert system.client.threshold == 0.5


def test_a_stock_client_s_goal_ends_when_the_system_is_stopped(system):
    goal = system.start_find("plate").get_result_async()
    wait_for(lambda: system.tasks[-1].errand)
    assert system.press_ctrl_c() == 0
    assert result_of(goal).result.code == Find.Result.UNAVAILABLE
