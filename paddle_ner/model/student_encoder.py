"""The encoder of a distilled model: character embeddings, then a stack of cheap layers."""

from itertools import cycle

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from paddle_ner.model.attention import apply_multi_head_attention, create_padding_bias
from paddle_ner.model.encoder_spec import StudentSpec
from paddle_ner.model.kernels import Kernels
from paddle_ner.model.layouts import PaddedLayout, create_sequence_mask

ATTENTION_HEADS = 4
_DILATIONS = (1, 2, 4, 8)


class _ConvolutionBlock(nn.Layer):
    """Kernel size 3. Written as a linear layer, it shares that layer's fast and int8 kernels."""

    def __init__(self, hidden_size: int, dilation: int, kernels: Kernels) -> None:
        super().__init__()
        self.linear = nn.Linear(3 * hidden_size, hidden_size)
        self._hidden_size = hidden_size
        self._dilation = dilation
        self._kernels = kernels

    def forward(self, states: Tensor, lengths: Tensor, attention_mask: Tensor) -> Tensor:
        dilation = self._dilation
        # Not F.pad, whose oneDNN kernel writes out of bounds in Paddle Inference.
        padding = paddle.zeros([paddle.shape(states)[0], dilation, self._hidden_size], states.dtype)
        padded = paddle.concat([padding, states * attention_mask.unsqueeze(-1), padding], axis=1)
        patches = paddle.concat([padded[:, : -2 * dilation], states, padded[:, 2 * dilation :]], axis=-1)
        return F.relu(self._kernels.linear(patches, self.linear))


class _LstmBlock(nn.Layer):
    def __init__(self, hidden_size: int, kernels: Kernels) -> None:
        super().__init__()
        self.lstm = nn.LSTM(hidden_size, hidden_size, direction="bidirect")
        self._kernels = kernels

    def forward(self, states: Tensor, lengths: Tensor, attention_mask: Tensor) -> Tensor:
        return self._kernels.bilstm(states, lengths, self.lstm)


class _AttentionBlock(nn.Layer):
    def __init__(self, hidden_size: int, kernels: Kernels) -> None:
        super().__init__()
        self.attention = nn.MultiHeadAttention(hidden_size, ATTENTION_HEADS)
        self._kernels = kernels

    def forward(self, states: Tensor, lengths: Tensor, attention_mask: Tensor) -> Tensor:
        bias = create_padding_bias(attention_mask)
        return apply_multi_head_attention(states, bias, self.attention, self._kernels, PaddedLayout())


class _FeedForwardBlock(nn.Layer):
    def __init__(self, hidden_size: int, kernels: Kernels) -> None:
        super().__init__()
        self.first = nn.Linear(hidden_size, 2 * hidden_size)
        self.second = nn.Linear(2 * hidden_size, hidden_size)
        self._kernels = kernels

    def forward(self, states: Tensor, lengths: Tensor, attention_mask: Tensor) -> Tensor:
        return self._kernels.feed_forward(states, self.first, "relu", self.second)


class StudentEncoder(nn.Layer):
    """Each block has a residual connection, followed by layer normalisation."""

    def __init__(self, spec: StudentSpec, kernels: Kernels) -> None:
        super().__init__()
        hidden_size = spec.hidden_size
        self.spec = spec
        self._kernels = kernels
        self.characters = nn.Embedding(spec.vocab_size, hidden_size)
        self.positions = nn.Embedding(spec.positions, hidden_size) if "transformer" in spec.layers else None
        self.layers = nn.LayerList()
        dilations = cycle(_DILATIONS)
        for layer_type in spec.layers:
            if layer_type == "conv":
                self.layers.append(_ConvolutionBlock(hidden_size, next(dilations), kernels))
            elif layer_type == "lstm":
                self.layers.append(_LstmBlock(hidden_size, kernels))
            else:
                self.layers.append(_AttentionBlock(hidden_size, kernels))
                self.layers.append(_FeedForwardBlock(hidden_size, kernels))
        self.norms = nn.LayerList([nn.LayerNorm(hidden_size) for _ in self.layers])

    @property
    def token_embeddings(self) -> nn.Embedding:
        return self.characters

    def encode_characters(self, ids: Tensor, lengths: Tensor, perturbation: Tensor | None) -> Tensor:
        """Return states [batch, time, hidden] for `ids` [batch, time + 2]. [CLS] and [SEP] are ignored."""
        kernels = self._kernels
        dropout_rate = self.spec.dropout if self.training else 0
        ids = ids[:, 1:-1]
        step_count = paddle.shape(ids)[1]
        attention_mask = create_sequence_mask(lengths, step_count)
        states = self.characters(ids)
        if perturbation is not None:
            states = states + perturbation[:, 1:-1]
        if self.positions is not None:
            states = states + self.positions(paddle.arange(step_count, dtype="int64"))
        states = kernels.dropout(states, dropout_rate)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            output = kernels.dropout(layer(states, lengths, attention_mask), dropout_rate)
            states = kernels.layer_norm(states + output, norm)
        return states
