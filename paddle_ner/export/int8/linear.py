"""Linear layers in int8."""

import numpy as np
from onnx import NodeProto

from paddle_ner.export.int8.graph import RUNTIME_DOMAIN, OnnxGraph, ValueRange


def find_linear_layers(graph: OnnxGraph) -> list[NodeProto]:
    """Return the MatMul nodes with a weight matrix, except the output layer, which is small and sensitive."""
    weights = {
        initializer.name
        for initializer in graph.model.graph.initializer
        if len(initializer.dims) == 2 and initializer.dims[1] > 1
    }
    output = graph.output_name_to_node()[graph.model.graph.output[0].name]
    products = graph.get_nodes_by_op_type("MatMul")
    return [node for node in products if node.input[1] in weights and node.output[0] not in output.input]


def quantize_linear(graph: OnnxGraph, product: NodeProto, input_range: ValueRange) -> None:
    """Replace a product, and the addition of its bias, with one operator."""
    input_name, weight = product.input
    (addition,) = graph.get_children(product)
    (bias,) = set(addition.input) - set(product.output)
    step = (input_range.high - input_range.low) / 255
    scale = graph.ensure_constant(f"{input_name}.scale", np.float32(step))
    zero_point = graph.ensure_constant(f"{input_name}.zero", np.uint8(round(-input_range.low / step)))
    quantized = graph.ensure_node(f"{input_name}.uint8", "QuantizeLinear", input_name, scale, zero_point)
    weight_name, weight_scale = graph.add_int8_weight(weight, graph.get_constant_value(weight))
    (result,) = addition.output
    graph.remove_node(addition)
    graph.ensure_node(
        result,
        "MatMulIntegerToFloat",
        quantized,
        weight_name,
        scale,
        weight_scale,
        zero_point,
        "",
        bias,
        domain=RUNTIME_DOMAIN,
    )
