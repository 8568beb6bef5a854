"""Tensors as arrays and arrays as tensors, sharing memory. A view keeps its base alive."""

import numpy as np
import paddle
from paddle import Tensor


def as_matrix(x: Tensor) -> np.ndarray:
    """Return a read-only [rows, last axis] view of `x`."""
    return np.ascontiguousarray(np.from_dlpack(x.detach())).reshape(-1, x.shape[-1])


def as_tensor(array: np.ndarray) -> Tensor:
    return Tensor(np.ascontiguousarray(array), place=paddle.CPUPlace(), zero_copy=True)
