"""The backend that runs an ONNX export on ONNX Runtime."""

import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from paddle_ner.errors import UserError
from paddle_ner.process import get_thread_count
from paddle_ner.runtime.model_spec import ONNX_FILE, ExportSpec
from paddle_ner.runtime.tagger import Backend

# On a CPU these fused kernels take two to three times as long as the operators that they replace.
_DISABLED_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]
_MAX_LOAD_IMBALANCE = (
    1.15  # the largest batch, relative to the mean load per thread, that leaves no thread idle
)


class OnnxBackend(Backend):
    """Threads that share one small batch spend much of their time waiting for each other. So with enough
    batches each thread takes its own, which needs a second session: a session's thread count is fixed.
    """

    def __init__(self, directory: Path, export: ExportSpec, device: str) -> None:
        if device not in ("auto", "cpu"):
            raise UserError(
                f"{directory} is an ONNX export, which runs on the CPU. For a GPU, export as paddle."
            )
        self.transitions = export.get_transition_matrix()
        self._parallel_session = _create_session(directory / ONNX_FILE, get_thread_count())
        self._serial_session = (
            _create_session(directory / ONNX_FILE, 1) if get_thread_count() > 1 else self._parallel_session
        )

    def compute_emissions(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return _run_session(self._parallel_session, ids, lengths)

    def compute_batch_emissions(
        self, batches: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[np.ndarray]:
        sizes = [ids.size for ids, _ in batches]
        if len(sizes) < 2 or max(sizes) * get_thread_count() > _MAX_LOAD_IMBALANCE * sum(sizes):
            return super().compute_batch_emissions(batches)
        pool = ThreadPoolExecutor(get_thread_count())
        largest_first = sorted(range(len(batches)), key=lambda index: -sizes[index])
        futures = {
            index: pool.submit(_run_session, self._serial_session, *batches[index]) for index in largest_first
        }
        results = (futures[index].result() for index in range(len(batches)))
        # Ctrl-C, or a caller that stops reading, does not wait for the batches not yet started.
        weakref.finalize(results, pool.shutdown, wait=False, cancel_futures=True)
        return results


def _run_session(session: onnxruntime.InferenceSession, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return session.run(None, {"ids": ids, "lengths": lengths})[0]


def _create_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for every shape seen, so a server would grow
    # Idle threads would otherwise keep spinning, and take a core from whatever runs between batches.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=_DISABLED_FUSIONS
        )
    except Exception as error:  # its errors share no narrower base
        raise UserError(f"{path} cannot be loaded ({error}). Export it again.") from None
