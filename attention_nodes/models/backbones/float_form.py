"""Rewrites an int8 network for an accelerator: in floating point, and with standard operators alone.

The weights stay the rounded ones and the outputs keep their scale. So one prepared folder serves every provider, and
what was learned on one holds on another.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.onnx_graph import Graph
from attention_nodes.models.backbones.runtime import INPUT

_FAST_GELU = 2 * math.sqrt(2 / math.pi)  # x * sigmoid(this * (x + 0.044715 x^3)), by Hendrycks and Gimpel 2016
_QUICK_GELU = 1.702


def in_floats(model: bytes, dtype: str) -> bytes:
    """`dtype` is float32 or float16. The input and the outputs keep their types."""
    source = onnx.load_from_string(model).graph
    graph = _FloatGraph(source, dtype)
    input_dtype, output_dtype = (_dtype_of(ends[0]) for ends in (source.input, source.output))
    outputs = [graph.cast(graph.rewritten(one.name), output_dtype) for one in source.output]
    return graph.serialise(outputs, output_dtype, input_dtype)


def _dtype_of(end: Any) -> str:
    return str(helper.tensor_dtype_to_np_dtype(end.type.tensor_type.elem_type))


class _FloatGraph(Graph):
    def __init__(self, source: Any, dtype: str) -> None:
        super().__init__()
        self._dtype, self._makers = dtype, {node.output[0]: node for node in source.node}
        self._stored = {one.name: one for one in source.initializer}
        # TensorRT takes bytes only to cast them.
        self._names = {"": "", INPUT: self.cast(INPUT, dtype) if _dtype_of(source.input[0]) == "uint8" else INPUT}
        for node in source.node:
            self._names[node.output[0]] = self._node(node)

    def floats(self, values: object) -> str:
        largest = np.finfo(self._dtype).max / 2  # a mask's -1e9 would become infinite
        return self.constant(np.clip(np.asarray(values), -largest, largest), self._dtype)

    def cast(self, tensor: str, dtype: str) -> str:
        return self.add("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def rewritten(self, name: str) -> str:
        if name not in self._names:
            value = self._value(name)
            self._names[name] = (
                self.floats(value) if value.dtype.kind == "f" else self.constant(value, value.dtype.name)
            )
        return self._names[name]

    def _value(self, name: str) -> Array:
        return numpy_helper.to_array(self._stored[name])

    def _made_by(self, name: str, operator: str) -> bool:
        return name in self._makers and bool(self._makers[name].op_type == operator)

    def _node(self, node: Any) -> str:
        operator, (first, *rest) = node.op_type, node.input
        if operator == "DynamicQuantizeMatMul":
            codes, steps, _, bias = rest
            product = self.add("MatMul", self.rewritten(first), self.floats(self._value(codes) * self._value(steps)))
            return self.add("Add", product, self.rewritten(bias)) if self._value(bias).any() else product
        if operator in ("QuantizeLinear", "DequantizeLinear"):
            return self._on_grid(operator, first, *map(self._value, rest))
        if operator in ("Div", "Mul") and self._made_by(rest[0], "ReduceMax"):
            return self.rewritten(first)  # a token is scaled to its range and back only to be rounded
        if operator.endswith("Gelu"):
            return self._gelu(operator, self.rewritten(first))
        attributes = {one.name: helper.get_attribute_value(one) for one in node.attribute}
        if attributes.get("to") == onnx.TensorProto.FLOAT:
            return self.cast(self.rewritten(first), self._dtype)
        return self.add(operator, *map(self.rewritten, node.input), **attributes)

    def _on_grid(self, operator: str, tensor: str, step: Array, zero: Array) -> str:
        """Activations are limited to the range of their codes, as in int8, and only an output is rounded."""
        if tensor in self._stored:
            return self.floats((self._value(tensor).T * step).T)
        if operator == "QuantizeLinear":
            codes = self.add("Add", self.add("Div", self.rewritten(tensor), self.floats(step)), self.floats(zero))
            return self.add("Round", self.add("Clip", codes, self.floats(0), self.floats(255)))
        if self._made_by(tensor, "QuantizeLinear"):
            limits = (self.floats((code - int(zero)) * step) for code in (0, 255))
            return self.add("Clip", self.rewritten(self._makers[tensor].input[0]), *limits)
        return self.add("Mul", self.add("Sub", self.rewritten(tensor), self.floats(zero)), self.floats(step))

    def _gelu(self, operator: str, x: str) -> str:
        if operator == "Gelu":
            error = self.add("Erf", self.add("Div", x, self.floats(math.sqrt(2))))
            return self.add("Mul", self.add("Mul", x, self.add("Add", error, self.floats(1))), self.floats(0.5))
        slope = self.floats(_QUICK_GELU)
        if operator == "FastGelu":
            square = self.add("Mul", self.add("Mul", x, x), self.floats(0.044715 * _FAST_GELU))
            slope = self.add("Add", square, self.floats(_FAST_GELU))
        return self.add("Mul", x, self.add("Sigmoid", self.add("Mul", x, slope)))
