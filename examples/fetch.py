"""From a recorded sweep to "the mug is here, this large, seen so often", and to a pose to stand at for a Nav2 goal.

With no arguments it records a sweep of its own, along a wall with a mug in front of it.
"""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CameraInfo
from skimage import data

from attention_nodes import Attention, AttentionError, Client, Position, Recollection
from attention_nodes.cli.up import running
from attention_nodes.core.images import Array
from attention_nodes.core.process import set_up_process
from attention_nodes.nodes.common.convert import filled, image_message

RATES = 1, 0.5, 0.25  # a busy machine may miss the object in a sweep, which is then played again more slowly
STAND_OFF_M = 0.6  # from the object's edge to the robot's base
FOCAL, WALL_M, MUG_M, MUG_SIZE = 500.0, 2.0, 1.2, (0.16, 0.14)  # the mug is at y = 0.2, level with the camera
LOOKING_AHEAD = {"x": -0.5, "y": 0.5, "z": -0.5, "w": 0.5}  # an optical frame that looks along x


def stand_pose(seen: Recollection) -> Any:
    """On the side from which it was seen best, since that is known to be open; on the floor, and facing it."""
    assert seen.position
    camera = seen.seen_from or Position(0, 0, 0, seen.position.frame_id)
    yaw = math.atan2(seen.position.y - camera.y, seen.position.x - camera.x)
    back = STAND_OFF_M + (seen.size.x / 2 if seen.size else 0)
    place = {"x": seen.position.x - back * math.cos(yaw), "y": seen.position.y - back * math.sin(yaw)}
    pose = {"position": place, "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}
    return filled(PoseStamped(), {"header": {"frame_id": seen.position.frame_id}, "pose": pose})


def tell(seen: Recollection) -> None:
    assert seen.position
    print(
        "The {} is at {:.2f} {:.2f} {:.2f} in {}".format(seen.label, *seen.position),
        f"(give or take {seen.spread:.2f} m).",
    )
    if seen.size:
        print(f"It is {seen.size.x:.2f} m wide and {seen.size.z:.2f} m high.")
    print(f"It was seen in {seen.sightings} frames, at best with a score of {seen.best_score:.2f}.")
    goal = stand_pose(seen)
    place, turn = goal.pose.position, goal.pose.orientation
    pose = f"position: {{x: {place.x:.2f}, y: {place.y:.2f}}}, orientation: {{z: {turn.z:.3f}, w: {turn.w:.3f}}}"
    print("To drive there:\nros2 action send_goal /navigate_to_pose nav2_msgs/action/NavigateToPose", end=" ")
    print(f'"{{pose: {{header: {{frame_id: {goal.header.frame_id}}}, pose: {{{pose}}}}}}}"')


def view(left: float) -> tuple[Array, Array, tuple[int, int, int, int]]:
    """The image, the depth and the mug's box, from so many metres to the left."""
    shift = np.array([[1, 0, left * FOCAL / WALL_M - 50], [0, 1, 0]])
    image = cv2.warpAffine(
        data.stereo_motorcycle()[0][..., ::-1].copy(), shift, (640, 480), borderMode=cv2.BORDER_REFLECT
    )
    width, height = (round(side * FOCAL / MUG_M) for side in MUG_SIZE)
    x, y = round(320 + (left - 0.2) * FOCAL / MUG_M - width / 2), 240 - height // 2
    depth, mug = np.full((480, 640), WALL_M, np.float32), np.s_[y : y + height, x : x + width]
    if 0 <= x <= 640 - width:
        image[mug], depth[mug] = cv2.resize(data.coffee()[10:310, 150:440, ::-1], (width, height)), MUG_M
    return image, depth[::4, ::4], (x, y, width, height)


def camera_messages(image: Array, depth: Array, left: float, stamp: Any) -> dict[str, Any]:
    """By their topics' names under /camera."""
    header, lens = {"stamp": stamp, "frame_id": "optical"}, [FOCAL, 0, 319.5, 0, FOCAL, 239.5, 0, 0, 1]
    pose = {"position": {"y": left}, "orientation": LOOKING_AHEAD}
    return {
        "camera_info": filled(CameraInfo(width=640, height=480, k=np.array(lens)), {"header": header}),
        "pose": filled(PoseStamped(), {"header": {**header, "frame_id": "map"}, "pose": pose}),
        "depth": image_message(depth, header),
        "image_raw": image_message(image, header),
    }


def record_sweep(path: Path) -> None:
    types, connections = get_typestore(Stores.ROS2_JAZZY), {}
    with Writer(path, version=8) as bag:
        for n, left in enumerate(np.linspace(-0.3, 0.6, 50).tolist()):
            (image, depth, _), stamp = view(left), {"sec": 1 + n // 10, "nanosec": n % 10 * 10**8}
            for name, message in camera_messages(image, depth, left, stamp).items():
                if name not in connections:
                    kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
                    connections[name] = bag.add_connection(f"/camera/{name}", kind, typestore=types)
                bag.write(connections[name], (10 + n) * 10**8, serialize_message(message))


def keep_apart() -> None:
    """From any robot on the network, and from any system running on this machine."""
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(60 + os.getpid() % 40)}


def remembered(arguments: argparse.Namespace) -> list[Recollection]:
    given = {name: str(getattr(arguments, name)) for name in ("memory", "profile", "depth", "pose")}
    play = ["play", str(arguments.bag), "--depth", arguments.depth, "--pose", arguments.pose]
    with running({**given, "stable_frame": arguments.frame}), Client(patience_s=60) as client:
        client.set_task(arguments.name)
        client.pause(False)  # which waits until salience has started
        for rate in RATES:
            command = [sys.executable, "-m", "attention_nodes", *play, "--rate", str(rate)]
            subprocess.run(command, check=True, stdout=sys.stderr)
            if any(one.size for one in client.where_is(arguments.name)):
                break
        return client.start.where_is(arguments.name).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", nargs="?", type=Path)
    parser.add_argument("--memory", type=Path, help="in which the object is taught; its place is kept there too")
    for name, default in (
        ("name", "mug"),
        ("profile", "deep"),
        ("frame", "map"),
        ("depth", "/camera/depth"),
        ("pose", "/camera/pose"),
    ):
        parser.add_argument(f"--{name}", default=default, help="default: %(default)s")
    arguments = parser.parse_args()
    if bool(arguments.bag) != bool(arguments.memory):
        parser.error("give both a bag and --memory, or neither")
    keep_apart()
    with tempfile.TemporaryDirectory() as folder:
        if not arguments.bag:
            arguments.bag, arguments.memory, (image, _, box) = Path(folder, "sweep"), Path(folder, "memory"), view(0)
            record_sweep(arguments.bag)
            (attention := Attention(arguments.profile, arguments.memory)).teach(arguments.name, image, [box])
            attention.set_task({})  # learns it now, so that the nodes find it in the cache
        if not (placed := [one for one in remembered(arguments) if one.position]):
            raise AttentionError(f"the {arguments.name} was seen, but with no depth on it")
        tell(placed[0])


if __name__ == "__main__":
    set_up_process()
    try:
        main()
    except (AttentionError, subprocess.CalledProcessError) as error:
        sys.exit(f"fetch: {error}")
