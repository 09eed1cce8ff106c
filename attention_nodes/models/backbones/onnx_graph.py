"""Writes the few ONNX messages that the networks need.

rosdep has no key for the `onnx` package, so a robot set up with `rosdep install` lacks it.
Field numbers are those of onnx.proto.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attention_nodes.core.images import Array
from attention_nodes.models.backbones.runtime import INPUT

_IR_VERSION = 8
_OPSET = 17
_EXTENSIONS = "com.microsoft"  # ONNX Runtime's own operators
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_ATTRIBUTE_INT, _ATTRIBUTE_STRING, _ATTRIBUTE_INTS = 2, 3, 7


def _varint(value: int) -> bytes:
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def _field(number: int, *values: int | str | bytes) -> bytes:
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            payload = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(payload)), payload]
    return b"".join(parts)


def _attribute(name: str, value: int | str | Sequence[int]) -> bytes:
    if isinstance(value, str):
        return _field(1, name) + _field(4, value) + _field(20, _ATTRIBUTE_STRING)
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, _ATTRIBUTE_INT)
    return _field(1, name) + _field(8, *value) + _field(20, _ATTRIBUTE_INTS)


def _four_axes(name: str, dtype: str) -> bytes:
    shape = _field(1, *(_field(2, f"{name}_{axis}") for axis in range(4)))
    return _field(1, name) + _field(2, _field(1, _field(1, _ELEMENT_TYPES[dtype]) + _field(2, shape)))


class Graph:
    """Methods return the name of the tensor that they add."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def constant(self, value: object, dtype: str) -> str:
        array: Array = np.asarray(value, np.dtype(dtype).newbyteorder("<"))
        name = f"constant{len(self._constants)}"
        self._constants.append(
            _field(1, *array.shape) + _field(2, _ELEMENT_TYPES[dtype]) + _field(8, name) + _field(9, array.tobytes())
        )
        return name

    def floats(self, values: object) -> str:
        return self.constant(values, "float32")

    def add(self, operator: str, *inputs: str, **attributes: int | str | Sequence[int]) -> str:
        """An operator whose name starts with a dot is one of ONNX Runtime's own."""
        domain, operator = _EXTENSIONS * operator.startswith("."), operator.lstrip(".")
        name = f"{operator}{len(self._nodes)}"
        settings = (_attribute(key, value) for key, value in attributes.items())
        self._nodes.append(
            _field(1, *inputs) + _field(2, name) + _field(4, operator) + _field(5, *settings) + _field(7, domain)
        )
        return name

    def serialise(self, outputs: Sequence[str], output_dtype: str, input_dtype: str = "uint8") -> bytes:
        graph = (
            _field(1, *self._nodes)
            + _field(2, "backbone")
            + _field(5, *self._constants)
            + _field(11, _four_axes(INPUT, input_dtype))
            + _field(12, *(_four_axes(name, output_dtype) for name in outputs))
        )
        return (
            _field(1, _IR_VERSION)
            + _field(7, graph)
            + _field(8, _field(2, _OPSET), _field(1, _EXTENSIONS) + _field(2, 1))
        )
