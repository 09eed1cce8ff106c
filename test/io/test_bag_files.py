"""Bags from other writers, which are all valid, and bags after a power cut or a repair."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import zstandard
from bags import PERIOD_NS, ROS1, ROS2, START_NS, header, image_message, write_bag
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer
from rosbags import rosbag1, rosbag2

from attention_nodes import AttentionError
from attention_nodes.io.bags.message_types import known_types
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording, recordings_in

COUNT, KIND = 12, "sensor_msgs/msg/Image"
NOISE = np.random.default_rng(0).integers(0, 256, (COUNT * 3, 240, 320, 3), np.uint8)  # so that nothing shrinks


def images(numbers=range(COUNT), store=ROS2):
    return [image_message(NOISE[n], n=n, store=store) for n in numbers]


def read(path, **wanted):
    """The numbers of the frames, each checked pixel by pixel; the warnings; and the error that ended it."""
    numbers, warnings = [], []
    try:
        with open_recording(path, BagTopics(**wanted)) as recording:
            warnings += recording.warnings
            for frame in recording.frames:
                numbers.append((frame.stamp_ns - START_NS) // PERIOD_NS)
                assert np.array_equal(frame.load(), NOISE[numbers[-1]])
    except AttentionError as error:
        return numbers, " ".join(warnings), str(error)
    return numbers, " ".join(warnings), ""


WHOLE = [*range(COUNT)], "", ""


def write_mcap(path, others=(), ros1=False, schema=None, count=COUNT, **options):
    """With the format's own library. Each of `others` is a topic, its type, two encodings and a definition."""
    store, dialect = (ROS1, "ros1") if ros1 else (ROS2, "ros2")
    definition = store.generate_msgdef(KIND, 2 - ros1)[0]
    camera = "/cam", KIND.replace("/msg", "") if ros1 else KIND, "ros1" if ros1 else "cdr"
    with path.open("wb") as file:
        (writer := Writer(file, **options)).start("" if others else dialect)
        channels = [
            writer.register_channel(topic, encoding, writer.register_schema(kind, form, text.encode()) if kind else 0)
            for topic, kind, encoding, form, text in [(*camera, *(schema or (f"{dialect}msg", definition))), *others]
        ]
        for n, message in enumerate(images(range(count), store)):
            content = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, KIND)
            writer.add_message(channels[0], time := START_NS + n * PERIOD_NS, bytes(content), time)
            for channel in channels[1:]:  # received a moment before, and written after
                writer.add_message(channel, time - 1000, b"\0\1\0\0x", time)
        writer.finish()
    return path


OTHERS = [
    ("/notes", "Note", "json", "jsonschema", "{}"),
    ("/loose", "", "json", "", ""),
    ("/video", "foxglove.CompressedImage", "protobuf", "protobuf", "\x80"),
    ("/add/_service_event", "example/srv/Add_Event", "cdr", "ros2msg", "int64 a\n---\nint64 sum"),
    ("/go/_action/feedback", "example/action/Go_FeedbackMessage", "cdr", "unknown", ""),
    ("/letter", "std_msgs/msg/Char", "cdr", "ros2msg", "char data"),
    ("/cam", "Overlay", "json", "jsonschema", "{}"),
]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ros1": True},
        {"use_chunking": False},  # rosbag2's fastwrite
        {"compression": CompressionType.LZ4, "chunk_size": 1},
        {"index_types": IndexType.NONE, "use_statistics": False},
        {"index_types": IndexType.CHUNK},
        {"repeat_channels": False, "repeat_schemas": False},
        {"schema": ("unknown", "")},
        {"schema": ("ros2idl", "module sensor_msgs { @what ever };")},
    ],
    ids=str,
)
def test_a_valid_mcap_file_is_read_whatever_else_it_holds(tmp_path, options):
    assert read(write_mcap(tmp_path / "a.mcap", OTHERS, **options)) == WHOLE


@pytest.mark.parametrize("topic", ["", "/video"])
def test_pictures_in_another_encoding_are_refused_by_its_name(tmp_path, topic):
    path = write_mcap(tmp_path / "a.mcap", OTHERS[:3], count=1)
    if not topic:
        path.write_bytes(write_mcap(path, OTHERS[:3], count=1, use_chunking=False).read_bytes().replace(b"cdr", b"xml"))
    error = read(path, image=topic)[2]
    assert "/video (foxglove.CompressedImage, encoded as protobuf)" in error
    assert "damaged" not in error


