"""Multi-head attention as ONNX Runtime's fused operator, whose optimizer does not match our graph."""

import numpy as np
from onnx import NodeProto, TensorProto

from paddle_ner.export.int8.graph import RUNTIME_DOMAIN, OnnxGraph


def fuse_attention(graph: OnnxGraph) -> None:
    """Replace each subgraph of `apply_multi_head_attention` with one MultiHeadAttention node."""
    producers, consumers = graph.output_name_to_node(), graph.input_name_to_nodes()

    def find_head_reshape(name: str) -> NodeProto:
        """Return the Reshape that splits the query, key or value `name` into heads."""
        node = producers[name]
        return node if node.op_type == "Reshape" else find_head_reshape(node.input[0])

    for softmax in graph.get_nodes_by_op_type("Softmax"):
        (context,) = consumers[softmax.output[0]]
        if context.op_type != "MatMul":  # the paper's attention, which has no heads
            continue
        scores, bias = producers[softmax.input[0]].input
        reshapes = [find_head_reshape(name) for name in (*producers[scores].input, context.input[1])]
        (transpose,) = consumers[context.output[0]]
        (merge,) = consumers[transpose.output[0]]
        (result,) = merge.output
        flat_bias = graph.ensure_node(
            f"{bias}.flat", "Squeeze", bias, graph.ensure_constant("head_axes", np.array([1, 2]))
        )
        is_token = graph.ensure_node(
            f"{bias}.is_token", "Greater", flat_bias, graph.ensure_constant("minus_one", np.float32(-1))
        )
        mask = graph.ensure_node(f"{bias}.mask", "Cast", is_token, to=TensorProto.INT32)
        head_count = int(graph.get_constant_value(reshapes[0].input[1])[2])
        inputs = [reshape.input[0] for reshape in reshapes]
        graph.remove_node(merge)
        graph.ensure_node(
            result, "MultiHeadAttention", *inputs, "", mask, domain=RUNTIME_DOMAIN, num_heads=head_count
        )
