"""Percentile bootstrap confidence intervals for precision, recall and F1."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from paddle_ner.text.spans import Span

CONFIDENCE_LEVEL = 0.95
RESAMPLE_COUNT = 2000
_MAX_BLOCK_ELEMENTS = 1 << 20  # the size of the weight matrix that is sampled at once, which bounds memory
_CORRECT, _PREDICTED, _GOLD = _COUNTERS = range(3)

# One text's contribution to the counts: a sorted (system index, entity type, counter) for each increment.
type _Signature = tuple[tuple[int, str, int], ...]


class Interval(NamedTuple):
    low: float
    high: float


class ScoreIntervals(NamedTuple):
    precision: Interval
    recall: Interval
    f1: Interval


class Intervals(NamedTuple):
    micro: ScoreIntervals
    macro: ScoreIntervals
    types: dict[str, ScoreIntervals]


class ResampledScores(NamedTuple):
    """One system's precision, recall and F1, as arrays of shape [RESAMPLE_COUNT, 3].

    A row is NaN if that resample has no gold or predicted entity to score, so that the score is undefined.
    """

    micro: np.ndarray
    macro: np.ndarray
    types: dict[str, np.ndarray]


def resample_scores(
    gold: Iterable[Sequence[Span]], predicted_by_system: Sequence[Iterable[Sequence[Span]]], seed: int = 0
) -> list[ResampledScores]:
    """Score every system on the same resamples, so that differences between systems are paired.

    The unit of resampling is a whole text, because errors within a text are correlated.
    """
    signatures = Counter(
        _compute_signature(gold_spans, spans_by_system)
        for gold_spans, *spans_by_system in zip(gold, *predicted_by_system, strict=True)
    )
    entity_types = sorted({entity_type for signature in signatures for _, entity_type, _ in signature})
    counts = _resample_counts(signatures, len(predicted_by_system), entity_types, seed)
    return [_compute_scores(system_counts, entity_types) for system_counts in counts.swapaxes(0, 1)]


def bootstrap_intervals(
    gold: Iterable[Sequence[Span]], predicted: Iterable[Sequence[Span]], seed: int = 0
) -> Intervals:
    """Return the confidence intervals of the scores that `score_spans` returns."""
    (resampled,) = resample_scores(gold, [predicted], seed)

    def compute_intervals(scores: np.ndarray) -> ScoreIntervals:
        return ScoreIntervals(*map(compute_interval, scores.T))

    return Intervals(
        micro=compute_intervals(resampled.micro),
        macro=compute_intervals(resampled.macro),
        types={entity_type: compute_intervals(scores) for entity_type, scores in resampled.types.items()},
    )


def compute_interval(resamples: np.ndarray) -> Interval:
    """Return the percentile interval of `resamples` [RESAMPLE_COUNT] without NaNs, or (0, 0) if all are."""
    if np.isnan(resamples).all():
        return Interval(0.0, 0.0)
    tail_probability = (1 - CONFIDENCE_LEVEL) / 2
    return Interval(*np.nanquantile(resamples, [tail_probability, 1 - tail_probability]).tolist())


def _compute_signature(gold: Sequence[Span], predicted_by_system: Iterable[Sequence[Span]]) -> _Signature:
    increments = []
    for system_index, predicted in enumerate(predicted_by_system):
        spans_by_counter = {_CORRECT: set(gold) & set(predicted), _PREDICTED: predicted, _GOLD: gold}
        increments += [
            (system_index, span.type, counter)
            for counter, spans in spans_by_counter.items()
            for span in spans
        ]
    return tuple(sorted(increments))


def _resample_counts(
    signatures: Counter[_Signature], system_count: int, entity_types: Sequence[str], seed: int
) -> np.ndarray:
    """Return the counts of each resample, with shape [RESAMPLE_COUNT, systems, types, counters].

    Texts with equal signatures are interchangeable, so they form one category of the multinomial
    distribution. Sampling time therefore depends on the number of signatures, not on the number of texts.
    """
    shape = system_count, len(entity_types), len(_COUNTERS)
    if not entity_types:
        return np.zeros((RESAMPLE_COUNT, *shape))
    categories = sorted(signatures)  # makes the result independent of the order of the texts
    type_indices = {entity_type: index for index, entity_type in enumerate(entity_types)}
    increments = [
        (row, system_index, type_indices[entity_type], counter)
        for row, signature in enumerate(categories)
        for system_index, entity_type, counter in signature
    ]
    rows, *coordinates = np.transpose(increments)
    count_matrix = csr_array(  # duplicate entries are summed
        (np.ones(len(rows)), (rows, np.ravel_multi_index(coordinates, shape))),
        shape=(len(categories), np.prod(shape)),
    )
    text_count = signatures.total()
    probabilities = np.array([signatures[signature] for signature in categories]) / text_count
    rng = np.random.default_rng(seed)
    blocks = batched(range(RESAMPLE_COUNT), max(_MAX_BLOCK_ELEMENTS // len(categories), 1))
    counts = [rng.multinomial(text_count, probabilities, len(block)) @ count_matrix for block in blocks]
    return np.concatenate(counts).reshape(RESAMPLE_COUNT, *shape)


def _compute_scores(counts: np.ndarray, entity_types: Sequence[str]) -> ResampledScores:
    """Convert one system's `counts` [RESAMPLE_COUNT, types, counters] to scores."""
    type_scores = _compute_ratios(counts)
    with np.errstate(invalid="ignore"):  # 0 / 0 is NaN for a resample without entities
        macro = np.nansum(type_scores, axis=1) / counts.any(axis=2).sum(axis=1, keepdims=True)
    return ResampledScores(
        micro=_compute_ratios(counts.sum(axis=1)),
        macro=macro,
        types=dict(zip(entity_types, type_scores.swapaxes(0, 1), strict=True)),
    )


def _compute_ratios(counts: np.ndarray) -> np.ndarray:
    """Convert `counts` [..., counters] to precision, recall and F1 [..., 3], or NaN if all counts are 0."""
    correct, predicted, gold = np.moveaxis(counts, -1, 0)
    numerators = np.stack([correct, correct, 2 * correct], axis=-1)
    denominators = np.stack([predicted, gold, predicted + gold], axis=-1)
    return np.where(counts.any(axis=-1, keepdims=True), numerators / denominators.clip(1), np.nan)
