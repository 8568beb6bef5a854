"""Detection and conversion of offset units.

❤️ is two code points, 😋 is two UTF-16 units, and both are single graphemes.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from paddle_ner.config.choices import OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.records import RawSpan, Record
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.text.spans import Span

UNITS: tuple[OffsetUnit, ...] = ("codepoints", "utf16", "graphemes")
# Flag emoji are matched first, because \X rescans a run of them from its start for every flag.
_GRAPHEME = regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X")

UNIT_GUESSED = DiagnosticType(
    "unit-guessed",
    "Offsets after an emoji whose unit is ambiguous",
    "The first interpretation is used, and may be incorrect.",
    code=ErrorCode.OFFSET_UNIT_REQUIRED,
)
UNITS_MIXED = DiagnosticType(
    "units-mixed",
    "Offsets that appear to use a different unit from the rest of their file",
    'Fix them, or add "offsets": "codepoints", "utf16" or "graphemes" to these rows.',
)


class _UnitScore(NamedTuple):
    """The evidence for a unit, in descending order of priority."""

    valid_span_count: int
    known_mention_count: int  # mentions that unambiguous records also label
    alphanumeric_boundary_count: int


def compute_utf16_offsets(text: str) -> list[int]:
    """Return the UTF-16 offset of every code point, followed by that of the end of `text`."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def convert_to_code_points(record: Record, unit: OffsetUnit) -> list[Span | None]:
    """Convert the raw spans from `unit`. One that is empty, out of range or splits an emoji becomes None."""
    indices = _map_offsets(record.text, unit) if record.spans else {}
    return [
        Span(indices[start], indices[end], entity_type)
        if start < end and start in indices and end in indices
        else None
        for start, end, entity_type, *_ in record.spans
    ]


def _map_offsets(text: str, unit: OffsetUnit) -> range | dict[int, int]:
    """Return a mapping from offsets in `unit` to code point indices."""
    if unit == "utf16" and max(text, default="") > "\uffff":
        return {offset: index for index, offset in enumerate(compute_utf16_offsets(text))}
    if unit == "graphemes" and len(clusters := _GRAPHEME.findall(text)) < len(text):
        return dict(enumerate(accumulate(map(len, clusters), initial=0)))
    return range(len(text) + 1)


def has_matching_mention(text: str, span: Span | RawSpan, raw_span: RawSpan) -> bool:
    """Return whether `text` at `span` equals the mention that `raw_span` stores, if it stores one."""
    mention = raw_span.mention
    return mention is None or _remove_whitespace(text[span.start : span.end]) == _remove_whitespace(mention)


def _remove_whitespace(mention: str) -> str:
    # Labelling tools trim a mention, and write its line breaks as spaces or as escape sequences.
    return "".join(mention.replace("\\n", "").replace("\\r", "").split())


def is_unit_dependent(record: Record) -> bool:
    """Return whether the spans of `record` differ between offset units."""
    return any(
        convert_to_code_points(record, unit) != convert_to_code_points(record, UNITS[0]) for unit in UNITS[1:]
    )


def resolve_units(
    records: list[Record], unit: OffsetUnit, diagnostics: DiagnosticCollector, default_unit: OffsetUnit
) -> list[Record]:
    """Set every record's unit: its own, the one that its mentions imply, `unit`, or the file's likeliest."""
    records = list(map(_infer_unit_from_mentions, records))
    if unit == "auto":
        unit = _infer_file_unit(records, diagnostics, default_unit)
    return [record._replace(unit=unit) if record.unit == "auto" else record for record in records]


def _infer_unit_from_mentions(record: Record) -> Record:
    if record.unit != "auto" or all(raw_span.mention is None for raw_span in record.spans):
        return record

    def count_matches(unit: OffsetUnit) -> int:
        return sum(
            span is not None and has_matching_mention(record.text, span, raw_span)
            for span, raw_span in zip(convert_to_code_points(record, unit), record.spans, strict=True)
        )

    return record._replace(unit=max(UNITS, key=count_matches))


def _infer_file_unit(
    records: list[Record], diagnostics: DiagnosticCollector, default_unit: OffsetUnit
) -> OffsetUnit:
    ambiguous: list[Record] = []
    unambiguous: list[Record] = []
    for record in records:
        (ambiguous if record.unit == "auto" and is_unit_dependent(record) else unambiguous).append(record)
    known_mentions = {mention for record in unambiguous for mention in _list_mentions(record, record.unit)}
    scores = {unit: _score_unit(ambiguous, unit, known_mentions) for unit in UNITS}
    best_unit = max(UNITS, key=lambda unit: (scores[unit], unit == default_unit))
    for record in ambiguous:
        record_scores = {unit: _score_unit([record], unit, known_mentions) for unit in UNITS}
        for unit in UNITS:
            if convert_to_code_points(record, unit) == convert_to_code_points(record, best_unit):
                continue
            case = (
                f"{record.location}: {_format_mentions(record, best_unit)}, "
                f"but {_format_mentions(record, unit)}"
            )
            # Few projects enable graphemes, so a tie with that unit is not an error.
            if scores[unit] == scores[best_unit] and unit != "graphemes" and best_unit != default_unit:
                raise UserError(
                    f"{case}. doccano counts an emoji as two units (utf16).", ErrorCode.OFFSET_UNIT_REQUIRED
                )
            if record_scores[unit][:2] > record_scores[best_unit][:2]:
                diagnostics.add_case(UNITS_MIXED, case)
                break
            if scores[unit][:2] == scores[best_unit][:2]:
                diagnostics.add_case(UNIT_GUESSED, case)
                break
    return best_unit


def _score_unit(records: Sequence[Record], unit: OffsetUnit, known_mentions: set[str]) -> _UnitScore:
    mentions = [mention for record in records for mention in _list_mentions(record, unit)]
    return _UnitScore(
        len(mentions),
        sum(mention in known_mentions for mention in mentions),
        sum(mention[0].isalnum() and mention[-1].isalnum() for mention in mentions),
    )


def _list_mentions(record: Record, unit: OffsetUnit) -> list[str]:
    return [record.text[span.start : span.end] for span in convert_to_code_points(record, unit) if span]


def _format_mentions(record: Record, unit: OffsetUnit) -> str:
    return f"{format_excerpt(_list_mentions(record, unit))} as {unit}"
