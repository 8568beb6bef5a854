"""The training windows of each epoch."""

import random
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from paddle_ner.config.schema import AugmentConfig, ModelConfig
from paddle_ner.data.augment import Augmenter
from paddle_ner.evaluation.seen import collect_mentions
from paddle_ner.text.spans import Example
from paddle_ner.text.windows import split_example


class TrainingInstance(NamedTuple):
    """One window. `soft_targets` are a teacher's [characters, tags] probabilities, if they are used."""

    example: Example
    soft_targets: np.ndarray | None = None

    @property
    def length(self) -> int:
        return len(self.example.text)


class TrainingDataset:
    """The windows of labelled examples, and up to `max_per_source` of each source labelled by a teacher."""

    def __init__(
        self,
        examples: Sequence[Example],
        model_config: ModelConfig,
        augment_config: AugmentConfig,
        seed: int,
        teacher_sources: Sequence[Sequence[TrainingInstance]] = (),
        max_per_source: int | None = None,
    ) -> None:
        windows = [
            window
            for example in examples
            for window in split_example(example, model_config.window, model_config.overlap)
        ]
        self._labelled = [TrainingInstance(window) for window in windows]
        self._teacher_sources = teacher_sources
        self._sample_sizes = [min(len(source), max_per_source or len(source)) for source in teacher_sources]
        self._augmenter = Augmenter(augment_config, windows) if augment_config != AugmentConfig() else None
        self._max_length = model_config.window
        self._seed = seed

    def __len__(self) -> int:
        """Return the number of instances in an epoch."""
        return len(self._labelled) + sum(self._sample_sizes)

    def get_instances(self, epoch: int) -> list[TrainingInstance]:
        """Return the sampled and augmented instances of `epoch`, which depend only on it and the seed."""
        rng = random.Random(f"{self._seed} {epoch}")
        instances = list(chain(self._labelled, *map(rng.sample, self._teacher_sources, self._sample_sizes)))
        if augmenter := self._augmenter:
            return [self._augment_instance(instance, augmenter, rng) for instance in instances]
        return instances

    def collect_mentions(self) -> set[str]:
        """Return every mention that training can show the network, including those of the word lists."""
        instances = chain(self._labelled, *self._teacher_sources)
        word_lists = self._augmenter.words.values() if self._augmenter else ()
        return collect_mentions(instance.example for instance in instances).union(*word_lists)

    def _augment_instance(
        self, instance: TrainingInstance, augmenter: Augmenter, rng: random.Random
    ) -> TrainingInstance:
        example, origins = augmenter.augment_example(instance.example, rng)
        if len(example.text) > self._max_length:
            return instance
        if instance.soft_targets is None:
            return TrainingInstance(example)
        indices = np.array(origins)  # -1 for an inserted character, which has no target
        return TrainingInstance(example, np.where(indices[:, None] >= 0, instance.soft_targets[indices], 0))
