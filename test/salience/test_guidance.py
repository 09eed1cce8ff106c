"""Where attention goes in a still."""

import cv2
import numpy as np
import pytest
from scenes import CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene

from attention_nodes import Attention

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)


@pytest.mark.parametrize("task", [{"cup": 3.0, "plate": 1.5}, {"plate": 3.0, "cup": 1.5}])
@pytest.mark.parametrize("fixations", [1, 20])
def test_the_more_relevant_object_is_attended_first(lite, task, fixations):
    lite.set_task(task)
    assert lite.look(NEW_SCENE, fixations).fixations[0].label == next(iter(task))


def test_a_region_limits_the_search(lite):
    left, right = (60, 200, 48, 60), (500, 200, 48, 60)
    lite.set_task({"cup": 2.0}, region=(320, 0, 320, 480))
    glance = lite.look(scene(3, cup=[left, right]))
    assert [on(found, right) for found in glance.detections] == [True]
    assert min(fixation.x for fixation in glance.fixations) >= 320
    assert not glance.relevance[:, :39].any()


def test_the_maps_peak_on_the_target(lite):
    lite.set_task({"cup": 2.0})
    glance = lite.look(NEW_SCENE)
    row, column = np.unravel_index(cv2.resize(glance.salience, (640, 480)).argmax(), (480, 640))
    assert 430 <= column <= 478
    assert 90 <= row <= 150
    relevance = cv2.resize(glance.relevance, (640, 480))
    assert relevance[row, column] == pytest.approx(2.0)
    assert relevance.min() < 1  # where it looked in vain


def test_inhibition_of_return_spreads_the_fixations(lite):
    lite.set_task({"cup": 2.0})
    fixations = lite.look(NEW_SCENE, fixations=12).fixations
    assert len({(fixation.x, fixation.y) for fixation in fixations}) == 12
    assert sum(on(fixation, CUP_ELSEWHERE) for fixation in fixations) <= 2


@pytest.mark.parametrize("odd", ["colour", "orientation"])
@pytest.mark.parametrize("place", [(1, 1), (4, 2), (2, 3)])
def test_with_no_task_the_odd_one_pops_out(odd, place):
    image = np.full((480, 640, 3), 40, np.uint8)
    for column, row in np.ndindex(6, 5):
        x, y, is_odd = 70 + 100 * column, 60 + 90 * row, (column, row) == place
        dx, dy = (22, 5) if is_odd and odd == "orientation" else (5, 22)
        colour = (0, 0, 220) if is_odd and odd == "colour" else (0, 220, 0)
        cv2.rectangle(image, (x - dx, y - dy), (x + dx, y + dy), colour, -1)
    first = Attention("lite").look(image).fixations[0]
    assert np.hypot(first.x - 70 - 100 * place[0], first.y - 60 - 90 * place[1]) < 30
