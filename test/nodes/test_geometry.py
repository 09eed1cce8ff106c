"""CameraInfo, depth and poses, through the nodes."""

import array
import contextlib
import re
import shlex
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest
import yaml
from bags import compressed_message, image_message
from browser import browser, port_of
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped
from playwright.sync_api import expect
from py_trees.common import Status
from rclpy.qos import qos_profile_sensor_data
from rooms import MATRIX, quaternion, view, wall
from scenes import CUP_ELSEWHERE, attention_command, on, scene
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from system import EXAMPLES, LATCHED, System, camera, ros_image, run_example, wait_for
from task_attention.msg import Crops, Keyword, Shapes
from task_attention.srv import WhereIs
from visualization_msgs.msg import Marker, MarkerArray

from attention_nodes import Attention, AttentionError, Client, Code
from attention_nodes.io.ros_messages.images import ENCODINGS, decode_image
from attention_nodes.long_term.store import Store
from attention_nodes.nodes.common.convert import filled
from attention_nodes.trees import WhereToLook

PICTURE = wall(0.5)
THERE = scene(1, cup=CUP_ELSEWHERE)


@contextlib.contextmanager
def depth_camera(node, prefix, send_pose, depth_frame="eye"):
    """Compressed colour and depth, and a best-effort CameraInfo. Yields a list whose only item is the pan."""
    colours = node.create_publisher(CompressedImage, f"{prefix}/image/compressed", 5)
    depths = node.create_publisher(CompressedImage, f"{prefix}/aligned/compressedDepth", 5)
    infos = node.create_publisher(CameraInfo, f"{prefix}/calibration", qos_profile_sensor_data)
    pan, stop = [0.0], threading.Event()

    def stream():
        while not stop.wait(0.1):
            image, metres, pose = view(PICTURE, pan[0])
            packed = compressed_message(
                (metres[::4, ::4] * 1000).astype(np.uint16), "16UC1; compressedDepth png", prefix=bytes(12)
            )
            header = {"header": {"stamp": node.get_clock().now().to_msg(), "frame_id": "eye"}}
            infos.publish(filled(CameraInfo(width=640, height=480, k=MATRIX.ravel()), header))
            send_pose(
                {"stamp": header["header"]["stamp"], "frame_id": "map"},
                dict(zip("xyzw", quaternion(pose), strict=True)),
            )
            colours.publish(filled(ros_image(image, "jpeg"), header))
            header["header"]["frame_id"] = depth_frame
            depths.publish(
                filled(CompressedImage(format=packed.format, data=array.array("B", packed.data.tobytes())), header)
            )

    (thread := threading.Thread(target=stream)).start()
    try:
        yield pan
    finally:
        stop.set()
        thread.join()


def remappings(prefix):
    return f"image:={prefix}/image", f"depth:={prefix}/aligned", f"camera_info:={prefix}/calibration"


def placed(message):
    return message.detections and message.detections[0].position.header.frame_id == "map"


def is_the_cup_s_place(point):
    return [point.x, point.y, point.z] == pytest.approx([2, 0.5, 0], abs=0.07)


def check_where_to_look(system, cup, plan):
    """The cup has been found, and is now out of view."""
    markers, namespace = system.listen(MarkerArray, "places"), ("--namespace", system.namespace)
    best = system.call("where_to_look").places[0]
    assert (is_the_cup_s_place(best.position.point), best.landmark, best.probability > 0.5) == (True, cup.id, True)
    assert system.call("where_to_look", keywords=[Keyword(name="cupp", relevance=2.0)]).code == Code.UNKNOWN_OBJECT
    shown = wait_for(lambda: markers and [one for one in markers[-1].markers if one.ns == "places"])
    assert is_the_cup_s_place(shown[0].pose.position)
    assert "a cup was seen here" in attention_command("where-to-look", "cup", "--plan", plan, *namespace).stdout
    assert cv2.imread(str(plan)).std() > 10
    assert attention_command("habits", *namespace).stdout.startswith("cup\t1 of 1\there\tat ")
    with Client(namespace=system.namespace) as client:
        behaviour = WhereToLook(client, "cup")
        wait_for(lambda: behaviour.tick_once() or behaviour.code is not None)
        assert (behaviour.status, behaviour.result[0].landmark) == (Status.SUCCESS, cup.id)
        assert [one.position.frame_id for one in client.where_is("cup")[0].history] == ["map"]
        assert (client.clear_habits(), client.list_habits()) == (1, [])