def test_a_sqlite_bag_is_read_whatever_else_it_holds_and_whatever_it_is_called(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/cam": images()}, "sqlite3")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        for number, (topic, kind, encoding, form, text) in enumerate(OTHERS[3:6], start=5):
            database.execute("insert into topics values (?, ?, ?, ?, '', 'RIHS01_0')", (number, topic, kind, encoding))
            database.execute("insert into message_definitions values (?, ?, ?, ?, '')", (number, kind, form, text))
            database.execute("insert into messages values (?, ?, ?, x'00')", (100 + number, number, START_NS))
    for name in ("run1.bag", "run #2?.mcap", "100%25"):
        bag = bag.rename(tmp_path / name)
        assert (read(bag), recordings_in([tmp_path])) == (WHOLE, ([bag], []))


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_a_compressed_bag_is_read_with_or_without_its_metadata(tmp_path, mode):
    writer = rosbag2.Writer(bag := tmp_path / "bag", version=8)
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/cam", KIND, typestore=ROS2)
        for n, message in enumerate(images()):
            writer.write(connection, START_NS + n * PERIOD_NS, ROS2.serialize_cdr(message, KIND))
    assert read(bag) == read(next(bag.glob("*.db3*"))) == WHOLE


def test_a_detector_s_boxes_are_read_from_a_bag_that_has_no_definitions(tmp_path):
    def new(name, *fields, package="vision_msgs"):
        return known_types().types[f"{package}/msg/{name}"](*fields)

    point, turn = new("Point", 0, 0, 0, package="geometry_msgs"), new("Quaternion", 0, 0, 0, 1, package="geometry_msgs")
    pose = new(
        "PoseWithCovariance", new("Pose", point, turn, package="geometry_msgs"), np.zeros(36), package="geometry_msgs"
    )
    guess = new("ObjectHypothesisWithPose", new("ObjectHypothesis", "cup", 0.5), pose)
    box = new("BoundingBox2D", new("Pose2D", new("Point2D", 20, 30), 0), 10, 20)
    message = new("Detection2DArray", header(), [new("Detection2D", header(), [guess], box, "7")])
    file = next(write_bag(tmp_path / "bag", {"/cam": images([0])}, "sqlite3").glob("*.db3"))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("drop table message_definitions")
        for number, kind in ((8, message.__msgtype__), (9, "yolo_msgs/msg/DetectionArray")):
            database.execute("insert into topics values (?, ?, ?, 'cdr', '', '')", (number, f"/boxes{number}", kind))
            content = bytes(known_types().serialize_cdr(message, message.__msgtype__))
            database.execute("insert into messages values (?, ?, ?, ?)", (number, number, START_NS, content))
    with open_recording(file, BagTopics(detector="/boxes8")) as recording:
        assert next(recording.frames).detections(320, 240) == [("cup", (15, 20, 10, 20), 0.5)]
    assert "does not define yolo_msgs/msg/DetectionArray" in read(file, detector="/boxes9")[2]


def split_bag(folder, kind):
    """Three files of 12 frames, with the metadata of a recorder that has ended well."""
    bag, suffix = (
        write_bag(folder / "drive", {"/cam": images(range(3 * COUNT))}, kind),
        {"sqlite3": "db3"}.get(kind, kind),
    )
    (bag / f"drive.{suffix}").unlink()
    files = [bag / f"drive_{n}.{suffix}" for n in range(3)]
    for n, file in enumerate(files):
        part = write_bag(folder / str(n), {"/cam": images(range(n * COUNT, (n + 1) * COUNT))}, kind, first=n * COUNT)
        next(part.glob(f"*.{suffix}")).rename(file)
    text, names = (bag / "metadata.yaml").read_text(), "".join(f"  - {file.name}\n" for file in files)
    assert f"  - drive.{suffix}\n" in text
    (bag / "metadata.yaml").write_text(text.replace(f"  - drive.{suffix}\n", names))
    return bag, files


def cut(file, share=0.6, blank=False):
    os.truncate(file, int((size := file.stat().st_size) * share))
    if blank:
        os.truncate(file, size)


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
@pytest.mark.parametrize("metadata", ["whole", "empty", "missing"])
@pytest.mark.parametrize(("share", "blank", "least"), [(0.6, False, 6), (0.6, True, 4), (0, False, 0), (0, True, 0)])
def test_all_that_is_whole_is_read_and_the_rest_is_named(tmp_path, kind, metadata, share, blank, least):
    bag, files = split_bag(tmp_path, kind)
    cut(files[1], share, blank)
    if metadata != "whole":
        (bag / "metadata.yaml").unlink() if metadata == "missing" else cut(bag / "metadata.yaml", 0)
    numbers, _, error = read(bag)
    assert numbers == [*range(len(numbers) - COUNT), *range(2 * COUNT, 3 * COUNT)]
    assert len(numbers) >= 2 * COUNT + least
    assert [file.name in error for file in files] == [False, True, False]


def test_a_file_that_is_missing_is_named_and_one_that_the_metadata_lacks_is_read(tmp_path):
    bag, files = split_bag(tmp_path, "mcap")
    text = (bag / "metadata.yaml").read_text()
    (bag / "metadata.yaml").write_text(text.replace("  - drive_2.mcap\n", ""))
    assert read(bag) == ([*range(3 * COUNT)], "", "")
    (bag / "metadata.yaml").write_text(text)
    files[0].unlink()
    numbers, _, error = read(bag)
    assert (numbers, "drive_0.mcap is missing" in error) == ([*range(COUNT, 3 * COUNT)], True)


@pytest.mark.parametrize(("name", "is_kept"), [("drive_2_recovered.mcap", True), ("new.mcap", False)])
def test_a_repaired_file_counts_once(tmp_path, name, is_kept):
    bag, files = split_bag(tmp_path, "mcap")
    shutil.copy(files[2], bag / name)
    cut(files[2]) if is_kept else files[2].unlink()
    numbers, warnings, error = read(bag)
    assert (numbers, name in warnings, error) == ([*range(3 * COUNT)], True, "")


def test_a_bad_chunk_costs_only_its_own_frames(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", chunk_size=1, compression=CompressionType.NONE)
    with path.open("r+b") as file:
        file.seek(make_reader(file).get_summary().chunk_indexes[-4].chunk_start_offset + 5000)
        file.write(b"a bad sector")
    numbers, _, error = read(path)
    assert (numbers, "a.mcap: a chunk does not match its checksum" in error) == ([*range(8), 9, 10, 11], True)


@pytest.mark.parametrize("kind", ["ros1", "sqlite3"])
def test_a_bad_place_in_the_middle_leaves_what_comes_after_it(tmp_path, kind):
    bag = write_bag(tmp_path / "a.bag", {"/cam": images(range(3 * COUNT), ROS1 if kind == "ros1" else ROS2)}, kind)
    content = bytearray((file := next(bag.glob("*.db3")) if bag.is_dir() else bag).read_bytes())
    start = content.index(NOISE[COUNT].tobytes()[:50]) - 80  # in its header, as neither format has a checksum
    content[start : start + 8192] = bytes(8192)
    file.write_bytes(content)
    numbers, _, error = read(bag)
    assert (numbers[:10], numbers[-20:]) == ([*range(10)], [*range(16, 3 * COUNT)])
    assert "cut off or damaged" in error


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4, "file"])
def test_compressed_data_gives_what_came_before_the_cut(tmp_path, compression):
    path = write_mcap(
        tmp_path / "a.mcap", chunk_size=2**30, **{"compression": compression} if compression != "file" else {}
    )
    if compression == "file":
        (packed := tmp_path / "a.mcap.zstd").write_bytes(zstandard.compress(path.read_bytes()))
    cut(path := packed if compression == "file" else path)
    numbers, _, error = read(path)
    assert (numbers[:6], "cut off or damaged (a.mcap" in error) == ([*range(6)], True)


