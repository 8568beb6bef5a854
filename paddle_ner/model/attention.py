"""Attention layers. Each returns one vector per character and ignores padding."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from paddle_ner.model.kernels import Kernels
from paddle_ner.model.layouts import PaddedLayout


def create_padding_bias(attention_mask: Tensor) -> Tensor:
    """Return the [batch, time] term that, added to attention scores, hides positions whose mask is 0."""
    return (attention_mask - 1) * 1e4


def apply_multi_head_attention(
    states: Tensor, bias: Tensor, layer: nn.MultiHeadAttention, kernels: Kernels, layout: PaddedLayout
) -> Tensor:
    """Apply self-attention with the weights of `layer`. `states` are in `layout`; `bias` is [batch, time]."""

    def project_heads(projection: nn.Linear) -> Tensor:
        projected = layout.unpack(kernels.linear(states, projection))
        return projected.reshape([0, 0, layer.num_heads, layer.head_dim]).transpose([0, 2, 1, 3])

    queries = project_heads(layer.q_proj) * layer.head_dim**-0.5
    scores = paddle.matmul(queries, project_heads(layer.k_proj), transpose_y=True)
    weights = F.softmax(scores + bias.unsqueeze([1, 2]))
    weights = kernels.dropout(weights, layer.dropout if layer.training else 0)
    context = paddle.matmul(weights, project_heads(layer.v_proj)).transpose([0, 2, 1, 3])
    return kernels.linear(layout.pack(context.reshape([0, 0, layer.embed_dim])), layer.out_proj)


class PaperAttention(nn.Layer):
    """The food paper's equations 2 to 5, without the sum over time, which would leave nothing to tag."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.query = self.create_parameter([hidden_size], default_initializer=nn.initializer.Constant(0))

    def forward(self, states: Tensor, attention_mask: Tensor) -> Tensor:
        """Reweight `states` [batch, time, hidden]. `attention_mask` is [batch, time]."""
        # As a column: Paddle Inference's oneDNN kernel gives wrong products with a 1-D vector.
        scores = paddle.matmul(F.relu(states), self.query.unsqueeze(-1)).squeeze(-1)
        weights = F.softmax(scores + create_padding_bias(attention_mask))
        # Multiplied by the length, the weights average 1, so long texts do not shrink the states.
        return F.relu(states * (weights * attention_mask.sum(-1, keepdim=True)).unsqueeze(-1))


class SelfAttention(nn.Layer):
    """Multi-head self-attention with a residual connection."""

    def __init__(self, hidden_size: int, head_count: int, kernels: Kernels) -> None:
        super().__init__()
        self.attention = nn.MultiHeadAttention(hidden_size, head_count)
        self._kernels = kernels

    def forward(self, states: Tensor, attention_mask: Tensor) -> Tensor:
        """Attend over `states` [batch, time, hidden]. `attention_mask` is [batch, time]."""
        bias = create_padding_bias(attention_mask)
        output = apply_multi_head_attention(states, bias, self.attention, self._kernels, PaddedLayout())
        return states + output
