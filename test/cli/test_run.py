"""`attention run`, on real bags, videos and folders."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import (
    PERIOD_NS,
    ROS1,
    ROS2,
    START_NS,
    camera_info,
    image_message,
    pose_message,
    raw_message,
    tf_message,
    write_bag,
)
from rooms import MATRIX, quaternion, view, wall
from rosbags.highlevel import AnyReader
from scenes import COMMAND, CUP_BOX, CUP_ELSEWHERE, attention_command, contents, scene, sideways_jpeg, write_video

IMAGES = [scene(1, cup=(400 + 3 * n, 90, 48, 60)) for n in range(10)]
MESSAGES = [image_message(image, n=n) for n, image in enumerate(IMAGES)]


@pytest.fixture
def run(memory):
    return lambda *arguments: attention_command(
        "run", *arguments, "--memory", memory, "--profile", "lite", "--find", "cup"
    )


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", {"/cam/image": MESSAGES})


def lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def shows_cup(line, box=CUP_ELSEWHERE):
    return [(one["label"], one["box"]) for one in line["detections"]] == [("cup", pytest.approx(box, abs=14))]


def test_every_kind_of_bag_gives_the_same_lines(run, bag, tmp_path):
    expected = lines(run(bag))
    assert [line["stamp"] for line in expected] == [(START_NS + n * PERIOD_NS) / 10**9 for n in range(10)]
    assert shows_cup(expected[-1])
    assert {"x", "y", "label", "outcome"} <= set(expected[0]["fixations"][0])

    def rewritten(name, kind, encoding):
        store = ROS1 if kind == "ros1" else ROS2
        messages = [image_message(image, encoding, n, store=store) for n, image in enumerate(IMAGES)]
        return write_bag(tmp_path / name, {"/cam": messages}, kind)

    assert lines(run(rewritten("sqlite", "sqlite3", "rgb8"))) == expected
    assert lines(run(rewritten("old.bag", "ros1", "png"))) == expected
    assert lines(run(next(bag.glob("*.mcap")))) == expected


def test_all_outputs_at_once_leave_the_memory_alone(run, bag, memory, tmp_path):
    before = contents(memory)
    result = run(bag, "--jsonl", tmp_path / "out.jsonl", "--video", tmp_path / "out.mp4", "--bag", tmp_path / "out")
    assert (result.returncode, result.stdout) == (0, "")
    assert "10/10" in result.stderr
    assert contents(memory) == before

    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    video = cv2.VideoCapture(str(tmp_path / "out.mp4"))
    pictures = [video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]
    assert len(pictures) == len(written) == 10
    assert cv2.absdiff(pictures[-1], IMAGES[-1])[70:160, 420:490].mean() > 10  # the box is drawn

    with AnyReader([tmp_path / "out"]) as reader:
        assert {name: info.msgcount for name, info in reader.topics.items()} == {
            "/attention/fixations": 10,
            "/attention/detections": 10,
        }
        *_, (connection, _, content) = reader.messages(reader.topics["/attention/detections"].connections)
        last = reader.deserialize(content, connection.msgtype)
    assert last.header == replace(last.header, frame_id="eye")
    assert last.header.stamp.nanosec == last.detections[0].last_seen.nanosec == MESSAGES[-1].header.stamp.nanosec
    assert last.detections[0].box.x == pytest.approx(written[-1]["detections"][0]["box"][0], abs=0.1)


def test_a_video(run, tmp_path):
    result = lines(run(write_video(tmp_path / "100% é.avi", IMAGES)))
    assert [line["stamp"] for line in result] == pytest.approx([n / 20 for n in range(10)])
    assert shows_cup(result[-1])


def test_a_folder_holds_stills_in_counting_order_unless_it_has_a_rate(run, tmp_path):
    cv2.imwrite(str(tmp_path / "shot2.JPG"), scene(2, cup=CUP_BOX))
    cv2.imwrite(str(tmp_path / "shot10.png"), IMAGES[-1])
    for stray in ("notes.txt", "._shot2.JPG"):
        (tmp_path / stray).write_text("not a picture")
    first, second = lines(run(tmp_path))
    assert (first["file"], second["file"]) == ("shot2.JPG", "shot10.png")
    assert shows_cup(first, CUP_BOX)
    assert shows_cup(second)
    assert [line["stamp"] for line in lines(run(tmp_path, "--fps", "4"))] == [0, 0.25]


def test_bad_frames_are_reported_and_the_rest_processed(run, tmp_path):
    bad = [
        replace(MESSAGES[0], data=MESSAGES[0].data[:99]),
        image_message(IMAGES[0][:1, :1]),
        image_message(IMAGES[0] * 0),
    ]
    result = run(write_bag(tmp_path / "bag", {"/cam": bad + MESSAGES}))
    assert len(lines(result)) == 11
    for words in (
        "frame 1: skipped: the image has 99 bytes",
        "frame 2: skipped: the image is 1x1",
        "flat",
        "skipped 2",
    ):
        assert words in result.stderr


def test_topics_are_chosen_or_listed(run, tmp_path):
    text = [ROS2.types["std_msgs/msg/String"]("hello")]
    bag = write_bag(tmp_path / "two", {"/left": MESSAGES[:2], "/right": MESSAGES[:3], "/chat": text})
    assert len(lines(run(bag, "--topic", "right"))) == 3
    assert "pick one with --topic: /left, /right" in run(bag).stderr
    assert "no images on /chat; give --topic one of: /left, /right" in run(bag, "--topic", "/chat").stderr
    assert "Its topics are: /chat" in run(write_bag(tmp_path / "none", {"/chat": text})).stderr


def test_a_recording_that_is_cut_off_fails(run, bag, tmp_path):
    video = write_video(tmp_path / "clip.avi", IMAGES)
    for source, file, words in ((bag, next(bag.glob("*.mcap")), "mcap recover"), (video, video, "cut off")):
        os.truncate(file, file.stat().st_size // 2)
        result = run(source)
        assert result.returncode == 1
        assert words in result.stderr


def test_a_bag_that_lacks_images_that_it_lists_is_not_complete(run, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": MESSAGES * 3}, "sqlite3")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        database.execute("delete from messages where id = 30")
    result = run(bag)
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 29)
    assert "29 of the 30 images" in result.stderr
    assert ".recover" in result.stderr


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_a_split_bag_without_metadata_or_type_definitions_is_read_with_a_warning(run, bag, tmp_path, kind):
    (folder := tmp_path / "bare").mkdir()
    for number, part in ((2, range(5)), (10, range(5, 10))):
        written = write_bag(tmp_path / str(number), {"/cam/image": [MESSAGES[n] for n in part]}, kind, first=part[0])
        file = next(path for path in written.iterdir() if path.suffix != ".yaml")
        if kind == "sqlite3":  # as Humble writes it
            with closing(sqlite3.connect(file)) as database, database:
                database.executescript("drop table message_definitions; update schema set schema_version = 3")
        file.rename(folder / f"bare_{number}{file.suffix}")
    result = run(folder)
    assert lines(result) == lines(run(bag))
    assert "may have been cut off" in result.stderr


def test_a_photograph_is_turned_as_its_exif_says(run, tmp_path):
    (tmp_path / "turned.JPEG").write_bytes(sideways_jpeg(IMAGES[-1]))
    assert shows_cup(lines(run(tmp_path))[0])


@pytest.mark.parametrize("source", ["pose", "tf"])
def test_a_bag_s_calibration_depth_and_poses_give_positions_in_the_fixed_frame(run, tmp_path, source):
    views = [view(wall(0.5), pan_degrees=2 * n, left=0.01 * n) for n in range(14)]
    mount, placed = view(wall())[2], [(pose[:3, 3].tolist(), quaternion(pose)) for _, _, pose in views]
    topics = {
        "/cam/image": [image_message(image, n=n) for n, (image, _, _) in enumerate(views)],
        "/cam/camera_info": [camera_info(MATRIX)],
        "/cam/aligned": [raw_message(depth, "32FC1", n) for n, (_, depth, _) in enumerate(views)],
        "/cam/pose": [pose_message(*place, n) for n, place in enumerate(placed)],
        "/tf_static": [tf_message("base", "eye", (0, 0, 0), quaternion(mount))],
        "/tf": [
            tf_message("map", "base", place[0], (0, 0, np.sin(np.radians(n)), np.cos(np.radians(n))), n)
            for n, place in enumerate(placed)
        ],
    }
    bag = write_bag(tmp_path / "bag", topics)
    last = lines(run(bag, *(("--pose", "/cam/pose") if source == "pose" else ("--fixed-frame", "map"))))[-1]
    expected = pytest.approx({"x": 2.0, "y": 0.5, "z": 0.0, "frame_id": "map"}, abs=0.06)
    assert (last["detections"][0]["position"], last["gaze_target"]) == (expected, expected)
    if source == "tf":
        result = run(bag, "--fixed-frame", "odom", "--bag", tmp_path / "out")
        assert "TF does not join 'eye' to 'odom'" in result.stderr
        with AnyReader([tmp_path / "out"]) as reader:
            *_, (connection, _, content) = reader.messages(reader.topics["/attention/detections"].connections)
            found = reader.deserialize(content, connection.msgtype).detections[0]
        assert (found.has_position, found.position.header.frame_id, found.bearing.z > 0.9) == (True, "eye", True)


def test_mistakes_are_explained_before_anything_is_written(run, bag, memory, tmp_path):
    (kept := tmp_path / "kept.jsonl").write_text('{"stamp": 0.0, "frame": 0, "fixations": [], "detections": []}\n')
    before = contents(tmp_path)
    for arguments, words in [
        ((tmp_path / "nothing",), "does not exist"),
        ((kept,), "cannot be opened as a video"),
        ((bag, "--find", "fork=3", "--jsonl", kept), "'fork' is not a taught object"),
        ((bag, "--jsonl", bag / "metadata.yaml"), "metadata.yaml is an input"),
        ((bag, "--jsonl", memory / "out.jsonl"), "inside the memory folder"),
        ((bag, "--bag", kept), "never overwritten"),
        ((bag, "--video", tmp_path / "out.gif", "--jsonl", kept), "end it in .mp4"),
    ]:
        result = run(*arguments)
        assert result.returncode == 1
        assert words in result.stderr
    assert "does not exist" in attention_command("run", bag, "--memory", tmp_path / "typo").stderr
    assert contents(tmp_path) == before


def test_ctrl_c_leaves_readable_outputs(tmp_path):
    video = write_video(tmp_path / "long.avi", IMAGES * 60)
    command = [*COMMAND, "run", video, "--profile", "lite", "--jsonl", "/dev/stdout", "--bag", tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    with AnyReader([tmp_path / "out"]) as reader:
        assert 0 < reader.message_count < 1200
