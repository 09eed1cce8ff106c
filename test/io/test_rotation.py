"""Photographs and videos that are stored on their side, which the versions of the libraries turn differently."""

import json
import struct

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import CUP_BOX, scene, sideways_jpeg, write_video

from attention_nodes import AttentionError
from attention_nodes.io.datasets.labels import read_examples
from attention_nodes.io.pictures import picture_size, read_picture
from attention_nodes.io.recordings.recording import BagTopics
from attention_nodes.io.recordings.sources import open_recording

IMAGE = scene(0, cup=CUP_BOX)
# What is stored under each EXIF orientation, from the standard's table of where row 0 and column 0 are seen.
STORED = {
    1: IMAGE,
    2: IMAGE[:, ::-1],
    3: IMAGE[::-1, ::-1],
    4: IMAGE[::-1],
    5: IMAGE.swapaxes(0, 1),
    6: IMAGE[:, ::-1].swapaxes(0, 1),
    7: IMAGE[::-1, ::-1].swapaxes(0, 1),
    8: IMAGE[::-1].swapaxes(0, 1),
}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_picture_and_its_size_are_upright(tmp_path, suffix):
    for orientation, stored in STORED.items():
        (exif := Image.Exif())[0x112] = orientation
        tag = {"tiffinfo": {0x112: orientation}} if suffix == ".tif" else {"exif": exif.tobytes()}
        Image.fromarray(stored[..., ::-1].copy()).save(path := tmp_path / f"a{suffix}", method=0, **tag)
        assert picture_size(path) == (640, 480), orientation
        assert cv2.absdiff(read_picture(path), IMAGE).mean() < 4, orientation


def test_a_picture_of_twelve_bits_in_sixteen_is_scaled_as_a_camera_s_is(tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.png"), values := IMAGE[..., 0].astype(np.uint16) * 16)
    assert np.array_equal(read_picture(path, cv2.IMREAD_UNCHANGED), values)
    assert cv2.absdiff(read_picture(path), IMAGE[..., [0, 0, 0]]).max() <= 1


@pytest.mark.parametrize(
    ("contributor", "fields", "box"),
    [
        ("Label Studio", {"bbox": CUP_BOX, "segmentation": []}, CUP_BOX),
        (
            "Label Studio",
            {"bbox": [75, 160, 36, 80], "segmentation": [[75, 160, 111, 160, 111, 240, 75, 240]]},
            CUP_BOX,
        ),
        ("", {"bbox": (500, 100, 100, 50)}, (500, 100, 100, 50)),  # it fits only the upright picture
    ],
)
def test_labels_that_state_the_stored_size_of_an_upright_photograph(tmp_path, contributor, fields, box):
    (tmp_path / "a.jpg").write_bytes(sideways_jpeg(IMAGE))
    document = {
        "info": {"contributor": contributor},
        "images": [{"id": 0, "file_name": "a.jpg", "width": 480, "height": 640}],
        "categories": [{"id": 0, "name": "cup"}],
        "annotations": [{"image_id": 0, "category_id": 0, **fields}],
    }
    (path := tmp_path / "result.json").write_text(json.dumps(document))
    image, boxes, _ = read_examples(path)[0].shown()
    assert (cv2.absdiff(image, IMAGE).mean() < 4, boxes) == (True, [pytest.approx(box)])


@pytest.mark.parametrize(
    ("orientation", "matrix"),  # a phone that is held upright writes 6
    [
        (1, (1, 0, 0, 1)),
        (6, (0, 1, -1, 0)),
        (3, (-1, 0, 0, -1)),
        (8, (0, -1, 1, 0)),
        (2, (-1, 0, 0, 1)),
        (5, (0, 1, 1, 0)),
    ],
)
def test_a_video_is_upright(tmp_path, orientation, matrix):
    path = write_video(tmp_path / "a.mp4", [STORED[orientation].copy()] * 2, "mp4v")
    content = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    with open_recording(path, BagTopics()) as recording:
        assert [cv2.absdiff(frame.load(), IMAGE).mean() < 5 for frame in recording.frames] == [True] * 2


def test_a_video_whose_recorder_did_not_end_is_called_so(tmp_path):
    path = write_video(tmp_path / "a.mp4", [IMAGE] * 2, "mp4v")
    path.write_bytes((content := path.read_bytes())[: content.rindex(b"moov") - 100])
    with pytest.raises(AttentionError, match="cut off before its index"), open_recording(path, BagTopics()):
        pass
