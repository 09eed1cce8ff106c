"""Real image messages and bags, made with rosbags."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)
START_NS, PERIOD_NS = 1_700_000_000_123_456_789, 50_000_000


def header(n=0, frame_id="eye", store=ROS2):
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(START_NS + round(n * PERIOD_NS), 10**9))
    return store.types["std_msgs/msg/Header"](*([n] if store is ROS1 else []), stamp, frame_id)


def samples(image, encoding):
    """What a camera sends, from each encoding's definition in sensor_msgs."""
    if encoding.startswith("16UC"):
        return samples(image, encoding.replace("16", "8")).astype(np.uint16) * 256 + 128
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


# Detectors' messages, with the fields that their packages publish. yolo_msgs has more, for masks and keypoints.
_SHARED = {
    "vision_msgs/msg/Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    "vision_msgs/msg/Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox",
}
_DETECTORS = {
    ROS1: {
        "vision_msgs/msg/ObjectHypothesisWithPose": "int64 id\nfloat64 score",
        "vision_msgs/msg/BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    },
    ROS2: {
        "vision_msgs/msg/ObjectHypothesisWithPose": "ObjectHypothesis hypothesis",
        "vision_msgs/msg/ObjectHypothesis": "string class_id\nfloat64 score",
        "vision_msgs/msg/BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
        "vision_msgs/msg/Pose2D": "Point2D position\nfloat64 theta",
        "vision_msgs/msg/Point2D": "float64 x\nfloat64 y",
        "yolo_msgs/msg/DetectionArray": "std_msgs/Header header\nDetection[] detections",
        "yolo_msgs/msg/Detection": "int32 class_id\nstring class_name\nfloat64 score\nstring id\nBoundingBox2D bbox",
        "yolo_msgs/msg/BoundingBox2D": "Pose2D center\nVector2 size",
        "yolo_msgs/msg/Pose2D": "Point2D position\nfloat64 theta",
        "yolo_msgs/msg/Point2D": "float64 x\nfloat64 y",
        "yolo_msgs/msg/Vector2": "float64 x\nfloat64 y",
    },
}
for _store, _own in _DETECTORS.items():
    for _name, _text in (_SHARED | _own).items():
        _store.register(get_types_from_msg(_text, _name))


def detections_message(found, n=0, layout="ros2", turn=0.0):
    """`found` has a class, a box and a score for each thing. `layout` is ros2 or ros1, of vision_msgs, or yolo."""
    store, things = ROS1 if layout == "ros1" else ROS2, []

    def new(name, *fields):
        return store.types[f"{'yolo' if layout == 'yolo' else 'vision'}_msgs/msg/{name}"](*fields)

    for kind, (x, y, *size), score in found:
        middle = x + size[0] / 2, y + size[1] / 2
        if layout == "ros1":
            centre = store.types["geometry_msgs/msg/Pose2D"](*middle, turn)
        else:
            centre = new("Pose2D", new("Point2D", *middle), turn)
        if layout == "yolo":
            things.append(new("Detection", 0, kind, score, "", new("BoundingBox2D", centre, new("Vector2", *size))))
            continue
        guess = (kind, score) if layout == "ros1" else [new("ObjectHypothesis", str(kind), score)]
        results, box = [new("ObjectHypothesisWithPose", *guess)], new("BoundingBox2D", centre, *size)
        things.append(new("Detection2D", header(n, store=store), results, box))
    return new("DetectionArray" if layout == "yolo" else "Detection2DArray", header(n, store=store), things)


def write_bag(path, topics, kind="mcap", first=0, late=()):
    """`topics` maps names to lists of messages, and `late` to the seconds after their turn at which they arrive."""
    if kind == "ros1":
        writer, store, serialise = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, store, serialise = rosbag2.Writer(path, version=8, storage_plugin=plugin), ROS2, ROS2.serialize_cdr
    with writer:
        for topic, messages in topics.items():
            connection = writer.add_connection(topic, messages[0].__msgtype__, typestore=store)
            for n, message in enumerate(messages, first):
                recorded_ns = START_NS + n * PERIOD_NS + 1000 + round(dict(late).get(topic, 0) * 1e9)
                writer.write(connection, recorded_ns, serialise(message, message.__msgtype__))
    return path
