"""Paddle's own operators. GPUs and exports use these, and the CPU kernels are tested against them."""

import paddle.nn.functional as F
from paddle import Tensor, nn

from paddle_ner.model.layouts import PaddedLayout


class Kernels:
    """Each operator is named as in `paddle.nn.functional`, and takes the layers that hold its weights."""

    def reset(self, *, seed: int = 0, bfloat16: bool = False) -> None:
        """Reseed dropout, set the precision and drop cached weights. Call it whenever the weights change."""

    def create_layout(self, attention_mask: Tensor) -> PaddedLayout:
        """Return the layout in which a transformer holds the batch with this [batch, tokens] mask."""
        return PaddedLayout()

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        return layer(x)

    def layer_norm(self, x: Tensor, layer: nn.LayerNorm) -> Tensor:
        return layer(x)

    def feed_forward(self, x: Tensor, first: nn.Linear, activation: str, second: nn.Linear) -> Tensor:
        return second(getattr(F, activation)(first(x)))

    def dropout(self, x: Tensor, dropout_rate: float) -> Tensor:
        return F.dropout(x, dropout_rate) if dropout_rate else x

    def bilstm(self, x: Tensor, lengths: Tensor, layer: nn.LSTM) -> Tensor:
        """Map [batch, time, input] to [batch, time, hidden]: both directions summed, and zero on padding."""
        forward, backward = layer(x, sequence_length=lengths)[0].chunk(2, axis=-1)
        return forward + backward
