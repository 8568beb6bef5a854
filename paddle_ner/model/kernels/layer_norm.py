"""Layer normalisation on the CPU. The stock forward pass is fast, but its backward pass is not."""

from typing import Any

import numpy as np
import paddle.nn.functional as F
from paddle import Tensor
from paddle.autograd import PyLayer

from paddle_ner.model.kernels.views import as_matrix, as_tensor


class LayerNormFunction(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> Tensor:
        ctx.x, ctx.weight, ctx.epsilon = x.detach(), weight.detach(), epsilon
        ctx.is_frozen = weight.stop_gradient
        return F.layer_norm(x, x.shape[-1], weight, bias, epsilon)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, dy = as_matrix(ctx.x), as_matrix(grad)
        hidden_size = np.float32(x.shape[1])
        normalized = x - (np.einsum("ij->i", x) / hidden_size)[:, None]
        scale = (
            1
            / np.sqrt(np.einsum("ij,ij->i", normalized, normalized) / hidden_size + np.float32(ctx.epsilon))[
                :, None
            ]
        )
        normalized *= scale
        dweight = np.einsum("ij,ij->j", dy, normalized)
        dx = dy * ctx.weight.numpy()
        normalized *= (np.einsum("ij,ij->i", dx, normalized) / hidden_size)[:, None]
        dx -= (np.einsum("ij->i", dx) / hidden_size)[:, None]
        dx -= normalized
        dx *= scale
        if ctx.is_frozen:
            return as_tensor(dx.reshape(grad.shape)), None, None
        return as_tensor(dx.reshape(grad.shape)), as_tensor(dweight), as_tensor(np.einsum("ij->j", dy))
