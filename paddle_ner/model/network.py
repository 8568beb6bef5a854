"""The one network: encoder, optional BiLSTM, optional attention, then softmax or CRF."""

from collections.abc import Mapping

import numpy as np
import paddle
from paddle import Tensor, nn

from paddle_ner.config.schema import ModelConfig
from paddle_ner.errors import UserError
from paddle_ner.model.attention import PaperAttention, SelfAttention
from paddle_ner.model.crf import Crf, Softmax
from paddle_ner.model.encoder_spec import EncoderSpec, StudentSpec
from paddle_ner.model.kernels import Kernels
from paddle_ner.model.layouts import create_sequence_mask
from paddle_ner.model.student_encoder import StudentEncoder
from paddle_ner.model.transformer_encoder import TransformerEncoder
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.links import LINK_BUCKET_COUNT
from paddle_ner.text.tags import TagSet


class Network(nn.Layer):
    """The names of its sublayers are the keys of the stored weights."""

    def __init__(
        self,
        config: ModelConfig,
        encoder_spec: EncoderSpec,
        tags: TagSet,
        kernels: Kernels,
        heads: HeadsSpec | None = None,
    ) -> None:
        super().__init__()
        self.kernels = kernels
        self.heads = heads or HeadsSpec()
        self.tag_count = len(tags)
        self._dropout_rate = config.dropout
        self.encoder = (
            StudentEncoder(encoder_spec, kernels)
            if isinstance(encoder_spec, StudentSpec)
            else TransformerEncoder(encoder_spec, kernels)
        )
        hidden_size = encoder_spec.hidden_size
        self.lstm = nn.LSTM(hidden_size, config.lstm_size, direction="bidirect") if config.lstm_size else None
        hidden_size = config.lstm_size or hidden_size
        self.attention = _create_attention(config, hidden_size, kernels)
        self.classifier = nn.Linear(hidden_size, len(tags) + self.heads.column_count)
        self.decoder = Crf(tags) if config.decoder == "crf" else Softmax(tags)
        if self.heads.links:
            self.link_bias = self.create_parameter([len(self.heads.links), LINK_BUCKET_COUNT], is_bias=True)

    def forward(self, ids: Tensor, lengths: Tensor, perturbation: Tensor | None = None) -> Tensor:
        """Return [batch, time, tags + head columns] for the `[CLS] text [SEP]` ids [batch, time + 2].

        `lengths` count characters. `perturbation` [batch, time + 2, hidden] is added to the embeddings.
        """
        states = self.encoder.encode_characters(ids, lengths, perturbation)
        if self.lstm is not None:
            states = self.kernels.bilstm(states, lengths, self.lstm)
        if self.attention is not None:
            states = self.attention(states, create_sequence_mask(lengths, paddle.shape(ids)[1] - 2))
        states = self.kernels.dropout(states, self._dropout_rate if self.training else 0)
        with paddle.amp.auto_cast(enable=False):  # the decoder sums many emissions, so they stay float32
            return self.classifier(states.astype("float32"))


def _create_attention(config: ModelConfig, hidden_size: int, kernels: Kernels) -> nn.Layer | None:
    if config.attention == "self":
        if hidden_size % config.attention_heads:
            raise UserError(
                f"model.attention_heads ({config.attention_heads}) must divide the hidden size, "
                f"{hidden_size}."
            )
        return SelfAttention(hidden_size, config.attention_heads, kernels)
    return PaperAttention(hidden_size) if config.attention == "paper" else None


def get_weights(layer: nn.Layer) -> dict[str, np.ndarray]:
    """Return a copy of each parameter, by name."""
    return {name: parameter.numpy() for name, parameter in layer.named_parameters()}


def load_weights(layer: nn.Layer, weights: Mapping[str, np.ndarray], source: object) -> None:
    """Set every parameter, or raise UserError. Paddle's loaders only warn, and leave missing ones random."""
    parameters = dict(layer.named_parameters())
    if missing := [name for name in parameters if name not in weights]:
        raise UserError(f"{source} lacks {len(missing)} of the model's weights, such as {missing[0]}.")
    for name, parameter in parameters.items():
        value = weights[name]
        if list(value.shape) != parameter.shape:
            raise UserError(f"{source}: {name} has shape {list(value.shape)}, expected {parameter.shape}.")
        parameter.set_value(np.ascontiguousarray(value, dtype=np.float32))