def test_objects_are_placed_remembered_shown_and_cleared(node, known, tmp_path):
    poses = node.create_publisher(PoseStamped, "/rgbd/pose", 5)

    def send_pose(header, turn):
        poses.publish(filled(PoseStamped(), {"header": header, "pose": {"orientation": turn}}))

    with System(node, tmp_path, *known, *remappings("/rgbd"), "pose:=/rgbd/pose") as system:
        targets, markers = system.listen(PointStamped, "gaze_target"), system.listen(MarkerArray, "markers")
        system.ready().set_task("cup")
        assert system.call("where_is", name="cup").code == WhereIs.Response.NOT_FOUND
        assert system.call("where_is", name="cupp").code == WhereIs.Response.UNKNOWN_OBJECT
        with depth_camera(node, "/rgbd", send_pose) as pan:
            found = system.next_detections(placed).detections[0]
            assert is_the_cup_s_place(found.position.point)
            assert (found.has_bearing, found.bearing.x) == (True, pytest.approx(-0.24, abs=0.03))
            wait_for(lambda: targets and targets[-1].header.frame_id == "map" and is_the_cup_s_place(targets[-1].point))
            wait_for(lambda: list(system.call("where_is", name="cup").in_view) == [found.id])
            example = run_example("send_find.py", "cup", "--ros-args", "-r", f"__ns:={system.namespace}")
            assert " m in map" in example.stdout

            pan[0] = -40.0
            system.next_detections(lambda message: not message.detections)
            reply = system.call("where_is", name="cup")
            assert ([one.id for one in reply.instances], list(reply.in_view)) == ([found.id], [])
            assert [(one.detection, bool(one.thumbnail.data)) for one in reply.objects] == [(reply.instances[0], True)]
            shown = wait_for(
                lambda: [one for one in markers[-1].markers if one.type == Marker.TEXT_VIEW_FACING] if markers else []
            )
            assert [one.text for one in shown] == [f"cup #{found.id}"]
            wait_for(lambda: Store(tmp_path / "memory").map.read("", "map"))
            check_where_to_look(system, found, tmp_path / "plan.png")

            system.process_of("working_memory").kill()
            wait_for(lambda: system.log.count("working_memory]: ready") == 2)
            wait_for(lambda: " in map" in attention_command("where-is", "cup", "--namespace", system.namespace).stdout)
            pan[0] = 0.0
            assert system.next_detections(placed).detections[0].id == found.id

        wait_for(lambda: not system.call("where_is").in_view)  # a camera that has stopped sees nothing
        assert system.call("clear_remembered", name="cup").removed == 1
        wait_for(lambda: [one.action for one in markers[-1].markers] == [Marker.DELETEALL])
    assert "Traceback" not in system.log
    assert b"JFIF" not in (tmp_path / "memory/map.db").read_bytes()


def test_shapes_are_published_and_a_stable_frame_s_places_outlast_a_kill(node, known, tmp_path):
    poses = node.create_publisher(PoseStamped, "/kept/pose", 5)
    arguments = *known, *remappings("/kept"), "pose:=/kept/pose", "single_process:=true", "stable_frame:=map"

    def send_pose(header, turn):
        poses.publish(filled(PoseStamped(), {"header": header, "pose": {"orientation": turn}}))

    with System(node, tmp_path, *arguments) as system, depth_camera(node, "/kept", send_pose):
        kinds = {"shapes": Shapes, "points": PointCloud2, "markers": MarkerArray}
        shapes, clouds, markers = (system.listen(kind, topic) for topic, kind in kinds.items())
        system.ready().set_task("cup")
        (shape,) = wait_for(lambda: [one for heard in shapes[-1:] for one in heard.shapes if placed_shape(one)])
        assert decode_image(shape.mask).shape[:2] == (
            round(shape.detection.box.height),
            round(shape.detection.box.width),
        )
        assert is_the_cup_s_place(shape.cuboid.centre.position)
        cloud = wait_for(lambda: clouds and clouds[-1].width and clouds[-1])
        points = np.frombuffer(cloud.data, np.float32).reshape(cloud.width, -1)[:, :3]
        assert (cloud.header.frame_id, np.median(points, axis=0)) == ("map", pytest.approx([2, 0.5, 0], abs=0.07))
        (cube,) = wait_for(lambda: [one for heard in markers[-1:] for one in heard.markers if one.type == Marker.CUBE])
        assert (cube.scale.x, cube.scale.z) == pytest.approx((0.19, 0.24), abs=0.06)
        wait_for(lambda: Store(tmp_path / "memory").map.read("", "map"))
        for process in (system.process, *system.children()):
            process.kill()
        system.process.wait()
    with System(node, tmp_path, *arguments, "console:=true", "console_port:=0").ready() as system:
        (back,) = system.call("where_is", name="cup").objects
        assert (back.restored, back.in_view, back.detection.id) == (True, False, shape.detection.id)
        assert is_the_cup_s_place(back.detection.position.point)
        assert "not yet seen again\tfirst seen" in attention_command("where-is", "--namespace", system.namespace).stdout
        with depth_camera(node, "/kept", send_pose):
            wait_for(lambda: [one.restored for one in system.call("where_is").objects] == [False])
            with browser() as opened:
                expect(opened(port_of(system)).locator("#map .in-view")).to_have_text(f"cup #{back.detection.id}")


