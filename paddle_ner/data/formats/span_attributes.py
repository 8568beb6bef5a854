"""Attributes and relations that labelling tools store apart from their spans, and refer to by span ID."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from paddle_ner.data.records import RawSpan, Record
from paddle_ner.text.spans import AttributeValue


class RawAttribute(NamedTuple):
    name: str
    span_id: str
    value: str | bool


class RawRelation(NamedTuple):
    name: str
    source_id: str
    target_id: str


def attach_attributes(
    spans: Sequence[RawSpan],
    span_ids: Sequence[str],
    attributes: Iterable[RawAttribute],
    relations: Iterable[RawRelation],
) -> list[RawSpan]:
    """Return `spans` with their attributes and links. IDs that are not those of spans are skipped."""
    indices = {span_id: index for index, span_id in enumerate(span_ids)}
    values: list[dict[str, AttributeValue]] = [dict(span.attributes) for span in spans]
    for name, span_id, value in attributes:
        if span_id in indices:
            values[indices[span_id]][name] = value
    targets = defaultdict(list)
    for name, source_id, target_id in relations:
        if source_id in indices and target_id in indices and source_id != target_id:
            targets[indices[source_id], name].append(indices[target_id])
    for (source, name), target_indices in targets.items():
        values[source][name] = tuple(target_indices)
    return [span._replace(attributes=items) for span, items in zip(spans, values, strict=True)]


def add_negative_labels(records: list[Record]) -> list[Record]:
    """Label a missing boolean as false and a missing link as empty, for the types that have it in any record.

    Labelling tools store only what is present. A missing category stays unlabelled.
    """
    defaults: dict[str, dict[str, AttributeValue]] = defaultdict(dict)
    for span in (span for record in records for span in record.spans):
        for name, value in span.attributes.items():
            if not isinstance(value, str):
                defaults[span.type][name] = () if isinstance(value, tuple) else False
    return [
        record._replace(
            spans=[
                span._replace(attributes={**defaults[span.type], **span.attributes}) for span in record.spans
            ]
        )
        for record in records
    ]
