"""The deep profile's model, from the real weights."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from scenes import attention_command
from skimage import data

from attention_nodes import Attention, AttentionError
from attention_nodes.models.backbones import network, resnet, weights

RESNET, DINO = weights.RESNET, weights.DINO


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


@pytest.mark.parametrize("package", ["onnx", "safetensors"])
def test_only_converting_needs_the_libraries_of_the_two_formats(package, prepared, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)  # so that importing it fails
    Attention(weights=prepared)
    with pytest.raises(AttentionError, match="pip install onnx safetensors"):
        weights.prepare(tmp_path)


def test_other_weights_are_refused(tmp_path):
    RESNET.original(tmp_path).write_bytes(b"something else")
    with pytest.raises(AttentionError, match="is damaged or is not"):
        weights.prepare(tmp_path)


def test_int8_that_disagrees_with_float32_is_refused(monkeypatch, prepared):
    monkeypatch.setattr(resnet, "LARGEST_WEIGHT", 255)  # overflows, as sums do on a processor that saturates
    spoilt = resnet.resnet_model(weights._tensors(original(RESNET)), True)
    with pytest.raises(AttentionError, match="agrees with float32 to only"):
        network.checked_session(replace(weights._intact(RESNET, prepared), model=spoilt), 1, "CPUExecutionProvider")


def test_a_damaged_copy_in_the_hub_s_cache_is_fetched_again_at_the_pinned_revision(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    path = weights._download(RESNET)
    assert path.parent.name == weights._REVISIONS[RESNET.repository]
    path.resolve().write_bytes(b"cut short")
    assert weights._tensors(weights._verified(RESNET, weights._download(RESNET)))
