"""The backend that runs a Paddle or TensorRT export on Paddle Inference."""

import threading
from pathlib import Path

import numpy as np
from paddle import inference

from paddle_ner.errors import UserError
from paddle_ner.model.device import resolve_device
from paddle_ner.process import get_thread_count
from paddle_ner.runtime.model_spec import GRAPH_FILE, PARAMETERS_FILE, ExportSpec
from paddle_ner.runtime.tagger import Backend

_INITIAL_GPU_MEGABYTES = 256
_CACHED_SHAPES = 4  # by default oneDNN keeps buffers for every shape seen, so a server would grow


class InferenceBackend(Backend):
    def __init__(self, directory: Path, export: ExportSpec, device: str) -> None:
        self.transitions = export.get_transition_matrix()
        needs_gpu = export.format == "tensorrt"
        if needs_gpu and device == "cpu":
            raise UserError(
                f"{directory} is a TensorRT export, which needs a GPU. For a CPU, export as onnx."
            )
        device = resolve_device("gpu" if needs_gpu and device == "auto" else device)
        config = inference.Config(str(directory / GRAPH_FILE), str(directory / PARAMETERS_FILE))
        config.disable_glog_info()
        if device == "cpu":
            config.disable_gpu()
            config.enable_onednn()
            config.set_onednn_cache_capacity(_CACHED_SHAPES)
            config.set_cpu_math_library_num_threads(get_thread_count())
        else:  # a TensorRT engine is an operator in the saved graph, so it needs no call of its own
            config.enable_use_gpu(_INITIAL_GPU_MEGABYTES, int(device.removeprefix("gpu:")))
        try:
            self._predictor = inference.create_predictor(config)
        except (RuntimeError, ValueError, OSError, MemoryError) as error:
            raise UserError(
                f"{directory} cannot be loaded ({str(error).strip()}). Export it again."
            ) from None
        self._lock = threading.Lock()  # a predictor holds its inputs and outputs

    def compute_emissions(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        predictor = self._predictor
        with self._lock:
            predictor.get_input_handle("ids").copy_from_cpu(ids)
            predictor.get_input_handle("lengths").copy_from_cpu(lengths)
            predictor.run()
            return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
