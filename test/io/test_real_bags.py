"""Bags as robots record them: with companions that mislead, late frames, slow TF, and several robots."""

import json
from dataclasses import replace

import numpy as np
import pytest
import zstandard
from bags import START_NS, camera_info, header, image_message, pose_message, raw_message, samples, tf_message, write_bag
from rooms import MATRIX, quaternion, view, wall
from scenes import attention_command

from attention_nodes import AttentionError, Box
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

IMAGE, METRES, POSE = view(wall(0.5))
COUNT, LEVEL, DEPTH = 6, (0, 0, 0, 1), METRES[::8, ::8]


def stream(message, frame_id="eye", count=COUNT):
    return [replace(message, header=header(n, frame_id)) for n in range(count)]


def camera(prefix="/cam", frame_id="eye", count=COUNT, matrix=MATRIX):
    images, infos = (stream(one, frame_id, count) for one in (image_message(IMAGE, "jpeg"), camera_info(matrix)))
    return {f"{prefix}/color/image": images, f"{prefix}/color/camera_info": infos}


def depth(values=DEPTH, encoding="32FC1", frame_id="eye"):
    return stream(raw_message(values, encoding), frame_id)


def mounted(space="", x=0.0, frame_id="eye", turn=None, count=COUNT):
    return {
        f"{space}/tf": [tf_message("odom", "base", (x, 0, 0), LEVEL, n) for n in range(count)],
        f"{space}/tf_static": [tf_message("base", frame_id, (0, 0, 0), turn or quaternion(POSE))],
    }


def read(tmp_path, topics, late=(), **wanted):
    """Each frame's camera state, and all warnings."""
    tmp_path.mkdir(exist_ok=True)
    with open_recording(write_bag(tmp_path / "bag", topics, late=late), BagTopics(**wanted)) as recording:
        states, problems = zip(*(frame.camera(640, 480) for frame in recording.frames), strict=True)
        return states, " ".join([*recording.warnings, *(one for own in problems for one in own)])


@pytest.mark.parametrize(
    "topics",
    [
        {"/cam/confidence/map": depth(DEPTH * 21), "/cam/depth/registered": depth()},
        {"/cam/depth/image": depth(), "/aaa/depth/image": depth(DEPTH * 2)},
        {"/cam/depth/image": depth(frame_id="/eye")},
        {"/cam/depth/image": depth(encoding="32fc1")},
        {"/cam/depth/image": depth(DEPTH.astype(float), "64FC1")},
        {"/cam/depth/image": depth((DEPTH * 1000).round().astype(np.uint16), "mono16")},
    ],
)
def test_the_camera_s_own_depth_is_used_however_it_is_spelled(tmp_path, topics):
    states, warnings = read(tmp_path, camera() | topics)
    assert (states[-1].depth_within(Box(300, 220, 40, 40), 640), warnings) == (pytest.approx(2.0), "")


@pytest.mark.parametrize(
    ("topics", "words"),
    [
        (camera() | {"/cam/depth/a": depth(), "/cam/depth/b": depth()}, "of /cam/depth/a, /cam/depth/b, which"),
        (
            camera() | {"/cam/depth/image": depth(frame_id="depth_eye")},
            "not registered to the image, and has no CameraInfo",
        ),
        (camera("/robot1/cam") | {"/robot2/cam/depth/image": depth()}, "none seems to be this camera's"),
        (camera() | {"/cam/depth/image": depth(DEPTH * 1000)}, "seems to be in millimetres"),
        ({"/image": stream(image_message(IMAGE)), "/depth": depth()}, "there is no /camera_info"),
    ],
)
def test_depth_is_never_left_unused_in_silence(tmp_path, topics, words):
    states, warnings = read(tmp_path, topics)
    assert states[-1].depth is None
    assert words in warnings


def unregistered():
    """A sensor 10 cm to the right sees a post 1 m away straight ahead, which the camera sees 50 pixels to the right."""
    metres = np.full((100, 200), 2.0, np.float32)
    metres[:, 96:104] = 1.0
    lens = camera_info([[100, 0, 99.5], [0, 100, 49.5], [0, 0, 1]], (200, 100))
    return camera() | {
        "/cam/depth/image": depth(metres, frame_id="sensor"),
        "/cam/depth/camera_info": stream(lens, "sensor"),
        "/tf_static": [tf_message("eye", "sensor", (0.1, 0, 0), LEVEL)],
    }


