"""The ONNX graph that the quantization passes rewrite."""

import logging
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel

RUNTIME_DOMAIN = "com.microsoft"
# One bit short of int8: without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
_WEIGHT_LEVELS = 63


class ValueRange(NamedTuple):
    low: float
    high: float


class OnnxGraph(OnnxModel):
    """Each method that adds a value returns its name. An existing name is not added again."""

    def __init__(self, model: ModelProto) -> None:
        logging.getLogger(OnnxModel.__module__).setLevel(logging.WARNING)  # it logs each pruned node
        super().__init__(model)

    def ensure_constant(self, name: str, value: np.ndarray | np.generic) -> str:
        if self.get_initializer(name) is None:
            self.add_initializer(numpy_helper.from_array(np.asarray(value), name))
        return name

    def ensure_node(self, name: str, operator: str, *inputs: str, **attributes: Any) -> str:
        if not any(name in node.output for node in self.model.graph.node):
            self.add_node(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_int8_weight(self, name: str, weight: np.ndarray) -> tuple[str, str]:
        """Add `weight` [..., in, out] as int8. Return its name, and that of its [..., out] scales."""
        scale = np.maximum(np.abs(weight).max(axis=-2, keepdims=True), 1e-8) / _WEIGHT_LEVELS
        quantized = self.ensure_constant(f"{name}.int8", np.round(weight / scale).astype(np.int8))
        return quantized, self.ensure_constant(f"{name}.scale", scale.squeeze(-2).astype(np.float32))

    def prune_and_sort(self) -> None:
        self.prune_graph()
        self.topological_sort()
