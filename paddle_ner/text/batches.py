"""Batching of texts by length, to minimize padding."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

# Sorting within pools, not the whole epoch, varies each batch's composition between epochs.
_BATCHES_PER_POOL = 64
MAX_BATCH_SIZE = 64  # a TensorRT engine is built for a maximum batch size


def group_by_length(lengths: Sequence[int], max_tokens: int, max_padding: int) -> Iterator[list[int]]:
    """Yield groups of indices, longest text first, with at most `max_tokens` padded tokens or one text.

    `max_padding` is the number of padding tokens whose cost equals the fixed cost of one forward pass.
    """
    group: list[int] = []
    padding_count = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if group:
            max_length = lengths[group[0]]
            padding_count += max_length - lengths[index]
            is_full = len(group) == MAX_BATCH_SIZE or (len(group) + 1) * (max_length + 2) > max_tokens
            if is_full or padding_count > max_padding:
                yield group
                group, padding_count = [], 0
        group.append(index)
    if group:
        yield group


def create_shuffled_batches(lengths: Sequence[int], batch_size: int, seed: Sequence[int]) -> list[list[int]]:
    """Return one epoch's batches of similar length, in random order. Each index occurs once."""
    rng = np.random.default_rng(seed)
    pools = batched(rng.permutation(len(lengths)).tolist(), batch_size * _BATCHES_PER_POOL)
    indices = (index for pool in pools for index in sorted(pool, key=lengths.__getitem__))
    batches = list(map(list, batched(indices, batch_size)))
    return [batches[index] for index in rng.permutation(len(batches))]
