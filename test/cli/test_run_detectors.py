"""`attention run` with the user's own detector, and with several cameras."""

import json
import os
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import ROS1, camera_info, detections_message, header, image_message, pose_message, raw_message, write_bag
from detectors import colour_detector
from rooms import MATRIX
from rosbags.highlevel import AnyReader
from scenes import attention_command

from attention_nodes.io.datasets.mot import read_detections
from attention_nodes.io.recordings.excerpt import Excerpt
from attention_nodes.io.recordings.recorded_detections import with_mot_detections
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording
from attention_nodes.review.batch import parts_of
from attention_nodes.review.search import SearchPlan

COUNT, GREEN = 12, (200, 140, 60, 60)
BACKGROUND = cv2.resize(np.random.default_rng(0).integers(70, 130, (30, 40, 3), np.uint8), (320, 240))


def red(n):
    return 40 + 3 * n, 40, 50, 70


def picture(n):
    image = BACKGROUND.copy()
    for (x, y, width, height), colour in ((red(n), (20, 20, 220)), (GREEN, (20, 220, 20))):
        image[y : y + height, x : x + width] = colour + BACKGROUND[:height, :width] // 4 - 17
    return image


def images(frame_id="eye", count=COUNT):
    return [replace(image_message(picture(n), "png"), header=header(n, frame_id)) for n in range(count)]


def said(kinds=("tomato", "lime"), frames=range(COUNT), layout="ros2"):
    return [detections_message([*zip(kinds, (red(n), GREEN), (0.9, 0.9), strict=False)], n, layout) for n in frames]


def command(*arguments):
    return attention_command("run", *arguments, "--profile", "lite")


def run(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def boxes(line):
    return {one["label"]: one["box"] for one in line["detections"]}


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "img1").mkdir()
    for n in range(COUNT):
        cv2.imwrite(str(tmp_path / "img1" / f"{n + 1:06}.png"), picture(n))
    return tmp_path / "img1"


@pytest.fixture
def network(tmp_path):
    return colour_detector(tmp_path / "colours.onnx", ["tomato", "lime"])


def test_a_network_s_finds_reach_every_output(tmp_path, network):
    bag = write_bag(tmp_path / "in", {"/image": images()})
    names = {"jsonl": "a.jsonl", "events": "b.jsonl", "report": "c.html", "video": "d.avi", "labels-out": "e.json"}
    outputs = [f"--{option}={tmp_path / name}" for option, name in (names | {"bag": "out"}).items()]
    run(bag, "--detector", network, *outputs)
    last = boxes(events_in(tmp_path / "a.jsonl")[-1])
    assert last == {"tomato": pytest.approx(red(COUNT - 1), abs=5), "lime": pytest.approx(GREEN, abs=5)}
    assert sorted(one["label"] for one in events_in(tmp_path / "b.jsonl")) == ["lime", "tomato"]
    assert "<h2>tomato</h2>" in (tmp_path / "c.html").read_text()
    assert {one["name"] for one in json.loads((tmp_path / "e.json").read_text())["categories"]} == set(last)
    assert cv2.VideoCapture(str(tmp_path / "d.avi")).get(cv2.CAP_PROP_FRAME_COUNT) == COUNT
    with AnyReader([tmp_path / "out"]) as reader:
        *_, (connection, _, content) = reader.messages(reader.topics["/attention/detections"].connections)
        assert {one.label for one in reader.deserialize(content, connection.msgtype).detections} == set(last)


def test_a_network_searches_stills_for_what_is_asked(folder, network):
    lines, _ = run(folder, "--detector", network, "--find", "tomato", "--stride", "6")
    assert list(map(boxes, lines)) == [{"tomato": pytest.approx(red(n), abs=3)} for n in (0, 6)]


def test_late_and_sparse_detections_give_one_track_with_a_box_in_every_frame(tmp_path):
    strays = said(frames=[-30, -20, -10, 4.5])  # all but the last are from before the first image
    topics = {"/image": images(), "/found": strays + strays[:1] * 20 + said((1, 0), range(0, COUNT, 3))}
    lines, notes = run(write_bag(tmp_path / "bag", topics), "--detector", "/found", "--detector-labels", "lime,tomato")
    assert [boxes(line)["tomato"] for line in lines[3:]] == [pytest.approx(red(n), abs=4) for n in range(3, COUNT)]
    assert len({one["id"] for line in lines for one in line["detections"]}) == 2
    assert notes.count("1 of 5 messages on /found have the stamp of no frame") == 1


