"""An ONNX model for ONNX Runtime with its large matrix products in int8.

Dynamic quantization takes its scales from each batch, so a text's entities would depend on the other texts.
Here the scales are fixed, from the ranges that some calibration text reaches, which is also faster.
"""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from paddle_ner.export.int8.attention import fuse_attention
from paddle_ner.export.int8.graph import OnnxGraph, ValueRange
from paddle_ner.export.int8.linear import find_linear_layers, quantize_linear
from paddle_ner.export.int8.lstm import quantize_lstm

type CalibrationBatches = list[tuple[np.ndarray, np.ndarray]]  # (ids, lengths)


def quantize_model(source: Path, target: Path, calibration: CalibrationBatches) -> None:
    """Write an int8 copy of the float32 ONNX file `source` to `target`."""
    _create_session(source, optimized_model_path=target)  # the weights become initialisers
    graph = OnnxGraph(onnx.load(target))
    fuse_attention(graph)
    graph.prune_and_sort()
    layers, lstms = find_linear_layers(graph), graph.get_nodes_by_op_type("LSTM")
    ranges = _measure_ranges(graph.model, sorted({node.input[0] for node in layers + lstms}), calibration)
    for node in layers:
        quantize_linear(graph, node, ranges[node.input[0]])
    for node in lstms:
        quantize_lstm(graph, node, ranges[node.input[0]])
    _store_embeddings_as_float16(graph)
    graph.prune_and_sort()
    onnx.save(graph.model, target)


def _store_embeddings_as_float16(graph: OnnxGraph) -> None:
    """Halve the size of the embedding tables. ONNX Runtime converts them back once, when it loads them."""
    for node in graph.get_nodes_by_op_type("Gather"):
        name = node.input[0]
        if (table := graph.get_initializer(name)) and table.data_type == onnx.TensorProto.FLOAT:
            stored_name = graph.ensure_constant(
                f"{name}.float16", graph.get_constant_value(name).astype(np.float16)
            )
            node.input[0] = graph.ensure_node(
                f"{name}.float32", "Cast", stored_name, to=onnx.TensorProto.FLOAT
            )


def _measure_ranges(
    model: onnx.ModelProto, names: list[str], calibration: CalibrationBatches
) -> dict[str, ValueRange]:
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = _create_session(model.SerializeToString())
    del model.graph.output[-len(names) :]
    extremes = np.array(
        [
            [(output.min(), output.max()) for output in session.run(names, {"ids": ids, "lengths": lengths})]
            for ids, lengths in calibration
        ]
    )
    lows, highs = extremes.min(axis=(0, 2), initial=0), extremes.max(axis=(0, 2), initial=1e-6)
    return dict(zip(names, map(ValueRange, lows.tolist(), highs.tolist()), strict=True))


def _create_session(
    model: Path | bytes, optimized_model_path: Path | None = None
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(optimized_model_path or "")
    options.log_severity_level = 3
    disabled_fusions = ["MatMulAddFusion"]  # as Gemm, linear layers would not be quantized
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], disabled_optimizers=disabled_fusions
    )
