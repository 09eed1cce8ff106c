"""Starting, stopping and driving the system from the command line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import psutil
import pytest
from bags import START_NS, image_message, write_bag
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from scenes import COMMAND, CUP_BOX, CUP_ELSEWHERE, PLATE_BOX, attention_command, on, scene
from system import System, camera, ros_image, wait_for
from task_attention.action import Find
from task_attention.msg import InternalFeedback

from attention_nodes import Attention
from attention_nodes.core.settings import NODES

THERE = scene(1, cup=CUP_ELSEWHERE)


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


@pytest.mark.parametrize(("qos", "encoding"), [(10, "jpeg"), (qos_profile_sensor_data, "bgr8")])
def test_a_camera_that_starts_first_and_ctrl_c_while_it_streams(node, known, tmp_path, qos, encoding):
    topic = f"/early_{encoding}"
    with (
        camera(node, topic, ros_image(THERE, encoding), qos),
        System(node, tmp_path, *known, f"image:={topic}") as system,
    ):
        assert on(system.ready().find("cup", timeout=60.0).found[0], CUP_ELSEWHERE)
        system.start_find("plate")
        children = system.children()
        assert len(children) == 4
        assert system.press_ctrl_c() == 0
    assert gone(children)
    assert "Traceback" not in system.log
    assert "ERROR" not in system.log


def test_ctrl_c_during_start_up(node, known, tmp_path):
    with System(node, tmp_path, *known) as system:
        children = wait_for(system.children)
        system.press_ctrl_c()
    assert gone(children)
    assert "Traceback" not in system.log


_SIGNALLED_INSIDE_RCLPY = """
import os, signal, sys
from attention_nodes.nodes.__main__ import main

def trace(frame, event, _):
    if event == "call" and frame.f_code.co_name == "__init__" and frame.f_code.co_filename.endswith("rclpy/task.py"):
        sys.settrace(None)
        os.kill(os.getpid(), signal.SIGINT)

sys.settrace(trace)
main("working_memory", [])
"""


def test_a_stop_signal_does_not_break_into_rclpy():
    result = subprocess.run([sys.executable, "-c", _SIGNALLED_INSIDE_RCLPY], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0
    assert "ready" in result.stderr
    assert "Traceback" not in result.stderr


_SIGNALLED_WHILE_FORKING = """
import os, signal, sys
from attention_nodes.cli.main import main

