"""The vectorized decoding of the heads, against loops over one text at a time."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp

import paddle_ner
from paddle_ner.runtime.head_decoding import decode_heads
from paddle_ner.text.spans import Entity, Example, Span
from paddle_ner.text.windows import split_example
from paddle_ner.training.head_fitting import fit_platt_scaling
from tests.helpers import create_random_heads, generate_varied_texts, save_random_model

HEADS = create_random_heads()


def compute_expected_attributes(outputs, entities, source_index):
    def get_mean(entity, name):
        return outputs[entity.start : entity.end, HEADS.columns[name]].mean(axis=0, dtype=float)

    source, attributes = entities[source_index], {}
    for head in HEADS.attributes:
        if allowed := head.values_by_type.get(source.type):
            logits = dict(zip(head.values, get_mean(source, head.name), strict=True))
            attributes[head.name] = max(allowed, key=logits.get)
    for head in (head for head in HEADS.links if source.type in head.source_types):
        linked = []
        for index, target in enumerate(entities):
            between = entities[min(index, source_index) + 1 : max(index, source_index)]
            between_count = sum(entity.type in head.target_types for entity in between)
            if index != source_index and target.type in head.target_types and between_count < 8:
                distance = max(target.start - source.end, source.start - target.end)
                bucket = (
                    (index > source_index) * 24 + min(between_count, 2) * 8 + min(distance.bit_length(), 7)
                )
                if get_mean(source, head.name)[:8] @ get_mean(target, head.name)[8:] + head.bias[bucket] > 0:
                    linked.append(index)
        attributes[head.name] = tuple(linked)
    return attributes


@given(seed=st.integers(0, 2**32), entity_counts=st.lists(st.integers(0, 25), min_size=1, max_size=4))
def test_matches_loop_over_texts(seed, entity_counts):
    rng = np.random.default_rng(seed)
    entities_by_text, lengths = [], []
    for entity_count in entity_counts:
        entities, end = [], 0
        for _ in range(entity_count):
            start = end + int(rng.choice([0, 0, 1, 3, 9, 70]))
            end = start + int(rng.integers(1, 4))
            entities.append(Entity(start, end, str(rng.choice(["x", "水果"])), "", 1.0))
        entities_by_text.append(entities)
        lengths.append(end + int(rng.integers(2)))
    outputs = rng.normal(size=(sum(lengths), HEADS.column_count)).astype(np.float32)
    predictions = decode_heads(HEADS, outputs, np.array(lengths), entities_by_text)
    text_outputs = np.split(outputs, np.cumsum(lengths)[:-1])
    for prediction, entities, rows in zip(predictions, entities_by_text, text_outputs, strict=True):
        assert [entity.span for entity in prediction] == [entity.span for entity in entities]
        expected = [compute_expected_attributes(rows, entities, index) for index in range(len(entities))]
        assert [entity.attributes for entity in prediction] == expected
        for head in HEADS.verdicts:
            logit = logsumexp(rows[:, HEADS.columns[head.name]]) if len(rows) else -math.inf
            assert prediction.verdicts[head.name] == pytest.approx(
                expit(head.scale * logit + head.bias), abs=1e-6
            )


def test_prediction_is_independent_of_batch(tmp_path):
    tagger, texts = paddle_ner.load(save_random_model(tmp_path / "model", HEADS)), generate_varied_texts(12)
    for text, expected in zip(texts, tagger.predict(texts), strict=True):
        (actual,) = tagger.predict([text])
        assert [entity.attributes for entity in actual] == [entity.attributes for entity in expected]
        assert actual.verdicts == pytest.approx(expected.verdicts, abs=1e-4)


def test_training_windows_renumber_links_and_keep_only_negative_verdicts():
    spans = Span(0, 1, "x"), Span(6, 7, "x"), Span(8, 9, "y")
    example = Example("0123456789", spans, ({}, {}, {"of": (0, 1)}), {"yes": 1.0, "no": 0.0}, frozenset("x"))
    _, second = split_example(example, size=5, overlap=0)
    assert second == Example("56789", (Span(1, 2, "x"), Span(3, 4, "y")), ({}, {"of": (0,)}), {"no": 0.0})
    assert second.labelled_types == {"x"}


def test_platt_scaling_recovers_generating_parameters():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 4, 20_000)
    labels = (rng.random(len(logits)) < expit(0.5 * logits - 1)).astype(float)
    assert fit_platt_scaling(logits, labels) == pytest.approx((0.5, -1), abs=0.05)
    assert fit_platt_scaling(logits, np.ones_like(labels)) == (1, 0)