def along_the_middle(state):
    return [round(state.depth_within(Box(x - 8, 232, 16, 16), 640), 2) for x in (280, 370, 420)]


def test_depth_that_is_not_registered_is_reprojected_unless_there_is_some_that_is(tmp_path):
    states, warnings = read(tmp_path / "a", topics := unregistered())
    assert (along_the_middle(states[0]), warnings) == ([2, 1, 2], "")
    assert along_the_middle(read(tmp_path / "b", topics | {"/cam/aligned": depth()})[0][0]) == [2, 2, 2]
    topics["/lens"] = topics.pop("/cam/depth/camera_info")
    assert along_the_middle(read(tmp_path / "c", topics, depth_info="/lens")[0][0]) == [2, 1, 2]


@pytest.mark.parametrize("named", ["", "/cam/depth/image"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"/cam/depth/camera_info": None}, "has no CameraInfo"),
        ({"/cam/depth/camera_info": stream(camera_info(MATRIX))}, "its CameraInfo is of 'eye'"),
        ({"/cam/depth/camera_info": stream(camera_info(MATRIX * 0), "sensor")}, "all zeros"),
        ({"/tf_static": None}, "TF does not join 'sensor' to 'eye'"),
    ],
)
def test_depth_of_another_frame_is_left_out_if_it_cannot_be_reprojected(tmp_path, change, words, named):
    states, warnings = read(
        tmp_path, {name: one for name, one in (unregistered() | change).items() if one}, depth=named
    )
    assert [one.depth for one in states] == [None] * COUNT
    assert words in warnings


def test_a_camera_with_no_depth_does_not_take_that_of_another_with_the_same_frame_id(tmp_path):
    topics = camera("/robot/head") | camera("/robot/wrist") | {"/robot/head/depth": depth()}
    assert read(tmp_path / "a", topics, image="/robot/head/color/image")[0][0].depth is not None
    assert read(tmp_path / "b", topics, image="/robot/wrist/color/image")[0][0].depth is None


def test_intrinsics_of_another_size_or_camera_are_named(tmp_path):
    assert (
        "principal point, (160, 120), does not fit" in read(tmp_path / "a", camera(matrix=MATRIX / [[2], [2], [1]]))[1]
    )
    swapped = camera() | {"/cam/color/camera_info": stream(camera_info(MATRIX), "other")}
    assert "CameraInfo is of 'other'" in read(tmp_path / "b", swapped)[1]


@pytest.mark.parametrize(("robot", "x"), [("/robot1", 1.0), ("/robot2", 2.0)])
def test_each_robot_has_its_own_tf(tmp_path, robot, x):
    topics = camera(f"{robot}/cam") | mounted("/robot1", 1.0) | mounted("/robot2", 2.0) | mounted("", 9.0)
    assert {one.pose[0, 3] for one in read(tmp_path, topics, fixed_frame="odom")[0]} == {x}


def test_an_impossible_transform_is_passed_over_as_in_tf2(tmp_path):
    topics = camera() | mounted(x=1.0)
    topics["/tf_static"] += [
        tf_message("base", "lidar", (0, 0, 0), (0, 0, 0, 0)),
        tf_message("eye", "eye", (5, 0, 0), LEVEL),
    ]
    topics["/tf"][3].transforms[0].transform.translation.x = np.nan
    states, warnings = read(tmp_path / "a", topics, fixed_frame="odom")
    assert ([one.pose[0, 3] for one in states], warnings) == ([1] * COUNT, "")
    assert (
        "pose of 'eye' is not finite"
        in read(tmp_path / "b", camera() | mounted(turn=(0, 0, 0, 0)), fixed_frame="odom")[1]
    )


def test_a_link_that_was_static_and_then_moves_is_followed_as_in_tf2(tmp_path):
    topics = camera() | mounted(x=1.0)
    topics["/tf_static"][0].transforms += tf_message("odom", "base", (9, 0, 0), LEVEL).transforms
    assert read(tmp_path, topics, fixed_frame="odom")[0][-1].pose[0, 3] == 1


def test_a_pose_is_not_interpolated_between_two_parents(tmp_path):
    links = [tf_message("odom", "base", (1, 0, 0), LEVEL, -0.5), tf_message("lift", "base", (0, 0, 0), LEVEL, 0.6)]
    topics = camera(count=1) | mounted() | {"/tf": links}
    assert read(tmp_path, topics, fixed_frame="odom")[0][0].pose[0, 3] == 1


