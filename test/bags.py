"""Real image messages and bags, made with rosbags."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)
START_NS, PERIOD_NS = 1_700_000_000_123_456_789, 50_000_000
CONVERSIONS = {
    "rgb8": cv2.COLOR_BGR2RGB,
    "mono8": cv2.COLOR_BGR2GRAY,
    "bgra8": cv2.COLOR_BGR2BGRA,
    "rgba8": cv2.COLOR_BGR2RGBA,
}


def image_message(image, encoding="bgr8", n=0, padding=0, store=ROS2):
    """`encoding` may also be jpeg or png."""
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(START_NS + n * PERIOD_NS, 10**9))
    header = store.types["std_msgs/msg/Header"](*([n] if store is ROS1 else []), stamp, "eye")
    if encoding in ("jpeg", "png"):
        payload = cv2.imencode(f".{encoding}", image)[1].ravel()
        return store.types["sensor_msgs/msg/CompressedImage"](header, f"rgb8; {encoding} compressed bgr8", payload)
    pixels = cv2.cvtColor(image, CONVERSIONS[encoding]) if encoding in CONVERSIONS else image
    rows = np.pad(pixels.reshape(len(image), -1), [(0, 0), (0, padding)])
    return store.types["sensor_msgs/msg/Image"](header, *image.shape[:2], encoding, 0, rows.shape[1], rows.ravel())


def write_bag(path, topics, kind="mcap"):
    """`topics` maps names to lists of messages."""
    if kind == "ros1":
        writer, store, serialise = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, store, serialise = rosbag2.Writer(path, version=8, storage_plugin=plugin), ROS2, ROS2.serialize_cdr
    with writer:
        for topic, messages in topics.items():
            connection = writer.add_connection(topic, messages[0].__msgtype__, typestore=store)
            for n, message in enumerate(messages):
                writer.write(connection, START_NS + n * PERIOD_NS + 1000, serialise(message, message.__msgtype__))
    return path
