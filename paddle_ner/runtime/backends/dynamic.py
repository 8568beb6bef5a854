"""The backend that runs the network in Paddle's dynamic graph."""

import threading
from pathlib import Path
from typing import Self, override

import numpy as np
import paddle

from paddle_ner.model.device import resolve_device
from paddle_ner.model.kernels import Kernels, create_kernels
from paddle_ner.model.network import Network, load_weights
from paddle_ner.model.startup import set_thread_count
from paddle_ner.model.weight_files import read_weights
from paddle_ner.runtime.model_spec import WEIGHTS_FILE, ModelSpec
from paddle_ner.runtime.tagger import Backend

# Paddle's dynamic graph has process-wide state, and one pass already uses every core.
_PADDLE_LOCK = threading.Lock()


def load_network(directory: Path, spec: ModelSpec, device: str, kernels: Kernels) -> Network:
    """Build the network of a trained model directory on `device`, with its weights."""
    with _PADDLE_LOCK, paddle.device.device_guard(device):
        network = Network(spec.model, spec.architecture, spec.tags, kernels, spec.heads)
        load_weights(network, read_weights(directory / WEIGHTS_FILE), directory / WEIGHTS_FILE)
    return network


class DynamicBackend(Backend):
    """Valid until the network is trained further.

    It uses float32 by default, so that a text's entities depend on neither the processor nor the batch.
    """

    def __init__(self, network: Network, device: str, bfloat16: bool = False) -> None:
        network.eval()
        network.kernels.reset(bfloat16=bfloat16)
        self.network = network
        self.transitions = network.decoder.get_decoding_transitions()
        self._device = device

    @classmethod
    def open(cls, directory: Path, spec: ModelSpec, device: str) -> Self:
        device = resolve_device(device)
        return cls(load_network(directory, spec, device, create_kernels(device)), device)

    @override
    def compute_emissions(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        with _PADDLE_LOCK, paddle.device.device_guard(self._device), paddle.no_grad():
            set_thread_count()
            return self.network(paddle.to_tensor(ids), paddle.to_tensor(lengths)).numpy()
