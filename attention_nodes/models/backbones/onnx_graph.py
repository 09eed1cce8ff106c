"""Builds an ONNX graph a node at a time. `onnx` is imported late, since only converting a network needs it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.runtime import INPUT

_IR_VERSION = 8
_EXTENSIONS = "com.microsoft"  # ONNX Runtime's own operators
_OPSETS = {"": 17, _EXTENSIONS: 1}


class Graph:
    """Methods return the name of the tensor that they add."""

    def __init__(self) -> None:
        self._nodes: list[dict[str, Any]] = []
        self._constants: dict[str, Array] = {}

    def constant(self, value: object, dtype: str) -> str:
        self._constants[name := f"constant{len(self._constants)}"] = np.asarray(value, dtype)
        return name

    def floats(self, values: object) -> str:
        return self.constant(values, "float32")

    def add(self, operator: str, *inputs: str, **attributes: int | str | Sequence[int]) -> str:
        """An operator whose name starts with a dot is one of ONNX Runtime's own."""
        domain, operator = _EXTENSIONS * operator.startswith("."), operator.lstrip(".")
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append({"op_type": operator, "inputs": inputs, "outputs": [name], "domain": domain, **attributes})
        return name

    def serialise(self, outputs: Sequence[str], output_dtype: str, input_dtype: str = "uint8") -> bytes:
        from onnx import helper, numpy_helper

        def four_axes(name: str, dtype: str) -> Any:
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * 4)

        needed = set(outputs)
        for node in reversed(self._nodes):
            needed.update(node["inputs"] if node["outputs"][0] in needed else ())
        nodes = [helper.make_node(**node) for node in self._nodes if node["outputs"][0] in needed]
        ends = [four_axes(name, output_dtype) for name in outputs]
        model = helper.make_model(
            helper.make_graph(nodes, "backbone", [four_axes(INPUT, input_dtype)], ends),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        )
        # Last, since each of those helpers would make a copy of the weights.
        model.graph.initializer.extend(
            numpy_helper.from_array(array, name) for name, array in self._constants.items() if name in needed
        )
        return bytes(model.SerializeToString())
