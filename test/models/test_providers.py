"""The networks' forms for accelerators, run on the CPU, and providers that do not do the work."""

import json

import numpy as np
import onnx
import pytest
from detectors import colour_detector

from attention_nodes import Attention, AttentionError
from attention_nodes.core.settings import Settings
from attention_nodes.models.backbones import providers, weights
from attention_nodes.models.backbones.float_form import in_floats
from attention_nodes.models.backbones.network import probes
from attention_nodes.models.backbones.runtime import INPUT, open_session


@pytest.mark.parametrize(
    "source", [weights.RESNET, weights.DINO, weights.OWL_TEXT, weights.SIGLIP_TEXT], ids=lambda one: one.name
)
def test_float16_has_standard_operators_and_the_scale_of_int8(source):
    model, probe = weights.load_network(source, Settings()).model, {INPUT: probes()[source.name]}
    graph = onnx.load_from_string(half := in_floats(model, "float16")).graph
    assert [node.op_type for node in graph.node if node.domain or "uantize" in node.op_type] == []
    assert onnx.TensorProto.FLOAT not in {one.data_type for one in graph.initializer}
    for own, usual in zip(open_session(half).run(None, probe), open_session(model).run(None, probe), strict=True):
        assert (own.dtype, own.shape) == (usual.dtype, usual.shape)
        assert np.linalg.norm(own.astype(float) - usual) < 0.12 * np.linalg.norm(usual.astype(float))


@pytest.mark.parametrize(
    ("provider", "words"),
    [
        ("Abacus", r"no provider 'Abacus'.*use one of: CPUExecutionProvider"),
        ("CUDAExecutionProvider", "install onnxruntime-gpu"),
        ("AzureExecutionProvider", "takes no part of resnet18, which would run on the CPU"),  # it is in every wheel
    ],
)
def test_a_provider_that_is_missing_or_idle_is_refused(provider, words):
    with pytest.raises(AttentionError, match=words):
        Attention(provider=provider)


def test_an_idle_provider_is_refused_for_the_user_s_detector_too(tmp_path):
    colour_detector(tmp_path / "mine.onnx", ["ball"])
    with pytest.raises(AttentionError, match=r"takes no part of mine\.onnx"):
        Attention("lite", detector=str(tmp_path / "mine.onnx"), provider="AzureExecutionProvider")


def test_heavy_layers_that_stay_on_the_cpu_are_named(tmp_path, caplog):
    steps = [("Conv", providers.CUDA), ("Shape", providers.CPU), ("FusedMatMul", providers.CPU)]
    events = [{"name": "model_run"}, *({"args": {"op_name": name, "provider": place}} for name, place in steps)]
    (profile := tmp_path / "profile.json").write_text(json.dumps(events))
    providers.check_placement(providers.CUDA, "mine.onnx", [providers.CUDA, providers.CPU], profile)
    assert caplog.messages == ["CUDAExecutionProvider leaves 1 layers of mine.onnx to the CPU: FusedMatMul"]
    with pytest.raises(AttentionError, match=r"does not start, so mine\.onnx would run on CPUExecutionProvider"):
        providers.check_placement(providers.CUDA, "mine.onnx", [providers.CPU], profile)
