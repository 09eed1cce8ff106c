"""Starting on a cold cache or a damaged folder, and going on without biasing."""

import json
import os

from diagnostic_msgs.msg import DiagnosticStatus
from scenes import CUP_BOX, CUP_ELSEWHERE, attention_command, on, scene
from system import LATCHED, System, camera, result_of, ros_image, wait_for
from task_attention.action import Find
from task_attention.msg import Box, InternalLongTerm
from task_attention.srv import InternalLoadMap, WhereIs

from attention_nodes import Attention
from attention_nodes.core.messages import LongTerm
from attention_nodes.core.task import Task
from attention_nodes.long_term.experience import Experience
from attention_nodes.nodes.common.convert import filled, to_message

THERE = ros_image(scene(1, cup=CUP_ELSEWHERE), "jpeg")


def health_when(system, name, condition):
    return wait_for(lambda: condition(health := system.next_health(name)) and health)


def test_with_a_cold_cache_services_answer_and_the_task_is_found_while_the_rest_is_unread(node, known, tmp_path):
    attention = Attention("lite", tmp_path / "memory")
    for n in range(30):  # named so that they would come first
        attention.teach(f"a{n:02}", scene(n, size=(160, 120)), [(50, 30, 50, 50)])
    # Reading a named pipe waits for a writer, so the last of them holds learning up for as long as we like.
    last = tmp_path / "memory/pictures" / attention._store.examples[-1].picture
    content = last.read_bytes()
    last.unlink()
    os.mkfifo(last)
    (tmp_path / "memory/task.json").write_text(
        '{"format": 1, "id": 4, "keywords": [{"name": "cup"}], "region": {"box": [0, 0, 0, 0], "name": ""}}'
    )
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, THERE):
        assert len(system.call("list_objects").objects) == 32
        assert on(system.next_detections().detections[0], CUP_ELSEWHERE)
        assert on(system.find("cup", timeout=60.0).found[0], CUP_ELSEWHERE)
        health = health_when(system, "biasing", lambda one: "of 32 pictures are read" in one["message"])
        assert health["pictures_to_read"] > 0
        last.write_bytes(content)
        health_when(system, "biasing", lambda one: (one["message"], one["objects_to_fit"]) == ("ok", 0))
        wait_for(lambda: "all 32 pictures are learned" in system.log)
    assert "of 32 pictures are read" in system.log
    assert "start it" not in system.log


def test_tasks_and_goals_outlast_an_absence_of_biasing(node, known, tmp_path):
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, THERE):
        system.ready().set_task("plate")
        with system.without("biasing"):
            task_id = system.set_task("cup")
            assert system.find("plate", timeout=2.0).code == Find.Result.UNAVAILABLE  # it was never searched for
            assert system.find("fork", timeout=2.0).code == Find.Result.UNAVAILABLE  # it may just have been taught
            goal = system.start_find("cup", timeout=100.0).get_result_async()
            wait_for(lambda: system.tasks[-1].errand and system.tasks[-1].keywords[0].name == "cup")
        assert on(result_of(goal).result.found[0], CUP_ELSEWHERE)
        system.next_detections(lambda message: message.task_id == task_id and message.detections)


def test_working_memory_takes_up_its_task_only_once_it_has_its_places(node, known, tmp_path):
    """The task and the map may arrive in either order, and a track of the task would take a place's id."""
    with System(node, tmp_path, *known, "nodes:=working_memory") as system:
        long_term = node.create_publisher(InternalLongTerm, f"{system.namespace}/internal/long_term", LATCHED)
        told = LongTerm(Task(4), json.dumps(Experience().to_document()), (), ())
        long_term.publish(to_message(InternalLongTerm, told))
        wait_for(long_term.get_subscription_count)
        assert system.call("where_is", name="cup").code == WhereIs.Response.UNAVAILABLE
        assert not system.tasks
        node.create_service(
            InternalLoadMap, f"{system.namespace}/internal/load_map", lambda _, reply: filled(reply, {"success": True})
        )
        assert wait_for(lambda: system.tasks)[0].id == 4
        assert system.call("where_is", name="cup").code == WhereIs.Response.UNKNOWN_OBJECT


def test_a_damaged_folder_starts_and_a_moved_one_is_refused(node, known, tmp_path):
    folder, teaching = (
        tmp_path / "memory",
        {"image": ros_image(scene(2, cup=CUP_BOX)), "boxes": [Box(width=50.0, height=50.0)]},
    )
    (folder / "task.json").touch()
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, THERE):
        health = health_when(system, "biasing", lambda one: "task.json cannot be read" in one["message"])
        assert health["level"] == DiagnosticStatus.WARN
        assert attention_command("where-is", "--namespace", system.namespace).stdout.startswith("nothing is remembered")
        system.set_task("cup")
        system.next_detections()
        health_when(system, "biasing", lambda one: one["message"] == "ok")
        assert (folder / "task.json.damaged").exists()

        moved = folder.rename(tmp_path / "moved")
        assert "has been moved" in system.call("teach", name="mug", **teaching).message
        health_when(system, "biasing", lambda one: "has been moved" in one["message"])
        system.next_detections()
        moved.rename(folder)

        assert "answers the task ('cup')" in system.call("forget", name="cup").message
        health_when(system, "working_memory", lambda one: "answers the task ('cup')" in one["message"])
        assert "answers the task ('cup')" in system.log


def test_frames_with_no_stamp_get_their_time_of_arrival(node, known, tmp_path):
    unstamped = ros_image(scene(1, cup=CUP_ELSEWHERE), "jpeg")
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, unstamped, restamp=False):
        before = node.get_clock().now().to_msg().sec
        result = system.ready().find("cup", timeout=60.0)
    assert on(result.found[0], CUP_ELSEWHERE)
    assert result.header.stamp.sec >= before
