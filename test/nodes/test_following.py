"""Following through the nodes: the tracks and gaze topics, the two actions, and the commands."""

import pytest
from action_msgs.msg import GoalStatus
from scenes import CUP_ELSEWHERE, PLATE_ELSEWHERE, attention_command, on, scene
from system import System, ThreadSafeActionClient, camera, result_of, ros_image, wait_for
from task_attention.action import Follow, TeachByFollowing
from task_attention.msg import Box, Fixations, Gaze, Track, Tracks

from attention_nodes import Code

THERE, GONE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE), scene(1)
CUP, PLATE = (
    Box(**dict(zip(("x", "y", "width", "height"), map(float, box), strict=True)))
    for box in (CUP_ELSEWHERE, PLATE_ELSEWHERE)
)


@pytest.fixture(scope="module")
def started(node, tmp_path_factory):
    folder = tmp_path_factory.mktemp("following")
    (folder / "mine.yaml").write_text("/**:\n  ros__parameters:\n    lost_after: 3.0\n")
    arguments = "profile:=lite", f"memory:={folder / 'memory'}", f"params_file:={folder / 'mine.yaml'}"
    with System(node, folder, *arguments) as system:
        system.tracks, system.gazes = system.listen(Tracks, "tracks"), system.listen(Gaze, "gaze")
        system.follower = ThreadSafeActionClient(node, Follow, f"{system.namespace}/follow")
        system.teacher = ThreadSafeActionClient(node, TeachByFollowing, f"{system.namespace}/teach_by_following")
        assert system.ready().call("teach", name="cup", image=ros_image(THERE), boxes=[CUP]).success
        yield system


@pytest.fixture
def system(started, node):
    with camera(node, started.camera_topic, ros_image(THERE)) as started.showing:
        task_id = started.set_task()
        started.next_detections(lambda message: message.task_id == task_id)
        wait_for(lambda: started.tracks and not started.tracks[-1].tracks)
        yield started


def send(client, goal):
    """The goal's handle, its feedback so far, and a function that waits for the result."""
    assert client.wait_for_server(60)
    heard = []
    handle = result_of(client.send_goal_async(goal, lambda message: heard.append(message.feedback)))
    result = handle.get_result_async()
    return handle, heard, lambda: result_of(result)


def test_a_box_is_followed_with_feedback_on_each_frame_until_it_is_lost(system):
    _, heard, result = send(system.follower, Follow.Goal(box=PLATE))
    wait_for(lambda: heard)
    for x in range(156, 220, 6):
        system.showing[0] = ros_image(scene(1, plate=(x, 310, 70, 70)))
        wait_for(lambda x=x: abs(heard[-1].track.box.x - x) < 3)
    wait_for(lambda: (system.gazes[-1].state, system.gazes[-1].track_id) == (Gaze.STATE_TRACKING, heard[0].track.id))
    system.showing[0] = ros_image(GONE)
    lost = result().result
    assert (lost.code, lost.track.state, lost.track.label) == (Code.NOT_FOUND, Track.STATE_LOST, "unknown")
    assert {one.track.state for one in heard} >= {Track.STATE_TRACKING, Track.STATE_COASTING, Track.STATE_SEARCHING}
    stamps = [(one.header.stamp.sec, one.header.stamp.nanosec) for one in heard]
    published = [(one.header.stamp.sec, one.header.stamp.nanosec) for one in system.tracks]
    assert stamps[:10] == [one for one in published if one >= stamps[0]][:10]
    assert [one.name for one in system.call("list_objects").objects] == ["cup"]


def test_a_track_is_followed_by_its_id_through_a_new_task_until_the_goal_is_canceled(system):
    system.set_task("cup")
    (found,) = system.next_detections().detections
    handle, heard, result = send(system.follower, Follow.Goal(track_id=found.id))
    wait_for(lambda: heard)
    task_id = system.set_task()
    assert [one.id for one in system.next_detections(lambda message: message.task_id == task_id).detections] == [
        found.id
    ]
    handle.cancel_goal_async()
    assert (result().status, result().result.track.label) == (GoalStatus.STATUS_CANCELED, "cup")
    wait_for(lambda: not system.tracks[-1].tracks)


