"""The public client, a goal's needs and the commands' options for them, on one system with two cups in view."""

import shutil
import subprocess
import sys
import textwrap

import pytest
import rclpy
from py_trees.common import Status
from rclpy.executors import SingleThreadedExecutor
from rig import ARGUMENTS, SimulatedRig
from rooms import wall
from scenes import attention_command, on
from system import System, ThreadSafeActionClient, result_of, wait_for
from task_attention.action import Find, Follow
from task_attention.msg import Box, Tracks

from attention_nodes import AttentionError, Client, Code, Cuboid, Detection, Position, Track, Vector, trees

TWO_CUPS = wall(0.5, -0.5)
LEFT, RIGHT = (171, 210, 48, 60), (421, 210, 48, 60)  # at y = 0.5 and y = -0.5, 2 m ahead


@pytest.fixture(scope="module")
def system(node, memory, tmp_path_factory):
    folder = shutil.copytree(memory, tmp_path_factory.mktemp("client") / "memory")
    with (
        System(node, folder.parent, *ARGUMENTS, f"memory:={folder}", "profile:=lite") as system,
        SimulatedRig(node, TWO_CUPS) as system.rig,
    ):
        yield system.ready()
    assert "Traceback" not in system.log


@pytest.fixture
def client(system):
    system.rig.show(TWO_CUPS)
    system.rig.is_posed = True
    with Client(system.node, system.namespace, patience_s=60) as client:
        client.set_task({})
        yield client


def sides(found):
    return sorted("left" if on(one, LEFT) else "right" if on(one, RIGHT) else "elsewhere" for one in found)


def failure(call, *arguments, **options):
    with pytest.raises(AttentionError) as error:
        call(*arguments, **options)
    return error.value.code, str(error.value)


def test_a_stock_client_s_endless_goal_ends_when_no_client_is_left(system):
    tracks = system.listen(Tracks, "tracks")
    follower = ThreadSafeActionClient(system.node, Follow, f"{system.namespace}/follow")
    assert follower.wait_for_server(60)
    wait_for(lambda: tracks)
    result_of(follower.send_goal_async(Follow.Goal(box=Box(x=171.0, y=210.0, width=48.0, height=60.0))))
    wait_for(lambda: tracks[-1].tracks)
    system.node.executor.create_task(follower.destroy)
    wait_for(lambda: not tracks[-1].tracks)


@pytest.mark.parametrize("is_posed", [False, True])
def test_two_cups_and_then_one_after_the_other(system, client, is_posed):
    system.rig.is_posed = is_posed
    client.set_task("cup")
    next(seen for seen in client.detections(60) if seen and bool(seen[0].position) == is_posed)
    client.set_task({})
    both = client.find("cup", count=2, timeout_s=60, hold_for=0)
    assert sides(both) == ["left", "right"]
    for one in both:
        next(seen for seen in client.detections(60) if not seen)  # its track has ended
        (other,) = client.find("cup", exclude=[one.id], timeout_s=60, hold_for=0)
        assert sides([one, other]) == ["left", "right"]
    if not is_posed:
        code, message = failure(client.find, "cup", positioned=True, timeout_s=4)
        assert (code, "has no position" in message) == (Code.UNAVAILABLE, True)


def test_goals_with_bounds_run_side_by_side(client):
    def start(timeout_s=60, **needs):
        return client.start.find("cup", timeout_s=timeout_s, alongside=True, **needs)

    watch = client.start.find("plate", timeout_s=0, alongside=True)
    near = start(near=Position(2, 0.6, 0, "map"), within=0.3)
    inside = start(volume=Cuboid(Position(2, -1, 0, "map"), (0, 0, 0, 1), Vector(1, 1.5, 1)))
    region, still, close = start(region="right"), start(still_for=2.0, count=2), start(5, within=1.0)
    first, second = (client.start.find("plate", timeout_s=0) for _ in range(2))
    assert [sides(one.result()) for one in (near, inside, region)] == [["left"], ["right"], ["right"]]
    assert (sides(still.result()), still.feedback.elapsed_s >= 1.9) == (["left", "right"], True)
    code, message = failure(close.result)
    assert (code, "2.06 m away" in message) == (Code.NOT_FOUND, True)
    assert (first.wait(60), first.code, second.done, watch.done) == (True, Code.PREEMPTED, False, False)
    assert watch.feedback.missing == ["plate"]
    assert failure(watch.result, 0.1)[0] is Code.CANCELED


def test_the_map_answers_without_a_search_if_it_is_fresh_enough(system, client):
    seen = client.find("cup", count=2, positioned=True, timeout_s=60)
    system.rig.show(TWO_CUPS, pan_degrees=52)
    client.set_task("cup")
    next(found for found in client.detections(60) if not found)
    running = client.start.find("plate", timeout_s=0)
    wait_for(lambda: running.feedback and running.feedback.elapsed_s > 0.5)
    goal = client.start.find("cup", count=2, within=2.5, max_age=600)
    assert ({one.id for one in goal.result()}, goal.message) == ({one.id for one in seen}, "found cup in the map")
    assert not running.done
    assert failure(client.find, "cup", max_age=0.2, timeout_s=3)[0] is Code.NOT_FOUND


