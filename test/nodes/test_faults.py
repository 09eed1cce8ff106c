"""Life cycle, health, kills, looping bags and placement."""

import importlib.util
import os
import signal
import subprocess
import sys

import cv2
import pytest
from bags import image_message, write_bag
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from scenes import COMMAND, CUP_BOX, CUP_ELSEWHERE, attention_command, scene
from sensor_msgs.msg import CameraInfo
from system import System, camera, ros_image, wait_for
from task_attention.srv import SetTask
from two_hosts import split_system, two_hosts

from attention_nodes.core.settings import NODES

THERE = scene(1, cup=CUP_ELSEWHERE)


def test_the_nodes_can_be_managed(node, known, tmp_path):
    def change(name, transition):
        return system.ask_node(name, ChangeState, "change_state", transition=Transition(id=transition)).success

    with (
        System(node, tmp_path, *known, "autostart:=false") as system,
        camera(node, system.camera_topic, ros_image(THERE)),
    ):
        assert system.ready().ask_node("salience", GetState, "get_state").current_state.label == "unconfigured"
        assert system.call("set_task").code == SetTask.Response.UNAVAILABLE
        assert not change("salience", Transition.TRANSITION_ACTIVATE)  # it has to be configured first
        assert all(
            change(name, step)
            for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
            for name in NODES
        )
        system.set_task("cup")
        system.next_detections()
        assert change("salience", Transition.TRANSITION_DEACTIVATE)
        wait_for(lambda: node.count_subscribers(system.camera_topic) == 0)
        assert system.next_health()["state"] == "inactive"
        assert change("salience", Transition.TRANSITION_ACTIVATE)
        system.next_detections()


def test_diagnostics_tell_of_rate_latency_a_missing_peer_and_a_silent_camera(node, known, tmp_path):
    def health_when(name, condition):
        return wait_for(lambda: condition(health := system.next_health(name)) and health)

    with System(node, tmp_path, *known, "depth:=/no_such_depth") as system:
        with camera(node, system.camera_topic, ros_image(THERE, "jpeg")):
            health = health_when("working_memory", lambda one: "latency_ms" in one and one["message"] == "ok")
            assert float(health["rate_hz"]) > 0
            assert 0 < health["latency_ms"] <= health["worst_latency_ms"]
            health_when("salience", lambda one: "nothing publishes /no_such_depth" in one["message"])
            system.process_of("recognition").send_signal(signal.SIGSTOP)
            try:
                assert (
                    health_when("biasing", lambda one: "from recognition;" in one["message"])["level"]
                    == DiagnosticStatus.ERROR
                )
            finally:
                system.process_of("recognition").send_signal(signal.SIGCONT)
        assert (
            health_when("salience", lambda one: "no frames arrive" in one["message"])["level"] == DiagnosticStatus.ERROR
        )


def test_each_node_is_restarted_after_a_kill_and_finds_resume(node, known, tmp_path):
    with (
        System(node, tmp_path, *known) as system,
        camera(node, system.camera_topic, ros_image(THERE, "jpeg")) as showing,
    ):
        task_id = system.ready().set_task("cup")
        wait_for((tmp_path / "memory/task.json").exists)
        for width, name in enumerate(NODES, start=600):
            system.process_of(name).kill()
            wait_for(lambda: system.log.count(f"{name}]: ready") == 2)  # noqa: B023
            showing[0] = ros_image(THERE[:, :width], "jpeg")
            found = system.next_detections(lambda message: message.detections and message.image_width == width)  # noqa: B023
            assert (found.task_id, found.detections[0].label) == (task_id, "cup")
        assert attention_command("find", "cup", "--namespace", system.namespace, "--timeout", 60).returncode == 0
    assert "Traceback" not in system.log


@pytest.mark.parametrize("clock", [True, False])
def test_finds_go_on_when_a_bag_loops(node, known, tmp_path, clock):
    def found_after_a_rewind():
        times = [(one.header.stamp.sec, one.header.stamp.nanosec) for one in system.detections if one.detections]
        return times != sorted(times)

    with System(node, tmp_path, *known, f"use_sim_time:={clock}") as system:
        system.ready().set_task("cup")
        if clock:
            bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, "jpeg", n) for n in range(30)]})
            with subprocess.Popen([*COMMAND, "play", bag, "--to", system.camera_topic, "--clock", "--loop"]) as player:
                try:
                    wait_for(found_after_a_rewind)
                finally:
                    player.terminate()
        else:
            with camera(node, system.camera_topic, frame := ros_image(THERE, "jpeg"), restamp=False):
                for second in (100, 5):
                    frame.header.stamp = Time(sec=second)
                    system.next_detections(lambda message: message.detections and message.header.stamp.sec == second)  # noqa: B023
            assert found_after_a_rewind()


