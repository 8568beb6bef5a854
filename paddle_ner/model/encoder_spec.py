"""The architecture of each type of encoder, stored as `architecture` in `model.json`. Needs no Paddle."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from paddle_ner.config.schema import StudentLayer

Activation = Literal["gelu", "relu"]


class TransformerSpec(BaseModel):
    """The arguments of PaddleNLP's config class. Those that only PaddleNLP reads are kept as extra fields."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model_type: Literal["ernie", "bert"]  # RoBERTa-wwm differs from BERT only in its pre-training
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    hidden_act: Activation
    hidden_dropout_prob: float

    @property
    def layer_count(self) -> int:
        return self.num_hidden_layers


class StudentSpec(BaseModel):
    """Character embeddings followed by `layers`, all of `hidden_size`."""

    model_config = ConfigDict(frozen=True)

    model_type: Literal["small"] = "small"
    layers: list[StudentLayer]
    hidden_size: int
    vocab_size: int
    positions: int  # the number of position embeddings, which only transformer layers need
    dropout: float

    @property
    def layer_count(self) -> int:
        return len(self.layers)


EncoderSpec = Annotated[TransformerSpec | StudentSpec, Field(discriminator="model_type")]
