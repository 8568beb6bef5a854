"""An ERNIE or BERT encoder: PaddleNLP's parameters, with our forward pass over the kernels."""

import paddle
from paddle import Tensor, nn
from paddlenlp.transformers import BertConfig, BertModel, ErnieConfig, ErnieModel

from paddle_ner.model.attention import apply_multi_head_attention, create_padding_bias
from paddle_ner.model.encoder_spec import TransformerSpec
from paddle_ner.model.kernels import Kernels
from paddle_ner.model.layouts import create_sequence_mask

PADDLENLP_CLASSES = {"ernie": (ErnieConfig, ErnieModel), "bert": (BertConfig, BertModel)}


class TransformerEncoder(nn.Layer):
    """Its weights are random until an initializer or a saved model sets them."""

    def __init__(self, spec: TransformerSpec, kernels: Kernels) -> None:
        super().__init__()
        config_class, model_class = PADDLENLP_CLASSES[spec.model_type]
        self.spec = spec
        self._config = config_class(**spec.model_dump())
        self._kernels = kernels
        model = model_class(self._config)
        self.embeddings = model.embeddings
        self.layers = model.encoder.layers
        for layer in self.sublayers():
            if isinstance(layer, nn.LayerNorm):
                layer._epsilon = self._config.layer_norm_eps

    @property
    def token_embeddings(self) -> nn.Embedding:
        return self.embeddings.word_embeddings

    def encode_characters(self, ids: Tensor, lengths: Tensor, perturbation: Tensor | None) -> Tensor:
        """Return states [batch, time, hidden] for `ids` [batch, time + 2], without [CLS] and [SEP]."""
        return self(ids, create_sequence_mask(lengths + 2, paddle.shape(ids)[1]), perturbation)[:, 1:-1]

    def forward(self, ids: Tensor, attention_mask: Tensor, perturbation: Tensor | None = None) -> Tensor:
        """Return states [batch, tokens, hidden]. A `perturbation` of that shape offsets the embeddings."""
        kernels = self._kernels
        dropout_rate = self.spec.hidden_dropout_prob if self.training else 0
        states = self.token_embeddings(ids)
        states = (states if perturbation is None else states + perturbation) + self._embed_positions(ids)
        layout = kernels.create_layout(attention_mask)
        states = kernels.layer_norm(layout.pack(states), self.embeddings.layer_norm)
        states = kernels.dropout(states, dropout_rate)
        bias = create_padding_bias(attention_mask)
        for layer in self.layers:
            output = apply_multi_head_attention(states, bias, layer.self_attn, kernels, layout)
            states = kernels.layer_norm(states + kernels.dropout(output, dropout_rate), layer.norm1)
            output = kernels.feed_forward(states, layer.linear1, self.spec.hidden_act, layer.linear2)
            states = kernels.layer_norm(states + kernels.dropout(output, dropout_rate), layer.norm2)
        return layout.unpack(states)

    def _embed_positions(self, ids: Tensor) -> Tensor:
        """Return the [tokens, hidden] sum of position, segment and task embeddings. A text is one segment."""
        tables = self.embeddings
        total = tables.position_embeddings(paddle.arange(paddle.shape(ids)[1], dtype="int64"))
        if self._config.type_vocab_size:
            total = total + tables.token_type_embeddings.weight[0]
        if getattr(tables, "use_task_id", False):
            total = total + tables.task_type_embeddings.weight[tables.task_id]
        return total