def test_the_command_takes_the_needs_and_a_stock_goal_is_checked(system, client):
    def find(*options):
        return attention_command("find", "cup", "--timeout", 60, "--namespace", system.namespace, *options)

    def left_of(line):
        return float(line.partition("\tat ")[2].split()[1])

    (line,) = find("--volume", "map", 1, -1, -1, 3, 0, 1, "--still-for", 0.3, "--alongside").stdout.splitlines()
    assert left_of(line) == pytest.approx(-0.5, abs=0.05)
    options = "--exclude", line.rpartition("id ")[2], "--near", "map", 2, 0, 0, "--within", 1, "--max-age", 600
    assert list(map(left_of, find(*options).stdout.splitlines())) == [pytest.approx(0.5, abs=0.05)]
    assert "give the frame, and then metres" in find("--near", 2, 0, 0, "map").stderr
    assert system.find("cup", still_for=-1.0).code == Find.Result.INVALID_REQUEST


def test_the_verbs_answer_as_attention_s_do(client):
    assert client.where_is("plate") == []
    assert failure(client.find, "fork")[0] is Code.UNKNOWN_OBJECT
    assert failure(client.start.find, "cup", exclude=[None])[0] is Code.INVALID_REQUEST
    (cup, *_) = client.find("cup", timeout_s=60)
    example_id = client.teach_found(cup, "mug", instance="mine")
    assert [one.example_ids for one in client.list_objects() if one.name == "mug"] == [(example_id,)]
    client.forget("mug")
    client.set_task({})
    next(seen for seen in client.detections(60) if not seen)

    track_id = client.follow(LEFT)
    (followed,) = next(filter(None, client.detections(60)))
    assert (type(followed), followed.id, sides([followed])) == (Detection, track_id, ["left"])
    client.unfollow(track_id)
    next(seen for seen in client.detections(60) if not seen)


def test_a_find_is_held_until_it_is_followed_or_a_task_is_set(system, client):
    (cup, *_) = client.find("cup", timeout_s=60, hold_for=60)
    last = client.start.follow(cup.id, duration_s=0.5).result()
    assert (type(last), last.id, last.label, system.tasks[-1].errand) == (Track, cup.id, "cup", True)
    standing = client.set_task("plate")
    wait_for(lambda: system.tasks[-1].id == standing, 30)
    client.find("cup", timeout_s=60, hold_for=0.5)
    wait_for(lambda: system.tasks[-2].errand and system.tasks[-1].id == standing, 30)


def test_behaviours_leave_out_what_was_found_and_cancel_when_interrupted(system, client):
    def tick_until(behaviour, status):
        wait_for(lambda: behaviour.tick_once() or behaviour.status is status)
        return behaviour.result

    first = tick_until(trees.Find(client, "cup", key="first", region="left", timeout_s=60), Status.SUCCESS)
    second = tick_until(trees.Find(client, "cup", exclude_key="first", timeout_s=60, hold_for=0), Status.SUCCESS)
    assert (sides(first), sides(second)) == (["left"], ["right"])
    aimless = trees.Follow(client, target_key="nothing")
    assert (tick_until(aimless, Status.FAILURE), aimless.code) == (None, Code.INVALID_REQUEST)

    tick_until(endless := trees.Find(client, "plate", timeout_s=0), Status.RUNNING)
    wait_for(lambda: [one.name for one in system.tasks[-1].keywords] == ["plate"])
    endless.stop(Status.INVALID)
    wait_for(lambda: not system.tasks[-1].errand)


def test_closing_cancels_and_an_absent_system_is_named(system, client):
    goal = client.start.find("plate", timeout_s=0)
    wait_for(lambda: system.tasks[-1].errand)
    client.close()
    assert goal.code is Code.CANCELED
    wait_for(lambda: not system.tasks[-1].errand, 10)  # sooner than its lease would
    assert "has been closed" in failure(client.list_objects)[1]
    with Client(system.node, "/nowhere", patience_s=0.5) as lost:
        code, message = failure(lost.forget, "cup")
    assert (code, "in /nowhere, so nothing was sent; start the system" in message) == (Code.UNAVAILABLE, True)


def test_inside_a_node_it_awaits_calls_back_and_blocks_without_a_deadlock(system):
    node, heard = rclpy.create_node("user", context=system.node.context), {}
    (executor := SingleThreadedExecutor(context=node.context)).add_node(node)

    async def work():
        timer.cancel()
        heard["blocking"] = client.list_objects()
        client.start.list_keywords().add_done_callback(lambda handle: heard.update(callback=handle.result()))
        endless = client.start.find("plate", timeout_s=0)
        executor.create_task(endless.cancel)  # which can run only if the executor is free
        try:
            await endless
        except AttentionError as error:
            heard["canceled"] = error.code
        heard["awaited"] = await client.start.find("cup", timeout_s=60, hold_for=0)

    with Client(node, system.namespace, patience_s=60) as client:
        timer = node.create_timer(0.01, work)
        wait_for(lambda: executor.spin_once(0.1) or len(heard) == 4)
    executor.shutdown()
    node.destroy_node()
    assert (len(heard["blocking"]), heard["callback"][0].name) == (2, "cup")
    assert (heard["canceled"], heard["awaited"][0].label) == (Code.CANCELED, "cup")


@pytest.mark.parametrize("ending", ["", "rclpy.shutdown(); assert goal.wait(30)"], ids=["script", "node"])
def test_a_program_that_forgets_to_close_it_ends_quietly(system, ending):
    script = f"""
        import rclpy
        from attention_nodes import Client
        node = {bool(ending)} and (rclpy.init() or rclpy.create_node("mine")) or None
        client = Client(node, {system.namespace!r}, 60)
        print(client.find("cup", timeout_s=60, hold_for=0)[0].label)
        goal = client.start.find("plate", timeout_s=0, alongside=True)
        next(goal.updates())
        {ending}
    """
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "cup\n", "")
    if not ending:
        wait_for(lambda: not system.tasks[-1].errand, 10)
