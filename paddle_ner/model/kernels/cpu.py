"""Replacements for the operators that are slow in Paddle's CPU build, with the same results and gradients."""

from typing import override

import numpy as np
from paddle import Tensor, nn

from paddle_ner.model.kernels import onednn
from paddle_ner.model.kernels.dense import FeedForwardFunction, LinearFunction
from paddle_ner.model.kernels.layer_norm import LayerNormFunction
from paddle_ner.model.kernels.lstm import LstmFunction
from paddle_ner.model.kernels.stock import Kernels
from paddle_ner.model.kernels.views import as_matrix, as_tensor


class CpuKernels(Kernels):
    """With `bfloat16`, only the inputs of matrix products and activations are rounded."""

    def __init__(self) -> None:
        self.reset()

    @override
    def reset(self, *, seed: int = 0, bfloat16: bool = False) -> None:
        self._dtype = onednn.BFLOAT16 if bfloat16 else onednn.FLOAT32
        self._bit_generator = np.random.SFC64(seed)
        self._weight_cache: dict[int, np.ndarray] = {}

    @override
    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return LinearFunction.apply(x, layer.weight, layer.bias, self._get_matrix(layer.weight), False)

    @override
    def feed_forward(self, x: Tensor, first: nn.Linear, activation: str, second: nn.Linear) -> Tensor:
        parameters = first.weight, first.bias, second.weight, second.bias
        matrices = self._get_matrix(first.weight), self._get_matrix(second.weight)
        return FeedForwardFunction.apply(x, *parameters, *matrices, activation)

    @override
    def layer_norm(self, x: Tensor, layer: nn.LayerNorm) -> Tensor:
        return LayerNormFunction.apply(x, layer.weight, layer.bias, layer._epsilon)

    @override
    def dropout(self, x: Tensor, dropout_rate: float) -> Tensor:
        if not dropout_rate:
            return x
        size = int(x.size)
        samples = self._bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        mask = np.multiply(samples >= round(dropout_rate * 2**16), 1 / (1 - dropout_rate), dtype=np.float32)
        return x * as_tensor(mask.reshape(x.shape))

    @override
    def bilstm(self, x: Tensor, lengths: Tensor, layer: nn.LSTM) -> Tensor:
        mask = np.arange(x.shape[1]) < lengths.numpy()[:, None]
        states = []
        for cell, reverse in ((layer[0].cell_fw, False), (layer[0].cell_bw, True)):
            bias = cell.bias_ih + cell.bias_hh
            gates = LinearFunction.apply(x, cell.weight_ih, bias, self._get_matrix(cell.weight_ih).T, True)
            matrix = self._get_matrix(cell.weight_hh)
            states.append(LstmFunction.apply(gates, cell.weight_hh, matrix, mask, reverse))
        return states[0] + states[1]

    def _get_matrix(self, weight: Tensor) -> np.ndarray:
        """Return `weight` in the compute precision. It is converted once, however many passes a step has."""
        if id(weight) not in self._weight_cache:
            self._weight_cache[id(weight)] = onednn.convert_dtype(as_matrix(weight), self._dtype)
        return self._weight_cache[id(weight)]
