"""A saved Paddle graph with its encoder compiled into TensorRT engines, in FP16."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from statistics import median_high
from types import ModuleType

import numpy as np

from paddle_ner.errors import UserError
from paddle_ner.export.static_graph import get_graph_prefix
from paddle_ner.runtime.batching import BATCH_TOKENS
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.text.batches import MAX_BATCH_SIZE


def import_tensorrt() -> ModuleType:
    """Return Paddle's TensorRT converter, or raise UserError."""
    try:
        return importlib.import_module("paddle.tensorrt.export")
    except ImportError as error:
        raise UserError(
            f"A TensorRT export needs Paddle's GPU build and TensorRT ({error}). "
            "Install paddlepaddle-gpu 3.x (make install-gpu) and the TensorRT release that it was "
            "built with: see deploy/tensorrt/README.md."
        ) from None


def create_warmup_batches(spec: ModelSpec, texts: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the smallest, typical and largest batch of `Tagger`. Random ids would not fit the lengths."""
    window = spec.model.window
    median_length = min(median_high(len(text) for text in texts if text), window)
    ids = spec.vocabulary.encode("".join(texts))
    shapes = [
        (1, 1),
        (min(max(BATCH_TOKENS // (median_length + 2), 1), MAX_BATCH_SIZE), median_length),
        (MAX_BATCH_SIZE, window),
    ]
    return [spec.vocabulary.pad_batch(list(np.resize(ids, shape))) for shape in shapes]


def convert_to_tensorrt(source: Path, target: Path, spec: ModelSpec, texts: Sequence[str]) -> None:
    """Compile the graph in the directory `source` into `target`, tuned for the median length of `texts`."""
    tensorrt = import_tensorrt()
    ids, lengths = zip(*create_warmup_batches(spec, texts), strict=True)
    config = tensorrt.TensorRTConfig(
        inputs=[
            tensorrt.Input(warmup_data=ids, input_data_type=None, name="ids"),
            tensorrt.Input(warmup_data=lengths, input_data_type=None, name="lengths"),
        ],
        precision_mode=tensorrt.PrecisionMode.FP16,
        ops_run_float=["pd_op.layer_norm"],  # its sums of squares overflow in FP16
        save_model_dir=get_graph_prefix(target),
    )
    tensorrt.convert(get_graph_prefix(source), config)
