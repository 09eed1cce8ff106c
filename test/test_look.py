"""Teaching, tasks and stills."""

import cv2
import numpy as np
import pytest
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene, teach_both

from attention_nodes import Attention, AttentionError, Code, Outcome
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


def test_an_absent_object_is_not_detected(taught):
    taught.set_task({"cup": 2.0})
    glance = taught.look(scene(2, plate=PLATE_ELSEWHERE))
    assert glance.detections == []
    assert {fixation.label for fixation in glance.fixations} - {"plate"} == {"unknown"}


def test_instances_of_other_sizes_are_each_found_once(taught):
    boxes = [(60, 60, 36, 45), (300, 200, 120, 150)]
    taught.set_task({"cup": 2.0})
    detections = taught.look(scene(3, cup=boxes)).detections
    assert [sum(on(found, box) for found in detections) for box in boxes] == [1, 1]
    assert len({found.id for found in detections}) == 2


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


@pytest.mark.slow
def test_with_no_task_objects_are_named_but_not_detected():
    glance = teach_both(Attention("deep")).look(NEW_SCENE)
    named = [fixation for fixation in glance.fixations if fixation.label != "unknown"]
    assert named
    assert all(on(one, {"cup": CUP_ELSEWHERE, "plate": PLATE_ELSEWHERE}[one.label]) for one in named)
    assert {fixation.outcome for fixation in named} == {Outcome.IRRELEVANT}
    assert glance.detections == []


def test_look_carries_nothing_over(lite):
    lite.set_task({"cup": 2.0})
    first = lite.look(NEW_SCENE)
    lite.look(scene(2))
    lite.step(scene(3, cup=CUP_BOX), 1.0)
    again = lite.look(NEW_SCENE)
    assert (again.fixations, again.detections) == (first.fixations, first.detections)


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
@pytest.mark.slow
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


def test_a_correction_removes_a_wrong_find_and_keeps_the_right_one(taught):
    image, impostor = scene(2, cup=[CUP_ELSEWHERE, CUP_BOX]), CUP_BOX
    image[120:180, 100:148, 1] |= 48  # an orange one
    taught.set_task({"cup": 2.0})

    def finds():
        return [box for box in (impostor, CUP_ELSEWHERE) if any(on(one, box) for one in taught.look(image).detections)]

    assert finds() == [impostor, CUP_ELSEWHERE]
    correction = taught.teach("cup", image, boxes=[impostor], negative=True)
    assert finds() == [CUP_ELSEWHERE]
    assert taught.list_objects()[0].negative_example_ids == (correction,)
    taught.forget("cup", correction)
    assert finds() == [impostor, CUP_ELSEWHERE]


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
@pytest.mark.slow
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
