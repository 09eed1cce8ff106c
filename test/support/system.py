"""The four nodes as real processes, and a camera and a client that use only their public ROS interface."""

import array
import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
from bags import image_message
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient
from rclpy.qos import DurabilityPolicy, QoSProfile
from scenes import COMMAND
from sensor_msgs.msg import CompressedImage, Image
from task_attention.action import Find
from task_attention.msg import Detections, Keyword, Task
from task_attention.srv import (
    Caption,
    ClearRemembered,
    EditCaption,
    Explain,
    Forget,
    GetExample,
    GetSurroundings,
    ListCaptions,
    ListObjects,
    Pause,
    SetTask,
    Teach,
    WhereIs,
    WhereToLook,
)

from attention_nodes.nodes.common import qos as profiles

EXAMPLES = Path(__file__).parents[2] / "examples"
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SERVICES = {
    "teach": Teach,
    "list_objects": ListObjects,
    "forget": Forget,
    "set_task": SetTask,
    "pause": Pause,
    "explain": Explain,
    "caption": Caption,
    "get_example": GetExample,
    "get_surroundings": GetSurroundings,
    "where_is": WhereIs,
    "where_to_look": WhereToLook,
    "list_captions": ListCaptions,
    "edit_caption": EditCaption,
    "clear_remembered": ClearRemembered,
}
_numbers = itertools.count()


class ThreadSafeActionClient(ActionClient):
    """A stock client. rclpy notes a request only after sending it, so another thread can drop a quick reply."""

    def __init__(self, node, action_type, name):
        self._sending = threading.Lock()
        super().__init__(node, action_type, name, **profiles.ACTION_REQUESTS)

    def take_data(self):
        with self._sending:
            return super().take_data()

    def send_goal_async(self, goal, feedback_callback=None):
        with self._sending:
            return super().send_goal_async(goal, feedback_callback)

    def _get_result_async(self, goal_handle):
        with self._sending:
            return super()._get_result_async(goal_handle)

    def _cancel_goal_async(self, goal_handle):
        with self._sending:
            return super()._cancel_goal_async(goal_handle)


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def result_of(future):
    wait_for(future.done)
    return future.result()


def ros_image(image, encoding="bgr8"):
    made = image_message(image, encoding)
    data = array.array("B", made.data.tobytes())
    if hasattr(made, "format"):
        return CompressedImage(format=made.format, data=data)
    return Image(height=made.height, width=made.width, encoding=encoding, step=made.step, data=data)


class System:
    def __init__(self, node, folder, *arguments, start=(*COMMAND, "up"), namespace=None, **options):
        self.node, self.namespace = node, namespace or f"/robot{next(_numbers)}"
        self.camera_topic, self._log = f"{self.namespace}_eye/image", folder / f"{self.namespace[1:]}.log"
        self.clients = {name: node.create_client(kind, f"{self.namespace}/{name}") for name, kind in SERVICES.items()}
        self.finder = ThreadSafeActionClient(node, Find, f"{self.namespace}/find")
        self.detections, self.tasks = self.listen(Detections, "detections"), self.listen(Task, "task", LATCHED)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        command = [*start, f"namespace:={self.namespace}", f"image:={self.camera_topic}", *arguments]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.press_ctrl_c()
        print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def ready(self):
        wait_for(lambda: self.log.count("]: ready") >= 4 or self.process.poll() is not None)
        assert self.process.poll() is None
        return self

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(30)

    def listen(self, kind, topic, qos=100):
        heard = []
        self.node.create_subscription(
            kind, topic if topic[0] == "/" else f"{self.namespace}/{topic}", heard.append, qos
        )
        return heard

    def send(self, service, **fields):
        assert self.clients[service].wait_for_service(60)
        return self.clients[service].call_async(SERVICES[service].Request(**fields))

    def call(self, service, **fields):
        return result_of(self.send(service, **fields))

    def set_task(self, *names):
        reply = self.call("set_task", keywords=[Keyword(name=name) for name in names])
        assert reply.success, reply.message
        return reply.task_id

    def start_find(self, *names, feedback=None, **fields):
        assert self.finder.wait_for_server(60)
        goal = Find.Goal(keywords=[Keyword(name=name) for name in names], **fields)
        return result_of(self.finder.send_goal_async(goal, feedback_callback=feedback))

    def find(self, *names, **fields):
        return result_of(self.start_find(*names, **fields).get_result_async()).result

    def next_detections(self, wanted=lambda message: message.detections):
        start = len(self.detections)
        return wait_for(lambda: next(filter(wanted, self.detections[start:]), None))

    def next_health(self, node="salience"):
        start, name = len(self._diagnostics), f"{self.namespace}/{node}"
        status = wait_for(lambda: [one.status[0] for one in self._diagnostics[start:] if one.status[0].name == name])[0]
        values = {pair.key: int(pair.value) if pair.value.isdigit() else pair.value for pair in status.values}
        return values | {"level": status.level, "message": status.message}

    def process_of(self, name):
        return next(child for child in self.children() if any(word.endswith(name) for word in child.cmdline()[:4]))

    @contextlib.contextmanager
    def without(self, name):
        """The node is killed, and is started again only after the block."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            self.process_of(name).kill()
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def ask_node(self, node, kind, service, **fields):
        client = self.node.create_client(kind, f"{self.namespace}/{node}/{service}")
        assert client.wait_for_service(60)
        return result_of(client.call_async(kind.Request(**fields)))


@contextlib.contextmanager
def camera(node, topic, message, qos=10, rate=15, restamp=True, frame_id="eye", showing=None):
    """A stock publisher. Yields a list whose only item, the message, may be replaced."""
    publisher, showing, stop = node.create_publisher(type(message), topic, qos), showing or [message], threading.Event()

    def stream():
        while not stop.wait(1 / rate):
            frame = showing[0]
            frame.header.frame_id = frame_id
            if restamp:
                frame.header.stamp = node.get_clock().now().to_msg()
            publisher.publish(frame)

    thread = threading.Thread(target=stream)
    thread.start()
    try:
        yield showing
    finally:
        stop.set()
        thread.join()
        node.destroy_publisher(publisher)


def run_example(name, *arguments):
    """In a session of its own, as from a terminal, so that Linux shares the cores fairly with the other tests."""
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, start_new_session=True)