def test_what_could_not_be_saved_is_saved_later_and_a_library_leaves_it_alone(node, known, tmp_path):
    poses, folder = node.create_publisher(PoseStamped, "/late/pose", 5), tmp_path / "memory"

    def send_pose(header, turn):
        poses.publish(filled(PoseStamped(), {"header": header, "pose": {"orientation": turn}}))

    arguments = *known, *remappings("/late"), "pose:=/late/pose", "stable_frame:=map", "single_process:=true"
    with System(node, tmp_path, *arguments).ready() as system:
        for name in (in_the_way := ("map.db", "task.json.partial")):
            (folder / name).mkdir()
        with depth_camera(node, "/late", send_pose):
            system.set_task("cup")
            wait_for(lambda: "the places are not saved yet" in system.log and "the task is not saved yet" in system.log)
        for name in in_the_way:
            (folder / name).rmdir()
        wait_for(lambda: Store(folder).map.read("", "map") and Store(folder).saved.task().keywords)
        library = Attention("lite", folder, stable_frame="map")
        assert library.clear_remembered() == 1
        with pytest.raises(AttentionError, match="a running system keeps the map"):
            library.save()
        assert len(Store(folder).map.read("", "map")) == 1


def placed_shape(shape):
    return shape.has_cuboid and shape.cuboid.header.frame_id == "map"


def test_3d_detections_and_a_frame_for_each_object(node, known, tmp_path):
    types = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    kind = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed").TFMessage
    poses = node.create_publisher(PoseStamped, "/solid/pose", 5)

    def send_pose(header, turn):
        poses.publish(filled(PoseStamped(), {"header": header, "pose": {"orientation": turn}}))

    arguments = *known, *remappings("/solid"), "pose:=/solid/pose", "object_frames:=true"
    with System(node, tmp_path, *arguments) as system, depth_camera(node, "/solid", send_pose):
        boxes, links = system.listen(types.Detection3DArray, "detections_3d"), system.listen(kind, "/tf")
        system.ready().set_task("cup")
        (found,) = wait_for(lambda: boxes and boxes[-1].header.frame_id == "map" and boxes[-1].detections)
        (link,) = wait_for(lambda: links)[-1].transforms
    assert (found.results[0].hypothesis.class_id, found.bbox.size.z) == ("cup", pytest.approx(0.24, abs=0.06))
    assert (link.header.frame_id, link.child_frame_id) == ("map", f"{system.namespace[1:]}/cup_{found.id}")
    assert [is_the_cup_s_place(one) for one in (found.bbox.center.position, link.transform.translation)] == [True] * 2


def test_the_fetching_example():
    result = run_example("fetch.py")
    assert result.returncode == 0, result.stdout + result.stderr
    x, y, z, _, width, height = map(float, re.findall(r"-?\d\.\d+", result.stdout)[:6])
    assert (x, y, z, width, height) == pytest.approx((1.2, 0.2, 0, 0.16, 0.14), abs=0.04)
    goal = yaml.safe_load(shlex.split(result.stdout.splitlines()[-1])[-1])["pose"]["pose"]
    to_mug = complex(x - goal["position"]["x"], y - goal["position"]["y"])
    assert to_mug == pytest.approx(0.68 * complex(goal["orientation"]["w"], goal["orientation"]["z"]) ** 2, abs=0.03)


def test_the_pose_from_tf(node, known, tmp_path):
    kind = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed").TFMessage
    publisher = node.create_publisher(kind, "/robot/tf", 100)

    def send_pose(header, turn):
        link = filled(TransformStamped(child_frame_id="eye"), {"header": header, "transform": {"rotation": turn}})
        publisher.publish(kind(transforms=[link]))

    with System(node, tmp_path, *known, *remappings("/tf_camera"), "fixed_frame:=map", "tf:=/robot/tf") as system:
        system.ready().set_task("cup")
        with depth_camera(node, "/tf_camera", lambda *_: None):
            wait_for(lambda: "TF does not join 'eye' to 'map'" in system.log)
            system.next_detections()
        with depth_camera(node, "/tf_camera", send_pose):
            assert is_the_cup_s_place(system.next_detections(placed).detections[0].position.point)