def test_labels_are_read_from_each_bag_and_one_that_lacks_the_keyword_is_no_failure(tmp_path):
    for name, kinds in (("a", ["tomato"]), ("b", ["apple"])):
        write_bag(tmp_path / name, {"/image": images(), "/found": said(kinds, layout="yolo")})
    _, notes = run(tmp_path / "a", tmp_path / "b", "--detector=found", "--find=tomato", "--events", tmp_path / "e")
    assert [(one["input"], one["label"]) for one in events_in(tmp_path / "e")] == [(str(tmp_path / "a"), "tomato")]
    assert "b: the detector never reports tomato; its labels are: apple" in notes


def test_a_detector_that_saw_nothing_is_no_failure(tmp_path):
    lines, notes = run(write_bag(tmp_path / "bag", {"/image": images(count=2), "/found": said([])}), "--detector=found")
    assert list(map(boxes, lines)) == [{}, {}]
    assert "/found has no box with a label" in notes


def test_a_ros_1_bag_s_numbers_stand_for_names_until_names_are_given(tmp_path):
    pictures = [image_message(picture(n), n=n, store=ROS1) for n in range(2)]
    bag = write_bag(tmp_path / "a.bag", {"/image": pictures, "/found": said([7], [1], "ros1")}, "ros1")
    with open_recording(bag, BagTopics(detector="/found")) as recording:
        first, second = recording.frames
        assert (first.detections, second.detections(320, 240)) == (None, [("7", red(1), 0.9)])
        assert recording.later_warnings() == ["the classes on /found are numbers; name them with --detector-labels"]


def test_a_stride_does_not_miss_the_frames_that_the_detector_looked_at(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image": images(), "/found": said(frames=[1, 3, 4, 5, 7])})
    with open_recording(bag, BagTopics(detector="/found")) as recording:
        assert [one.index for one in Excerpt(stride=4).frames(recording, bag)] == [0, 1, 4, 8]
        assert recording.later_warnings() == []


def test_detections_on_another_clock_are_reported(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image": images(count=2), "/found": said(frames=[500, 501])})
    with open_recording(bag, BagTopics(detector="/found")) as recording:
        assert [one.detections for one in recording.frames] == [None, None]
        assert "2 of 2 messages on /found have the stamp of no frame" in recording.later_warnings()[0]


def mot_file(path, scores):
    """`scores` are by the frame's index."""
    path.write_text("".join(f"{n + 1},-1,{str(red(n))[1:-1]},{score},-1,-1,-1\n" for n, score in scores.items()))
    return path


def test_mot_detections_are_tracked_from_a_start(tmp_path, folder):
    detections = mot_file(tmp_path / "det.txt", dict.fromkeys(range(COUNT), 2.5))
    lines, notes = run(folder, "--fps", "10", "--start", "0.4", "--detector", detections)
    assert (lines[0]["frame"], boxes(lines[-1])) == (4, {"person": pytest.approx(red(COUNT - 1), abs=3)})
    assert "taken as log odds" in notes


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({0: 0.5, 1: 0.25, 3: 1}, [[0.5], [0.25], [], [1]]),
        ({1: 0.5, 3: 0.5}, [None, [0.5], None, [0.5]]),
        ({0: -1, 1: -1}, [[1], [1], [], []]),
        ({0: -1, 1: 0, 2: 2000}, [[0.27], [0.5], [1], []]),
        ({}, [[], [], [], []]),
    ],
)
def test_a_mot_file_s_gaps_and_scores(tmp_path, folder, scores, expected):
    with open_recording(folder, BagTopics()) as recording:
        frames = [*with_mot_detections(recording, mot_file(tmp_path / "det.txt", scores), {}).frames][:4]
    assert [one.detections and [round(found[2], 2) for found in one.detections(320, 240)] for one in frames] == expected


@pytest.mark.parametrize(
    "line",
    ["1;-1;1359,5;2;3;4;0,5;", "1\t-1\t1359,5\t2\t3\t4\t0,5", "1  -1 1359.5 2 3 4 .5", '"1", -1,\t1359.5,2,3,4,0.5'],
)
def test_a_mot_file_is_read_however_its_cells_are_parted(tmp_path, line):
    (path := tmp_path / "det.csv").write_text(line)
    assert read_detections(path) == {0: [((1359.5, 2, 3, 4), 0.5)]}


