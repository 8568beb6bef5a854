"""Span JSONL and doccano exports: `{"text": ..., "label": [[start, end, type], ...]}` and its variants."""

from collections.abc import Iterable, Iterator
from typing import Any

from paddle_ner.config.choices import OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector, format_excerpt
from paddle_ner.data.formats.json_rows import JsonRow, lowercase_keys, serialize_json
from paddle_ner.data.formats.predictions import has_labels, is_span_key
from paddle_ner.data.formats.span_attributes import RawRelation, attach_attributes
from paddle_ner.data.offsets import UNITS, compute_utf16_offsets, is_unit_dependent
from paddle_ner.data.records import RawSpan, Record, create_span_error, parse_raw_span
from paddle_ner.errors import UserError
from paddle_ner.text.spans import Attributes, AttributeValue, Example

_ENTITY_KEYS = ("start", "end", "type", "text", "score")


def is_doccano(row: JsonRow) -> bool:
    return "comments" in row.fields or "relations" in row.fields


def parse_records(rows: list[JsonRow], diagnostics: DiagnosticCollector) -> list[Record]:
    return list(map(_parse_record, rows))


def serialize_examples(examples: Iterable[Example]) -> Iterator[str]:
    """Yield one line per example with all its labels, and offsets in code points."""
    for example in examples:
        pairs = zip(example.spans, example.get_span_attributes(), strict=True)
        spans = [RawSpan(*span, attributes=attributes) for span, attributes in pairs]
        fields: dict[str, Any] = {"verdicts": example.verdicts} if example.verdicts else {}
        if example.labelled_types is not None:
            fields["labelled_types"] = sorted(example.labelled_types)
        yield _serialize_row(example.text, spans, "codepoints", **fields)


def serialize_doccano_examples(examples: Iterable[Example]) -> Iterator[str]:
    """Yield one line per example, with offsets in UTF-16 units, which doccano's front end uses."""
    for example in examples:
        offsets = compute_utf16_offsets(example.text)
        spans = [RawSpan(offsets[span.start], offsets[span.end], span.type) for span in example.spans]
        yield _serialize_row(example.text, spans, "utf16")


def _serialize_row(text: str, spans: list[RawSpan], unit: OffsetUnit, **fields: Any) -> str:
    unit_field = {"offsets": unit} if is_unit_dependent(Record("", text, spans)) else {}
    labels = [(*span[:3], span.attributes) if span.attributes else span[:3] for span in spans]
    return serialize_json({"text": text, "label": labels, **fields, **unit_field}) + "\n"


def _parse_record(row: JsonRow) -> Record:
    location, fields, predictions = row
    text, record_id = fields.get("text", fields.get("data")), str(fields.get("id", ""))
    if isinstance(text, str) and predictions is not None and not has_labels(row):
        spans = [_parse_span(value, location) for value in predictions]
        _check_link_targets(spans, location)
        return Record(location, text, spans, id=record_id, is_predicted=True)
    text = fields.get("text (input)", text)  # the labelled text, if `predict` read another column
    span_lists = [value for key, value in fields.items() if is_span_key(key) and isinstance(value, list)]
    if not isinstance(text, str) or not span_lists:
        raise UserError(
            f'{location}: expected {{"text": "...", "label": [[start, end, type], ...]}}, got '
            f'{format_excerpt(fields, 80)}. A text with no entities needs "label": [].'
        )
    span_values = [value for values in span_lists for value in values]
    spans = [_parse_span(value, location) for value in span_values]
    if isinstance(relations := fields.get("relations"), list):
        span_ids = [
            str(lowercase_keys(value).get("id")) if isinstance(value, dict) else "" for value in span_values
        ]
        spans = attach_attributes(spans, span_ids, (), _parse_relations(relations))
    # doccano exports an imported "offsets" key unchanged, even if the spans were edited.
    has_unit = fields.get("offsets") in UNITS and not is_doccano(row)
    _check_link_targets(spans, location)
    return Record(
        location,
        text,
        spans,
        fields["offsets"] if has_unit else "auto",
        record_id,
        verdicts=_parse_verdicts(fields.get("verdicts", {}), location),
        labelled_types=_parse_labelled_types(fields.get("labelled_types"), location),
    )


def _parse_span(value: Any, location: str) -> RawSpan:
    match fields := lowercase_keys(value):
        case [start, end, label] | {"start_offset": start, "end_offset": end, "label": label}:
            return parse_raw_span(start, end, label, None, location)
        case [start, end, label, dict(attributes)]:
            span = parse_raw_span(start, end, label, None, location)
            return span._replace(attributes=_parse_attributes(attributes, location))
        case {"start": start, "end": end, "type": label, "text": mention, "score": _}:
            # `predict` writes this form, with the attributes as further keys.
            attributes = {
                name: item
                for name, item in value.items()
                if name.strip().lower() not in _ENTITY_KEYS and _is_attribute_value(item)
            }
            span = parse_raw_span(start, end, label, mention, location)
            return span._replace(attributes=_parse_attributes(attributes, location))
        case {"start": start, "end": end, "type": label} | {"start": start, "end": end, "label": label}:
            return parse_raw_span(start, end, label, fields.get("text"), location)
    raise create_span_error(value, location)


def _parse_relations(values: list[Any]) -> Iterator[RawRelation]:
    for value in values:
        match lowercase_keys(value):
            case {"type": str(name), "from_id": source_id, "to_id": target_id}:
                yield RawRelation(name, str(source_id), str(target_id))


def _is_attribute_value(value: Any) -> bool:
    return isinstance(value, bool | str) or (
        isinstance(value, list) and all(type(index) is int for index in value)
    )


def _parse_attributes(values: dict[str, Any], location: str) -> Attributes:
    attributes: dict[str, AttributeValue] = {}
    for name, value in values.items():
        if _is_attribute_value(value):
            attributes[name] = tuple(value) if isinstance(value, list) else value
        elif value is not None:  # null means unlabelled
            raise UserError(
                f"{location}: the attribute {format_excerpt(name)} is {format_excerpt(value)}. "
                "Expected a string, true, false or a list of span indices."
            )
    return attributes


def _check_link_targets(spans: list[RawSpan], location: str) -> None:
    for source, span in enumerate(spans):
        for name, value in span.attributes.items():
            if isinstance(value, tuple) and any(
                index == source or not 0 <= index < len(spans) for index in value
            ):
                raise UserError(
                    f"{location}: the link {format_excerpt(name)} of span {source} is "
                    f"{format_excerpt(list(value))}. Expected other spans' indices, below {len(spans)}."
                )


def _parse_verdicts(value: Any, location: str) -> dict[str, float]:
    if not isinstance(value, dict) or not all(
        label is None or (isinstance(label, int | float) and 0 <= label <= 1) for label in value.values()
    ):
        raise UserError(
            f'{location}: "verdicts" is {format_excerpt(value)}. Expected names with values from 0 to 1.'
        )
    return {name: float(label) for name, label in value.items() if label is not None}


def _parse_labelled_types(value: Any, location: str) -> frozenset[str] | None:
    if value is None:
        return None
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise UserError(
            f'{location}: "labelled_types" is {format_excerpt(value)}. Expected a list of type names.'
        )
    return frozenset(map(str.strip, value))
