"""Discovery servers, a confined network, bursts of requests, and a bag's companions."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from array import array
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from bags import camera_info, header, image_message, raw_message, tf_message, write_bag
from rclpy.time import Time
from rooms import MATRIX, quaternion, view, wall
from scenes import COMMAND, CUP_ELSEWHERE, attention_command, scene
from sensor_msgs.msg import CameraInfo, Image
from system import System, camera, result_of, ros_image, wait_for
from task_attention.action import Find
from task_attention.msg import Keyword
from task_attention.srv import ListObjects

from attention_nodes import Attention, Code
from attention_nodes.core.settings import NODES
from attention_nodes.nodes.common import qos
from attention_nodes.nodes.common.feed import IMAGE_TYPES, Feed

THERE = scene(1, cup=CUP_ELSEWHERE)


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_frames_arrive_through_a_discovery_server(known, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server = Path(sys.executable).with_name("fast-discovery-server")
    client = {"env": os.environ | {"ROS_DISCOVERY_SERVER": f"127.0.0.1:{port}"}}
    folders = [server.parents[1] / "lib", *Path(sysconfig.get_path("platlib")).glob("*fastrtps*.libs")]
    libraries = {"env": os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}}  # the wheel forgets them
    bag = write_bag(tmp_path / "bag", {"/cam": [image_message(THERE, "jpeg", n) for n in range(10)]})
    with (
        started(server, "-i", 0, "-l", "127.0.0.1", "-p", port, **libraries),
        started(*COMMAND, "up", *known, "single_process:=true", **client),
        started(*COMMAND, "play", bag, "--loop", **client),
    ):
        wait_for(lambda: attention_command("find", "cup", **client).stdout.startswith("cup"))
        assert "640x480" in attention_command("doctor", "--profile", "lite", "--timeout", 30, **client).stdout


@pytest.mark.parametrize("reliable", [True, False])
def test_a_reader_made_for_a_discovery_server_is_replaced_only_if_it_gets_no_frames(node, monkeypatch, reliable):
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:1")  # only the feed reads it, as the node is already made
    topic, frames = f"/guessed_{reliable}", []

    def readers():
        return [one for one in node.subscriptions if one.topic_name.startswith(topic)]

    (feed := Feed(node, [topic, f"{topic}/compressed"], IMAGE_TYPES, frames.append)).follow()
    guessed = readers()
    publisher = node.create_publisher(Image, topic, qos.RELIABLE_CAMERA if reliable else qos.BEST_EFFORT_CAMERA)
    wait_for(feed.follow)
    wait_for(lambda: publisher.publish(ros_image(THERE[:32, :32])) or frames)
    assert [one in guessed for one in readers()] == [reliable]
    feed.follow(False)
    node.destroy_publisher(publisher)


def test_a_camera_info_that_was_sent_once_and_latched_is_received(node):
    (publisher := node.create_publisher(CameraInfo, "/once/camera_info", qos.LATCHED)).publish(CameraInfo(width=640))
    infos = []
    wait_for(
        (feed := Feed(node, ["/once/camera_info"], {"sensor_msgs/msg/CameraInfo": CameraInfo}, infos.append)).follow
    )
    wait_for(lambda: infos)
    assert infos[0].width == 640
    feed.follow(False)
    node.destroy_publisher(publisher)


def test_localhost_only_confines_the_transport_that_each_node_listens_on(node, known, tmp_path):
    confined = os.environ | {"ROS_LOCALHOST_ONLY": "1"}
    with System(node, tmp_path, *known, env=confined) as system:
        sockets = [system.ready().process_of(name).net_connections("udp") for name in NODES]
    first_port = 7411 + 250 * int(os.environ["ROS_DOMAIN_ID"]) + 2 * 60
    for own in sockets:  # a port that is taken gives way to the next
        assert {one.laddr.ip for one in own if first_port <= one.laddr.port < first_port + 130} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def system(node, memory, tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    arguments = f"memory:={shutil.copytree(memory, folder / 'memory')}", "profile:=lite", "fixed_frame:=map"
    with System(node, folder, *arguments, "depth:=/bag/depth", "pose:=/bag_eye/pose", namespace="/bag") as system:
        yield system.ready()


def test_every_request_of_a_burst_is_answered(system, node):
    lister = node.create_client(ListObjects, f"{system.namespace}/list_objects", qos_profile=qos.REQUESTS)
    assert lister.wait_for_service(60)
    system.set_task()
    wait_for(lambda: system.find("cup", timeout=0.1).code == Code.NO_CAMERA)  # it has heard that salience is active
    lists = [lister.call_async(ListObjects.Request()) for _ in range(100)]
    goals = [system.finder.send_goal_async(Find.Goal(keywords=[Keyword(name="cup")], timeout=0.1)) for _ in range(40)]
    assert all(result_of(one).success for one in lists)
    results = [result_of(one).get_result_async() for one in goals]
    assert {result_of(one).result.code for one in results} <= {Code.PREEMPTED, Code.NO_CAMERA}


def test_a_played_bag_gives_positions(system, tmp_path):
    image, metres, pose = view(wall(0.5))
    topics = {
        "/cam/image": [image_message(image, "jpeg", n) for n in range(10)],
        "/cam/camera_info": [camera_info(MATRIX)],
        # From a sensor half a metre behind the camera.
        "/bag/depth": [
            replace(raw_message(metres[::4, ::4] + 0.5, "32FC1"), header=header(n, "ir")) for n in range(10)
        ],
        "/bag/camera_info": [replace(camera_info(MATRIX), header=header(0, "ir"))],
        "/tf_static": [tf_message("eye", "ir", (0, 0, -0.5), (0, 0, 0, 1))],
        "/tf": [tf_message("map", "eye", (1, 0, 0), quaternion(pose), n) for n in range(10)],
    }
    system.set_task("cup")
    options = "--to", system.camera_topic, "--fixed-frame", "map", "--loop"
    with started(*COMMAND, "play", write_bag(tmp_path / "bag", topics), *options) as player:
        found = system.next_detections(
            lambda all_: any(one.position.header.frame_id == "map" for one in all_.detections)
        )
        ports = [one.laddr.port for one in psutil.Process(player.pid).net_connections("udp")]
    first_port = 7411 + 250 * int(os.environ["ROS_DOMAIN_ID"]) + 2 * 60
    assert any(first_port <= port < first_port + 130 for port in ports)  # so it has used the DDS profile
    point = found.detections[0].position.point
    assert (point.x, point.y, point.z) == pytest.approx((3.0, 0.5, 0.0), abs=0.05)


def test_two_publishers_on_the_camera_s_topic_are_named(system, node):
    with camera(node, system.camera_topic, ros_image(THERE)), camera(node, system.camera_topic, ros_image(THERE)):
        wait_for(lambda: "publishers; unless one has just been killed" in system.log)


def test_an_infrared_camera_is_searched_and_its_late_depth_is_called_late(node, tmp_path):
    grey = cv2.cvtColor(THERE, cv2.COLOR_BGR2GRAY)
    Attention("lite", tmp_path / "memory").teach("cup", cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), [CUP_ELSEWHERE])
    arguments = f"memory:={tmp_path}/memory", "profile:=lite", "depth:=/late/depth", "single_process:=true"
    with System(node, tmp_path, *arguments, namespace="/late") as system:
        system.ready().set_task("cup")
        values, metres = (grey.astype(np.uint16) * 257).tobytes(), np.ones((48, 64), np.float32).tobytes()
        messages = {
            system.camera_topic: Image(height=480, width=640, step=1280, encoding="16UC1", data=array("B", values)),
            f"{system.camera_topic}/camera_info": CameraInfo(height=480, width=640, k=MATRIX.ravel().astype(float)),
            "/late/depth": Image(height=48, width=64, step=256, encoding="32FC1", data=array("B", metres)),
        }
        publishers = {topic: node.create_publisher(type(one), topic, 5) for topic, one in messages.items()}
        stamps_ns = itertools.count(10**12, 50_000_000)

        def publish():
            now_ns = next(stamps_ns)
            for topic, message in messages.items():
                message.header.stamp = Time(nanoseconds=now_ns - 10**9 * ("depth" in topic)).to_msg()
                publishers[topic].publish(message)

        timer = node.create_timer(0.05, publish)
        try:
            assert system.next_detections().detections[0].label == "cup"
            wait_for(lambda: "no depth image goes with the image: it arrives too late" in system.log)
        finally:
            node.destroy_timer(timer)
