"""Camera messages: every encoding, depth, calibration and poses."""

import itertools
import re
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from bags import ROS1, camera_info, compressed_message, header, image_message, pose_message, raw_message, samples
from rooms import MATRIX
from scenes import CUP_BOX, scene

from attention_nodes import AttentionError, Calibration
from attention_nodes.io.ros_messages.camera_info import calibration_from, camera_info_beside
from attention_nodes.io.ros_messages.images import ENCODINGS, decode_depth, decode_image, normalised
from attention_nodes.io.ros_messages.poses import Timeline
from attention_nodes.io.ros_messages.synchroniser import Synchroniser

IMAGE = scene(0, cup=CUP_BOX)
GREY = cv2.cvtColor(samples(IMAGE, "mono8"), cv2.COLOR_GRAY2BGR)
RAW, JPEG = image_message(IMAGE), image_message(IMAGE, "jpeg")
MILLIMETRES = np.arange(48 * 64, dtype=np.uint16).reshape(48, 64)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (5, True)])
def test_every_encoding_gives_the_same_picture(encoding, padding, big_endian):
    decoded = decode_image(image_message(IMAGE, encoding, padding=padding, big_endian=big_endian))
    error = cv2.absdiff(decoded, GREY if encoding.startswith(("mono", "8UC1", "16UC1")) else IMAGE)
    if encoding.startswith(("bayer", "yu", "uy", "nv")):  # colour has a lower resolution
        assert error.mean() < 2
    else:
        assert error.max() == 0


@pytest.mark.parametrize(
    ("values", "image_format", "codec", "expected"),
    [
        (IMAGE, "rgb8; jpeg compressed bgr8", "jpg", IMAGE),
        (IMAGE[..., ::-1], "bgr8; jpeg compressed rgb8", "jpg", IMAGE),
        (IMAGE, "jpeg", "jpg", IMAGE),
        (IMAGE, "", "png", IMAGE),
        (samples(IMAGE, "bgra8"), "rgba8; png compressed bgra8", "png", IMAGE),
        (samples(IMAGE, "bgr16"), "rgb16; tiff compressed bgr16", "tiff", IMAGE),
        (IMAGE[..., ::-1], "rgb8; tiff compressed ", "tiff", IMAGE),
        (IMAGE, "bgr8; tiff compressed ", "tiff", IMAGE),
        (samples(IMAGE, "mono8"), "bayer_rggb8; jpeg compressed mono8", "jpg", GREY),
        (samples(IMAGE, "mono8"), "mono8; jpeg compressed ", "jpg", GREY),
        (samples(IMAGE, "mono16"), "mono16; png compressed ", "png", GREY),
        (samples(IMAGE, "bayer_grbg8"), "bayer_grbg8; png compressed ", "png", IMAGE),
    ],
)
def test_compressed_formats(values, image_format, codec, expected):
    assert cv2.absdiff(decode_image(compressed_message(values, image_format, codec)), expected).mean() < 4


@pytest.mark.parametrize(("encoding", "bits"), [("mono16", 10), ("mono16", 14), ("rgb16", 12), ("bayer_rggb16", 12)])
def test_a_sensor_of_fewer_bits_gives_the_same_picture(encoding, bits):
    whole, part = (decode_image(raw_message(samples(IMAGE, encoding) >> 16 - n, encoding)) for n in (16, bits))
    assert cv2.absdiff(whole, part).max() <= 2


@pytest.mark.parametrize("encoding", ["mono16", "16UC1"])
def test_a_thermal_camera_s_narrow_range_is_stretched(encoding):
    message = normalised(raw_message(samples(IMAGE, "mono8").astype(np.uint16) + 7800, encoding), 1)
    stretched = cv2.normalize(GREY, None, 0, 255, cv2.NORM_MINMAX)
    assert cv2.absdiff(decode_image(message), stretched).mean() < 15


def rvl(values):
    """Written a value at a time, from Wilson's description."""
    numbers, last, nibbles = [], 0, []
    for zeros, others in re.findall("(0*)(1*)", "".join("01"[bool(one)] for one in values.ravel()))[:-1]:
        numbers.append([len(zeros), len(others)])
    valid, flat = iter(values[values > 0].tolist()), []
    for counts in numbers:
        flat += counts
        for value in itertools.islice(valid, counts[1]):
            step, last = (value - last + 2**15) % 2**16 - 2**15, value
            flat.append(2 * step if step >= 0 else -2 * step - 1)
    for number in flat:
        digits = [int(digit) for digit in f"{number:o}"[::-1]]
        nibbles += [digit + 8 for digit in digits[:-1]] + digits[-1:]
    words = bytes.fromhex("".join(f"{one:x}" for one in nibbles + [0] * (-len(nibbles) % 8)))
    payload = bytes(12) + struct.pack("<II", *values.shape[::-1]) + np.frombuffer(words, ">u4").astype("<u4").tobytes()
    return replace(JPEG, format="16UC1; compressedDepth rvl", data=np.frombuffer(payload, np.uint8))


