"""Teaching, tasks and stills."""

import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene

from attention_nodes import Attention, AttentionError, Code
from attention_nodes.core.geometry import overlaps

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)


def test_the_task_decides_the_first_fixation_and_what_is_detected(taught):
    for name, box in (("cup", CUP_ELSEWHERE), ("plate", PLATE_ELSEWHERE)):
        taught.set_task({name: 2.0})
        glance = taught.look(NEW_SCENE)
        assert on(glance.fixations[0], box)
        assert [found.label for found in glance.detections] == [name]
        assert overlaps(glance.detections[0].box, box) > 0.6
        assert 0.5 < glance.detections[0].score <= 1


def test_look_carries_nothing_over(lite):
    lite.set_task({"cup": 2.0})
    first = lite.look(NEW_SCENE)
    lite.look(scene(2))
    lite.step(scene(3, cup=CUP_BOX), 1.0)
    again = lite.look(NEW_SCENE)
    assert (again.fixations, again.detections) == (first.fixations, first.detections)


def test_a_forgotten_object_is_no_longer_listed_or_found(lite):
    lite.set_task({"cup": 2.0, "plate": 2.0})
    lite.forget("cup")
    assert [(one.name, one.example_ids) for one in lite.list_objects()] == [("plate", (2,))]
    assert [found.label for found in lite.look(NEW_SCENE).detections] == ["plate"]


@pytest.mark.parametrize("task", [{}, {"cup": 2.0}])
def test_a_flat_image_has_no_fixations_and_says_why(lite, task):
    lite.set_task(task)
    flat = np.full((480, 640, 3), 77, np.uint8)
    for glance in (lite.look(flat), lite.step(flat, 0.0)):
        assert (glance.fixations, glance.detections) == ([], [])
        assert "flat" in glance.warning


@pytest.mark.parametrize("shape", [(16, 16, 3), (17, 2001, 3), (999, 16, 3), (33, 47), (121, 163, 1), (1081, 1921, 3)])
def test_any_shape_can_be_taught_and_attended(taught, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    taught.teach("noise", image, boxes=[(0, 0, shape[1], shape[0]), (13, 13, 50, 2)])
    for n, task in enumerate(({}, {"cup": 2.0, "noise": 1.5})):
        taught.set_task(task)
        fixations = taught.look(image).fixations + taught.step(image, n).fixations
        assert fixations
        assert all(0 <= one.x <= shape[1] and 0 <= one.y <= shape[0] for one in fixations)


@pytest.mark.parametrize(
    ("call", "words", "code"),
    [
        (lambda a: a.set_task({"Cupp": 2.0}), "did you mean 'cup'.*teach it first", Code.UNKNOWN_OBJECT),
        (lambda a: a.set_task({"cup": 0}), "relevance of 'cup'", Code.INVALID_REQUEST),
        (lambda a: a.set_task({"cup": float("nan")}), "relevance of 'cup'", Code.INVALID_REQUEST),
        (lambda a: a.set_task(["cup"]), "names with relevances", Code.INVALID_REQUEST),
        (lambda a: a.set_task({"cup": 2}, region=(0, 0, 0, 5)), "region .* is empty", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, boxes=[(5, 5, 0, 9)]), "is empty", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, boxes=[(700, 5, 9, 9)]), "640x480 image", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, boxes=CUP_BOX), "list of boxes", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE), "boxes or a mask", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, mask=np.zeros((480, 640), bool)), "mask is empty", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, mask=np.ones((4, 4), bool)), "image's shape", Code.INVALID_REQUEST),
        (lambda a: a.teach(" ", NEW_SCENE, boxes=[CUP_BOX]), "not a name", Code.INVALID_REQUEST),
        (lambda a: a.teach("unknown", NEW_SCENE, boxes=[CUP_BOX]), "another name", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE * 0, boxes=[CUP_BOX]), "flat", Code.BAD_IMAGE),
        (lambda a: a.forget("fork"), "'fork' is not a taught object", Code.UNKNOWN_OBJECT),
        (lambda a: a.forget("cup", 2), "no example 2", Code.UNKNOWN_OBJECT),
        (lambda a: a.look(NEW_SCENE[:1, :1]), "1x1 pixels.*at least 16x16", Code.BAD_IMAGE),
        (lambda a: a.look(None), "cv2.imread returns None", Code.BAD_IMAGE),
        (lambda a: a.look(NEW_SCENE / 255), "float64.*uint8", Code.BAD_IMAGE),
        (lambda a: a.look(NEW_SCENE, fixations=0), "at least 1", Code.INVALID_REQUEST),
        (lambda a: a.step(NEW_SCENE, float("nan")), "time in seconds", Code.INVALID_REQUEST),
        (lambda a: a.look(np.broadcast_to(np.uint8(0), (9000, 9000, 3))), "limit is 64,000,000", Code.BAD_IMAGE),
        (lambda a: a.teach("x" * 201, NEW_SCENE, boxes=[CUP_BOX]), "at most 200", Code.INVALID_REQUEST),
        (lambda a: a.teach("cup", NEW_SCENE, boxes=[CUP_BOX] * 1001), "1,001 boxes", Code.INVALID_REQUEST),
        (lambda a: a.set_task({f"k{n}": 2 for n in range(10**4)}), "201 keywords", Code.INVALID_REQUEST),
        (lambda a: Attention("huge"), "deep, lite", Code.INVALID_REQUEST),
        (lambda a: Attention("lite", budget=5), "from 100000", Code.INVALID_REQUEST),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(lite, call, words, code):
    lite.set_task({"plate": 2.0})
    objects = lite.list_objects()
    with pytest.raises(AttentionError, match=words) as raised:
        call(lite)
    assert raised.value.code is code
    assert lite.list_objects() == objects
    assert [found.label for found in lite.look(NEW_SCENE).detections] == ["plate"]


def test_forgetting_a_task_s_only_object_is_said_until_it_is_taught_again(lite, caplog):
    lite.set_task({"cup": 2.0})
    lite.forget("cup")
    assert "answers the task ('cup')" in caplog.text
    assert "answers the task ('cup')" in lite.step(NEW_SCENE, 0).warning
    lite.teach("cup", scene(0, cup=CUP_BOX), boxes=[CUP_BOX])
    assert lite.step(NEW_SCENE, 1).warning == ""