def test_tf_that_belongs_to_no_camera_is_refused(tmp_path):
    with pytest.raises(AttentionError, match="several robots' TF"):
        read(tmp_path, camera() | mounted("/robot1") | mounted("/robot2"), fixed_frame="odom")


@pytest.mark.parametrize("frame_id", ["camera_link", "camera"])
def test_a_body_frame_gives_no_position(tmp_path, frame_id):
    topics = camera(frame_id=frame_id) | mounted(frame_id=frame_id, turn=LEVEL) | {"/depth": depth(frame_id=frame_id)}
    states, warnings = read(tmp_path, topics, fixed_frame="odom")
    assert (states[-1].pose, states[-1].depth) == (None, None)
    assert f"{frame_id!r} seems not to be an optical frame" in warnings


@pytest.mark.parametrize("period", [20, 40])
def test_a_slow_correction_is_held_but_stalled_odometry_is_not(tmp_path, period):
    topics = camera(count=60) | mounted(count=50)
    for n, message in enumerate(topics["/tf"]):
        message.transforms += tf_message("map", "odom", (3, 0, 0), LEVEL, n).transforms * (n % period == 0)
    states, warnings = read(tmp_path, topics, fixed_frame="map")
    assert [one.pose is not None and one.pose[0, 3] for one in states] == [3] * 50 + [False] * 10
    assert "no pose of 'base' near the image's time" in warnings


def moving(count, stamps=None):
    """At frame n, the depth is 1 + n / 100 m and the camera is at x = n. Poses come between the images."""
    stamps = stamps or range(count)
    topics = {
        "/cam/color/image": [image_message(IMAGE[::40, ::40], n=stamp) for stamp in stamps],
        "/cam/color/camera_info": stream(camera_info(MATRIX), count=count),
        "/cam/depth/image": [raw_message(DEPTH * 0 + 1 + n / 100, "32FC1", stamp) for n, stamp in enumerate(stamps)],
    }
    between = [(n - 0.5, stamp - 0.5) for n, stamp in enumerate([*stamps, stamps[-1] + 1])]
    topics["/pose"] = [pose_message((x, 0, 0), quaternion(POSE), stamp, "odom") for x, stamp in between]
    tf = [tf_message("odom", "base", (x, 0, 0), LEVEL, stamp) for x, stamp in between]
    return topics | mounted() | {"/tf": tf}


@pytest.mark.parametrize("seconds", [0.25, 3])
@pytest.mark.parametrize("topic", moving(1))
def test_whichever_topic_is_recorded_late_is_paired_by_its_stamps(tmp_path, topic, seconds):
    wanted = {"pose": "/pose"} if topic == "/pose" else {"fixed_frame": "odom"}
    states, warnings = read(tmp_path, moving(80), {topic: seconds}, **wanted)
    assert warnings == ""
    assert [one.depth[0, 0] for one in states] == pytest.approx(1 + np.arange(80) / 100)
    assert [one.pose[0, 3] for one in states] == pytest.approx(range(80))


def test_depth_is_paired_across_a_restart_of_the_clock(tmp_path):
    states, _ = read(tmp_path, moving(60, [*range(30)] * 2), {"/cam/depth/image": 0.25})
    assert [one.depth[0, 0] for one in states] == pytest.approx(1 + np.arange(60) / 100)


def test_the_camera_info_of_the_image_s_time_is_used(tmp_path):
    zoomed = MATRIX * [[2, 1, 1], [1, 2, 1], [1, 1, 1]]
    infos = stream(camera_info(MATRIX))[:3] + stream(camera_info(zoomed))[3:]
    states, _ = read(tmp_path, camera() | {"/cam/color/camera_info": infos}, {"/cam/color/image": 1})
    assert [one.calibration.fx for one in states] == [500] * 3 + [1000] * 3


@pytest.mark.parametrize("name", ["/cam/color/image/camera_info", "/lens"])
def test_a_simulator_s_camera_info_is_found_where_it_is_not_beside_the_image(tmp_path, name):
    topics = camera() | {"/other/info": stream(camera_info(MATRIX * 2), "other")}
    topics[name] = topics.pop("/cam/color/camera_info")
    assert read(tmp_path, topics)[0][0].calibration.fx == 500


def test_depth_in_the_camera_s_frame_with_a_field_of_view_of_its_own_is_reprojected(tmp_path):
    metres = np.full((120, 160), 2.0, np.float32)
    metres[:, 83:89] = 1.0  # from 0.05 to 0.15 rad to the right, where the camera has the pixels 345 to 395
    lens = camera_info([[60, 0, 79.5], [0, 60, 59.5], [0, 0, 1]], (160, 120))
    states, warnings = read(tmp_path, camera() | {"/cam/depth/image": depth(metres), "/cam/depth/camera_info": [lens]})
    assert (along_the_middle(states[0]), warnings) == ([2, 1, 2], "")


