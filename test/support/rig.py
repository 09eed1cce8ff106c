"""A depth camera with a pose, in front of `rooms.wall`, and the simulated clock that stamps its frames."""

import threading
import time

from geometry_msgs.msg import PoseStamped
from rooms import MATRIX, quaternion, view
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from system import ros_image

from attention_nodes.io.ros_messages.fields import time_fields
from attention_nodes.nodes.common.convert import filled, image_message

ARGUMENTS = "image:=/rig/image", "depth:=/rig/depth", "pose:=/rig/pose", "use_sim_time:=true"


class SimulatedRig:
    def __init__(self, node, picture):
        kinds = {"image/compressed": CompressedImage, "depth": Image, "camera_info": CameraInfo, "pose": PoseStamped}
        self._node, self._stop = node, threading.Event()
        self._publishers = {name: node.create_publisher(kind, f"/rig/{name}", 5) for name, kind in kinds.items()}
        self._clock = node.create_publisher(Clock, "/clock", 5)
        self.now_ns, self.clock_runs, self.camera_runs, self.is_posed = 10**12, True, True, True
        self.show(picture)
        self._thread = threading.Thread(target=self._stream)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for publisher in (self._clock, *self._publishers.values()):
            self._node.destroy_publisher(publisher)

    def show(self, picture, pan_degrees=0.0):
        image, metres, pose = view(picture, pan_degrees)
        turn = {"orientation": dict(zip("xyzw", quaternion(pose), strict=True))}
        self._messages = {
            "camera_info": CameraInfo(width=640, height=480, k=MATRIX.ravel()),
            "pose": filled(PoseStamped(), {"pose": turn}),
            "depth": image_message(metres[::4, ::4].copy(), {}),
            "image/compressed": ros_image(image, "jpeg"),
        }

    def _stream(self):
        last_ns = time.monotonic_ns()
        while not self._stop.wait(0.1):
            step_ns, last_ns = time.monotonic_ns() - last_ns, time.monotonic_ns()
            if not self.clock_runs:
                continue
            self.now_ns += step_ns
            self._clock.publish(filled(Clock(), {"clock": (stamp := time_fields(self.now_ns))}))
            for name, message in self._messages.items():
                if self.camera_runs and (self.is_posed or name not in ("depth", "pose")):
                    header = {"stamp": stamp, "frame_id": "map" if name == "pose" else "eye"}
                    self._publishers[name].publish(filled(message, {"header": header}))
