"""Real image messages and bags, made with rosbags."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)
START_NS, PERIOD_NS = 1_700_000_000_123_456_789, 50_000_000


def header(n=0, frame_id="eye", store=ROS2):
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(START_NS + round(n * PERIOD_NS), 10**9))
    return store.types["std_msgs/msg/Header"](*([n] if store is ROS1 else []), stamp, frame_id)


def samples(image, encoding):
    """What a camera sends, from each encoding's definition in sensor_msgs."""
    name = encoding.removesuffix("16").removesuffix("8")
    planes = {**dict(zip("bgr", np.moveaxis(image, 2, 0), strict=True)), "a": np.full(image.shape[:2], 255, np.uint8)}
    if name in ("rgb", "bgr", "rgba", "bgra"):
        values = np.dstack([planes[letter] for letter in name])
    elif name in ("mono", "8UC1"):
        values = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    elif name.startswith("bayer"):
        values = np.empty(image.shape[:2], np.uint8)
        for (row, column), letter in zip(np.ndindex(2, 2), name[-4:], strict=True):
            values[row::2, column::2] = planes[letter][row::2, column::2]
    elif name.startswith(("yu", "uy", "nv")):
        bt601 = np.array([[24.97, 128.55, 65.48], [112, -74.2, -37.8], [-18.21, -93.79, 112]]) / 255
        y, u, v = np.moveaxis(np.rint(image @ bt601.T + (16, 128, 128)).astype(np.uint8), 2, 0)
        colour = np.dstack([v[:, ::2], u[:, ::2]] if name == "nv21" else [u[:, ::2], v[:, ::2]]).reshape(y.shape)
        pair = [colour, y] if name in ("uyvy", "yuv422") else [y, colour]
        values = np.vstack([y, colour[::2]]) if name.startswith("nv") else np.dstack(pair)
    else:
        values = samples(image, "bgra8") if name == "8UC4" else image
    return values.astype(np.uint16) * 256 + 128 if encoding.endswith("16") else values


def raw_message(values, encoding, n=0, padding=0, big_endian=False, store=ROS2):
    ordered = np.ascontiguousarray(values, values.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(ordered.reshape(len(values), -1).view(np.uint8), [(0, 0), (0, padding)])
    size = len(values) * 2 // 3 if encoding.startswith("nv") else len(values), values.shape[1]
    fields = encoding, int(big_endian), rows.shape[1], rows.ravel()
    return store.types["sensor_msgs/msg/Image"](header(n, store=store), *size, *fields)


def compressed_message(values, image_format, codec="png", prefix=b"", n=0, store=ROS2):
    payload = np.frombuffer(prefix + cv2.imencode(f".{codec}", values)[1].tobytes(), np.uint8)
    return store.types["sensor_msgs/msg/CompressedImage"](header(n, store=store), image_format, payload)


def image_message(image, encoding="bgr8", n=0, padding=0, big_endian=False, store=ROS2):
    """`encoding` may also be jpeg or png."""
    if encoding in ("jpeg", "png"):
        return compressed_message(image, f"rgb8; {encoding} compressed bgr8", encoding, n=n, store=store)
    return raw_message(samples(image, encoding), encoding, n, padding, big_endian, store)


def camera_info(k, size=(640, 480), d=(), model="plumb_bob", p=None, binning=0, roi=(0, 0, 0, 0), store=ROS2):
    """`roi` is x, y, height and width."""
    region = store.types["sensor_msgs/msg/RegionOfInterest"](*roi, False)
    matrices = (
        np.array(d, float),
        np.ravel(k).astype(float),
        np.eye(3).ravel(),
        np.zeros(12) if p is None else p.ravel(),
    )
    return store.types["sensor_msgs/msg/CameraInfo"](
        header(store=store), *size[::-1], model, *matrices, binning, binning, region
    )


def pose_message(position, quaternion, n=0, frame_id="map"):
    kind = {name: ROS2.types[f"geometry_msgs/msg/{name}"] for name in ("PoseStamped", "Pose", "Point", "Quaternion")}
    return kind["PoseStamped"](
        header(n, frame_id), kind["Pose"](kind["Point"](*position), kind["Quaternion"](*quaternion))
    )


def tf_message(parent, child, position, quaternion, n=0):
    kind = {
        name: ROS2.types[f"geometry_msgs/msg/{name}"]
        for name in ("TransformStamped", "Transform", "Vector3", "Quaternion")
    }
    transform = kind["Transform"](kind["Vector3"](*position), kind["Quaternion"](*quaternion))
    return ROS2.types["tf2_msgs/msg/TFMessage"]([kind["TransformStamped"](header(n, parent), child, transform)])


def write_bag(path, topics, kind="mcap", first=0):
    """`topics` maps names to lists of messages."""
    if kind == "ros1":
        writer, store, serialise = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, store, serialise = rosbag2.Writer(path, version=8, storage_plugin=plugin), ROS2, ROS2.serialize_cdr
    with writer:
        for topic, messages in topics.items():
            connection = writer.add_connection(topic, messages[0].__msgtype__, typestore=store)
            for n, message in enumerate(messages, first):
                writer.write(connection, START_NS + n * PERIOD_NS + 1000, serialise(message, message.__msgtype__))
    return path
