import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve

from paddle_ner.evaluation.analysis import analyze_errors
from paddle_ner.evaluation.calibration import compute_calibration
from paddle_ner.evaluation.error_samples import MAX_EXCERPT_RADIUS, MAX_SAMPLE_COUNT
from paddle_ner.evaluation.matching import match_entities
from paddle_ner.evaluation.scores import score_entities
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.text.spans import Entity, Example, Span


def create_case(text, gold, predicted):
    """Return an example and its entities, from (start, end, type) and (start, end, type, score) tuples."""
    entities = [
        Entity(start, end, entity_type, text[start:end], score)
        for start, end, entity_type, score in predicted
    ]
    return Example(text, tuple(Span(*span) for span in gold)), entities


def parse_spans(pattern):
    """Parse a letter per character: `Aa.B` is a span of type a and length 2, a gap and a span of type b."""
    spans = []
    for index, letter in enumerate(pattern):
        if spans and spans[-1][1:] == (index, letter):
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif letter != ".":
            spans.append(Span(index, index + 1, letter.lower()))
    return spans


def parse_cases(pattern_pairs):
    """Return the examples and the predictions for pairs of gold and predicted patterns."""
    cases = [
        create_case("0123456789", parse_spans(gold), [(*span, 0.5) for span in parse_spans(predicted)])
        for gold, predicted in pattern_pairs
    ]
    return zip(*cases, strict=True)


EXAMPLES, PREDICTIONS = zip(
    create_case("京东的芒果发霉了", [(0, 2, "ECP"), (3, 5, "FRU"), (5, 7, "SIG")],
                [(0, 2, "MER", 0.55), (3, 5, "FRU", 0.95), (5, 8, "SIG", 0.52)]),
    create_case("榴莲和芒果都好", [(0, 2, "FRU"), (3, 5, "FRU")], [(3, 5, "FRU", 1.0), (6, 7, "SIG", 0.25)]),
    create_case("山竹", [(0, 2, "FRU")], [(0, 2, "FRU", 0.9)]),
    create_case("", [], []),
    strict=True,
)  # fmt: skip
TRAINING_MENTIONS = TrainingMentionSet.from_mentions(["京东", "芒果", "发霉"])
PATTERN = st.text("AaaBb..", max_size=10)


@pytest.mark.parametrize(
    ("gold", "predicted", "expected_outcomes"),
    [
        ("Aa", "Aa", ["correct"]),
        ("Aa", "Bb", ["wrong type"]),
        ("Aa.", ".Bb", ["wrong type"]),
        ("Aa.", "Aaa", ["wrong boundary"]),
        ("Aa..", "..Aa", ["missed", "spurious"]),
        ("Aaaa", "AaAa", ["spurious", "wrong boundary"]),
        ("AaAa", "Aaaa", ["missed", "wrong boundary"]),
        ("Aaaa", "BbbA", ["spurious", "wrong boundary"]),
        ("AaaAa", "AaAaa", ["wrong boundary", "wrong boundary"]),
    ],
)
def test_matching_assigns_error_categories(gold, predicted, expected_outcomes):
    matches = match_entities(*parse_cases([(gold, predicted)]))
    assert sorted(match.outcome for match in matches) == expected_outcomes


@given(st.lists(st.tuples(PATTERN, PATTERN), min_size=1, max_size=4))
def test_matching_is_one_to_one_and_maximal(pattern_pairs):
    examples, predictions = parse_cases(pattern_pairs)
    all_matches = match_entities(examples, predictions)
    for text_index, (example, entities) in enumerate(zip(examples, predictions, strict=True)):
        matches = [match for match in all_matches if match.text_index == text_index]
        predicted_spans = [entity.span for entity in entities]
        assert sorted(match.gold for match in matches if match.gold) == list(example.spans)
        assert sorted(match.predicted.span for match in matches if match.predicted) == predicted_spans
        correct_spans = {match.gold for match in matches if match.outcome == "correct"}
        assert correct_spans == set(predicted_spans) & set(example.spans)
        unpaired_spans = [match.spans[0] for match in matches if len(match.spans) == 1]
        unpaired_offsets = [offset for span in unpaired_spans for offset in range(span.start, span.end)]
        assert len(unpaired_offsets) == len(set(unpaired_offsets))
        for match in matches:
            assert max(span.start for span in match.spans) < min(span.end for span in match.spans)


def test_analysis_matches_precomputed_counts():
    analysis = analyze_errors(EXAMPLES, PREDICTIONS, TRAINING_MENTIONS)
    assert [samples.error_count for samples in analysis.errors.values()] == [1, 1, 1, 1]
    assert analysis.confusion_matrix.counts == {
        ("FRU", "FRU"): 3,
        ("ECP", "MER"): 1,
        ("FRU", None): 1,
        (None, "SIG"): 1,
    }
    assert analysis.confusion_matrix.boundary_error_counts == {"SIG": 1}
    seen, unseen = (partition.scores["micro"] for partition in analysis.seen_unseen)
    assert seen == {"precision": 2 / 3, "recall": 2 / 4, "f1": 4 / 7, "support": 4}
    assert unseen == {"precision": 1 / 3, "recall": 1 / 2, "f1": 2 / 5, "support": 2}
    assert score_entities(EXAMPLES, PREDICTIONS, TRAINING_MENTIONS)["unseen"] == {
        "recall": 1 / 2,
        "support": 2,
    }
    bins = analysis.calibration.bins
    assert [(bin_.low, bin_.entity_count) for bin_ in bins] == [(0.2, 1), (0.5, 2), (0.9, 3)]
    assert analysis.calibration.expected_error == pytest.approx((0.25 + 1.07 + 0.15) / 6)


def test_calibration_matches_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.beta(3, 1, 500)
    is_correct = rng.random(500) < scores**2
    expected_accuracies, expected_mean_scores = calibration_curve(
        is_correct, scores, n_bins=10, strategy="uniform"
    )
    bins = compute_calibration(zip(scores, is_correct, strict=True)).bins
    assert [bin_.accuracy for bin_ in bins] == pytest.approx(expected_accuracies)
    assert [bin_.mean_score for bin_ in bins] == pytest.approx(expected_mean_scores)


def test_error_sampling_includes_rare_groups_beside_a_frequent_one():
    cases = [create_case("甲", [], [(0, 1, "x", 0.4)]), create_case("乙", [], [(0, 1, "x", 0.9)])]
    cases += [create_case("丙", [], [(0, 1, "x", 0.1)])] * 1000
    samples = analyze_errors(*zip(*cases, strict=True)).errors["spurious"]
    actual = [(group.excerpts[0].text, group.error_count, len(group.excerpts)) for group in samples.groups]
    assert actual == [("丙", 1000, MAX_SAMPLE_COUNT - 2), ("乙", 1, 1), ("甲", 1, 1)]
    assert samples.omitted_count == 1002 - MAX_SAMPLE_COUNT


def test_excerpt_of_long_spans_is_centered_on_the_overlap_start():
    example, entities = create_case("好" * 9000, [(0, 5, "x"), (10, 8000, "x")], [(5000, 9000, "x", 0.5)])
    (excerpt,) = analyze_errors([example], [entities]).errors["wrong boundary"].groups[0].excerpts
    assert (excerpt.start, excerpt.end) == (5000 - MAX_EXCERPT_RADIUS, 5000 + MAX_EXCERPT_RADIUS)
    assert (list(excerpt.gold), excerpt.predicted) == ([(10, 8000, "x")], [(5000, 9000, "x")])
