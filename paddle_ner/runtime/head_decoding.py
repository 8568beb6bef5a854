"""Decoding the heads' columns into attributes, links and verdicts."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from paddle_ner.text.heads import LINK_VECTOR_SIZE, AttributeSpec, HeadsSpec, LinkSpec
from paddle_ner.text.links import SpanArrays, find_link_candidates
from paddle_ner.text.spans import AttributedEntity, AttributeValue, Entity, Prediction


def decode_heads(
    heads: HeadsSpec, outputs: np.ndarray, lengths: np.ndarray, entities_by_text: Sequence[Sequence[Entity]]
) -> list[list[Entity]]:
    """Return a `Prediction` per text. `outputs` is [characters, head columns], concatenated over texts."""
    entities = list(chain.from_iterable(entities_by_text))
    entity_counts = np.array([len(text_entities) for text_entities in entities_by_text])
    first_indices = np.cumsum(entity_counts) - entity_counts
    if entities:
        text_indices = np.repeat(np.arange(len(lengths)), entity_counts)
        offsets = np.array([(entity.start, entity.end) for entity in entities]).T
        spans = SpanArrays(text_indices, *(offsets + (np.cumsum(lengths) - lengths)[text_indices]))
        means, types = _pool_spans(outputs, spans), np.array([entity.type for entity in entities])
        attributes: dict[int, dict[str, AttributeValue]] = {}
        for attribute in heads.attributes:
            for index, value in _decode_attribute(attribute, means[:, heads.columns[attribute.name]], types):
                attributes.setdefault(index, {})[attribute.name] = value
        for link in heads.links:
            targets = _decode_link(link, means[:, heads.columns[link.name]], types, spans, first_indices)
            for index, target_indices in targets.items():
                attributes.setdefault(index, {})[link.name] = tuple(target_indices)
        for index, values in attributes.items():
            entity = entities[index]
            entities[index] = AttributedEntity(
                entity.start, entity.end, entity.type, entity.text, entity.score, values
            )

    names = heads.verdict_names
    logits = compute_verdict_logits(heads, outputs, lengths)
    logits = logits * [verdict.scale for verdict in heads.verdicts] + [
        verdict.bias for verdict in heads.verdicts
    ]
    probabilities = np.where(lengths[:, None] > 0, (1 + np.tanh(logits / 2)) / 2, 0).tolist()
    return [
        Prediction(entities[first : first + count], dict(zip(names, row, strict=True)))
        for first, count, row in zip(
            first_indices.tolist(), entity_counts.tolist(), probabilities, strict=True
        )
    ]


def compute_verdict_logits(heads: HeadsSpec, outputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the uncalibrated [texts, verdicts] logits. An empty text's are 0."""
    logits = np.zeros((len(lengths), len(heads.verdicts)))
    if (is_nonempty := lengths > 0).any():
        starts = (np.cumsum(lengths) - lengths)[is_nonempty]
        for index, verdict in enumerate(heads.verdicts):
            column = outputs[:, heads.columns[verdict.name].start].astype(np.float64)
            logits[is_nonempty, index] = np.logaddexp.reduceat(column, starts)
    return logits


def _pool_spans(outputs: np.ndarray, spans: SpanArrays) -> np.ndarray:
    """Return [spans, columns]: the mean over each span's characters."""
    lengths = spans.ends - spans.starts
    first_rows = np.cumsum(lengths) - lengths
    rows = outputs[np.repeat(spans.starts - first_rows, lengths) + np.arange(lengths.sum())]
    return np.add.reduceat(rows, first_rows, dtype=np.float64) / lengths[:, None]


def _decode_attribute(
    attribute: AttributeSpec, logits: np.ndarray, types: np.ndarray
) -> list[tuple[int, AttributeValue]]:
    """Return `(span index, value)` for each span whose type has the attribute."""
    pairs: list[tuple[int, AttributeValue]] = []
    for entity_type, values in attribute.values_by_type.items():
        indices = np.flatnonzero(types == entity_type)
        choices = logits[indices][:, [attribute.values.index(value) for value in values]].argmax(axis=1)
        pairs += zip(indices.tolist(), map(values.__getitem__, choices.tolist()), strict=True)
    return pairs


def _decode_link(
    link: LinkSpec, vectors: np.ndarray, types: np.ndarray, spans: SpanArrays, first_indices: np.ndarray
) -> dict[int, list[int]]:
    """Return each source's targets, as indices into its own text's entities."""
    is_source = np.isin(types, link.source_types)
    sources, targets, buckets = find_link_candidates(spans, is_source, np.isin(types, link.target_types))
    products = (vectors[sources, :LINK_VECTOR_SIZE] * vectors[targets, LINK_VECTOR_SIZE:]).sum(axis=1)
    is_linked = products + np.array(link.bias)[buckets] > 0
    local_targets = targets - first_indices[spans.text_indices[targets]]
    results: dict[int, list[int]] = {index: [] for index in np.flatnonzero(is_source).tolist()}
    for source, target in zip(sources[is_linked].tolist(), local_targets[is_linked].tolist(), strict=True):
        results[source].append(target)
    return results
