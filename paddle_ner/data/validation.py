"""Span validation: spans must be in range, match their stored mentions and not overlap."""

from collections.abc import Iterator

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.offsets import convert_to_code_points, has_matching_mention
from paddle_ner.data.records import LocatedExample, RawSpan, Record
from paddle_ner.errors import ErrorCode
from paddle_ner.text.spans import Example, Span, remap_links

OUT_OF_RANGE = DiagnosticType(
    "out-of-range",
    "Spans that are out of range",
    "Offsets start at 0, and a span contains at least one whole character. Fix the offsets or their unit.",
    fatal=True,
    code=ErrorCode.SPANS_OUT_OF_RANGE,
)
WRONG_MENTION = DiagnosticType(
    "wrong-mention",
    "Mentions that differ from the text at their offsets",
    "The text may have been edited after it was labelled. Fix the offsets.",
    fatal=True,
    code=ErrorCode.SPANS_INVALID,
)
OVERLAP = DiagnosticType(
    "overlap",
    "Spans that overlap",
    "A character can belong to only one entity. Keep one span per pair.",
    fatal=True,
    code=ErrorCode.SPANS_OVERLAP,
)


def validate_record(record: Record, diagnostics: DiagnosticCollector) -> LocatedExample:
    """Convert `record` to an example. An invalid span is omitted and reported as a fatal diagnostic."""
    valid_spans = list(_iterate_valid_spans(record, diagnostics))
    raw_spans = {span: record.spans[index] for index, span in valid_spans}
    covering_spans: list[Span | None] = [None] * len(record.text)
    accepted = []
    for span in sorted(raw_spans, key=lambda span: (span.start - span.end, span)):
        # Longer spans come first, so an accepted span that overlaps this one covers one of its ends.
        if other := covering_spans[span.start] or covering_spans[span.end - 1]:
            pair = " and ".join(_format_span(record.text, item, raw_spans[item]) for item in (other, span))
            diagnostics.add_case(OVERLAP, f"{raw_spans[span].location or record.location}: {pair} overlap")
        else:
            covering_spans[span.start : span.end] = [span] * (span.end - span.start)
            accepted.append(span)
    spans = tuple(sorted(accepted))
    span_indices = {span: index for index, span in enumerate(spans)}
    new_indices = {index: span_indices[span] for index, span in valid_spans if span in span_indices}
    attributes = tuple(remap_links(raw_spans[span].attributes, new_indices) for span in spans)
    example = Example(record.text, spans, attributes, dict(record.verdicts), record.labelled_types)
    return LocatedExample(record.location, example)


def _iterate_valid_spans(record: Record, diagnostics: DiagnosticCollector) -> Iterator[tuple[int, Span]]:
    """Yield each valid span with its index in `record.spans`."""
    text = record.text
    pairs = zip(convert_to_code_points(record, record.unit), record.spans, strict=True)
    for index, (span, raw_span) in enumerate(pairs):
        location = raw_span.location or record.location
        if span is None:
            case = f"{list(raw_span[:3])}, counted as {record.unit}, in a text of {len(text)} characters"
            diagnostics.add_case(OUT_OF_RANGE, f"{location}: {case}")
        elif not has_matching_mention(text, span, raw_span):
            actual, expected = map(format_excerpt, (text[span.start : span.end], raw_span.mention))
            case = f"{list(raw_span[:3])} is {actual}, not {expected}"
            diagnostics.add_case(WRONG_MENTION, f"{location}: {case}")
        else:
            yield index, span


def _format_span(text: str, span: Span, raw_span: RawSpan) -> str:
    return f"{format_excerpt(text[span.start : span.end])} {list(raw_span[:3])}"
