"""Initializing a student encoder from its teacher's embeddings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from paddle_ner.config.schema import DistillConfig, ModelConfig
from paddle_ner.errors import UserError
from paddle_ner.model.encoder_spec import StudentSpec
from paddle_ner.model.student_encoder import ATTENTION_HEADS, StudentEncoder
from paddle_ner.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class StudentInitializer:
    spec: StudentSpec
    vocabulary: Vocabulary
    embeddings: np.ndarray  # [vocab_size, hidden_size]

    @classmethod
    def from_teacher(
        cls, vocabulary: Vocabulary, embeddings: np.ndarray, config: DistillConfig, model_config: ModelConfig
    ) -> Self:
        """Keep only the `embeddings` that are looked up, which excludes word pieces and folded characters."""
        if "transformer" in config.layers and config.width % ATTENTION_HEADS:
            raise UserError(
                f"distill.width is {config.width}. A transformer needs a multiple of {ATTENTION_HEADS}."
            )
        special_ids = {name: getattr(vocabulary, name) for name in ("pad", "unknown", "cls", "sep")}
        teacher_ids = sorted({*special_ids.values(), *vocabulary.characters.values()})
        student_ids = {teacher_id: index for index, teacher_id in enumerate(teacher_ids)}
        student_vocabulary = replace(
            vocabulary,
            characters={character: student_ids[token] for character, token in vocabulary.characters.items()},
            **{name: student_ids[token] for name, token in special_ids.items()},
        )
        spec = StudentSpec(
            layers=config.layers,
            hidden_size=config.width,
            vocab_size=len(teacher_ids),
            positions=model_config.window,
            dropout=model_config.encoder_dropout or 0.0,
        )
        return cls(
            spec, student_vocabulary, project_principal_components(embeddings[teacher_ids], config.width)
        )

    def initialize_weights(self, encoder: StudentEncoder) -> None:
        encoder.token_embeddings.weight.set_value(self.embeddings)


def project_principal_components(rows: np.ndarray, component_count: int) -> np.ndarray:
    """Return [rows, component_count], scaled to variance 1. Columns beyond those of `rows` are zero."""
    centered = rows.astype(np.float64) - rows.mean(axis=0)
    axes = np.linalg.eigh(centered.T @ centered).eigenvectors[:, ::-1][:, :component_count]
    projected = centered @ axes
    return np.pad(projected / projected.std(), [(0, 0), (0, component_count - axes.shape[1])]).astype(
        np.float32
    )
