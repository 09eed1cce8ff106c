"""The head's mount, from a tree of transforms."""

from types import SimpleNamespace

import numpy as np
import pytest
from rooms import MATRIX, quaternion

from attention_nodes.io.ros_messages.poses import Transforms
from attention_nodes.io.ros_messages.synchroniser import Synchroniser
from attention_nodes.relevance.panorama import orientation

BASE = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def header(frame_id):
    return SimpleNamespace(frame_id=frame_id, stamp=SimpleNamespace(sec=1, nanosec=0))


def link(parent, child, pose):
    turn = SimpleNamespace(**dict(zip("xyzw", quaternion(pose), strict=True)))
    transform = SimpleNamespace(translation=SimpleNamespace(x=0.0, y=0.0, z=0.0), rotation=turn)
    return SimpleNamespace(header=header(parent), child_frame_id=child, transform=transform)


def state(base_name, **options):
    sensor_msgs = pytest.importorskip("sensor_msgs.msg")
    links = [link("map", base_name, BASE), link(base_name, "eye_optical", orientation(0.5, 0))]
    (tree := Transforms()).add(SimpleNamespace(transforms=links), static=True)
    synchroniser = Synchroniser("map", tree.pose, **options)
    synchroniser.set_info(sensor_msgs.CameraInfo(width=640, height=480, k=MATRIX.ravel()))
    return synchroniser.state("/image", header("eye_optical"), 640, 480)


def test_the_mount_is_base_link_unless_another_is_named_and_only_a_named_one_is_missed():
    for camera, problems in (state("base_link"), state("torso", mount_frame="torso")):
        assert (np.allclose(camera.mount, BASE), problems) == (True, [])
    camera, problems = state("torso")
    assert (camera.mount, camera.pose is not None, problems) == (None, True, [])
    camera, (problem,) = state("torso", mount_frame="trunk")
    assert (camera.mount, camera.pose is not None, "mount_frame" in problem) == (None, True, True)
