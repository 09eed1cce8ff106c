"""The user's own detector, and several cameras, through the nodes."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest
from detectors import colour_detector
from diagnostic_msgs.msg import DiagnosticStatus
from scenes import attention_command, on
from sensor_msgs.msg import Image
from system import System, camera, ros_image, wait_for
from task_attention.msg import Box, Detection, Detections
from walkers import GREEN, RED, street

from attention_nodes import Code

EXAMPLE = Path(__file__).parents[2] / "examples/slow_detector.py"


class Walk:
    """A camera's list of one message, which moves on at each frame. It knows where each stamp showed the walker."""

    def __init__(self):
        self._places, self._sent = itertools.cycle([*range(100, 400, 3), *range(400, 100, -3)]), []

    def __getitem__(self, _):
        self._sent.append((x := next(self._places), (message := ros_image(street((x, 200, RED)))).header))
        return message

    def place_at(self, stamp):
        return next(x for x, header in self._sent if header.stamp == stamp)


def says(system, words):
    return wait_for(lambda: words in (health := system.next_health())["message"] and health)


def test_the_examples_slow_detector_feeds_every_frame_with_no_weights_and_its_silence_is_no_answer(
    node, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path / "cache"))
    arguments = f"memory:={tmp_path}/memory", "detector:=/my_detector/detections", "detector_labels:=red,green"
    with (
        System(node, tmp_path, *arguments) as system,
        camera(node, system.ready().camera_topic, Image(), showing=(walk := Walk())),
    ):
        assert says(system, "nothing publishes that topic")["level"] == DiagnosticStatus.WARN
        assert system.find("red", timeout=1.0).code == Code.UNAVAILABLE
        answers = system.listen(Detections, "/my_detector/detections")
        command = [sys.executable, EXAMPLE, "--ros-args", "-r", f"/camera/image_raw:={system.camera_topic}"]
        with subprocess.Popen(command) as detector:
            try:
                (found,) = system.find("red", timeout=60.0).found
                first, answered = len(system.detections), len(answers)
                wait_for(lambda: len(system.detections) > first + 30 and len(answers) > answered + 3)
                looked_at = [one.header.stamp for one in answers]
                between = [one for one in system.detections[first:] if one.header.stamp not in looked_at]
                assert between
                for message in between:
                    x = pytest.approx(walk.place_at(message.header.stamp), abs=10)
                    assert [(one.id, one.box.x) for one in message.detections] == [(found.id, x)]
                assert system.find("green", timeout=8.0).code == Code.NOT_FOUND
                assert [one.id for one in system.call("where_is", name="red").instances] == [found.id]
            finally:
                detector.terminate()
        says(system, "the detector has not answered lately")
        result = system.find("green", timeout=1.0)
        assert (result.code, "detector" in result.message) == (Code.UNAVAILABLE, True)
    assert "Traceback" not in system.log
    assert not [one for one in cache.rglob("*") if one.is_file()]


def test_numbered_classes_are_named_and_faults_are_told_while_the_rest_goes_on(node, tmp_path):
    (names := tmp_path / "names.txt").write_text("person\ncup\n")
    arguments = f"memory:={tmp_path}/memory", "detector:=/boxes", f"detector_labels:={names}", "single_process:=true"
    box, publisher = Box(x=300.0, y=200.0, width=40.0, height=100.0), node.create_publisher(Detections, "/boxes", 5)
    delay_ns = [5_000_000]

    def detect(image):
        found = [Detection(label=label, score=0.9, box=box) for label in ("1", "7")]
        image.header.stamp.nanosec = (image.header.stamp.nanosec + delay_ns[0]) % 10**9
        publisher.publish(Detections(header=image.header, detections=found))

    with System(node, tmp_path, *arguments) as system:
        subscription = node.create_subscription(Image, system.ready().camera_topic, detect, 1)
        with camera(node, system.camera_topic, ros_image(street((300, 200, RED))), rate=5):
            says(system, "stamps match no frame")
            delay_ns[0] = 0
            assert [one.label for one in system.next_detections().detections] == ["cup"]
            says(system, "'7' is not among its labels")
            assert (
                "cup is relevant"
                in attention_command("explain", "cup", "--find", "tableware", "--namespace", system.namespace).stdout
            )
        node.destroy_subscription(subscription)


