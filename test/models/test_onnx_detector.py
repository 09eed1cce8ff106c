"""Each kind of export that Ultralytics makes gives the same boxes, and anything else is refused."""

import cv2
import numpy as np
import onnx
import pytest
from detectors import colour_detector

from attention_nodes import AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.models.external.onnx_detector import OnnxDetector, onnx_labels

NAMES = ("tomato", "lime's leaf", "plum")
RED, GREEN = (40, 60, 120, 80), (300, 160, 60, 100)


def picture(width=400, height=300):
    image = np.full((height, width, 3), 90, np.uint8)
    image[60:140, 40:160], image[160:260, 300:360] = (20, 20, 220), (20, 220, 20)
    return image


@pytest.mark.parametrize("shape", [(400, 300), (380, 600)])
@pytest.mark.parametrize(
    "export",
    [
        {},
        {"size": (128, 192)},
        {"dynamic": True},
        {"batch": 3},
        {"half": True},
        {"task": "segment"},
        {"task": "pose"},
        {"head": "v5"},
        {"head": "v5", "task": "segment"},
        {"head": "end2end"},
        {"head": "end2end", "task": "pose"},
        {"head": "rtdetr"},
        {"head": "old rtdetr"},
    ],
    ids=str,
)
def test_every_export_gives_each_thing_once_in_the_images_pixels(tmp_path, export, shape):
    detector = OnnxDetector(colour_detector(tmp_path / "a.onnx", NAMES, **export), Settings())
    found = sorted(detector.detect(picture(*shape)), reverse=True)
    assert [label for label, _, _ in found] == [*NAMES[:2]]
    assert np.array([box for _, box, _ in found]) == pytest.approx(np.array([RED, GREEN]), abs=5)
    assert [score for _, _, score in found] == pytest.approx([0.9, 0.9], abs=0.01)
    assert detector.detect(np.zeros((1, 700, 3), np.uint8)) == []


@pytest.mark.parametrize(("head", "classes"), [("v5", 1), ("old rtdetr", 2), ("rtdetr", 2), ("end2end", 1), ("v8", 2)])
def test_heads_whose_rows_are_all_six_long_are_told_apart(tmp_path, head, classes):
    path = colour_detector(tmp_path / "a.onnx", NAMES[:classes], head)
    found = {label: box for label, box, _ in OnnxDetector(path, Settings()).detect(picture())}
    assert onnx_labels(path) == NAMES[:classes] == tuple(sorted(found, reverse=True))
    assert found["tomato"] == pytest.approx(RED, abs=5)


def test_several_things_of_one_class_are_all_found(tmp_path):
    image = cv2.circle(picture(), (120, 220), 40, (0, 0, 255), -1)
    found = OnnxDetector(colour_detector(tmp_path / "a.onnx", NAMES[:1]), Settings()).detect(image)
    assert np.array(sorted(box for _, box, _ in found)) == pytest.approx(np.array([RED, (80, 180, 80, 80)]), abs=5)


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"task": "obb", "names": "{0: 'a'}"}, "its task is 'obb'"),
        ({"task": "classify", "names": "{0: 'a'}"}, "its task is 'classify'"),
        ({}, "no `names`"),
        ({"names": "{0: 'a'}"}, "is no boxes of 1 classes"),
        ({"names": "a b"}, "does not run"),
    ],
)
def test_a_model_of_another_kind_is_refused(tmp_path, metadata, words):
    model = onnx.load(path := colour_detector(tmp_path / "a.onnx", NAMES))
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    with pytest.raises(AttentionError, match=f"a.onnx.*{words}.*yolo export"):
        onnx_labels(path)


def test_a_file_that_is_missing_or_no_model_is_refused(tmp_path):
    with pytest.raises(AttentionError, match="cannot be read"):
        onnx_labels(tmp_path / "a.onnx")
    (tmp_path / "a.onnx").write_bytes(b"PK\x03\x04 weights of PyTorch")
    with pytest.raises(AttentionError, match="does not run"):
        onnx_labels(tmp_path / "a.onnx")