@pytest.mark.parametrize("valid_share", [0, 0.5, 1])
def test_rvl_depth(valid_share):
    random = np.random.default_rng(0)
    values = random.integers(1, 2**16, (24, 32), np.uint16) * (random.random((24, 32)) < valid_share)
    message = rvl(values)
    assert np.array_equal(decode_depth(message), values)
    with pytest.raises(AttentionError, match="cannot be decoded"):
        decode_depth(replace(message, data=message.data[:-4]))


@pytest.mark.parametrize(
    "message",
    [
        raw_message(MILLIMETRES, "16UC1", padding=3, big_endian=True),
        compressed_message(MILLIMETRES, "16UC1; png compressed "),
        compressed_message(MILLIMETRES, "16UC1; compressedDepth", prefix=bytes(range(12))),
        compressed_message(MILLIMETRES, "16UC1; compressedDepth png", prefix=bytes(12)),
    ],
)
def test_depth_in_millimetres(message):
    assert np.array_equal(decode_depth(message), MILLIMETRES)


def test_depth_in_metres():
    metres = np.array([[0.5, np.nan], [2.0, 7.0]], np.float32)
    np.testing.assert_equal(decode_depth(raw_message(metres, "32FC1", big_endian=True)), metres)
    inverse = np.nan_to_num(10100 / metres - 1009).astype(np.uint16)
    message = compressed_message(inverse, "32FC1; compressedDepth png", prefix=struct.pack("<iff", 0, 10100, -1009))
    np.testing.assert_allclose(decode_depth(message), metres, rtol=1e-3)


@pytest.mark.parametrize(
    ("decode", "message", "words"),
    [
        (decode_image, replace(RAW, data=RAW.data[:1000]), "1000 bytes, but its header says 640x480"),
        (decode_image, replace(RAW, step=640), "rows of 640 bytes"),
        (decode_image, replace(RAW, width=0), "0x480"),
        (decode_image, replace(RAW, width=2**20, height=2**20), "the limit is"),
        (decode_image, replace(RAW, encoding="hsv8"), "'hsv8'; set the camera to one of bgr8"),
        (decode_image, replace(RAW, encoding="32FC1"), "is depth"),
        (decode_image, replace(JPEG, data=JPEG.data[:0]), "cannot be decoded"),
        (decode_image, replace(JPEG, data=JPEG.data[:100]), "cannot be decoded"),
        (decode_depth, RAW, "16UC1 or 32FC1"),
        (decode_depth, replace(JPEG, format="16UC1; compressedDepth rvl"), "RVL depth cannot be decoded"),
        (decode_depth, replace(JPEG, format="16UC1; jpeg compressed"), "lost the distances"),
    ],
)
def test_a_bad_message_is_explained(decode, message, words):
    with pytest.raises(AttentionError, match=words):
        decode(message)


PROJECTION = np.array([[450.0, 0, 310, 0], [0, 450, 230, 0], [0, 0, 1, 0]])
LENS = (0.1, 0.2, 0, 0, 0)


@pytest.mark.parametrize(
    ("info", "topic", "size", "expected"),
    [
        (camera_info(np.zeros(9)), "/image", (640, 480), Calibration()),
        (
            camera_info(MATRIX, d=LENS, p=PROJECTION),
            "/director/image_raw",
            (640, 480),
            Calibration(500, 500, 319.5, 239.5, LENS),
        ),
        (camera_info(MATRIX, d=LENS, p=PROJECTION), "/image_rect_color", (640, 480), Calibration(450, 450, 310, 230)),
        (
            camera_info(MATRIX, binning=2, roi=(100, 40, 200, 400)),
            "/image",
            (200, 100),
            Calibration(250, 250, 109.75, 99.75),
        ),
        (camera_info(MATRIX, store=ROS1), "/image", (320, 240), Calibration(250, 250, 159.75, 119.75)),
        (
            camera_info(MATRIX, d=LENS[:4], model="equidistant"),
            "/image",
            (640, 480),
            Calibration(500, 500, 319.5, 239.5, LENS[:4], True),
        ),
    ],
)
def test_camera_info(info, topic, size, expected):
    assert calibration_from(info, topic, *size) == expected


