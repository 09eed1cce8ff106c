"""What is learned from examples."""

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene

from attention_nodes import Attention

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)


def _from_mask(attention):
    mask = np.zeros((480, 640), bool)
    mask[120:180, 100:148] = True
    attention.teach("cup", scene(0, cup=CUP_BOX), mask=mask)


def _from_tight_crop(attention):
    attention.teach("cup", scene(0, cup=CUP_BOX)[116:184, 96:152], boxes=[(4, 4, 48, 60)])


def _from_large_photograph(attention):
    attention.teach("cup", cv2.resize(scene(0, cup=CUP_BOX), None, fx=6, fy=6), boxes=np.multiply([CUP_BOX], 6))


def _one_instance_at_a_time(attention):
    boxes = [CUP_BOX, (300, 300, 48, 60)]
    for box in boxes:
        attention.teach("cup", scene(0, cup=boxes), boxes=[box])


@pytest.mark.parametrize("profile", ["deep", "lite"])
@pytest.mark.parametrize("teach", [_from_mask, _from_tight_crop, _from_large_photograph, _one_instance_at_a_time])
def test_ways_of_teaching(profile, teach):
    teach(attention := Attention(profile))
    attention.set_task({"cup": 2.0})
    assert on(attention.look(NEW_SCENE).detections[0], CUP_ELSEWHERE)


def test_forgetting_an_example_undoes_it_exactly(lite):
    lite.set_task({"cup": 2.0})
    before = lite.look(NEW_SCENE).fixations
    example = lite.teach("cup", scene(4, cup=CUP_BOX), boxes=[CUP_BOX])
    assert lite.look(NEW_SCENE).fixations != before
    lite.forget("cup", example)
    assert lite.look(NEW_SCENE).fixations == before
