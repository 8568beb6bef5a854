"""Padding masks, and the memory layout of a batch between attention layers, which alone need padding."""

from typing import override

import paddle
from paddle import Tensor


def create_sequence_mask(lengths: Tensor, step_count: int | Tensor) -> Tensor:
    """Return a float32 [batch, step_count] mask: 1 before each length, and 0 on padding."""
    return (paddle.arange(step_count, dtype="int64") < lengths.unsqueeze(1)).astype("float32")


class PaddedLayout:
    """[batch, time, hidden] throughout."""

    def pack(self, states: Tensor) -> Tensor:
        """Convert [batch, time, hidden] to this layout."""
        return states

    def unpack(self, states: Tensor) -> Tensor:
        """Convert this layout to [batch, time, hidden]."""
        return states


class PackedLayout(PaddedLayout):
    """[tokens, hidden] without padding, which saves matrix products. Its shapes depend on the data."""

    def __init__(self, attention_mask: Tensor) -> None:
        flat_mask = attention_mask.astype("int64").reshape([-1])
        self._pack_indices = paddle.nonzero(flat_mask).reshape([-1])
        # Padding repeats its row's last token, and is masked wherever it is read.
        self._unpack_indices = flat_mask.cumsum(0) - 1
        self._batch_size = paddle.shape(attention_mask)[0]

    @override
    def pack(self, states: Tensor) -> Tensor:
        return paddle.gather(states.reshape([-1, states.shape[-1]]), self._pack_indices)

    @override
    def unpack(self, states: Tensor) -> Tensor:
        return paddle.gather(states, self._unpack_indices).reshape([self._batch_size, -1, states.shape[-1]])