PROJECTION, PLAIN = np.column_stack([MATRIX, np.zeros(3)]), Calibration(500, 500, 319.5, 239.5)
STALE = np.array([[277.0, 0, 160, 0], [0, 277, 120, 0], [0, 0, 1, 0]])  # Gazebo's default, whatever the size


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        (camera_info(MATRIX * 0, p=PROJECTION), PLAIN),
        (camera_info(np.eye(3), p=PROJECTION), PLAIN),
        (camera_info(STALE[:, :3], p=PROJECTION), PLAIN),
        (camera_info(MATRIX, p=STALE), PLAIN),
        (camera_info(np.eye(3), p=np.eye(3, 4)), Calibration()),
        (camera_info(MATRIX.T), PLAIN),
        (camera_info(MATRIX, size=(0, 0)), PLAIN),
        (camera_info(MATRIX, size=(480, 640)), PLAIN),
        (camera_info(MATRIX, roi=(160, 120, 240, 320)), PLAIN),
        (camera_info(MATRIX, d=[0] * 19, model="pinhole"), PLAIN),
        (camera_info(MATRIX, d=[0.1, 0.2], model="Brown Conrady"), replace(PLAIN, distortion=(0.1, 0.2, 0, 0))),
        (
            camera_info(MATRIX, d=[0.1, 0.2, 0.3, 0.4, 0], model="equidistant"),
            replace(PLAIN, distortion=(0.1, 0.2, 0.3, 0.4), fisheye=True),
        ),
    ],
)
@pytest.mark.parametrize("topic", ["/image_raw", "/image_rect"])
def test_camera_info_as_simulators_and_drivers_fill_it(info, expected, topic):
    assert calibration_from(info, topic, 640, 480) == expected


@pytest.mark.parametrize(
    ("stamp_of_depth", "words"),
    [
        (lambda n: n - 5, "arrives too late, about 0.2 s after its image"),
        (lambda n: n - 1000, "give both one clock"),
        (lambda n: n + 1000, "give both one clock"),
        (lambda n: n if n % 5 == 0 else None, "comes less often than the images"),
        (lambda n: n if n < 10 else None, "has stopped"),
    ],
)
def test_depth_that_cannot_be_paired_live_is_given_its_real_cause(stamp_of_depth, words):
    (synchroniser := Synchroniser()).set_info(camera_info(MATRIX))
    for n in range(19):
        if (stamp := stamp_of_depth(n)) is not None:
            synchroniser.depths.add(raw_message(MILLIMETRES, "16UC1", stamp))
        state, problems = synchroniser.state("/image", header(n), 640, 480)
    assert (state.depth, [words in one for one in problems]) == (None, [True])


def test_a_bag_s_fast_poses_outlast_the_wait_for_a_late_topic():
    live, recorded = Timeline(20), Timeline(20, kept_ns=10**9)
    for n in np.arange(0, 40, 0.1):
        for line in (live, recorded):
            line.add(pose_message((0, 0, 0), (0, 0, 0, 1), n))
    assert (live.count, recorded.count) == (20, 200)


def test_camera_info_is_the_image_s_sibling():
    assert {camera_info_beside(topic) for topic in ("/a/image", "/a/image/compressed")} == {"/a/camera_info"}


def test_a_pose_is_taken_at_the_image_s_stamp_and_what_is_faulty_is_left_out():
    synchroniser = Synchroniser()
    synchroniser.poses.add(pose_message((0, 0, 0), (0, 0, 0, 1), n=0))
    synchroniser.poses.add(pose_message((4, 0, 0), (0, 0, 0.5**0.5, 0.5**0.5), n=4))
    synchroniser.depths.add(raw_message(MILLIMETRES, "16UC1", n=1))
    assert "need a calibrated CameraInfo" in synchroniser.state("/image", header(1), 640, 480)[1][0]
    synchroniser.set_info(camera_info(MATRIX))
    state, problems = synchroniser.state("/image", header(1), 640, 480)
    assert (problems, state.fixed_frame, state.depth.shape) == ([], "map", (48, 64))
    assert pytest.approx(np.array([[np.cos(np.pi / 8), np.sin(np.pi / 8), 0], [1, 0, 0]])) == state.pose[:3, [0, 3]].T
    assert "is in 'eye' and the image in 'other'" in synchroniser.state("/image", header(1, "other"), 640, 480)[1][1]
    state, problems = synchroniser.state("/image", header(9), 640, 480)
    assert (state.calibration.fx, state.depth, state.pose, len(problems)) == (500, None, None, 2)
    assert "is for 640x480 and the image is 640x360" in synchroniser.state("/image", header(1), 640, 360)[1][0]
