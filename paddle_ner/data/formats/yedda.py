"""YEDDA's `.ann`: one text per line, with inline spans, as in `这个[@蛋糕#FOOD*]有[$虫#HAZARD*]`."""

import re
from itertools import accumulate

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.records import RawSpan, Record, parse_raw_span

_OPENING, _CLOSING = r"\[[@$]", r"#[^#\[\]\n]+\*\]"
_DELIMITER = re.compile(f"({_OPENING}|{_CLOSING})")

UNCONFIRMED = DiagnosticType(
    "unconfirmed",
    "Unconfirmed spans that YEDDA suggested",
    "They are read as entities, as YEDDA exports them. Confirm or remove them in YEDDA.",
)
NESTED = DiagnosticType(
    "nested",
    "Nested spans",
    "Only the outer span is read, as in YEDDA's scoring. Remove one span per pair.",
)
MALFORMED_SPAN = DiagnosticType(
    "broken-mark",
    "Spans with a missing or malformed delimiter",
    "Write every span as [@text#TYPE*] on one line, with an ASCII #.",
    fatal=True,
)
UNCLOSED_SPAN = DiagnosticType(
    "unclosed-mark",
    "Opening delimiters without a closing delimiter",
    "They are read as text. If one starts a span, close it with #TYPE*].",
)


def is_yedda(text: str) -> bool:
    return bool(re.search(_OPENING, text)) and "*]" in text


def parse_records(text: str, source: object, diagnostics: DiagnosticCollector) -> list[Record]:
    lines = enumerate(map(str.rstrip, text.split("\n")), 1)
    return [_parse_record(line, f"{source}, line {number}", diagnostics) for number, line in lines if line]


def _parse_record(line: str, location: str, diagnostics: DiagnosticCollector) -> Record:
    tokens = _DELIMITER.split(line)  # text at even indices, delimiters at odd indices
    pairs = _pair_delimiters(tokens)
    paired_indices = {*pairs, *pairs.values()}
    segments = ["" if index in paired_indices else token for index, token in enumerate(tokens)]
    offsets = list(accumulate(map(len, segments), initial=0))
    text = "".join(segments)
    spans: list[RawSpan] = []
    for opening, closing in sorted(pairs.items()):
        span = parse_raw_span(offsets[opening], offsets[closing], tokens[closing][1:-2], None, location)
        case = f"{location}: {format_excerpt(text[span.start : span.end])} as {span.type}"
        if spans and span.start < spans[-1].end:
            diagnostics.add_case(NESTED, case)
            continue
        spans.append(span)
        if tokens[opening] == "[$":
            diagnostics.add_case(UNCONFIRMED, case)
    _check_unpaired_delimiters(text, location, diagnostics)
    return Record(location, text, spans, "codepoints")


def _pair_delimiters(tokens: list[str]) -> dict[int, int]:
    """Map the index of every opening delimiter to the index of its closing delimiter."""
    pairs, stack = {}, []
    for index in range(1, len(tokens), 2):
        if tokens[index].startswith("["):
            stack.append(index)
        elif stack:
            pairs[stack.pop()] = index
    return pairs


def _check_unpaired_delimiters(text: str, location: str, diagnostics: DiagnosticCollector) -> None:
    # YEDDA has no escaping, so an unpaired `[@` may be part of the text, as in `[@小王]`.
    opening, closing = re.search(_OPENING, text), re.search(_CLOSING, text)
    if malformed := closing or ("*]" in text and opening):
        diagnostics.add_case(MALFORMED_SPAN, f"{location}: {format_excerpt(text[malformed.start() :])}")
    elif opening:
        diagnostics.add_case(UNCLOSED_SPAN, f"{location}: {format_excerpt(text[opening.start() :])}")
