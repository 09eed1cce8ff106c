"""A phrase gets the same answer in a picture, in a stream and from the map. These forms need no model."""

import cv2
import numpy as np
import pytest
from scenes import on, scene

from attention_nodes import Attention, AttentionError, Calibration
from attention_nodes.core.optics import LEVEL_CAMERA

RED, BLUE, GREEN, BROWN = (35, 30, 190), (170, 70, 20), (60, 150, 40), (45, 80, 130)
THINGS = {  # each with its label, box, paint and depth
    "table": ("table", (150, 240, 340, 60), BROWN, 2.0),
    "red": ("cup", (180, 195, 40, 50), RED, 2.0),
    "blue": ("cup", (300, 175, 60, 70), BLUE, 2.0),
    "jar": ("jar", (420, 185, 40, 60), GREEN, 2.0),
    "low": ("cup", (380, 380, 40, 50), GREEN, 2.0),
    "close": ("cup", (530, 330, 70, 90), RED, 1.0),
}


def room(things=THINGS):
    image, depth, pose = scene(1) // 6 + 140, np.full((480, 640), 4.0, np.float32), np.eye(4)
    for _, (x, y, width, height), paint, metres in things.values():
        image[y : y + height, x : x + width], depth[y : y + height, x : x + width] = paint, metres
        cv2.circle(image, (x + width // 2, y + height // 2), 6, (0, 0, 0), -1)
    pose[:3, :3] = LEVEL_CAMERA
    boxes = [(label, box, 0.9) for label, box, *_ in things.values()]
    return image, {"calibration": Calibration(500, 500, 319.5, 239.5), "depth": depth, "detections": boxes}, pose


def which(found, things=THINGS):
    return sorted(name for one in found for name, (_, box, *_) in things.items() if on(one, box))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bring me all the cups", ["blue", "close", "low", "red"]),
        ("jar, table", ["jar", "table"]),
        ("red or blue cup", ["blue", "close", "red"]),
        ("cup that is not red", ["blue", "low"]),
        ("cup or jar on the table", ["blue", "jar", "red"]),
        ("cup not on the table", ["close", "low"]),
        ("cup under the table", ["low"]),
        ("cup above the table", ["blue", "red"]),
        ("cup between the red cup and the jar", ["blue"]),
        ("cup behind the jar", []),
        ("the leftmost cup", ["red"]),
        ("the second cup from the right", ["low"]),
        ("the biggest cup", ["blue"]),
        ("the nearest cup", ["close"]),
        ("the rightmost cup on the table", ["blue"]),
        ("the cup nearest to the jar", ["blue"]),
    ],
)
def test_a_picture_a_stream_and_the_map_agree(text, expected):
    (image, given, pose), attention = room(), Attention("lite", external_labels=["cup", "jar", "table"])
    attention.set_task({text: 2.0})
    still = attention.look(image, 3, **given).detections
    *early, last = [attention.step(image, n / 5, pose=pose, **given).detections for n in range(6)]
    attention.set_task({})
    assert [which(found) for found in (still, last, attention.where_is(text))] == [expected] * 3
    assert all(set(which(found)) <= set(expected) for found in early)
    assert {one.label for one in (*still, *last)} <= {text, "cup", "jar", "table"}


def test_a_choice_stays_on_its_object_until_that_is_lost():
    attention = Attention("lite", external_labels=["cup"], lost_after=1.0)
    attention.set_task({"the leftmost cup": 2.0})
    answers = []
    for n in range(70):
        things = {"walker": ("cup", (100 + 10 * min(n, 30), 100, 40, 50), RED, 2.0)} if n < 40 else {}
        image, given, _ = room(things := things | {"sitter": ("cup", (250, 300, 40, 50), BLUE, 2.0)})
        answers.append(which(attention.step(image, n / 10, **given).detections, things))
        if n == 35:
            assert which(attention.where_is("the leftmost cup"), things) == ["walker"]
    assert (answers[8:40], answers[45], answers[-1]) == ([["walker"]] * 32, [], ["sitter"])


@pytest.mark.parametrize("profile", ["lite", "deep"])
def test_taught_names_stand_for_nouns(memory, profile):
    cups, attention = [(100, 120, 48, 60), (430, 90, 48, 60)], Attention(profile, memory)
    image = scene(2, cup=cups, plate=(500, 110, 70, 70))
    for text, cup in (("the leftmost cup", 0), ("cup next to the plate", 1), ("cup that is not near the plate", 0)):
        attention.set_task({text: 2.0})
        glance = attention.look(image)
        assert [(one.label, on(one, cups[cup])) for one in glance.detections] == [(text, True)]
        assert glance.fixations[0].label == text
    found = [one for n in range(45) for one in attention.step(image, n / 15).detections]
    assert {(one.label, on(one, cups[0])) for one in found} == {(text, True)}


def test_a_noun_that_nothing_can_find_is_refused_and_explain_shows_the_reading():
    attention = Attention("lite", external_labels=["cup", "jar"])
    with pytest.raises(AttentionError, match="'table' is not a taught object"):
        attention.set_task({"cup on the table": 2.0})
    attention.set_task({"the cups not near a jar": 2.0})
    explanation = attention.explain("cup")
    assert (explanation.relevant, explanation.keyword) == (True, "the cups not near a jar")
    assert "read as 'cup' not near ('jar')" in explanation.reason