def test_one_topic_of_vision_msgs_serves_two_cameras_by_their_frame_ids(node, tmp_path):
    types = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    publisher = node.create_publisher(types.Detection2DArray, "/standard", 5)

    def detect(image):
        found = types.Detection2D(results=[types.ObjectHypothesisWithPose()])
        found.results[0].hypothesis.class_id = "0" if image.header.frame_id == "eye" else "cup"
        found.results[0].hypothesis.score = 0.9
        found.bbox.center.position.x, found.bbox.center.position.y = 320.0, 250.0
        found.bbox.size_x, found.bbox.size_y = 40.0, 100.0
        publisher.publish(types.Detection2DArray(header=image.header, detections=[found]))

    arguments = (
        f"memory:={tmp_path}/memory",
        "image:=/left,/right",
        "detector:=/standard",
        "detector_labels:=person,cup",
    )
    for topic in ("/left", "/right"):
        node.create_subscription(Image, topic, detect, 1)
    with (
        System(node, tmp_path, *arguments).ready() as system,
        camera(node, "/left", ros_image(street((300, 200, RED))), rate=5),
        camera(node, "/right", ros_image(street((300, 200, GREEN))), rate=5, frame_id="hand"),
    ):
        found = system.find("person", "cup", find_all=True, timeout=60.0).found
    assert {(one.label, one.camera, round(one.box.x)) for one in found} == {
        ("person", "eye", 300),
        ("cup", "hand", 300),
    }


def test_two_cameras_share_a_detectors_file_and_the_map_and_one_goes_on_without_the_other(node, tmp_path):
    detector = colour_detector(tmp_path / "colours.onnx", ["red", "green"])
    arguments = f"memory:={tmp_path}/memory", "image:=/head/image,/wrist/image", "cameras:=wrist"
    with (
        System(node, tmp_path, *arguments, f"detector:={detector}").ready() as system,
        camera(node, "/wrist/image", ros_image(street((100, 100, GREEN)), "jpeg"), frame_id="hand"),
    ):
        of_the_wrist = system.listen(Detections, "wrist/detections")
        with camera(node, "/head/image", ros_image(street((300, 200, RED)), "jpeg")):
            found = system.find("red", "green", find_all=True, timeout=60.0).found
            assert {(one.label, one.camera) for one in found} == {("red", "eye"), ("green", "hand")}
            (red,) = system.next_detections().detections
            assert (red.label, on(red, (300, 200, 40, 60))) == ("red", True)
        assert says(system, "no frames arrive on /head/image")["level"] == DiagnosticStatus.WARN
        (green,) = system.find("green", timeout=60.0).found
        assert green.id in {one.id for one in found} - {red.id}
        followed = attention_command("follow", green.id, "--duration", 0.5, "--namespace", system.namespace)
        assert followed.returncode == 0, followed.stderr
        assert [system.call("where_is", name=name).objects[0].in_view for name in ("red", "green")] == [False, True]
        assert {(one.header.frame_id, own.label) for one in of_the_wrist for own in one.detections} == {
            ("hand", "green")
        }
    assert "Traceback" not in system.log


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["detector:=/boxes"], "detector_labels:="),
        (["detector:=detections", "detector_labels:=cup"], "own output"),
    ],
)
def test_a_detector_that_cannot_work_is_refused_at_the_start(node, tmp_path, arguments, words):
    with System(node, tmp_path, f"memory:={tmp_path}/memory", "nodes:=salience", *arguments) as system:
        assert system.process.wait(60) != 0
    assert words in system.log
