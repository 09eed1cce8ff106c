"""The launch files, under the real `ros2 launch`. Run from a sourced workspace in which the package is built."""

import importlib.util
import shutil
import subprocess

import pytest
from bags import START_NS, image_message, write_bag
from detectors import colour_detector
from scenes import CUP_ELSEWHERE, on, scene
from system import System, camera, ros_image, wait_for
from walkers import RED, street

pytestmark = pytest.mark.skipif(
    not (importlib.util.find_spec("launch_ros") and shutil.which("ros2")),
    reason="launch_ros and the ros2 command are not installed; the ROS wheels lack them",
)
LAUNCH = ("ros2", "launch", "task_attention")
THERE = scene(1, cup=CUP_ELSEWHERE)


def test_launch_and_a_service_call_from_the_command_line(node, known, tmp_path):
    with System(node, tmp_path, *known, start=(*LAUNCH, "attention.launch.py")) as system:
        system.ready()
        call = ["ros2", "service", "call", f"{system.namespace}/set_task", "task_attention/srv/SetTask"]
        reply = subprocess.run([*call, "{keywords: [{name: cup}]}"], capture_output=True, text=True, timeout=60)
        assert "success=True" in reply.stdout
        with camera(node, system.camera_topic, ros_image(THERE)):
            assert on(system.next_detections().detections[0], CUP_ELSEWHERE)
            system.process_of("salience").kill()
            wait_for(lambda: system.log.count("salience]: ready") == 2)
            system.next_detections()
            children = system.children()
            assert system.press_ctrl_c() == 0
    assert not any(child.is_running() for child in children)
    assert "Traceback" not in system.log
    assert system.log.count("process has finished cleanly") == 4


def test_two_cameras_and_a_detectors_file(node, tmp_path):
    detector = colour_detector(tmp_path / "colours.onnx", ["red"])
    arguments = f"memory:={tmp_path}/memory", "image:=/first,/second", f"detector:={detector}"
    with (
        System(node, tmp_path, *arguments, start=(*LAUNCH, "attention.launch.py")).ready() as system,
        camera(node, "/second", ros_image(street((300, 200, RED)), "jpeg"), frame_id="hand"),
    ):
        assert [one.camera for one in system.find("red", timeout=60.0).found] == ["hand"]


def test_one_process_with_the_console(node, known, tmp_path):
    arguments = *known, "single_process:=true", "console:=true", "console_port:=0"
    with System(node, tmp_path, *arguments, start=(*LAUNCH, "attention.launch.py")) as system:
        wait_for(lambda: "the console is at http://127.0.0.1" in system.ready().log)
        assert [one.name for one in system.call("list_objects").objects] == ["cup", "plate"]
        assert len(system.children()) == 2


def test_a_refused_setting_ends_the_launch(node, known, tmp_path):
    with System(node, tmp_path, *known, "ontology:=/nowhere", start=(*LAUNCH, "attention.launch.py")) as system:
        system.process.wait(60)
    assert "the ontology /nowhere" in system.log


@pytest.mark.skipif(not importlib.util.find_spec("ros2bag"), reason="`ros2 bag` is not installed")
def test_replay(node, known, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, n=n) for n in range(40)]})
    arguments = *known, f"bag:={bag}", "image:=/cam", "loop:=true"
    with System(node, tmp_path, *arguments, start=(*LAUNCH, "replay.launch.py")) as system:
        result = system.ready().find("cup")
    assert on(result.found[0], CUP_ELSEWHERE)
    assert 0 <= result.header.stamp.sec - START_NS // 10**9 <= 2
