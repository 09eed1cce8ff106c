"""One running system, in the default profile, through its topics, services and action."""

import json
import shutil

import cv2
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Time
from filelock import FileLock
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from scenes import CUP_BOX, CUP_ELSEWHERE, PLATE_ELSEWHERE, attention_command, on, scene
from sensor_msgs.msg import Image
from system import LATCHED, System, camera, result_of, ros_image, wait_for
from task_attention.action import Find
from task_attention.msg import Box, Fixation, Fixations, InternalModelIndex, Keyword, Region, Task
from task_attention.srv import Forget, SetTask, Teach, WhereIs

from attention_nodes.io.bags.message_types import known_types

BOTH, ONLY_PLATE = scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE), scene(1, plate=PLATE_ELSEWHERE)


def box(values):
    return Box(**dict(zip(("x", "y", "width", "height"), map(float, values), strict=True)))


@pytest.fixture(scope="module")
def running(node, memory, tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    with System(node, folder, f"memory:={shutil.copytree(memory, folder / 'memory')}") as system:
        yield system.ready()


@pytest.fixture
def system(running):
    running.set_task()
    yield running
    assert running.process.poll() is None
    assert "Traceback" not in running.log
    for one in running.call("list_objects").objects:
        if one.name not in ("cup", "plate"):
            running.call("forget", name=one.name)


@pytest.fixture
def showing(system):
    with camera(system.node, system.camera_topic, ros_image(BOTH)) as showing:
        for _ in range(3):  # until frames of an earlier test have passed
            system.next_detections(lambda message: True)
        yield showing


def test_a_task_yields_fixations_and_detections_with_the_image_s_header(system, showing):
    fixations = system.listen(Fixations, "fixations")
    task_id = system.set_task("cup")
    wait_for(lambda: fixations)
    # Rounds overlap, so the first find may come from the round of the frame before its own.
    system.next_detections(lambda message: message.task_id == task_id and message.detections)
    message = system.next_detections(lambda message: message.task_id == task_id and message.detections)
    assert (message.header.frame_id, message.image_width, message.image_height) == ("eye", 640, 480)
    assert [(one.label, one.relevance, on(one, CUP_ELSEWHERE)) for one in message.detections] == [("cup", 2.0, True)]
    first = wait_for(lambda: [one for one in fixations if one.header == message.header])[0].fixations[0]
    assert (first.label, on(first, CUP_ELSEWHERE)) == ("cup", True)
    assert first.outcome in (Fixation.OUTCOME_FOUND, Fixation.OUTCOME_UNCONFIRMED)


def test_the_task_is_latched(system):
    task_id = system.set_task("plate")
    late = system.listen(Task, "task", LATCHED)
    assert [(task.id, task.keywords[0].name) for task in wait_for(lambda: late)] == [(task_id, "plate")]


def test_result_bags_have_the_live_topics_types(system):
    for topic in ("fixations", "detections"):
        live = wait_for(lambda: system.node.get_publishers_info_by_topic(f"{system.namespace}/{topic}"))[0]  # noqa: B023
        assert known_types().hash_rihs01(live.topic_type) == f"RIHS01_{bytes(live.topic_type_hash.value).hex()}"


def test_the_pictures_come_when_someone_subscribes(system, showing):
    def overlay_is_at_work():
        listeners = system.node.get_subscriptions_info_by_topic(f"{system.namespace}/detections")
        return any(one.node_name == "salience" for one in listeners)

    system.set_task("cup")
    system.next_detections()
    assert not overlay_is_at_work()
    salience, relevance, overlay = (system.listen(Image, topic) for topic in ("salience", "relevance", "overlay"))
    wait_for(lambda: salience and relevance and overlay and overlay_is_at_work())
    for message, least in ((salience[-1], 0.5), (relevance[-1], 1.5)):
        assert (message.encoding, message.header.frame_id) == ("32FC1", "eye")
        assert np.frombuffer(message.data, np.float32).reshape(60, 80)[120 // 8, 454 // 8] > least
    changed = np.frombuffer(overlay[-1].data, np.uint8).reshape(BOTH.shape) != BOTH
    assert 0 < changed.mean() < 0.1
    assert changed[80:160, 420:490].mean() > 0.05


@pytest.mark.parametrize("source", ["image", "mask", "latest", "stamp"])
def test_teach_list_find_forget(system, showing, source):
    scenery = scene(8)
    scenery[200:260, 300:360] = np.indices((60, 60, 3)).sum(axis=0) // 10 % 2 * (0, 255, 90)
    where = (300, 200, 60, 60)
    fields = {"boxes": [box(where)]}
    if source == "mask":
        mask = np.zeros_like(scenery)
        mask[200:260, 300:360] = 255
        fields = {"mask": ros_image(mask, "mono8")}
    if source in ("image", "mask"):
        fields["image"] = ros_image(scenery)
    else:
        showing[0] = ros_image(scenery[:470])
        stamp = system.next_detections(lambda message: message.image_height == 470).header.stamp
        if source == "stamp":
            showing[0], fields["stamp"] = ros_image(BOTH), stamp
            system.next_detections(lambda message: message.image_height == 480)
    taught = system.call("teach", name="stripes/é", **fields)
    assert taught.success, taught.message
    assert list(system.call("list_objects").objects[-1].example_ids) == [taught.example_id]

    showing[0] = ros_image(np.roll(scenery, 100, axis=1))
    assert on(system.find("stripes/é", timeout=60.0).found[0], (400, 200, 60, 60))
    assert system.call("forget", name="stripes/é").examples_removed == 1
    assert [one.name for one in system.call("list_objects").objects] == ["cup", "plate"]


def memory_lock(system):
    folder = next(word for word in system.process.args if word.startswith("memory:="))[len("memory:=") :]
    return FileLock(f"{folder}/.lock")


def test_examples_that_wait_are_learned_together(system):
    models = system.listen(InternalModelIndex, "internal/model_index", LATCHED)
    wait_for(lambda: models)
    pictures = [ros_image(scene(n, cup=CUP_BOX)[:200, :200]) for n in range(4)]
    with memory_lock(system):
        teaching = [system.send("teach", name="mug", image=one, boxes=[box(CUP_BOX)]) for one in pictures]
        for _ in range(2):  # the node has taken turns enough to receive them
            system.next_health("biasing")
    ids = [result_of(one).example_id for one in teaching]
    assert list(system.call("list_objects").objects[1].example_ids) == ids
    system.next_health("biasing")
    assert 0 < sum(len(message.keys) == 3 for message in models) < len(pictures)


def test_a_coco_file_is_taught_in_its_order(system, tmp_path):
    for n in range(7):
        cv2.imwrite(str(tmp_path / f"{n}.png"), scene(n, cup=CUP_BOX)[: 190 + n, :200])
    labels = {
        "images": [{"id": n, "file_name": f"{n}.png"} for n in range(7)],
        "categories": [{"id": 1, "name": "mug"}],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": CUP_BOX} for n in range(7)],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    options = "--labels", tmp_path / "labels.json", "--parent", "crockery", "--namespace", system.namespace
    assert attention_command("teach", *options).stdout == "taught 7 examples of mug\n"
    mug = system.call("list_objects").objects[1]
    heights = [system.call("get_example", name="mug", example_id=n).image.height for n in mug.example_ids]
    assert (mug.parent, heights) == ("crockery", list(range(190, 197)))


def test_services_answer_and_frames_flow_while_teaching_is_held_up(system, showing):
    with memory_lock(system):
        teaching = system.send("teach", name="mug", image=ros_image(BOTH), boxes=[box(CUP_BOX)])
        assert len(system.call("list_objects").objects) == 2
        system.set_task("plate")
        assert system.next_detections().detections[0].label == "plate"
        assert not teaching.done()
    assert result_of(teaching).success


def test_find_succeeds_with_feedback_and_the_standing_task_returns(system, showing):
    standing, feedback = system.set_task("plate"), []
    showing[0] = ros_image(ONLY_PLATE)
    system.next_detections()
    goal = system.start_find("cup", "plate", find_all=True, feedback=lambda message: feedback.append(message.feedback))
    wait_for(lambda: feedback and feedback[-1].missing == ["cup"] and feedback[-1].frames > 2)
    assert system.tasks[-1].errand
    showing[0] = ros_image(BOTH)
    answer = result_of(goal.get_result_async())
    assert (answer.status, answer.result.code) == (GoalStatus.STATUS_SUCCEEDED, Find.Result.OK)
    assert sorted(found.label for found in answer.result.found) == ["cup", "plate"]
    message = system.next_detections(lambda message: message.task_id == standing)
    assert [found.label for found in message.detections] == ["plate"]


def test_a_task_in_roles_finds_a_member_of_a_class_and_is_explained(system, showing):
    taught = system.call("teach", name="saucer", image=ros_image(BOTH), boxes=[box(PLATE_ELSEWHERE)], parent="seat")
    assert taught.success
    assert system.call("list_objects").objects[-1].parent == "seat"
    keywords = [Keyword(name="man", role=Keyword.ROLE_SUBJECT), Keyword(name="drink", role=Keyword.ROLE_ACTION)]
    task_id = system.call("set_task", keywords=keywords, region=Region(name="right")).task_id
    message = system.next_detections(lambda message: message.task_id == task_id and message.detections)
    assert [found.label for found in message.detections] == ["cup"]
    assert wait_for(lambda: system.tasks[-1].id == task_id and system.tasks[-1]).keywords == keywords

    explanation = system.call("explain", entity="cup").explanation
    assert [step.target for step in explanation.steps] == ["drinking vessel", "cup"]
    assert explanation.relevance == pytest.approx(message.detections[0].relevance)
    assert not system.call("explain", entity="saucer").explanation.relevant
    assert system.call("explain", entity="saucer", keywords=[Keyword(name="furniture")]).explanation.relevant
    assert [found.label for found in system.find("drinking vessel", timeout=60.0).found] == ["cup"]


def test_find_in_a_region(system, showing):
    result = system.find("cup", "plate", region=Region(box=box((0, 240, 320, 240))), timeout=60.0)
    assert ([found.label for found in result.found], result.missing) == (["plate"], ["cup"])


def test_find_is_preempted_and_canceled(system):
    first = system.start_find("cup")
    wait_for(lambda: system.tasks[-1].errand)
    second = system.start_find("plate")
    answer = result_of(first.get_result_async())
    assert (answer.status, answer.result.code) == (GoalStatus.STATUS_ABORTED, Find.Result.PREEMPTED)
    assert system.find("fork").code == Find.Result.UNKNOWN_OBJECT  # a bad goal preempts nothing
    standing = system.set_task("cup")  # and a new standing task waits
    wait_for(lambda: system.tasks[-1].keywords[0].name == "plate")
    result_of(second.cancel_goal_async())
    answer = result_of(second.get_result_async())
    assert (answer.status, answer.result.code) == (GoalStatus.STATUS_CANCELED, Find.Result.CANCELED)
    wait_for(lambda: system.tasks[-1].id == standing)


def test_not_found_and_no_camera_differ_and_old_sightings_do_not_count(system):
    system.set_task("plate")
    with camera(system.node, system.camera_topic, ros_image(ONLY_PLATE)):
        system.next_detections()
        assert system.find("cup", timeout=3.0).code == Find.Result.NOT_FOUND
        system.next_detections()
    assert system.find("plate", timeout=0.5).code == Find.Result.NO_CAMERA

    old = ros_image(ONLY_PLATE)
    old.header.stamp = Time(sec=5)
    with camera(system.node, system.camera_topic, old, restamp=False):
        system.next_detections()
        result = system.find("plate", timeout=3.0)
    assert (result.success, "use_sim_time" in result.message) == (False, True)


def test_pause_lets_go_of_the_camera(system, showing):
    system.set_task("cup")
    assert system.call("pause", paused=True).success
    wait_for(lambda: system.node.count_subscribers(system.camera_topic) == 0)
    wait_for(lambda: system.next_health()["paused"] == "true")
    assert system.next_health()["received"] == system.next_health()["received"]
    assert "resume" in system.call("teach", name="mug", boxes=[box(CUP_BOX)]).message
    system.call("pause", paused=False)
    assert system.next_detections().detections[0].label == "cup"


def cap(system, rate):
    parameters = [Parameter("max_rate", value=rate).to_parameter_msg()]
    return system.ask_node("salience", SetParameters, "set_parameters", parameters=parameters).results[0].successful


def frames_unaccounted_for(system):
    counts = system.next_health()
    return counts["received"] - counts["processed"] - counts["dropped"] - counts["bad"]


def small_frames_answered(system, start):
    return [message.header.stamp.sec for message in system.detections[start:] if message.image_width == 80]


@pytest.fixture
def held_back(system):
    """Of four frames, the first is processed and a rate cap holds the rest back. Yields what was counted before."""
    publisher, frame = system.node.create_publisher(Image, system.camera_topic, 10), ros_image(BOTH[:60, :80])
    wait_for(publisher.get_subscription_count)
    wait_for(lambda: frames_unaccounted_for(system) == 0)
    before, start = system.next_health(), len(system.detections)
    assert cap(system, 0.001)
    for second in (1, 2, 3, 4):
        frame.header.stamp = Time(sec=second)
        publisher.publish(frame)
        wait_for(lambda: small_frames_answered(system, start))
    wait_for(lambda: system.next_health()["received"] == before["received"] + 4)
    yield before["dropped"], start
    assert cap(system, 0.0)
    system.node.destroy_publisher(publisher)


def test_the_rate_cap_is_described_and_has_a_range(system):
    described = system.ask_node("salience", DescribeParameters, "describe_parameters", names=["max_rate"])
    descriptor = described.descriptors[0]
    assert (descriptor.floating_point_range[0].to_value, "cap" in descriptor.description) == (1000, True)
    assert not cap(system, -1.0)


def test_a_rate_cap_drops_frames_and_the_newest_is_processed(system, held_back):
    dropped, start = held_back
    assert cap(system, 0.0)
    wait_for(lambda: len(small_frames_answered(system, start)) > 1)
    assert small_frames_answered(system, start) == [1, 4]
    assert system.next_health()["dropped"] == dropped + 2
    wait_for(lambda: frames_unaccounted_for(system) == 0)


def test_the_frame_that_waits_at_a_pause_counts_as_dropped(system, held_back):
    assert system.call("pause", paused=True).success
    counts = wait_for(lambda: (health := system.next_health())["paused"] == "true" and health)
    assert system.call("pause", paused=False).success
    assert counts["dropped"] == held_back[0] + 3


def test_bad_frames_are_explained_and_survived(system, showing):
    system.set_task("cup")
    short, strange = ros_image(BOTH), ros_image(BOTH)
    short.data, strange.encoding = short.data[:1000], "hsv8"
    for frame, words in [
        (short, "1000 bytes, but its header says 640x480"),
        (strange, "'hsv8'; set the camera to"),
        (ros_image(BOTH[:1, :1]), "1x1 pixels, too small"),
        (ros_image(BOTH * 0), "one flat colour"),
    ]:
        showing[0] = frame
        wait_for(lambda: words in system.log)  # noqa: B023
    showing[0] = ros_image(BOTH)
    assert system.next_detections().detections[0].label == "cup"
    assert system.next_health()["bad"] >= 3


def test_bad_requests_get_a_code_and_a_message(system):
    picture, short, cup = ros_image(BOTH), ros_image(BOTH), [box(CUP_BOX)]
    short.data = short.data[:1000]
    for service, fields, code, words in [
        ("set_task", {"keywords": [Keyword(name="fork")]}, SetTask.Response.UNKNOWN_OBJECT, "cup, plate"),
        ("set_task", {"keywords": [Keyword(name="cup", relevance=-1.0)]}, SetTask.Response.INVALID_REQUEST, "above 0"),
        ("set_task", {"keywords": [Keyword(name="cup", role=9)]}, SetTask.Response.INVALID_REQUEST, "9 is no role"),
        ("teach", {"name": "mug", "image": picture, "boxes": [Box()]}, Teach.Response.INVALID_REQUEST, "is empty"),
        ("teach", {"name": "mug", "image": short, "boxes": cup}, Teach.Response.BAD_IMAGE, "1000 bytes"),
        ("teach", {"name": "mug", "stamp": Time(sec=9), "boxes": cup}, Teach.Response.NO_CAMERA, "no recent frame"),
        (
            "teach",
            {"name": "mug", "image": picture, "boxes": cup, "negative": True},
            Teach.Response.UNKNOWN_OBJECT,
            "'mug'",
        ),
        ("caption", {"words": [""]}, Teach.Response.INVALID_REQUEST, "the caption is empty"),
        ("forget", {"name": "fork"}, Forget.Response.UNKNOWN_OBJECT, "'fork'"),
    ]:
        reply = system.call(service, **fields)
        assert (reply.success, reply.code) == (False, code)
        assert words in reply.message
    assert system.call("where_is", name="mug").code == WhereIs.Response.UNKNOWN_OBJECT  # a word of the ontology
    assert system.find().code == system.find("cup", timeout=-1.0).code == Find.Result.INVALID_REQUEST


@pytest.mark.parametrize(
    ("encoding", "suffix", "reliability"),
    [
        ("bgr8", "", "BEST_EFFORT"),
        ("rgb8", "", "RELIABLE"),
        ("mono8", "", "BEST_EFFORT"),
        ("jpeg", "/compressed", "RELIABLE"),
        ("png", "/compressed", "BEST_EFFORT"),
    ],
)
def test_cameras_of_each_kind_may_come_and_go(system, encoding, suffix, reliability):
    system.set_task("plate")
    qos = QoSProfile(depth=5, reliability=ReliabilityPolicy[reliability])
    if encoding == "mono8":
        system.call("teach", name="grey", image=ros_image(BOTH, encoding), boxes=[box(PLATE_ELSEWHERE)])
        system.set_task("grey")
    with camera(system.node, system.camera_topic + suffix, ros_image(BOTH[:, :600], encoding), qos):
        started = system.node.get_clock().now().to_msg()
        message = system.next_detections(lambda message: message.detections and message.header.stamp.sec > started.sec)
    assert on(message.detections[0], PLATE_ELSEWHERE)
