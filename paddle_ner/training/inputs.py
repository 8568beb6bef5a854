"""Everything that a run reads, resolved and validated once, before training."""

import hashlib
import json
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from paddle_ner.config.schema import Config
from paddle_ner.data.augment import list_word_files
from paddle_ner.data.heads import infer_heads
from paddle_ner.data.sources import list_source_files
from paddle_ner.data.splits import Splits, get_entity_types
from paddle_ner.model.encoder_spec import EncoderSpec
from paddle_ner.model.pretrained import PretrainedInitializer
from paddle_ner.runtime.loading import list_tagger_inputs
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.storage.checksums import hash_files
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.vocabulary import Vocabulary
from paddle_ner.training.dataset import TrainingInstance
from paddle_ner.training.distillation.student import StudentInitializer
from paddle_ner.training.distillation.teacher import Teacher
from paddle_ner.training.distillation.unlabelled import read_unlabelled_texts
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.resolver import ResourceResolver


class EncoderInitializer(Protocol):
    """An encoder's architecture, vocabulary and initial weights."""

    @property
    def spec(self) -> EncoderSpec: ...

    @property
    def vocabulary(self) -> Vocabulary: ...

    def initialize_weights(self, encoder: Any) -> None: ...


@dataclass(frozen=True)
class TrainingInputs:
    config: Config  # with `substitutions` applied
    splits: Splits
    encoder: EncoderInitializer
    types: list[str]
    heads: HeadsSpec = field(default_factory=HeadsSpec)
    substitutions: dict[str, Any] = field(default_factory=dict)  # the fallback values used, by dotted key
    checksums: dict[str, str] = field(default_factory=dict)  # of what `data_fingerprint` omits, by dotted key
    teacher: Teacher | None = None
    unlabelled_sources: list[list[str]] = field(default_factory=list)

    @property
    def model_spec(self) -> ModelSpec:
        return ModelSpec(
            model=self.config.model,
            types=self.types,
            heads=self.heads,
            architecture=self.encoder.spec,
            vocabulary=self.encoder.vocabulary,
        )

    @property
    def data_fingerprint(self) -> str:
        """A checksum of the splits, the teacher and the unlabelled texts. Stored runs depend on its value."""
        teacher_inputs = chain([self.teacher.fingerprint], *self.unlabelled_sources) if self.teacher else ()
        return _hash_text("".join([ascii(self.splits), *map(ascii, teacher_inputs)]))

    def run_teacher(self, precision: MixedPrecision) -> list[list[TrainingInstance]]:
        """Label each unlabelled source. Teacher inference is expensive, so it runs after all validation."""
        if self.teacher is None:
            return []
        distill = self.config.distill
        temperature = distill.temperature if distill.soft_weight else None
        return [
            list(self.teacher.label_texts(texts, temperature, precision)) for texts in self.unlabelled_sources
        ]


def resolve_inputs(config: Config) -> TrainingInputs:
    """Read the data, and then the encoder or the teacher, whose errors take longer to find."""
    resolver = ResourceResolver(config.stand_ins)
    splits = resolver.resolve_splits(config.data, config.train.seed)
    checksums = {"data.train": _hash_other_labels(splits)}
    if (augment := config.train.augment).words and augment.mentions:
        paths = list_word_files(augment.words)
        checksums["train.augment.words"] = _hash_text(
            ascii([path.name for path in paths]) + hash_files(paths)
        )
    if config.distill.teacher:
        return _resolve_student_inputs(config, splits, resolver.substitutions, checksums)
    heads = infer_heads(config.heads, splits.train)
    files = resolver.resolve_encoder(config.model.encoder)
    # The weights count too: a checkpoint omits frozen layers.
    file_checksum = hash_files([files.vocabulary, files.weights])
    checksums["model.encoder"] = _hash_text(json.dumps(files.config, sort_keys=True) + file_checksum)
    config = config.replace(resolver.substitutions)
    encoder = PretrainedInitializer.from_files(files, config.model)
    return TrainingInputs(
        config, splits, encoder, get_entity_types(splits.train), heads, resolver.substitutions, checksums
    )


def list_input_paths(config: Config) -> list[Path]:
    """Return the local files that a run with `config` reads, without reading them."""
    sources = [*config.data.train, *config.data.dev, *config.data.test, *config.distill.unlabelled]
    paths = [path for source in sources for path in list_source_files(source)]
    if config.train.augment.words:
        paths += list_word_files(config.train.augment.words)
    if config.distill.teacher:
        return paths + list_tagger_inputs(config.distill.teacher)
    return paths + list(Path(config.model.encoder).expanduser().glob("*"))


def _resolve_student_inputs(
    config: Config, splits: Splits, substitutions: dict[str, Any], checksums: dict[str, str]
) -> TrainingInputs:
    unlabelled_sources = read_unlabelled_texts(config.distill, config.model, splits)
    teacher = Teacher(str(config.distill.teacher), config.train.device)
    teacher.check_types(get_entity_types(splits.train))
    inherited: dict[str, Any] = {
        "model.encoder": teacher.spec.model.encoder,
        "model.scheme": teacher.spec.model.scheme,
    }
    for group in ("attributes", "links", "verdicts"):
        teacher_names = [head.name for head in getattr(teacher.spec.heads, group)]
        inherited[f"heads.{group}"] = list(dict.fromkeys([*teacher_names, *getattr(config.heads, group)]))
    config = config.replace(substitutions | inherited)
    heads = infer_heads(config.heads, splits.train, teacher.spec.heads)
    student = StudentInitializer.from_teacher(
        teacher.spec.vocabulary, teacher.get_embeddings(), config.distill, config.model
    )
    return TrainingInputs(
        config,
        splits,
        student,
        teacher.spec.types,
        heads,
        substitutions,
        checksums,
        teacher,
        unlabelled_sources,
    )


def _hash_other_labels(splits: Splits) -> str:
    """Return a checksum of the labels that the repr of `splits` omits."""
    labels = [
        (
            example.span_attributes,
            example.verdicts,
            example.labelled_types is not None and sorted(example.labelled_types),
        )
        for example in chain(splits.train, splits.dev, splits.test)
    ]
    return _hash_text(json.dumps(labels, sort_keys=True))


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
