"""Linear layers and feed-forward blocks on the CPU. Products use the dtype of the weight matrices."""

from typing import Any

import numpy as np
from paddle import Tensor
from paddle.autograd import PyLayer

from paddle_ner.model.kernels import onednn
from paddle_ner.model.kernels.views import as_matrix, as_tensor

type Gradients = tuple[Tensor | None, ...]


class LinearFunction(PyLayer):
    """`matrix` is `weight` as [in, out], so it is a transposed view if `weight` is stored [out, in]."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, matrix: np.ndarray, is_transposed: bool
    ) -> Tensor:
        rows = onednn.convert_dtype(as_matrix(x), matrix.dtype)
        ctx.saved = rows, matrix, is_transposed, weight.stop_gradient
        ctx.shape = None if x.stop_gradient else x.shape
        return as_tensor(onednn.matmul(rows, matrix, as_matrix(bias)[0]).reshape(*x.shape[:-1], -1))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Gradients:
        rows, matrix, is_transposed, is_frozen = ctx.saved
        dy = onednn.convert_dtype(as_matrix(grad), matrix.dtype)
        return _compute_input_gradient(dy, matrix, ctx.shape), *_compute_parameter_gradients(
            rows, dy, is_frozen, is_transposed
        )


class FeedForwardFunction(PyLayer):
    """Two linear layers around an activation. The large hidden states stay in the compute precision."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight1: Tensor,
        bias1: Tensor,
        weight2: Tensor,
        bias2: Tensor,
        matrix1: np.ndarray,
        matrix2: np.ndarray,
        activation: str,
    ) -> Tensor:
        rows = onednn.convert_dtype(as_matrix(x), matrix1.dtype)
        hidden = onednn.matmul(rows, matrix1, as_matrix(bias1)[0], matrix1.dtype)
        activated = onednn.apply_activation(hidden, activation)
        ctx.saved = rows, hidden, activated, matrix1, matrix2, activation, weight1.stop_gradient
        ctx.shape = None if x.stop_gradient else x.shape
        return as_tensor(onednn.matmul(activated, matrix2, as_matrix(bias2)[0]).reshape(x.shape))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Gradients:
        rows, hidden, activated, matrix1, matrix2, activation, is_frozen = ctx.saved
        dy = onednn.convert_dtype(as_matrix(grad), matrix2.dtype)
        dhidden = onednn.compute_activation_gradient(
            hidden, activation, onednn.matmul(dy, matrix2.T, dtype=matrix2.dtype)
        )
        dx = _compute_input_gradient(dhidden, matrix1, ctx.shape)
        return (
            dx,
            *_compute_parameter_gradients(rows, dhidden, is_frozen),
            *_compute_parameter_gradients(activated, dy, is_frozen),
        )


def _compute_input_gradient(dy: np.ndarray, matrix: np.ndarray, shape: list[int] | None) -> Tensor | None:
    """Return the input's gradient, or None if `shape` is None because all earlier layers are frozen."""
    return as_tensor(onednn.matmul(dy, matrix.T).reshape(shape)) if shape else None


def _compute_parameter_gradients(
    x: np.ndarray, dy: np.ndarray, is_frozen: bool, is_transposed: bool = False
) -> Gradients:
    """Return the gradients of a weight and its bias."""
    if is_frozen:
        return None, None
    dweight = onednn.matmul(dy.T, x) if is_transposed else onednn.matmul(x.T, dy)
    return as_tensor(dweight), as_tensor(onednn.matmul(np.ones((1, len(dy)), dy.dtype), dy)[0])
