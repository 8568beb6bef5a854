"""Calibration of entity scores: in a calibrated model, 80% of the entities with score 0.8 are correct."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

BIN_COUNT = 10


class CalibrationBin(NamedTuple):
    """The predicted entities whose score is between `low` and `high`."""

    low: float
    high: float
    entity_count: int
    mean_score: float
    accuracy: float


class Calibration(NamedTuple):
    bins: list[CalibrationBin]  # of equal width; empty bins are omitted
    expected_error: float  # the mean of |mean_score - accuracy| over the bins, weighted by entity_count


def compute_calibration(predictions: Iterable[tuple[float, bool]]) -> Calibration:
    """Return the reliability bins and the expected calibration error of `(score, is_correct)` pairs."""
    pairs_by_bin = defaultdict(list)
    for score, is_correct in predictions:
        pairs_by_bin[min(int(score * BIN_COUNT), BIN_COUNT - 1)].append((score, is_correct))
    bins = [
        CalibrationBin(
            index / BIN_COUNT, (index + 1) / BIN_COUNT, len(pairs), *map(fmean, zip(*pairs, strict=True))
        )
        for index, pairs in sorted(pairs_by_bin.items())
    ]
    total_error = sum(bin_.entity_count * abs(bin_.mean_score - bin_.accuracy) for bin_ in bins)
    return Calibration(bins, total_error / max(sum(bin_.entity_count for bin_ in bins), 1))