def test_a_changed_detector_is_not_resumed(tmp_path, folder, network):
    plan = SearchPlan({"memory": None, "ontology": ""}, [], detector_file=network)
    before = parts_of(plan, [folder], tmp_path)
    assert parts_of(plan, [folder], tmp_path) == before != parts_of(replace(plan, names={0: "a"}), [folder], tmp_path)
    os.utime(network, (1, 1))
    assert parts_of(plan, [folder], tmp_path) != before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--detector {0}/best.pt", "`yolo export format=onnx` converts"),
        ("--detector /fond", "give --detector one of: /found"),
        ("--detector {0}/det.txt --detector-labels a,b", "give --detector-labels one name"),
        ("--detector {0}/det.txt --jsonl {0}/det.txt", "is an input"),
        ("--detector /found --detector-labels {0}/det.txt --events {0}/det.txt", "is an input"),
        ("--detector-labels cup", "there is no --detector"),
        ("--topic /b --depth /b", "1 of --depth and 2 of --topic"),
        ("--topic /b --detector /found", "/found cannot tell cameras apart"),
        ("--topic /b --detector {0}/det.txt", "of one recording's one camera"),
        ("--topic /b --video {0}/out.mp4", "for one camera"),
        ("--topic /b --fixed-frame map", "TF cannot place two cameras that are both in 'eye'"),
        ("--topic a", "names /a twice"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, options, words):
    bag = write_bag(tmp_path / "bag", {"/a": images(count=1), "/b": images(count=1), "/found": said()})
    (tmp_path / "det.txt").touch()
    result = command(bag, "--topic", "/a", *options.format(tmp_path).split())
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def test_two_cameras_each_have_their_own_detections_depth_and_pose(tmp_path):
    topics, options = {}, []
    for name, kinds, metres, x, count in (("head", ["tomato"], 2.0, 0, COUNT), ("wrist", ["apple"], 1.0, 10, 8)):
        topics |= {
            f"/{name}/image": images(count=count),
            f"/{name}/camera_info": [camera_info(MATRIX / [[2], [2], [1]], (320, 240))],
            f"/{name}/depth": [raw_message(np.full((24, 32), metres, np.float32), "32FC1", n) for n in range(count)],
            f"/{name}/pose": [pose_message((x, 0, 0), (0, 0, 0, 1), n) for n in range(count)],
            f"/{name}/found": said(kinds, range(count)),
        }
        options += [f"--topic=/{name}/image", f"--pose=/{name}/pose", f"--detector=/{name}/found"]
    options += [f"--{name}={tmp_path / name}" for name in ("jsonl", "events", "report", "labels-out")]
    _, notes = run(write_bag(tmp_path / "bag", topics), *options)
    lines, events = events_in(tmp_path / "jsonl"), events_in(tmp_path / "events")
    assert [line["stamp"] for line in lines] == sorted(line["stamp"] for line in lines)
    assert [line["frame"] for line in lines if line["camera"] == "wrist/image"] == [*range(8)]
    assert {(line["topic"], label) for line in lines for label in boxes(line)} == {
        ("/head/image", "tomato"),
        ("/wrist/image", "apple"),
    }
    places = sorted((one["camera"], round(one["position"]["x"], -1), one["position"]["z"]) for one in events)
    assert places == [("head/image", 0, pytest.approx(2, abs=0.1)), ("wrist/image", 10, pytest.approx(1, abs=0.1))]
    assert "/wrist/image has no frame id of its own" in notes
    assert "--topic=/wrist/image" in (tmp_path / "report").read_text()
    assert {"head" in one.name for one in (tmp_path / "labels-out").rglob("*.jpg")} == {True, False}


def test_each_camera_has_its_own_stride_and_keeps_its_frame_id(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/a": images("head", 5), "/b": images("wrist", 3)})
    with open_recording(bag, [BagTopics("/a"), BagTopics("/b")]) as recording:
        taken = sorted((one.frame_id, one.index) for one in Excerpt(stride=2).frames(recording, bag))
    assert taken == [("head", 0), ("head", 2), ("head", 4), ("wrist", 0), ("wrist", 2)]


def test_a_topic_that_cameras_share_is_parted_by_frame_id(tmp_path):
    found = [replace(one, header=header(n, "wrist")) for n, one in enumerate(said())]
    bag = write_bag(tmp_path / "bag", {"/a": images("head", 4), "/b": images("wrist", 4), "/found": found})
    lines, notes = run(bag, "--topic=/a", "--topic=/b", "--detector=/found", "--detector-labels=tomato")
    assert {(line["camera"], label) for line in lines for label in boxes(line)} == {("wrist", "tomato")}
    assert "no message on /found has the frame id 'head'" in notes
    assert notes.count("'lime' is not among its labels") == 1


def test_explain_knows_a_detector_s_labels():
    result = attention_command("explain", "tomato", "--find", "tomato", "--detector-labels", "lime,tomato")
    assert result.stdout.startswith("tomato is relevant"), result.stderr
