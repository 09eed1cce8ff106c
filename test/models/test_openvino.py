"""OpenVINO finds what the CPU does. It needs onnxruntime-openvino in place of onnxruntime: see .ci/check_humble."""

import numpy as np
import pytest
from detectors import colour_detector
from photographs_by_words import CAT_AT, CUP_AT, wall
from scenes import CUP_ELSEWHERE, PLATE_ELSEWHERE, scene, teach_both

from attention_nodes import Attention
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones.providers import CPU, OPENVINO, installed_providers
from attention_nodes.models.open_vocabulary.detector import OwlDetector

pytestmark = pytest.mark.skipif(OPENVINO not in installed_providers(), reason="this ONNX Runtime has no OpenVINO")


def assert_same_finds(attentions, image, labels):
    own, usual = (sorted(one.look(image).detections, key=lambda found: found.label) for one in attentions)
    assert [one.label for one in own] == [one.label for one in usual] == labels
    for one, other in zip(own, usual, strict=True):
        assert (one.box, one.score) == (pytest.approx(other.box, abs=4), pytest.approx(other.score, abs=0.05))


def test_what_was_taught_on_the_cpu_is_found(tmp_path):
    (usual := teach_both(Attention(memory=tmp_path))).set_task({"cup": 2.0, "plate": 2.0})
    (own := Attention(memory=tmp_path, provider=OPENVINO)).set_task({"cup": 2.0, "plate": 2.0})
    assert_same_finds((own, usual), scene(1, cup=CUP_ELSEWHERE, plate=PLATE_ELSEWHERE), ["cup", "plate"])


def test_phrases_get_the_same_boxes_and_scores():
    def best(provider):
        detector = OwlDetector(Settings("open", provider=provider))
        regions = detector.regions(wall(cup=CUP_AT, cat=CAT_AT))
        logits = regions.logits(np.array([detector.query(text) for text in ("cup", "cat")]))
        return regions.boxes[logits.argmax(axis=0)], logits.max(axis=0)

    (usual_boxes, usual_logits), (boxes, logits) = best(CPU), best(OPENVINO)
    assert (boxes, logits) == (pytest.approx(usual_boxes, abs=8), pytest.approx(usual_logits, abs=0.4))


def test_the_user_s_detector_gives_the_same_boxes(tmp_path):
    colour_detector(file := tmp_path / "mine.onnx", ["ball"])
    (image := np.full((240, 320, 3), 128, np.uint8))[100:160, 60:120] = 0, 0, 255
    attentions = [Attention("lite", detector=str(file), provider=one) for one in (OPENVINO, CPU)]
    assert_same_finds(attentions, image, ["ball"])
