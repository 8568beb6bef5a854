"""The assignment of training instances to optimizer steps, processes and forward passes."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched, islice

from paddle_ner.config.schema import TrainConfig
from paddle_ner.text.batches import create_shuffled_batches, group_by_length

_MAX_PADDING_PER_PASS = 192


class BatchSampler:
    """Works on the instances' lengths, and returns indices into them."""

    def __init__(self, config: TrainConfig, rank: int = 0, world_size: int = 1) -> None:
        self._seed = config.seed
        self._batch_size = config.batch_size
        self._step_size = config.batch_size * config.accumulate * world_size
        self._max_tokens = config.pass_tokens // (2 if config.rdrop_alpha else 1)  # R-Drop doubles a batch
        self._rank = rank
        self._world_size = world_size

    def count_steps(self, instance_count: int) -> int:
        """Return the number of optimizer steps in an epoch."""
        return math.ceil(instance_count / self._step_size)

    def sample_steps(self, lengths: Sequence[int], epoch: int) -> list[list[int]]:
        """Return the indices of each optimizer step of `epoch`. They are the same on every rank."""
        return create_shuffled_batches(lengths, self._step_size, (self._seed, epoch))

    def split_step(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Yield the indices of each forward pass that this rank runs for one step's `lengths`."""
        batches = batched(range(len(lengths)), self._batch_size)
        for batch in islice(batches, self._rank, None, self._world_size):
            batch_lengths = [lengths[index] for index in batch]
            for group in group_by_length(batch_lengths, self._max_tokens, _MAX_PADDING_PER_PASS):
                yield [batch[index] for index in group]
