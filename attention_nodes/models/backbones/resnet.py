"""Turns ResNet-18's weights into an int8 ONNX model that ends at `layer3`."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.dead_leaves import dead_leaves
from attention_nodes.models.backbones.onnx_graph import Graph
from attention_nodes.models.backbones.runtime import INPUT, LARGEST_WEIGHT, MEAN_BGR, STD_BGR, open_session

_GREY = 114  # the input's zero point, and so the colour of the first layer's padding

Ranges = Mapping[str, tuple[float, float]]


def as_input(images: Array) -> Array:
    """BGR images (n, h, w, 3) as 2x2 blocks (n, h/2, w/2, 12), on which the first layer takes half the time."""
    count, rows, columns = len(images), images.shape[1] // 2, images.shape[2] // 2
    pairs = np.ascontiguousarray(images[:, : 2 * rows, : 2 * columns]).reshape(count, rows, 2, -1).view("V6")
    return np.stack([pairs[:, :, 0], pairs[:, :, 1]], axis=-1).view(np.uint8)


def resnet_model(weights: Mapping[str, Array], quantised: bool) -> bytes:
    """Maps the result of `as_input` to `layer2` and `layer3` as (n, rows, columns, channels), in uint8 if quantised."""
    exact = _ResnetGraph(weights, ranges=None)
    if not quantised:
        return exact.model(exact.activations, "float32")
    session = open_session(exact.serialise(list(exact.activations.values()), "float32"))
    values = session.run(None, {INPUT: as_input(np.stack([dead_leaves(seed, 192) for seed in range(8)]))})
    ranges = {
        name: (min(float(np.percentile(value, 0.002)), 0.0), float(np.percentile(value, 99.998)))
        for name, value in zip(exact.activations, values, strict=True)
    }
    rounded = _ResnetGraph(weights, ranges)
    return rounded.model(rounded.codes, "uint8")


class _ResnetGraph(Graph):
    """The network in float, or, given each activation's range, with quantise-dequantise pairs."""

    def __init__(self, weights: Mapping[str, Array], ranges: Ranges | None) -> None:
        super().__init__()
        self.activations: dict[str, str] = {}
        self.codes: dict[str, str] = {}
        self._weights, self._ranges = weights, ranges
        self._steps = {INPUT: 1.0}

        planes = self.add("Transpose", INPUT, perm=[0, 3, 1, 2])
        self.activations[INPUT] = self.add("DequantizeLinear", planes, *self._grid(1.0, _GREY))
        stem = self._keep("stem", self.add("Relu", self._convolve(INPUT, "conv1", "bn1", stride=1)))
        pooled = self.add("MaxPool", self.activations[stem], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        current = self._keep("pool", pooled, range_of=stem)
        for layer in (1, 2, 3):
            current = self._block(current, f"layer{layer}.0", stride=1 if layer == 1 else 2)
            current = self._block(current, f"layer{layer}.1", stride=1)

    def model(self, tensors: Mapping[str, str], dtype: str) -> bytes:
        outputs = [self.add("Transpose", tensors[name], perm=[0, 2, 3, 1]) for name in ("layer2.1", "layer3.1")]
        return self.serialise(outputs, dtype)

    def _block(self, source: str, name: str, stride: int) -> str:
        first = self._convolve(source, f"{name}.conv1", f"{name}.bn1", stride)
        inner = self._keep(f"{name}.inner", self.add("Relu", first))
        branch = self._keep(f"{name}.branch", self._convolve(inner, f"{name}.conv2", f"{name}.bn2", 1))
        if stride > 1:
            shortcut = self._convolve(source, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            source = self._keep(f"{name}.shortcut", shortcut)
        total = self.add("Add", self.activations[branch], self.activations[source])
        return self._keep(name, self.add("Relu", total))

    def _convolve(self, source: str, conv: str, norm: str, stride: int) -> str:
        kernel, bias = self._folded(conv, norm)
        if self._ranges is None:
            operands = [self.floats(kernel), self.floats(bias)]
        else:
            # The floor keeps the bias of a dead channel within 32 bits.
            step = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / LARGEST_WEIGHT, 1e-6)
            operands = [self._per_channel(kernel, step, "int8")]
            operands.append(self._per_channel(bias, step * self._steps[source], "int32"))
        size = kernel.shape[-1]
        pads = [size // 2] * 2 + [(size - 1) // 2] * 2
        return self.add("Conv", self.activations[source], *operands, strides=[stride] * 2, pads=pads)

    def _folded(self, conv: str, norm: str) -> tuple[Array, Array]:
        """The kernel and bias with batch normalisation, and for the stem the input's, folded in."""
        weights = self._weights
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        kernel = weights[f"{conv}.weight"] * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        if conv == "conv1":
            kernel = kernel[:, ::-1] / (255 * STD_BGR[:, None, None])
            bias = bias + kernel.sum(axis=(2, 3)) @ (_GREY - 255 * MEAN_BGR)
            # 7x7 at stride 2 over pixels is 4x4 at stride 1 over the blocks of `as_input`.
            blocks = np.pad(kernel, [(0, 0), (0, 0), (1, 0), (1, 0)]).reshape(-1, 3, 4, 2, 4, 2)
            kernel = blocks.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, 4, 4)
        return kernel, bias

    def _per_channel(self, values: Array, step: Array, dtype: str) -> str:
        codes = self.constant(np.rint(values.T / step).T, dtype)
        zeros = self.constant(np.zeros(len(step)), dtype)
        return self.add("DequantizeLinear", codes, self.floats(step), zeros, axis=0)

    def _grid(self, step: float, zero: int) -> tuple[str, str]:
        return self.floats(step), self.constant(zero, "uint8")

    def _keep(self, name: str, tensor: str, range_of: str | None = None) -> str:
        if self._ranges is not None:
            low, high = self._ranges[range_of or name]
            self._steps[name] = step = (high - low) / 255
            grid = self._grid(step, round(-low / step))
            self.codes[name] = self.add("QuantizeLinear", tensor, *grid)
            tensor = self.add("DequantizeLinear", self.codes[name], *grid)
        self.activations[name] = tensor
        return name
