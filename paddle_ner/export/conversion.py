"""Converting a trained model into the graph files and the spec of an export."""

import math
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from paddle_ner.data.registry import read_named_dataset
from paddle_ner.export.int8 import CalibrationBatches, quantize_model
from paddle_ner.export.static_graph import PackingKernels, save_graph
from paddle_ner.export.to_onnx import convert_to_onnx
from paddle_ner.export.to_tensorrt import convert_to_tensorrt, import_tensorrt
from paddle_ner.model.kernels import Kernels
from paddle_ner.runtime.backends.dynamic import load_network
from paddle_ner.runtime.batching import WindowBatches
from paddle_ner.runtime.model_spec import ONNX_FILE, ExportFormat, ExportPrecision, ExportSpec, ModelSpec

_CALIBRATION_TEXT_COUNT = 150


def convert_model(
    source: Path,
    spec: ModelSpec,
    target: Path,
    format: ExportFormat,
    precision: ExportPrecision,
    warmup_texts: Sequence[str],
) -> None:
    """Write a loadable export of the model directory `source` into the empty directory `target`."""
    if format == "tensorrt":
        import_tensorrt()  # fails before any work is done
    network = load_network(source, spec, "cpu", PackingKernels() if precision == "int8" else Kernels())
    with TemporaryDirectory(dir=target) as temporary_directory:
        graph_directory = target if format == "paddle" else Path(temporary_directory)
        save_graph(network, graph_directory)
        if precision == "int8":
            convert_to_onnx(graph_directory, graph_directory / ONNX_FILE)
            quantize_model(graph_directory / ONNX_FILE, target / ONNX_FILE, _create_calibration_batches(spec))
        elif format == "onnx":
            convert_to_onnx(graph_directory, target / ONNX_FILE)
        elif format == "tensorrt":
            convert_to_tensorrt(graph_directory, target, spec, warmup_texts)
    paths = sorted(path for path in target.rglob("*") if path.is_file())
    transitions = network.decoder.get_decoding_transitions().tolist()
    export = ExportSpec(
        format=format,
        precision=precision,
        files={path.relative_to(target).as_posix(): path.stat().st_size for path in paths},
        tags=spec.tags.tags,
        transitions=[[score if math.isfinite(score) else None for score in row] for row in transitions],
    )
    spec.model_copy(update={"export": export}).write(target)


def _create_calibration_batches(spec: ModelSpec) -> CalibrationBatches:
    """Use the fictional training sample, so that validation is on other texts."""
    texts = [example.text for example in read_named_dataset("food-sample", "train")[:_CALIBRATION_TEXT_COUNT]]
    return WindowBatches([*texts, "".join(texts)[: spec.model.window]], spec).inputs
