"""CLUENER: `{"text": ..., "label": {type: {mention: [[first, last], ...]}}}`, with an inclusive end."""

from collections.abc import Iterator
from typing import Any

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.formats.json_rows import JsonRow
from paddle_ner.data.records import RawSpan, Record, create_span_error, parse_raw_span
from paddle_ner.errors import UserError

NO_LABEL = DiagnosticType(
    "no-label",
    'Rows without a "label"',
    "They are read as texts with no entities. If they were never labelled, remove them.",
)


def is_cluener(row: JsonRow) -> bool:
    return isinstance(row.fields.get("label"), dict)


def parse_records(rows: list[JsonRow], diagnostics: DiagnosticCollector) -> list[Record]:
    records = []
    for location, fields, _ in rows:
        text, label = fields.get("text"), fields.get("label")
        if not isinstance(text, str) or not isinstance(label or {}, dict):
            raise _create_format_error(fields, location)
        if label is None:
            diagnostics.add_case(NO_LABEL, f"{location}: {format_excerpt(text)}")
        records.append(Record(location, text, list(_parse_spans(label or {}, location)), "codepoints"))
    return records


def _parse_spans(label: dict[str, Any], location: str) -> Iterator[RawSpan]:
    for entity_type, mentions in label.items():
        if not isinstance(mentions, dict) or not all(isinstance(pairs, list) for pairs in mentions.values()):
            raise _create_format_error({entity_type: mentions}, location)
        for mention, pairs in mentions.items():
            for pair in pairs:
                if not isinstance(pair, list) or len(pair) != 2:
                    raise create_span_error(pair, location)
                span = parse_raw_span(pair[0], pair[1], entity_type, mention, location)
                yield span._replace(end=span.end + 1)


def _create_format_error(value: Any, location: str) -> UserError:
    schema = '{"text": "...", "label": {type: {mention: [[first, last]]}}}'
    return UserError(f"{location}: expected CLUENER's {schema}, got {format_excerpt(value, 80)}.")
