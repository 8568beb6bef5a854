"""The heads' labels for one batch, as tensors. Whatever is not labelled has no entry, and so no loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.links import SpanArrays, find_link_candidates
from paddle_ner.text.spans import AttributeValue, Example


class IndexedLabels(NamedTuple):
    indices: Tensor  # [labels]: of spans for an attribute, and of texts for a verdict
    labels: Tensor  # [labels]


class LinkLabels(NamedTuple):
    """Every field is [pairs]."""

    sources: Tensor
    targets: Tensor
    buckets: Tensor
    labels: Tensor


class HeadTargets(NamedTuple):
    """The dictionaries are by head name, and omit a head that has no label in the batch."""

    pooling: Tensor  # [spans, batch * time]: its product with the outputs is each span's mean
    attributes: dict[str, IndexedLabels]
    links: dict[str, LinkLabels]
    verdicts: dict[str, IndexedLabels]


def create_head_targets(heads: HeadsSpec, examples: Sequence[Example], step_count: int) -> HeadTargets:
    """Collate `examples`, which are padded to `step_count` characters."""
    rows = [(row, *span[:2]) for row, example in enumerate(examples) for span in example.spans]
    text_indices, starts, ends = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    spans = SpanArrays(text_indices, starts + text_indices * step_count, ends + text_indices * step_count)
    pooling = np.zeros((len(rows), len(examples) * step_count), dtype=np.float32)
    for weights, start, end in zip(pooling, spans.starts, spans.ends, strict=True):
        weights[start:end] = 1 / (end - start)
    types = [span.type for example in examples for span in example.spans]
    span_attributes = [attributes for example in examples for attributes in example.get_span_attributes()]
    first_indices = np.searchsorted(text_indices, text_indices)
    targets = HeadTargets(paddle.to_tensor(pooling), {}, {}, {})

    for attribute in heads.attributes:
        if indices := [index for index, values in enumerate(span_attributes) if attribute.name in values]:
            value_ids: dict[AttributeValue, int] = {
                value: index for index, value in enumerate(attribute.values)
            }
            labels = [value_ids[span_attributes[index][attribute.name]] for index in indices]
            targets.attributes[attribute.name] = IndexedLabels(
                paddle.to_tensor(indices), paddle.to_tensor(labels)
            )
    for link in heads.links:
        is_source = np.array([link.name in values for values in span_attributes], dtype=bool)
        candidates = find_link_candidates(spans, is_source, np.isin(types, link.target_types))
        if is_linked := [
            float(target - first_indices[target] in span_attributes[source][link.name])
            for source, target in zip(candidates.sources, candidates.targets, strict=True)
        ]:
            targets.links[link.name] = LinkLabels(*map(paddle.to_tensor, (*candidates, is_linked)))
    for verdict in heads.verdicts:
        if indices := [row for row, example in enumerate(examples) if verdict.name in example.verdicts]:
            probabilities = [float(examples[row].verdicts[verdict.name]) for row in indices]
            targets.verdicts[verdict.name] = IndexedLabels(*map(paddle.to_tensor, (indices, probabilities)))
    return targets
