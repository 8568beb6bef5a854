"""A pretrained encoder's spec, vocabulary and weights, under the names that `TransformerEncoder` uses."""

import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from pydantic import ValidationError

from paddle_ner.config.schema import ModelConfig
from paddle_ner.errors import UserError
from paddle_ner.model.encoder_spec import Activation, TransformerSpec
from paddle_ner.model.hubs import EncoderFiles
from paddle_ner.model.network import load_weights
from paddle_ner.model.transformer_encoder import PADDLENLP_CLASSES, TransformerEncoder
from paddle_ner.model.weight_files import read_weights
from paddle_ner.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_RENAMES = (
    (r"^(bert|ernie|roberta)\.", ""),
    (r"\.gamma$", ".weight"),  # old checkpoints, whose LayerNorms PaddleNLP's converter leaves unloaded
    (r"\.beta$", ".bias"),
    (r"^encoder\.layers?\.", "layers."),
    (r"attention\.self\.([qkv])\w+", r"self_attn.\1_proj"),
    (r"attention\.output\.dense", "self_attn.out_proj"),
    (r"attention\.output\.LayerNorm", "norm1"),
    (r"intermediate\.dense", "linear1"),
    (r"output\.dense", "linear2"),
    (r"output\.LayerNorm", "norm2"),
    (r"LayerNorm", "layer_norm"),
)


@dataclass(frozen=True)
class PretrainedInitializer:
    spec: TransformerSpec
    vocabulary: Vocabulary
    weights_path: Path

    @classmethod
    def from_files(cls, files: EncoderFiles, config: ModelConfig) -> Self:
        """Read the config and the vocabulary. The weights are read by `initialize_weights`."""
        spec = _create_spec(files.config, config)
        return cls(spec, _read_vocabulary(files.vocabulary, spec.vocab_size), files.weights)

    def initialize_weights(self, encoder: TransformerEncoder) -> None:
        weights = dict(
            _convert_weight(name, value) for name, value in read_weights(self.weights_path).items()
        )
        load_weights(encoder, weights, self.weights_path)


def _convert_weight(name: str, value: np.ndarray) -> tuple[str, np.ndarray]:
    is_torch_linear = "encoder.layer." in name and value.ndim == 2  # stored [out, in]; Paddle's are [in, out]
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name, value.T if is_torch_linear else value


def _create_spec(published: dict[str, Any], config: ModelConfig) -> TransformerSpec:
    """Include every value that shapes the encoder, so that a saved model does not depend on defaults."""
    if published.get("init_args"):  # PaddleNLP 2 wraps the encoder's config in its task's
        published = published["init_args"][0]
    model_type = published.get("model_type") or published.get("init_class", "").lower().removesuffix("model")
    if model_type == "roberta" and published.get("pad_token_id", 0) == 0:  # the original RoBERTa pads with 1
        model_type = "bert"
    if (
        model_type not in PADDLENLP_CLASSES
        or published.get("position_embedding_type", "absolute") != "absolute"
    ):
        raise UserError(
            f"model.encoder: {config.encoder} is a {model_type!r} model. Use ERNIE, BERT or RoBERTa-wwm."
        )
    parameters = inspect.signature(PADDLENLP_CLASSES[model_type][0]).parameters
    values = {
        name: parameter.default if published.get(name) is None else published[name]
        for name, parameter in parameters.items()
        if name not in ("kwargs", "fuse", "use_cache", "pool_act")
    }
    if values["hidden_act"] not in get_args(Activation):
        raise UserError(f"model.encoder: {config.encoder} uses {values['hidden_act']}, not gelu or relu.")
    if config.window + 2 > (position_count := values["max_position_embeddings"]):
        raise UserError(
            f"model.window is {config.window}, but {config.encoder} takes at most {position_count - 2}."
        )
    if config.layers:
        if config.layers > (layer_count := values["num_hidden_layers"]):
            raise UserError(f"model.layers is {config.layers}, but {config.encoder} has only {layer_count}.")
        values["num_hidden_layers"] = config.layers
    if config.encoder_dropout is not None:
        values["hidden_dropout_prob"] = values["attention_probs_dropout_prob"] = config.encoder_dropout
    try:
        return TransformerSpec.model_validate({"model_type": model_type, **values})
    except ValidationError as error:
        detail = error.errors()[0]
        raise UserError(
            f"model.encoder: the config of {config.encoder} is invalid ({detail['loc'][0]}: {detail['msg']})."
        ) from None


def _read_vocabulary(path: Path, embedding_count: int) -> Vocabulary:
    # Not splitlines(): bert-base-chinese has U+2028 as a token, and every later id would shift.
    lines = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    tokens = [line.partition("\t")[0] for line in lines]
    if missing := [token for token in SPECIAL_TOKENS if token not in tokens]:
        raise UserError(
            f"{path} lacks {', '.join(missing)}. It must list the encoder's tokens, one per line."
        )
    if len(tokens) > embedding_count:
        raise UserError(f"{path} has {len(tokens)} tokens, but the encoder has {embedding_count} embeddings.")
    return Vocabulary.from_tokens(tokens)
