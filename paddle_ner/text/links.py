"""The pairs of spans that a link head scores, in training and in prediction."""

from typing import NamedTuple

import numpy as np

MAX_NEIGHBORS = 8  # targets on each side of a source, which keeps the number of pairs linear
_DISTANCE_EDGES = (1, 2, 4, 8, 16, 32, 64)
_RANK_COUNT = 3
LINK_BUCKET_COUNT = 2 * _RANK_COUNT * (len(_DISTANCE_EDGES) + 1)


class SpanArrays(NamedTuple):
    """The spans of many texts, in order. Offsets are into one array that holds all the texts."""

    text_indices: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class LinkCandidates(NamedTuple):
    """Pairs of span indices, sorted by source and then by target."""

    sources: np.ndarray
    targets: np.ndarray
    buckets: np.ndarray  # by direction, the number of targets in between, and log2 of the distance


def find_link_candidates(spans: SpanArrays, is_source: np.ndarray, is_target: np.ndarray) -> LinkCandidates:
    """Pair each source with the nearest targets in its text. The masks are [spans]."""
    sources, targets = np.flatnonzero(is_source), np.flatnonzero(is_target)
    ranks = np.arange(MAX_NEIGHBORS)
    preceding = np.searchsorted(targets, sources, side="left")[:, None] - 1 - ranks[::-1]
    following = np.searchsorted(targets, sources, side="right")[:, None] + ranks
    positions = np.concatenate([preceding, following], axis=1)
    rows, slots = np.nonzero((positions >= 0) & (positions < len(targets)))
    sources, targets = sources[rows], targets[positions[rows, slots]]
    is_same_text = spans.text_indices[sources] == spans.text_indices[targets]
    sources, targets, slots = sources[is_same_text], targets[is_same_text], slots[is_same_text]

    distances = np.maximum(
        spans.starts[targets] - spans.ends[sources], spans.starts[sources] - spans.ends[targets]
    )
    between_counts = np.concatenate([ranks[::-1], ranks])[slots].clip(max=_RANK_COUNT - 1)
    groups = (slots >= MAX_NEIGHBORS) * _RANK_COUNT + between_counts
    buckets = groups * (len(_DISTANCE_EDGES) + 1) + np.searchsorted(_DISTANCE_EDGES, distances, side="right")
    return LinkCandidates(sources, targets, buckets)
