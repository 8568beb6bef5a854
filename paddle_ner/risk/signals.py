"""Disproportionality analysis, as in drug safety: is a hazard reported more often here than elsewhere?"""

from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

FALSE_DISCOVERY_RATE = 0.1
MIN_CASES = 3
_PEAK_EXPECTED_CASES, _MIN_WEIGHT = 2, 0.1
_RISE_WEIGHT = 0.1  # there are as many rises as rates, and each is is_tested over two periods
_Z_95 = 1.959964


class ComparisonCounts(NamedTuple):
    """The case and review counts of a subject, and of the group that it is compared with."""

    case_count: int
    review_count: int
    other_case_count: int
    other_review_count: int


class Signal(NamedTuple):
    """The effect size of one comparison, its p-value, and its q-value (the adjusted p-value)."""

    ratio: float  # the proportional reporting ratio
    low: float  # its 95% interval
    high: float
    p: float
    q: float

    def is_significant(self, counts: ComparisonCounts) -> bool:
        return self.q <= FALSE_DISCOVERY_RATE and counts.case_count >= MIN_CASES


def compute_signals(comparisons: np.ndarray, is_rise: np.ndarray) -> np.ndarray:
    """Test all `comparisons` as one family: [n, 4] `ComparisonCounts` and [n] `is_rise` give [n, 5] `Signal`.

    The test is Fisher's exact test, one-sided, with Benjamini-Hochberg false discovery rate control.
    """
    cases, reviews, other_cases, other_reviews = comparisons.T
    p = np.ones(len(cases))
    is_elevated = (cases >= MIN_CASES) & (cases * other_reviews > other_cases * reviews)
    a, n, b, m = comparisons[is_elevated].T
    p[is_elevated] = hypergeom.sf(a - 1, n + m, a + b, n)
    weights = _compute_weights(comparisons, is_rise)
    q, is_tested = np.ones(len(cases)), weights > 0
    if is_tested.any():
        q[is_tested] = false_discovery_control((p[is_tested] / weights[is_tested]).clip(0, 1))

    correction = 0.5 * ((cases == 0) | (other_cases == 0))  # keeps the ratio finite
    a, n, b, m = (
        cases + correction,
        reviews + 2 * correction,
        other_cases + correction,
        other_reviews + 2 * correction,
    )
    ratio = (a / n) / (b / m)
    interval_factor = np.exp(_Z_95 * np.sqrt(1 / a - 1 / n + 1 / b - 1 / m))
    return np.stack([ratio, ratio / interval_factor, ratio * interval_factor, p, q], axis=1)


def _compute_weights(comparisons: np.ndarray, is_rise: np.ndarray) -> np.ndarray:
    """Return [n] p-value weights, with mean 1 over the testable comparisons (Genovese et al. 2006).

    A weight adds the most power where about two cases are expected. With far fewer, three cases are already
    significant, and with far more, so is any large ratio.
    The weights depend only on the margins, never on the outcome, so the false discovery rate is preserved.
    """
    cases, reviews, other_cases, other_reviews = comparisons.T
    expected = reviews * (cases + other_cases) / (reviews + other_reviews)
    is_testable = (np.minimum(reviews, cases + other_cases) >= MIN_CASES) & (other_reviews > 0)
    relative = expected / _PEAK_EXPECTED_CASES
    weights = np.minimum(relative, np.maximum(1 / relative.clip(min=1), _MIN_WEIGHT))
    weights *= np.where(is_rise, _RISE_WEIGHT, 1) * is_testable
    return weights / weights[is_testable].mean() if weights.any() else weights
