"""Every setting, its default and its range. `docs/configuration.md` describes them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.text.tags import Scheme


def _convert_to_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


# Choices are case-insensitive, and YAML's null means "none".
_Lowercase = BeforeValidator(lambda value: str(value).lower())
_Uppercase = BeforeValidator(lambda value: str(value).upper())

PositiveInt = Annotated[int, Field(ge=1)]
PositiveFloat = Annotated[float, Field(gt=0)]
NonNegativeFloat = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Probability = Annotated[float, Field(ge=0, le=1)]
NonEmptyString = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Names = Annotated[list[NonEmptyString], BeforeValidator(_convert_to_list)]
StudentLayer = Annotated[Literal["conv", "lstm", "transformer"], _Lowercase]
Precision = Literal["auto", "float32", "bfloat16", "float16"]

_PREDICTION_KEYS = ("text", "entities", "start", "end", "type", "score")


class Section(BaseModel):
    """An immutable config section that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelConfig(Section):
    encoder: NonEmptyString = "ernie-1.0"
    layers: PositiveInt | None = None
    encoder_dropout: Fraction | None = None
    lstm_size: Annotated[int, Field(ge=0)] = 768
    dropout: Fraction = 0.5
    attention: Annotated[Literal["paper", "self", "none"], _Lowercase] = "paper"
    attention_heads: PositiveInt = 8
    decoder: Annotated[Literal["crf", "softmax"], _Lowercase] = "crf"
    scheme: Annotated[Scheme, _Uppercase] = "BIO"
    window: Annotated[int, Field(ge=4)] = 254
    overlap: Annotated[int, Field(ge=0)] = 64

    @model_validator(mode="after")
    def _validate_overlap(self) -> Self:
        if self.overlap > self.window // 2:
            raise ValueError(f"model.overlap ({self.overlap}) exceeds half of model.window ({self.window})")
        return self


class HeadsConfig(Section):
    attributes: Names = []
    links: Names = []
    verdicts: Names = []
    verdict_weight: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        names = [*_PREDICTION_KEYS, *self.attributes, *self.links, *self.verdicts]
        if duplicates := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{duplicates[0]} is repeated, or is already a key of every prediction")
        return self


class DataConfig(Section):
    train: Annotated[Names, Field(min_length=1)]
    dev: Names = []
    test: Names = []
    format: Annotated[DataFormat, _Lowercase] = "auto"
    offsets: Annotated[OffsetUnit, _Lowercase] = "auto"


class AdversarialConfig(Section):
    method: Annotated[Literal["none", "fgm", "pgd", "freelb"], _Lowercase] = "none"
    epsilon: PositiveFloat = 1.0
    steps: PositiveInt = 3
    step_size: PositiveFloat = 0.3


class AugmentConfig(Section):
    mentions: Probability = 0.0
    words: NonEmptyString | None = None
    typos: Fraction = 0.0
    unknown: Fraction = 0.0
    traditional: Probability = 0.0
    spacing: Probability = 0.0


class TrainConfig(Section):
    epochs: PositiveInt = 10
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 42
    batch_size: PositiveInt = 16
    accumulate: PositiveInt = 1
    pass_tokens: PositiveInt = 1536
    encoder_lr: PositiveFloat = 3e-5
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    frozen_layers: Annotated[int, Field(ge=0)] = 0
    head_lr: PositiveFloat = 5e-4
    crf_lr: PositiveFloat = 2e-2
    weight_decay: NonNegativeFloat = 0.01
    warmup_steps: Annotated[int, Field(ge=0)] = 80
    clip_norm: PositiveFloat | None = 1.0
    ema_decay: Fraction = 0.0
    rdrop_alpha: NonNegativeFloat = 0.0
    adversarial: AdversarialConfig = AdversarialConfig()
    augment: AugmentConfig = AugmentConfig()
    select_by: Annotated[Literal["micro", "macro"], _Lowercase] = "micro"
    patience: PositiveInt | None = 5
    device: Annotated[str, _Lowercase] = "auto"
    precision: Annotated[Precision, _Lowercase] = "auto"
    log_steps: PositiveInt = 10
    checkpoint_minutes: NonNegativeFloat = 5.0


class DistillConfig(Section):
    teacher: NonEmptyString | None = None
    unlabelled: Names = []
    text_column: NonEmptyString | None = None
    per_epoch: PositiveInt | None = None
    layers: Annotated[list[StudentLayer], BeforeValidator(_convert_to_list), Field(min_length=1)] = [
        "conv",
        "lstm",
        "lstm",
    ]
    width: PositiveInt = 128
    temperature: PositiveFloat = 3.0
    soft_weight: NonNegativeFloat = 0.0


class Config(Section):
    output_dir: NonEmptyString
    model: ModelConfig = ModelConfig()
    heads: HeadsConfig = HeadsConfig()
    data: DataConfig
    train: TrainConfig = TrainConfig()
    distill: DistillConfig = DistillConfig()
    # Fallbacks by dotted key, then by value. One is used if the host of that value is unreachable.
    stand_ins: dict[str, dict[str, str]] = {}

    def to_flat_dict(self) -> dict[str, Any]:
        """Return the settings by dotted key, without `stand_ins`."""
        return flatten_keys(self.model_dump(exclude={"stand_ins"}))

    def replace(self, values: dict[str, Any]) -> Self:
        """Return a validated copy with the dotted keys of `values` replaced."""
        return self.model_validate(nest_keys(self.to_flat_dict() | values) | {"stand_ins": self.stand_ins})


def flatten_keys(tree: dict[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Convert nested dictionaries to one dictionary with dotted keys."""
    flat_values: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat_values |= flatten_keys(value, f"{prefix}{key}.")
        else:
            flat_values[f"{prefix}{key}"] = value
    return flat_values


def nest_keys(flat_values: dict[str, Any]) -> dict[str, Any]:
    """Convert a dictionary with dotted keys to nested dictionaries."""
    tree: dict[str, Any] = {}
    for key, value in flat_values.items():
        *sections, name = key.split(".")
        subtree = tree
        for section in sections:
            subtree = subtree.setdefault(section, {})
        subtree[name] = value
    return tree
