import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2, Entities

from paddle_ner.evaluation.scores import score_spans
from paddle_ner.text.spans import Span

TAG = st.sampled_from(["O", "O", "B-x", "I-x", "B-y", "I-y", "B-z"])


def decode_spans(tag_sequences):
    return [
        [Span(entity.start, entity.end, entity.tag) for entity in entities]
        for entities in Entities(tag_sequences, IOB2).entities
    ]


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=5))
def test_scores_match_seqeval_strict_mode(sentences):
    gold, predicted = ([[pair[index] for pair in sentence] for sentence in sentences] for index in (0, 1))
    assume(any(decode_spans(gold) + decode_spans(predicted)))
    expected = classification_report(
        gold, predicted, mode="strict", scheme=IOB2, output_dict=True, zero_division=0
    )
    del expected["weighted avg"]
    scores = score_spans(decode_spans(gold), decode_spans(predicted))
    actual = scores["types"] | {"micro avg": scores["micro"], "macro avg": scores["macro"]}
    assert actual.keys() == expected.keys()
    for name, expected_score in expected.items():
        assert list(actual[name].values()) == pytest.approx(list(expected_score.values()))


def test_scores_are_zero_without_gold_or_predicted_spans():
    zero = {"precision": 0, "recall": 0, "f1": 0, "support": 0}
    assert score_spans([[]], [[]]) == {"micro": zero, "macro": zero, "types": {}}