def test_salience_on_a_robot_and_the_rest_on_a_workstation(tmp_path):
    if subprocess.run("unshare --user --map-root-user --net ip link", shell=True, capture_output=True).returncode:
        pytest.skip("this system has no `ip`, or does not allow user namespaces")
    with two_hosts(tmp_path) as (robot, workstation):
        cv2.imwrite(str(robot.folder / "scene.png"), scene(0, cup=CUP_BOX))
        split_system(robot, workstation, robot.folder / "scene.png", "lite", fps=10)

        def taught_from_the_robot_s_frame():
            command = workstation.command(*COMMAND, "teach", "cup", "--box", *CUP_BOX)
            return subprocess.run(command, timeout=120).returncode == 0

        wait_for(taught_from_the_robot_s_frame, 120)
        assert workstation.attention("find", "cup", "--timeout", 60).startswith("cup\tbox")
        assert min(robot.bytes_passed()) > 10_000
    assert [path.parts[-4] for path in tmp_path.rglob("memory.json")] == ["workstation"]


def test_the_doctor_looks_at_the_camera(node, memory):
    def doctor(topic, seconds):
        options = "--image", topic, "--timeout", seconds
        return attention_command("doctor", "--profile", "lite", "--memory", memory, *options).stdout

    with camera(node, "/clinic/image/compressed", ros_image(THERE, "jpeg")):
        assert "ok     camera: /clinic/image/compressed is 640x480 rgb8; no calibration" in doctor("/clinic/image", 30)
        wait_for(
            lambda: "/clinic/image/compressed" in doctor("/wrong", 2).partition("FAULT  camera: nothing publishes")[2]
        )
    with camera(node, "/clinic/old", ros_image(THERE, "jpeg"), restamp=False):
        assert "the time of arrival is used" in doctor("/clinic/old", 30)
    with camera(node, "/clinic/old", old := ros_image(THERE, "jpeg"), restamp=False):
        old.header.stamp = Time(sec=5)
        assert "off this machine's clock" in doctor("/clinic/old", 30)


@pytest.mark.skipif(bool(importlib.util.find_spec("tf2_msgs")), reason="tf2_msgs is installed")
def test_without_tf_the_search_goes_on_and_says_what_is_missing(node, known, tmp_path):
    info = CameraInfo(width=640, height=480, k=[500.0, 0.0, 320.0, 0.0, 500.0, 240.0, 0.0, 0.0, 1.0])
    with (
        System(node, tmp_path, *known, "fixed_frame:=map", "nodes:=salience") as system,
        camera(node, system.camera_topic, ros_image(THERE)),
        camera(node, system.camera_topic.replace("image", "camera_info"), info),
    ):
        wait_for(lambda: "fixed_frame needs tf2_msgs" in system.log)
        assert wait_for(lambda: system.next_health()["processed"])


_STUCK_IN_A_TAKE = """
import itertools, sys
from attention_nodes.nodes.__main__ import main

def profile(frame, event, function):
    if event == "c_call" and function.__name__ == "take_message":
        any(itertools.repeat(False))  # native, endless, and never lets go of the interpreter

sys.setprofile(profile)
main("working_memory", [])
"""


def test_a_node_that_is_stuck_in_the_middleware_ends_and_says_where():
    result = subprocess.run([sys.executable, "-c", _STUCK_IN_A_TAKE], capture_output=True, text=True, timeout=60)
    assert result.returncode == -signal.SIGVTALRM
    assert "_take_subscription" in result.stderr


def test_salience_takes_frames_on_a_spare_port_of_its_domain(node, known, tmp_path):
    first = 7411 + 250 * int(os.environ["ROS_DOMAIN_ID"])
    with System(node, tmp_path, *known) as system:
        ports = {one.laddr.port for one in system.ready().process_of("salience").net_connections("udp4")}
    assert ports & set(range(first + 120, first + 240, 2))
    assert "XMLPARSER" not in system.log
