"""The converted networks against numbers from their makers' own implementations.

DINOv2's are the output of its ninth block, after the final layer normalisation.
"""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from attention_nodes.models.backbones import dino, resnet, runtime, weights
from attention_nodes.models.backbones.transformer import as_patches

REFERENCES = json.loads((Path(__file__).parents[1] / "fixtures/backbone_references.json").read_text())
LEAST_CORRELATION = {"float32": 0.999, "int8": 0.97}


def pattern(side):
    """A red disc before green stripes and a blue slope, in BGR."""
    y, x = np.indices((side, side))
    red = np.where((x - 0.4 * side) ** 2 + (y - 0.55 * side) ** 2 < (0.27 * side) ** 2, 235, 40 + x * 60 // side)
    return np.dstack([200 - y * 170 // side, 60 + (x + 2 * y) // 9 % 2 * 90, red]).astype(np.uint8)


@functools.cache
def session(source, precision):
    tensors = weights._tensors(Path(hf_hub_download(source.repository, "model.safetensors")))
    return runtime.open_session(source.convert(tensors, precision == "int8"))


def answers(precision, picture):
    convolutional, transformer = (session(source, precision) for source in (weights.RESNET, weights.DINO))
    layer2, layer3 = convolutional.run(None, {runtime.INPUT: resnet.as_input(picture(256)[None])})
    tokens = transformer.run(None, {runtime.INPUT: as_patches(picture(84), dino.PATCH)})[0][0, 0]
    return {
        "resnet18 layer2": layer2[0, 12:20, 12:20].mean(axis=(0, 1))[:64],
        "resnet18 layer3": layer3[0, 7:9, 7:9].mean(axis=(0, 1))[:64],
        "dinov2 class token": tokens[0, :64],
        "dinov2 patch 20": tokens[21, :64],
    }


def correlations(precision, picture):
    return {name: np.corrcoef(own, REFERENCES[name])[0, 1] for name, own in answers(precision, picture).items()}


def test_float32_gives_upstream_s_numbers():
    for name, own in answers("float32", pattern).items():
        share = 0.06 if "dinov2" in name else 0.002  # DINOv2's graph approximates the GELU
        assert own == pytest.approx(REFERENCES[name], abs=share * np.std(REFERENCES[name])), name


@pytest.mark.parametrize("precision", LEAST_CORRELATION)
def test_the_networks_follow_upstream_and_would_not_with_red_and_blue_swapped(precision):
    swapped = correlations(precision, lambda side: pattern(side)[..., ::-1])
    for name, right in correlations(precision, pattern).items():
        assert right > LEAST_CORRELATION[precision], name
        assert swapped[name] < LEAST_CORRELATION[precision] or "class token" in name, name  # it all but ignores colour
