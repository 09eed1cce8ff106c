"""What a fixation is taken for."""

from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, on, scene, teach_both

from attention_nodes import Attention, Outcome

NEW_SCENE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE)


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


def test_with_no_task_objects_are_named_but_not_detected():
    glance = teach_both(Attention("deep")).look(NEW_SCENE)
    named = [fixation for fixation in glance.fixations if fixation.label != "unknown"]
    assert named
    assert all(on(one, {"cup": CUP_ELSEWHERE, "plate": PLATE_ELSEWHERE}[one.label]) for one in named)
    assert {fixation.outcome for fixation in named} == {Outcome.IRRELEVANT}
    assert glance.detections == []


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
