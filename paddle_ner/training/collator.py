"""Training instances as padded tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Example
from paddle_ner.text.tags import TagSet
from paddle_ner.text.vocabulary import Vocabulary
from paddle_ner.training.dataset import TrainingInstance
from paddle_ner.training.head_targets import HeadTargets, create_head_targets


class Batch(NamedTuple):
    ids: Tensor  # [batch, time + 2]
    lengths: Tensor  # [batch]
    labels: Tensor  # [batch, time]
    soft_targets: Tensor | None = None  # [batch, time, tags], and zero for a character without a target
    allowed_tags: Tensor | None = None  # [batch, time, tags], which replaces `labels` if those are partial
    head_targets: HeadTargets | None = None


class Collator:
    def __init__(self, vocabulary: Vocabulary, tags: TagSet, heads: HeadsSpec) -> None:
        self._vocabulary = vocabulary
        self._tags = tags
        self._heads = heads

    def __call__(self, instances: Sequence[TrainingInstance]) -> Batch:
        vocabulary = self._vocabulary
        ids, lengths = vocabulary.pad_batch([vocabulary.encode(example.text) for example, _ in instances])
        labels = np.zeros((len(instances), lengths.max()), dtype=np.int64)
        for row, (example, _) in zip(labels, instances, strict=True):
            row[: len(example.text)] = self._tags.encode(example.spans, len(example.text))
        tensors = paddle.to_tensor(ids), paddle.to_tensor(lengths), paddle.to_tensor(labels)
        examples = [example for example, _ in instances]
        head_targets = create_head_targets(self._heads, examples, labels.shape[1]) if self._heads else None
        return Batch(
            *tensors, self._pad_soft_targets(instances), self._pad_allowed_tags(examples), head_targets
        )

    def _pad_allowed_tags(self, examples: Sequence[Example]) -> Tensor | None:
        if all(
            example.is_type_labelled(entity_type) for example in examples for entity_type in self._tags.types
        ):
            return None
        shape = len(examples), max(len(example.text) for example in examples), len(self._tags)
        padded = np.ones(shape, dtype=np.float32)
        for row, example in zip(padded, examples, strict=True):
            row[: len(example.text)] = self._tags.get_allowed_tags(example)
        return paddle.to_tensor(padded)

    def _pad_soft_targets(self, instances: Sequence[TrainingInstance]) -> Tensor | None:
        if all(instance.soft_targets is None for instance in instances):
            return None
        shape = len(instances), max(instance.length for instance in instances), len(self._tags)
        padded = np.zeros(shape, dtype=np.float32)
        for row, instance in zip(padded, instances, strict=True):
            if instance.soft_targets is not None:
                row[: instance.length] = instance.soft_targets
        return paddle.to_tensor(padded)