os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
sys.exit(main())
"""


def test_ctrl_c_is_not_lost_while_a_node_is_being_started(known):
    command = [sys.executable, "-c", _SIGNALLED_WHILE_FORKING, "up", *known]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0
    assert "Traceback" not in result.stderr


def test_a_stopped_node_leaves_no_shared_memory_behind():
    command = [sys.executable, "-m", "attention_nodes.nodes", "working_memory"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("ready" in line for line in process.stderr)
            held = [Path(one.path) for one in psutil.Process(process.pid).open_files()]
        finally:
            process.terminate()
    segments = [path for path in held if path.parent == Path("/dev/shm") and "port" not in path.name]
    assert segments
    assert not any(path.exists() for path in segments)


def test_no_node_outlives_a_kill_of_up(node, known, tmp_path):
    with System(node, tmp_path, *known) as system:
        children = system.ready().children()
        system.process.kill()
        wait_for(lambda: gone(children))


def test_the_commands_and_a_restart_with_the_default_memory(node, tmp_path):
    cv2.imwrite(str(tmp_path / "taught.png"), scene(0, cup=CUP_BOX))
    bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, "jpeg", n) for n in range(20)]})
    options = {"namespace": "/restarted", "env": os.environ | {"ROS_HOME": str(tmp_path / "home")}}

    def command(*arguments):
        return attention_command(*arguments, "--namespace", "restarted")

    with System(node, tmp_path, "profile:=lite", **options) as system:
        system.ready()
        assert command("teach", "cup", "--image", tmp_path / "taught.png", "--box", *CUP_BOX).returncode == 0
        assert "'fork' is not a taught object" in command("task", "fork").stderr
        assert command("task", "cup=3").stdout == "task 1: cup\n"
        assert (command("pause").stdout, system.next_health()["paused"]) == ("paused\n", "true")
        wait_for((tmp_path / "home/task_attention/restarted/task.json").exists)

    with System(node, tmp_path, "profile:=lite", **options) as system:
        system.ready()
        assert command("list").stdout == "cup\texamples 1\n"
        play = [*COMMAND, "play", bag, "--to", system.camera_topic, "--loop"]
        with subprocess.Popen(play, stderr=subprocess.PIPE, text=True) as player:
            try:
                assert system.next_detections().detections[0].relevance == 3
                assert command("find", "cup", "--timeout", 60).stdout.startswith("cup\tbox 4")
            finally:
                player.terminate()
            assert "Traceback" not in player.communicate(timeout=30)[1]
        assert command("forget", "cup").returncode == 0
        assert command("list").stdout == "nothing has been taught\n"


def test_the_paper_profile_with_an_ontology_file_keeps_its_experience(node, known, tmp_path):
    (tmp_path / "mine.yaml").write_text("objects: {crockery: {includes: cup}}")
    taught_scene, arguments = (
        scene(0, cup=CUP_BOX, plate=PLATE_BOX),
        (known[0], "profile:=paper", f"ontology:={tmp_path}/mine.yaml"),
    )
    with System(node, tmp_path, *arguments) as system, camera(node, system.camera_topic, ros_image(taught_scene)):
        marks, task_id = system.listen(InternalFeedback, "internal/feedback"), system.ready().set_task("crockery")
        wait_for(lambda: sum(one.task_id == task_id for one in marks) > 10)
        system.next_detections(lambda message: any(on(found, CUP_BOX) for found in message.detections))
        assert "crockery [includes] cup" in attention_command("explain", "cup", "--namespace", system.namespace).stdout
        system.set_task()
        wait_for((tmp_path / "memory/experience.json").exists)
    attention = Attention("paper", tmp_path / "memory", ontology=tmp_path / "mine.yaml")
    attention.set_task({"crockery": 2.0})
    assert cv2.resize(attention.likely_places(), (640, 480))[150, 124] > 1


def test_simulated_time(node, known, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, "jpeg", n) for n in range(40)]})
    with System(node, tmp_path, *known, "use_sim_time:=true") as system:
        # Before the clock has started. Its first jump expires any result that has not been asked for.
        pending = system.ready().start_find("cup", timeout=100.0).get_result_async()

        def is_found_in_a_replay():  # the bag is shorter than learning from a cold cache can be
            played = attention_command("play", bag, "--to", system.camera_topic, "--clock")
            assert played.stdout == "played 40 frames\n"
            return pending.done()

        wait_for(is_found_in_a_replay)
        result = pending.result().result
        assert result.success
        assert 0 <= result.header.stamp.sec - START_NS // 10**9 <= 2

        waiting, clock = system.start_find("plate", timeout=5000.0).get_result_async(), Clock()
        publisher = node.create_publisher(Clock, "/clock", 10)

        def an_hour_passes():
            clock.clock.sec = max(clock.clock.sec, START_NS // 10**9) + 3600
            publisher.publish(clock)
            return waiting.done()

        wait_for(an_hour_passes)
        assert waiting.result().result.code == Find.Result.NO_CAMERA


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ("budget: 5", "the parameter budget is wrong"),
        ("max_rate: 5", "written like 0.0"),
        ("weights: /nowhere", "attention prepare"),
        ("ontology: /nowhere.yaml", "the ontology /nowhere.yaml"),
        ("[", "parameter file"),
    ],
)
def test_a_bad_parameter_stops_everything_with_a_message(tmp_path, parameters, words):
    (tmp_path / "mine.yaml").write_text(f"/**:\n  ros__parameters:\n    {parameters}\n")
    result = attention_command("up", f"params_file:={tmp_path}/mine.yaml", f"memory:={tmp_path}/memory")
    assert result.returncode == 1
    assert words in result.stderr


def test_arguments_win_over_the_parameter_file_and_stay_text(node, tmp_path):
    (tmp_path / "mine.yaml").write_text("/**/biasing:\n  ros__parameters:\n    memory: /nowhere\n")
    folder = tmp_path / 'true: [1, "é"] #$HOME'
    with System(node, tmp_path, f"params_file:={tmp_path}/mine.yaml", f"memory:={folder}", "profile:=lite") as system:
        assert f"examples from {folder}\n" in system.ready().log


def test_nodes_start_in_any_order_and_survive_each_other_s_restarts(node, memory, known, tmp_path):
    processes = {}

    def start(name):
        settings = ["-r", "__ns:=/loose", "-r", "image:=/loose_eye/image", "-p", known[0], "-p", known[1]]
        processes[name] = subprocess.Popen(
            [sys.executable, "-m", "attention_nodes.nodes", name, "--ros-args", *settings]
        )

    system = System(node, tmp_path, start=["true"], namespace="/loose")
    try:
        with camera(node, system.camera_topic, ros_image(THERE, "jpeg")) as showing:
            for name in reversed(NODES):
                start(name)
            system.set_task("cup")
            system.next_detections()
            for width, name in enumerate(NODES, start=600):
                processes[name].terminate()
                assert processes[name].wait(30) == 0
                showing[0] = ros_image(THERE[:, :width], "jpeg")
                start(name)
                system.next_detections(lambda message: message.detections and message.image_width == width)  # noqa: B023
    finally:
        for process in processes.values():
            process.terminate()
            process.wait(30)


def test_the_demo(tmp_path):
    demo = [sys.executable, Path(__file__).parents[2] / "examples/demo.py", "--output", tmp_path]
    result = subprocess.run(demo, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    for name in ("yellow can", "tail light"):
        seen, frames = map(int, re.search(rf"Found the {name}, and saw it in (\d+) of (\d+)", result.stdout).groups())
        assert seen > frames / 2
    assert cv2.imread(str(tmp_path / "found.png")).shape == (420, 560, 3)
    assert cv2.VideoCapture(str(tmp_path / "found.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) > 1