def test_while_an_object_is_held_every_frame_has_results_and_few_are_searched(system):
    fixations = system.listen(Fixations, "fixations")
    system.set_task("cup")
    wait_for(lambda: (last := system.tracks[-1].tracks) and last[0].age > 1 and fixations)
    before, start = system.next_health(), len(system.detections)
    wait_for(lambda: len(system.detections) > start + 45)
    after = system.next_health()
    assert 0 < after["searched"] - before["searched"] < (after["processed"] - before["processed"]) / 2
    for result in system.detections[start : start + 30]:
        assert [on(one, CUP_ELSEWHERE) for one in result.detections] == [True]
        wait_for(lambda result=result: any(one.header == result.header for one in fixations))


@pytest.mark.parametrize(
    ("goal", "code", "words"),
    [
        (Follow.Goal(), Code.INVALID_REQUEST, "either a box or a track_id"),
        (Follow.Goal(track_id=999), Code.UNKNOWN_OBJECT, "999"),
        (Follow.Goal(box=Box(x=900.0, width=30.0, height=30.0)), Code.INVALID_REQUEST, "640x480"),
        (Follow.Goal(box=CUP, duration=-1.0), Code.INVALID_REQUEST, "duration"),
        (TeachByFollowing.Goal(name="plate", box=PLATE), Code.INVALID_REQUEST, "seconds above 0"),
        (TeachByFollowing.Goal(box=PLATE, duration=500.0), Code.INVALID_REQUEST, "not a name"),
    ],
)
def test_a_faulty_goal_says_why(system, goal, code, words):
    result = send(system.follower if isinstance(goal, Follow.Goal) else system.teacher, goal)[2]().result
    assert (result.code, words in result.message) == (code, True)


def test_teaching_by_following_stores_the_views_that_it_showed_and_a_canceled_goal_none(system):
    handle, heard, result = send(system.teacher, TeachByFollowing.Goal(name="dish", box=PLATE, duration=500.0))
    wait_for(lambda: heard)
    handle.cancel_goal_async()
    assert result().result.code == Code.CANCELED
    assert [one.name for one in system.call("list_objects").objects] == ["cup"]

    _, heard, result = send(system.teacher, TeachByFollowing.Goal(name="dish", box=PLATE, duration=500.0))
    wait_for(lambda: heard)
    system.showing[0] = ros_image(scene(4, plate=PLATE_ELSEWHERE))
    wait_for(lambda: len(heard[-1].views) > 1)
    system.showing[0] = ros_image(GONE)
    taught = result().result
    assert (taught.success, len(taught.example_ids), "ended early" in taught.advice[-1]) == (
        True,
        len(heard[-1].views),
        True,
    )
    first, second = (system.call("get_example", name="dish", example_id=one) for one in sorted(taught.example_ids)[:2])
    assert first.image.data != second.image.data
    assert first.boxes[0].x == pytest.approx(second.boxes[0].x, abs=5)
    assert system.call("forget", name="dish").examples_removed == len(taught.example_ids)


def test_the_commands_follow_and_teach(system):
    where = "--namespace", system.namespace, "--box", *PLATE_ELSEWHERE
    followed = attention_command("follow", *where, "--duration", 1, env=None)
    assert (followed.returncode, followed.stderr) == (0, "followed it for 1 s\n")
    assert followed.stdout.startswith("tracking\tunknown\tbox 150 310 70 70")
    taught = attention_command("teach", "saucer", *where, "--follow", 1, env=None)
    assert ("taught 'saucer' as example" in taught.stdout, "hardly changed" in taught.stderr) == (True, True)
    assert system.call("forget", name="saucer").success


def test_a_box_is_let_go_when_its_goal_dies_with_working_memory(system):
    _, heard, _ = send(system.follower, Follow.Goal(box=PLATE))
    wait_for(lambda: heard)
    system.process_of("working_memory").kill()
    wait_for(lambda: not system.tracks[-1].tracks)
