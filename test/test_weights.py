"""The deep profile's model, from the real weights."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from scenes import attention_command
from skimage import data

from attention_nodes import Attention, AttentionError
from attention_nodes.features import resnet, weights


@pytest.fixture(scope="module")
def source():
    return Path(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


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


def test_a_folder_with_the_original_weights_needs_no_network(source, tmp_path):
    (folder := tmp_path / "original").mkdir()
    shutil.copy(source, folder / "model.safetensors")
    assert run_offline(tmp_path, "--weights", folder).returncode == 0
    assert [path.name for path in folder.iterdir()] == ["model.safetensors"]


def test_a_model_that_was_cut_short_is_refused_and_prepare_mends_it(prepared, tmp_path):
    folder = shutil.copytree(prepared, tmp_path / "copy")
    os.truncate(next(folder.glob("*.onnx")), 1000)
    with pytest.raises(AttentionError, match="undamaged"):
        Attention(weights=folder)
    assert weights.load_model(weights.prepare(folder)) == weights.load_model(prepared)


def test_other_weights_are_refused(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(AttentionError, match="not the expected"):
        weights.prepare(tmp_path)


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


def test_the_int8_model_agrees_with_the_network_as_defined(source, prepared):
    rgb = data.astronaut()[:224, 100:356]
    session = resnet.open_session(weights.load_model(prepared), threads=1)
    layer3 = session.run(None, {resnet.INPUT: resnet.as_input(rgb[None, :, :, ::-1])})[1][0]
    assert np.corrcoef(layer3.ravel(), plain_resnet(weights._read_tensors(source), rgb).ravel())[0, 1] > 0.96
