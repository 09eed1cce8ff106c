"""The deep profile's model, from the real weights."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from scenes import attention_command
from skimage import data

from attention_nodes import Attention, AttentionError
from attention_nodes.models.backbones import dino, network, resnet, runtime, weights

RESNET, DINO = weights._SOURCES


def original(source):
    return Path(hf_hub_download(source.repository, "model.safetensors"))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    assert attention_command("prepare", "--weights", folder).returncode == 0
    return folder


def run_offline(tmp_path, *options):
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    return attention_command("run", Path(data.data_dir, "coffee.png"), *options, env=os.environ | empty)


def test_without_weights_the_error_names_both_remedies_and_lite_works(tmp_path):
    result = run_offline(tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "attention prepare" in result.stderr
    assert "`lite`" in result.stderr
    assert run_offline(tmp_path, "--profile", "lite").returncode == 0


def test_a_copied_folder_needs_no_network(prepared, tmp_path):
    assert run_offline(tmp_path, "--weights", shutil.copytree(prepared, tmp_path / "copy")).returncode == 0


def test_a_folder_with_the_original_weights_needs_no_network(tmp_path):
    (folder := tmp_path / "original").mkdir()
    for source in (RESNET, DINO):
        shutil.copy(original(source), folder / f"{source.name}.safetensors")
    assert run_offline(tmp_path, "--weights", folder).returncode == 0
    assert sorted(path.name for path in folder.iterdir()) == ["dinov2.safetensors", "resnet18.safetensors"]


def test_a_model_that_was_cut_short_is_refused_and_prepare_mends_it(prepared, tmp_path):
    folder = shutil.copytree(prepared, tmp_path / "copy")
    os.truncate(RESNET.prepared(folder), 1000)
    with pytest.raises(AttentionError, match="undamaged"):
        Attention(weights=folder)
    assert weights._intact(RESNET, weights.prepare(folder)).model == weights._intact(RESNET, prepared).model


def test_other_weights_are_refused(tmp_path):
    RESNET.original(tmp_path).write_bytes(b"something else")
    with pytest.raises(AttentionError, match="is damaged or is not"):
        weights.prepare(tmp_path)


def test_int8_that_disagrees_with_float32_is_refused(monkeypatch, prepared):
    monkeypatch.setattr(resnet, "LARGEST_WEIGHT", 255)  # overflows, as sums do on a processor that saturates
    spoilt = resnet.resnet_model(weights._read_tensors(RESNET, original(RESNET)), True)
    with pytest.raises(AttentionError, match="agrees with float32 to only"):
        network.checked_session(replace(weights._intact(RESNET, prepared), model=spoilt), 1, "CPUExecutionProvider")


def test_a_provider_that_is_not_there_is_named():
    with pytest.raises(AttentionError, match=r"no provider 'Abacus'.*CPUExecutionProvider"):
        Attention(provider="Abacus")


def plain_resnet(tensors, rgb):
    """ResNet-18 to layer3 as it is defined, with nothing folded, rearranged or rounded."""

    def windows(x, size, stride):
        padded = np.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
        return np.lib.stride_tricks.sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]

    def layer(x, conv, norm, stride):
        kernel = tensors[f"{conv}.weight"]
        y = np.einsum("cyxij,ocij->oyx", windows(x, kernel.shape[-1], stride), kernel, optimize=True)
        mean, variance, gain, bias = (
            tensors[f"{norm}.{part}"][:, None, None] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return (y - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = ((rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).transpose(2, 0, 1)
    x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for name in [f"layer{number}.{block}" for number in (1, 2, 3) for block in (0, 1)]:
        stride = 2 if f"{name}.downsample.0.weight" in tensors else 1
        y = layer(layer(x, f"{name}.conv1", f"{name}.bn1", stride).clip(0), f"{name}.conv2", f"{name}.bn2", 1)
        x = (y + (layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride == 2 else x)).clip(0)
    return x.transpose(1, 2, 0)


def output(source, prepared, blocks):
    return runtime.open_session(weights._intact(source, prepared).model).run(None, {runtime.INPUT: blocks})[-1]


def test_the_int8_resnet_agrees_with_the_network_as_defined(prepared):
    rgb = data.astronaut()[:224, 100:356]
    layer3 = output(RESNET, prepared, resnet.as_input(rgb[None, :, :, ::-1]))
    exact = plain_resnet(weights._read_tensors(RESNET, original(RESNET)), rgb)
    assert np.corrcoef(layer3.ravel(), exact.ravel())[0, 1] > 0.96


def test_the_int8_dino_sees_a_face_in_other_light_as_more_alike_than_a_cup(prepared):
    face, cup = data.astronaut()[40:208:2, 140:308:2, ::-1], data.coffee()[:336:4, 120:456:4, ::-1]
    tokens = [output(DINO, prepared, dino.as_patches(crop)).ravel() for crop in (face, face // 2, cup)]
    _, dimmed, other = np.corrcoef(tokens)[0]
    assert dimmed > 0.9 > other