def test_depth_from_another_frame_is_left_out_until_its_calibration_and_transform_come(node, known, tmp_path):
    arguments = *known, *remappings("/rgb_and_d"), "depth_info:=/sensor/info", "tf_static:=/rig/tf_static"
    with System(node, tmp_path, *arguments) as system, depth_camera(node, "/rgb_and_d", lambda *_: None, "sensor"):
        system.ready().set_task("cup")
        wait_for(lambda: "it has no CameraInfo" in system.log)
        assert not system.next_detections().detections[0].has_position
        kind = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs is not installed").TFMessage
        link = TransformStamped(child_frame_id="sensor")
        link.header.frame_id, link.transform.translation.z = "eye", 0.1
        node.create_publisher(kind, "/rig/tf_static", LATCHED).publish(kind(transforms=[link]))
        with camera(node, "/sensor/info", CameraInfo(width=640, height=480, k=MATRIX.ravel()), frame_id="sensor"):
            found = system.next_detections(lambda message: any(one.has_position for one in message.detections))
    assert found.detections[0].position.point.z == pytest.approx(2.1, abs=0.02)


def test_detections_as_vision_msgs(node, known, tmp_path):
    types = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, ros_image(THERE)):
        heard = system.listen(types.Detection2DArray, "detections_2d")
        system.ready().set_task("cup")
        found = wait_for(lambda: heard and heard[-1].detections)[0]
    assert (found.id.isdigit(), found.header.frame_id, found.results[0].hypothesis.class_id) == (True, "eye", "cup")
    assert [found.bbox.center.position.x, found.bbox.size_y] == pytest.approx([454, 60], abs=14)


@pytest.mark.parametrize(
    "encoding", [name for name in ENCODINGS if name not in ("nv12", "nv21", "uyvy", "yuyv") and "UC" not in name]
)
def test_decoding_agrees_with_cv_bridge(encoding):
    """It converts none of those that are left out, or does only in later releases."""
    bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed").CvBridge()
    made = image_message(THERE, encoding)
    message = Image(
        height=made.height,
        width=made.width,
        encoding=encoding,
        step=made.step,
        data=array.array("B", made.data.tobytes()),
    )
    assert cv2.absdiff(bridge.imgmsg_to_cv2(message, "bgr8"), decode_image(message)).max() <= 1


def test_crops_are_the_camera_s_own_pixels_and_the_example_detector_runs_on_them(node, known, tmp_path):
    image, (x, y, width, height) = THERE.copy(), CUP_ELSEWHERE
    speckles = np.random.default_rng(0).integers(0, 70, (15, 12, 1), np.uint8).repeat(3, axis=2)
    image[y : y + height, x : x + width] = cv2.subtract(
        image[y : y + height, x : x + width], cv2.resize(speckles, (width, height))
    )
    cv2.imwrite(str(tmp_path / "cup.png"), image[y : y + height, x : x + width])
    with System(node, tmp_path, *known) as system, camera(node, system.camera_topic, ros_image(image)):
        system.ready().set_task("cup")
        heard = system.listen(Crops, "crops")
        crop = wait_for(lambda: heard and [one for one in heard[-1].crops if on(one, CUP_ELSEWHERE)])[0]
        left, top, across, down = map(int, (crop.box.x, crop.box.y, crop.box.width, crop.box.height))
        assert np.array_equal(decode_image(crop.image), image[top : top + down, left : left + across])
        command = [
            sys.executable,
            EXAMPLES / "detector_on_crops.py",
            tmp_path / "cup.png",
            "--ros-args",
            "-r",
            f"__ns:={system.namespace}",
        ]
        with (log := tmp_path / "said").open("w") as said, subprocess.Popen(command, stdout=said) as detector:
            try:
                words = wait_for(log.read_text).split()
            finally:
                detector.terminate()
    assert [int(words[1]), int(words[2].strip(","))] == pytest.approx([454, 120], abs=20)


def test_two_cameras_in_two_namespaces_and_one_folder(node, known, tmp_path):
    with (
        System(node, tmp_path, *known, "single_process:=true").ready() as first,
        System(node, tmp_path, *known, "single_process:=true") as second,
        camera(node, first.camera_topic, ros_image(THERE, "jpeg")),
        camera(node, second.camera_topic, ros_image(scene(2, plate=(150, 310, 70, 70)), "jpeg")),
    ):
        first.set_task("cup")
        second.ready().set_task("plate")
        assert [one.next_detections().detections[0].label for one in (first, second)] == ["cup", "plate"]
        assert len(first.children()) == 1
        assert "another running system uses" in second.log
        assert "plate" not in wait_for(lambda: (task := tmp_path / "memory/task.json").exists() and task.read_text())
    assert (first.process.returncode, "Traceback" in first.log) == (0, False)


def test_the_pan_tilt_example():
    result = run_example("pan_tilt.py")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Found and centred" in result.stdout
    assert "Timed out on the cat" in result.stdout