def test_what_is_only_in_sqlite_s_log_is_read(tmp_path):
    file = next(write_bag(tmp_path / "bag", {"/cam": images([0])}, "sqlite3").glob("*.db3"))
    with closing(sqlite3.connect(file)) as database:
        database.executescript("pragma journal_mode = wal; pragma wal_autocheckpoint = 0")
        for n, message in enumerate(images(range(1, COUNT)), start=1):
            with database:
                row = START_NS + n * PERIOD_NS, bytes(ROS2.serialize_cdr(message, KIND))
                database.execute("insert into messages (topic_id, timestamp, data) values (1, ?, ?)", row)
        crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    assert read(crashed / file.name) == WHOLE


@pytest.mark.parametrize("compression", [None, "LZ4"])
def test_a_ros_1_bag_whose_recorder_did_not_end_is_read(tmp_path, compression):
    writer = rosbag1.Writer(path := tmp_path / "run.bag")
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/cam", KIND, typestore=ROS1)
        for n, message in enumerate(images(store=ROS1)):
            writer.write(connection, START_NS + n * PERIOD_NS, ROS1.serialize_ros1(message, KIND))
    cut(shutil.copy(path, tmp_path / "run.orig.bag"))  # as `rosbag reindex` leaves it
    assert (recordings_in([tmp_path])[0], read(tmp_path)[::2]) == ([tmp_path], WHOLE[::2])
    numbers, _, error = read((tmp_path / "run.orig.bag").rename(tmp_path / "run.bag.active"))
    assert (numbers, "rosbag reindex" in error) == ([*range(5 if compression else 7)], True)