@pytest.mark.parametrize(
    ("own", "other", "sensor", "encoding", "has_depth"),
    [
        ("right_eye", "left_eye", "right_depth", "jpeg", True),
        ("left_eye", "right_eye", "right_depth", "jpeg", False),
        ("eye1", "eye2", "sensor", "jpeg", False),
        ("hand", "front", "front", "mono8", False),
        ("oak_rgb", "oak_right", "oak_right", "mono8", True),  # the other is of its own stereo pair
    ],
)
def test_a_neighbour_s_unregistered_depth_is_not_taken_where_the_topics_names_tie(
    tmp_path, own, other, sensor, encoding, has_depth
):
    topics = {name: stream(one[0], sensor) for name, one in unregistered().items() if "depth" in name}
    topics |= camera("/cam/a", own) | {"/cam/b/image": stream(image_message(IMAGE, encoding), other)}
    topics["/tf_static"] = [tf_message("base", name, (0, 0, 0), LEVEL) for name in (own, other, sensor)]
    states, warnings = read(tmp_path, topics, image="/cam/a/color/image")
    assert (states[-1].depth is not None, "none seems to be this camera's" not in warnings) == (has_depth, has_depth)


@pytest.mark.parametrize(
    ("topic", "named", "warning"),
    [
        ("/camera/image_raw", True, ""),
        ("/camera/image_raw", False, ""),
        ("/depth_camera/ir/image", False, ""),
        ("/depth_camera/image", True, "named as depth"),
    ],
)
@pytest.mark.parametrize("encoding", ["16UC1", "mono16"])
def test_a_camera_of_sixteen_bits_is_searched_whatever_its_name(tmp_path, topic, named, warning, encoding):
    grey = samples(IMAGE, "mono8")
    bag = write_bag(tmp_path / "bag", {topic: stream(raw_message(grey.astype(np.uint16) * 257, encoding))})
    with open_recording(bag, BagTopics(topic * named)) as recording:
        assert np.array_equal(next(recording.frames).load()[..., 0], grey)
        assert [warning in one for one in recording.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(("name", "named"), [("/cam/ir/range", True), ("/iris/range", False)])
def test_depth_is_used_though_its_name_sounds_like_infrared(tmp_path, name, named):
    topics = camera("/iris") | {name: depth((DEPTH * 1000).round().astype(np.uint16), "16UC1")}
    states, _ = read(tmp_path, topics, depth=name * named)
    assert states[-1].depth_within(Box(300, 220, 40, 40), 640) == pytest.approx(2.0)


def run(bag, memory, *options):
    result = attention_command("run", bag, "--memory", memory, "--profile", "lite", "--find", "cup", *options)
    return [[one["id"] for one in json.loads(line)["detections"]] for line in result.stdout.splitlines()], result.stderr


def test_a_late_frame_and_another_camera_s_frames_leave_the_track_alone(tmp_path, memory):
    topics = camera(count=16)
    images = topics["/cam/color/image"]
    images[10].header, images[12].header = header(8.9), header(12, "rear")
    ids, warnings = run(write_bag(tmp_path / "bag", topics), memory)
    assert ids[6:] == [[1]] * 9
    assert "frames of both 'eye' and 'rear'" in warnings


def test_a_late_frame_keeps_what_is_remembered_and_a_new_frame_id_ends_the_tracks(lite):
    lite.set_task({"cup": 2.0})
    for n in (*range(8), 6.9):
        glance = lite.step(IMAGE, START_NS / 1e9 + n / 20)
    assert [one.id for one in glance.detections] == [one.id for one in lite.where_is("cup")] == [1]
    assert lite.step(IMAGE, START_NS / 1e9 + 0.4, frame_id="rear").tracks == []


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_compressed_file_is_read_without_its_metadata(tmp_path, whole_folder):
    (plain,) = write_bag(tmp_path / "bag", camera()).glob("*.mcap")
    (folder := tmp_path / "packed").mkdir()
    (file := folder / "bag_0.mcap.zstd").write_bytes(zstandard.compress(plain.read_bytes()))
    with open_recording(folder if whole_folder else file, BagTopics()) as recording:
        assert len(list(recording.frames)) == COUNT
