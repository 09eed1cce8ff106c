"""Colours and relations, which need no weights."""

import cv2
import numpy as np
import pytest

from attention_nodes import Calibration
from attention_nodes.core.frames import Frame
from attention_nodes.core.phrases import COLOURS, Relation
from attention_nodes.questions.colours import colour_fit, colour_shares
from attention_nodes.questions.layout import Layout
from attention_nodes.questions.relations import related

PAINTS = {  # BGR
    "black": (25, 25, 25),
    "grey": (125, 125, 125),
    "white": (235, 240, 245),
    "red": (35, 30, 190),
    "orange": (10, 120, 250),
    "brown": (45, 80, 130),
    "yellow": (30, 220, 240),
    "green": (60, 150, 40),
    "blue": (170, 70, 20),
    "purple": (150, 40, 120),
    "pink": (190, 160, 250),
}


@pytest.mark.parametrize("colour", COLOURS)
def test_a_paint_has_its_own_name_alone(colour):
    image = cv2.rectangle(np.full((240, 320, 3), 255, np.uint8), (100, 80, 80, 80), PAINTS[colour], -1)
    shares = colour_shares(image, np.array([[100.0, 80, 80, 80]]))
    assert [name for name in COLOURS if colour_fit(shares, [name])[0] > 0.5] == [colour]


def test_a_red_wall_between_wooden_slats_does_not_make_a_red_chair():
    image = np.full((240, 320, 3), PAINTS["red"], np.uint8)
    for top in range(80, 160, 16):
        image[top : top + 8, 100:180] = PAINTS["brown"]
    shares = colour_shares(image, np.array([[100.0, 80, 80, 80]]))
    assert colour_fit(shares, ["red"]) < 0.35 < 0.8 < colour_fit(shares, ["brown"])


def fitting(relation, anchor, *things):
    """Each is a box, and perhaps the depths of its near side, middle and far side."""
    rows = np.array([(*one, 0, 0, 0)[:7] for one in (anchor, *things)], float)
    frame = Frame(0, "", 640, 480, calibration=Calibration(500, 500, 320, 240))
    return related(Layout.of(frame, rows[:, :4], rows[:, 4:]), relation, 0).tolist()[1:]


TABLE, ON_IT, ABOVE, BESIDE = (200, 250, 300, 200), (300, 220, 40, 50), (300, 60, 40, 50), (140, 380, 40, 50)


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (Relation.ON, [True, False, False, False]),
        (Relation.IN, [True, False, False, False]),
        (Relation.NEAR, [True, False, True, False]),
        (Relation.LEFT, [False, False, True, False]),
        (Relation.RIGHT, [False] * 4),
        (Relation.ABOVE, [True, True, False, False]),
        (Relation.UNDER, [False] * 4),
    ],
)
def test_relations_go_by_the_boxes(relation, expected):
    assert fitting(relation, TABLE, ON_IT, ABOVE, BESIDE, TABLE) == expected


@pytest.mark.parametrize("relation", [Relation.ON, Relation.IN, Relation.NEAR])
def test_depth_tells_what_only_lines_up_with_the_table(relation):
    assert fitting(relation, (*TABLE, 1.0, 1.4, 1.8), (*ON_IT, 1.7, 1.7, 1.8), (*ON_IT, 4, 4, 4)) == [True, False]


def test_with_depth_sides_are_in_metres():
    near_box, further_off = (420, 200, 60, 60, 1, 1, 1), (380, 200, 20, 20, 5, 5, 5)
    assert fitting(Relation.LEFT, near_box[:4], further_off[:4]) == [True]
    assert fitting(Relation.RIGHT, near_box, further_off) == [True]


def test_behind_goes_by_depth_and_else_by_the_feet():
    box, higher = (300, 200, 60, 60), (320, 170, 60, 60)
    assert (fitting(Relation.BEHIND, box, higher), fitting(Relation.FRONT, box, higher)) == ([True], [False])
    assert fitting(Relation.FRONT, (*box, 2, 2, 2), (*higher, 1, 1, 1)) == [True]
