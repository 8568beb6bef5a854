"""Measure the tagging speed of a model directory through the Python API.

If an ONNX file is also given, a default ONNX Runtime session on that file replaces the model's backend, so
that the peer uses our batching and decoding.
"""

import sys
from typing import override

import numpy as np
import onnxruntime
from timing import benchmark_tagging

import paddle_ner
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.runtime.tagger import Backend, Tagger


class DefaultOnnxBackend(Backend):
    def __init__(self, path: str, transitions: np.ndarray) -> None:
        self.transitions = transitions
        self._session = onnxruntime.InferenceSession(path)

    @override
    def compute_emissions(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"ids": ids, "lengths": lengths})[0]


if __name__ == "__main__":
    tagger = paddle_ner.load(sys.argv[2], device="cpu")
    if sys.argv[3:]:
        tagger = Tagger(tagger.spec, DefaultOnnxBackend(sys.argv[3], tagger.backend.transitions))
    benchmark_tagging(
        tagger.predict, f1=evaluate_tagger(tagger, read_examples("food-reviews:dev"))["micro"]["f1"]
    )
