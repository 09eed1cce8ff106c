"""Detectors' messages in each layout."""

import math

import pytest
from bags import PERIOD_NS, START_NS, detections_message, header

from attention_nodes.io.bags.message_types import known_types
from attention_nodes.io.ros_messages.detections import DETECTION_TYPES, detections_in, detections_stamp_ns

BOX, NAMES = (10, 20, 40, 60), {0: "person", 2: "cup"}


@pytest.mark.parametrize(
    ("layout", "kind", "label"),
    [
        ("ros2", "2", "cup"),
        ("ros2", "2.0", "cup"),
        ("ros2", "7", "7"),
        ("ros2", "traffic light", "traffic light"),
        ("ros1", 2, "cup"),
        ("yolo", "cup", "cup"),
        ("yolo", "", "person"),
    ],
)
def test_each_layout_gives_the_label_box_score_and_stamp(layout, kind, label):
    message = detections_message([(kind, BOX, 0.75)], 3, layout)
    assert message.__msgtype__ in DETECTION_TYPES
    assert detections_in(message, NAMES, 640, 480) == [(label, BOX, 0.75)]
    assert detections_stamp_ns(message) == START_NS + 3 * PERIOD_NS


def test_the_best_hypothesis_counts_and_a_box_may_have_none():
    message = detections_message([(9, BOX, math.nan), (0, BOX, 0.2), (2, BOX, 0.7)])
    first, *others = message.detections
    for other in others:
        first.results += [other.results.pop()]
    assert detections_in(message, NAMES, 640, 480) == [("cup", BOX, 0.7), *[("person", BOX, 1.0)] * 2]


def test_a_turned_box_is_enclosed():
    ((_, box, _),) = detections_in(detections_message([(0, BOX, 1)], turn=-math.pi / 2), NAMES, 640, 480)
    assert box == pytest.approx((0, 30, 60, 40))


def test_the_stamp_may_be_only_on_the_boxes():
    message = detections_message([(0, BOX, 1)])
    message.header.stamp.sec = message.header.stamp.nanosec = 0
    assert detections_stamp_ns(message) == START_NS


def test_our_own_boxes_are_scaled_to_the_image():
    types = known_types()
    kind = {name: types.types[f"task_attention/msg/{name}"] for name in ("Detections", "Detection", "Box")}
    spare = dict.fromkeys(name for name, _ in types.fielddefs["task_attention/msg/Detection"][1])
    one = kind["Detection"](**spare | {"label": "cup", "score": 0.5, "box": kind["Box"](*BOX)})
    message = kind["Detections"](header=header(), image_width=320, image_height=320, task_id=0, detections=[one])
    assert detections_in(message, {}, 640, 480) == [("cup", (20, 30, 80, 90), 0.5)]
