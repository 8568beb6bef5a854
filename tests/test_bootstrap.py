import random
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation import bootstrap
from paddle_ner.evaluation.bootstrap import (
    RESAMPLE_COUNT,
    bootstrap_intervals,
    compute_interval,
    resample_scores,
)
from paddle_ner.evaluation.scores import score_spans
from paddle_ner.text.spans import Span
from tests.test_analysis import parse_spans


def sample_spans(pattern_tuples, text_count):
    """Return one list of spans by text for each element of the tuples, such as gold and predicted."""
    sampled_tuples = random.Random(0).choices(pattern_tuples, k=text_count)
    return [list(map(parse_spans, patterns)) for patterns in zip(*sampled_tuples, strict=True)]


def compute_scipy_interval(text_count, statistic):
    return stats.bootstrap(
        [range(text_count)], statistic, n_resamples=2000, method="percentile", random_state=1
    ).confidence_interval


def score_resample(gold, predicted, text_indices):
    return score_spans([gold[index] for index in text_indices], [predicted[index] for index in text_indices])


def test_intervals_match_scipy_and_depend_on_seed_but_not_text_order():
    pattern_pairs = [
        ("Aa.B", "Aa.B"),
        ("AAAA", "AAAA"),
        ("AAA.", "...."),
        ("..Bb", "A.Bb"),
        ("B.B.", "A.A."),
        ("", ""),
    ]
    gold, predicted = sample_spans(pattern_pairs, 60)

    def compute_all_metrics(text_indices):
        scores = score_resample(gold, predicted, text_indices)
        rows = scores["micro"], scores["macro"], *scores["types"].values()
        return [row[metric] for row in rows for metric in ("precision", "recall", "f1")]

    expected = np.transpose(compute_scipy_interval(60, compute_all_metrics))
    intervals = bootstrap_intervals(gold, predicted)
    actual = np.reshape([intervals.micro, intervals.macro, *intervals.types.values()], (-1, 2))
    assert actual == pytest.approx(expected, abs=0.02)
    assert intervals == bootstrap_intervals(gold[::-1], predicted[::-1])
    assert intervals != bootstrap_intervals(gold, predicted, seed=1)


def test_paired_difference_matches_scipy():
    # The systems share most errors, so the unpaired interval would be several times wider.
    pattern_tuples = [("AB", "AB", "AB")] * 4 + [("AAAA", "....", "....")] * 4 + [("AB", "A.", "AB")]
    gold, baseline, candidate = sample_spans(pattern_tuples, 60)

    def compute_f1_difference(text_indices):
        baseline_f1, candidate_f1 = (
            score_resample(gold, predicted, text_indices)["micro"]["f1"]
            for predicted in (baseline, candidate)
        )
        return candidate_f1 - baseline_f1

    baseline_scores, candidate_scores = resample_scores(gold, [baseline, candidate])
    actual = compute_interval(candidate_scores.micro[:, -1] - baseline_scores.micro[:, -1])
    assert actual == pytest.approx(tuple(compute_scipy_interval(60, compute_f1_difference)), abs=0.005)


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_system_scores_are_unaffected_by_other_systems(average):
    gold = [example.spans for example in read_examples("food-posts:dev")]
    predicted = [spans[1:] if index % 3 == 0 else spans for index, spans in enumerate(gold)]
    other_predicted = [[Span(0, 1, "other")] if index % 2 else spans for index, spans in enumerate(gold)]
    first, _, duplicate = (
        getattr(scores, average) for scores in resample_scores(gold, [predicted, other_predicted, predicted])
    )
    expected = getattr(bootstrap_intervals(gold, predicted), average).f1
    assert compute_interval(first[:, -1]) == pytest.approx(expected, abs=0.004)
    assert np.array_equal(first, duplicate)


def test_intervals_exclude_resamples_without_the_type():
    spans = [parse_spans("A")] + [parse_spans("B")] * 3 + [[]] * 20
    intervals = bootstrap_intervals(spans, spans)
    assert intervals.types["a"].f1 == intervals.macro.f1 == intervals.micro.f1 == (1, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spans", [[], [[]]])
def test_intervals_are_zero_without_entities(spans):
    assert bootstrap_intervals(spans, spans) == (((0, 0),) * 3, ((0, 0),) * 3, {})


def test_block_size_bounds_memory_without_changing_the_result(monkeypatch):
    signature_count = 1000
    gold = [parse_spans("".join(map(str.__mul__, "ABC", map(int, f"{index:03}")))) for index in range(1000)]
    predicted = [spans[1:] for spans in gold]
    expected = bootstrap_intervals(gold, predicted)
    monkeypatch.setattr(bootstrap, "_MAX_BLOCK_ELEMENTS", 30 * signature_count)
    tracemalloc.start()
    try:
        assert bootstrap_intervals(gold, predicted) == expected
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < RESAMPLE_COUNT * signature_count * 8  # the size of the unblocked weight matrix
