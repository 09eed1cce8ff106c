"""The converted OWL-ViT against numbers from the transformers library's, in float32; and SigLIP 2."""

import os

import cv2
import numpy as np
import pytest
from photographs_by_words import COFFEE, MOTORCYCLE, WORKSHOP
from scenes import attention_command

from attention_nodes import Attention, AttentionError, Box
from attention_nodes.core.files import cache_folder
from attention_nodes.core.phrases import COLOURS
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import weights


def test_tokens_are_upstreams(detector):
    assert detector.tokenizer.ids("Rubik's cube") == [49406, 27856, 330, 568, 11353, 49407]
    assert detector.tokenizer.ids("café crème 2x") == [49406, 15304, 1075, 12138, 614, 273, 343, 49407]


def test_scores_and_boxes_are_upstreams_but_for_rounding(detector):
    regions = detector.regions_as_given(COFFEE[:384, :576])
    texts = ("a photo of a cup", "spoon", "giraffe")
    logits = regions.logits(np.array([detector.embedding(detector.tokenizer.ids(text)) for text in texts]))
    assert logits[[101, 137, 116], [0, 1, 2]] == pytest.approx([-1.06, -2.89, -6.18], abs=0.6)
    assert logits[:, 0].argmax() == 101
    middles_and_sizes = regions.boxes + np.pad(regions.boxes[:, 2:] / 2, [(0, 0), (0, 2)])
    assert middles_and_sizes[101] == pytest.approx([0.5225, 0.3592, 0.4809, 0.6675], abs=0.03)
    assert middles_and_sizes[137] == pytest.approx([0.6303, 0.6846, 0.2019, 0.4820], abs=0.05)


def test_a_hub_that_cannot_be_reached_is_named_with_the_remedies(tmp_path):
    Attention()  # the weights of `deep` are there
    (cache := tmp_path / "task_attention").mkdir()
    for source in (weights.RESNET, weights.DINO):
        source.prepared(cache).symlink_to(source.prepared(cache_folder()))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path)}
    result = attention_command("prepare", "--profile", "open", env=os.environ | offline)
    assert result.returncode == 1
    assert "google/owlvit-base-patch32, could not be downloaded" in result.stderr
    assert "`deep` profile" in result.stderr
    with pytest.raises(AttentionError, match="attention prepare --profile open"):
        Attention("open", weights=cache)


@pytest.mark.usefixtures("detector")
def test_a_prepared_folder_needs_no_network(tmp_path):
    (folder := tmp_path / "copy").mkdir()
    for file in weights.prepare(None, "open").glob("*.zip"):
        (folder / file.name).symlink_to(file)
    cv2.imwrite(str(picture := tmp_path / "coffee.png"), COFFEE)
    options = "--profile", "open", "--weights", folder, "--find", "the cup"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    assert "the cup in 1" in attention_command("run", picture, *options, env=os.environ | offline).stderr


def test_the_checker_knows_things_and_colours_and_keeps_its_words_on_disk(detector):
    checker, names = detector.checker, list(detector.everyday_things)
    cup, motorcycle = checker.embedding(COFFEE, Box(170, 15, 250, 290)), checker.embedding(WORKSHOP, Box(*MOTORCYCLE))
    assert names[(checker.everyday @ motorcycle).argmax()] == "motorcycle"
    assert COLOURS[(checker.colours @ motorcycle).argmax()] == "red"
    assert checker.query("espresso") @ cup > checker.query("milkshake") @ cup + 3
    assert isinstance(weights.mapped(weights.SIGLIP_WORDS, Settings("open")), np.memmap)
