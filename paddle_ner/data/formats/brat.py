"""brat standoff: a document in `x.txt`, and its spans in `x.ann` as `T1<tab>FOOD 2 4<tab>羊肉`."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.formats.span_attributes import RawAttribute, RawRelation, attach_attributes
from paddle_ner.data.offsets import has_matching_mention
from paddle_ner.data.records import RawSpan, Record, parse_raw_span
from paddle_ner.data.validation import validate_record
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.storage.text_files import decode_text, read_text
from paddle_ner.text.spans import Example, remap_links

_SPAN = re.compile(
    r"(?P<id>T\S*)\s+(?P<type>\S+) +(?P<offsets>\d+ +\d+(?:;\d+ +\d+)*)(?:\s(?P<mention>.*))?", re.I
)
_ATTRIBUTE = re.compile(r"^[AM]\d\S*[ \t]+(\S+) +(T\S+)(?: +(\S+))?", re.MULTILINE)
_RELATION = re.compile(r"^R\d\S*[ \t]+(\S+) +\S+:(T\S+) +\S+:(T\S+)", re.MULTILINE)
_OTHER_ANNOTATION = re.compile(r"([REAMN]\d\S*|\*)\s|#", re.I)

DISCONTINUOUS = DiagnosticType(
    "discontinuous",
    "Spans made of separate fragments",
    "An entity must be contiguous. Label it as one span.",
    fatal=True,
    code=ErrorCode.SPANS_INVALID,
)
CROSS_LINE_RELATION = DiagnosticType(
    "cross-line-relation",
    "Relations between spans on different lines",
    "They are omitted, because each line is a separate text.",
)


class _BratAnnotation(NamedTuple):
    id: str
    span: RawSpan  # from the start of the first fragment to the end of the last
    gaps: list[tuple[int, int]]


def is_brat(text: str) -> bool:
    return re.search(r"^T\d+\t\S+ \d+ \d+[\t;]", text, re.MULTILINE) is not None


def find_sibling(path: Path, suffix: str) -> Path | None:
    """Return the existing file with the stem of `path` and `suffix`, in lower or upper case."""
    return next(filter(Path.is_file, map(path.with_suffix, (suffix, suffix.upper()))), None)


def read_records(path: Path, diagnostics: DiagnosticCollector) -> list[Record]:
    """Return one record per line of the document. `path` is either file of the pair."""
    text_path = find_sibling(path, ".txt")
    annotation_path = find_sibling(path, ".ann") if path == text_path else path
    if text_path is None or annotation_path is None:
        missing_path = path.with_suffix(".txt" if text_path is None else ".ann")
        raise UserError(f"{path}: brat data is a pair of files, and {missing_path.name} is missing.")
    content = read_text(annotation_path)
    annotations = list(_parse_annotations(content, annotation_path))
    text = max(
        _read_text_variants(text_path),
        key=lambda variant: sum(has_matching_mention(variant, span, span) for _, span, _ in annotations),
    )
    spans, span_ids = [], []
    for span_id, span, gaps in annotations:
        if any(start > end or text[start:end].strip() for start, end in gaps):  # brat splits at line endings
            case = f"{span.location}: {format_excerpt(span.mention)} as {span.type}"
            diagnostics.add_case(DISCONTINUOUS, case)
        else:
            spans.append(span)
            span_ids.append(span_id)
    attributes = (
        RawAttribute(name, span_id, value or True) for name, span_id, value in _ATTRIBUTE.findall(content)
    )
    spans = attach_attributes(spans, span_ids, attributes, map(RawRelation._make, _RELATION.findall(content)))
    # The document is validated before it is split, so that messages show the file's own offsets.
    document = validate_record(Record(str(annotation_path), text, spans, "codepoints"), diagnostics).example
    return list(_split_document(document, text_path, diagnostics))


def _parse_annotations(content: str, path: Path) -> Iterator[_BratAnnotation]:
    for line_number, line in enumerate(map(str.strip, content.split("\n")), 1):
        location = f"{path}, line {line_number}"
        if match := _SPAN.fullmatch(line):
            fragments = [fragment.split() for fragment in match["offsets"].split(";")]
            start, end = fragments[0][0], fragments[-1][1]
            span = parse_raw_span(start, end, match["type"], match["mention"], location)
            gaps = [(int(left[1]), int(right[0])) for left, right in pairwise(fragments)]
            yield _BratAnnotation(match["id"], span._replace(location=location), gaps)
        elif line and not _OTHER_ANNOTATION.match(line):
            raise UserError(
                f"{location}: expected T1<tab>TYPE START END<tab>MENTION, got {format_excerpt(line)}."
            )


def _read_text_variants(path: Path) -> list[str]:
    """Return the text with and without CRs and a BOM, which brat counts but editors and git change."""
    data = path.read_bytes()
    text = decode_text(data, path)
    line_endings = iter(re.findall(rb"\r\n?|\n", data))
    original_text = re.sub("\n", lambda _: next(line_endings, b"\n").decode(), text)
    variants = dict.fromkeys([original_text, text, text.replace("\n", "\r\n")])
    return [bom + variant for bom in ("", "\ufeff") for variant in variants]


def _split_document(document: Example, source: Path, diagnostics: DiagnosticCollector) -> Iterator[Record]:
    """Yield one record per non-blank line. Lines that a span crosses form one record."""
    text, remaining_spans = (
        document.text,
        deque(zip(document.spans, document.get_span_attributes(), strict=True)),
    )
    start, first_line_number = int(text.startswith("\ufeff")), 1
    spans: list[RawSpan] = []
    first_index = 0  # of `spans[0]` in the document
    for line_number, line_ending in enumerate(re.finditer(r"\r\n?|\n|\Z", text), 1):
        while remaining_spans and remaining_spans[0][0].start < line_ending.end():
            span, attributes = remaining_spans.popleft()
            spans.append(
                RawSpan(max(span.start - start, 0), span.end - start, span.type, attributes=attributes)
            )
        line = slice(start, line_ending.start())
        if not spans or start + spans[-1].end <= line.stop:
            if spans or text[line].strip():
                location = f"{source}, line {first_line_number}"
                line_spans = list(_renumber_links(spans, first_index, location, diagnostics))
                yield Record(location, text[line], line_spans, "codepoints")
            first_index += len(spans)
            start, first_line_number, spans = line_ending.end(), line_number + 1, []


def _renumber_links(
    spans: list[RawSpan], first_index: int, location: str, diagnostics: DiagnosticCollector
) -> Iterator[RawSpan]:
    """Convert link targets from indices in the document to indices in `spans`."""
    new_indices = {first_index + index: index for index in range(len(spans))}
    for span in spans:
        for name, value in span.attributes.items():
            if isinstance(value, tuple) and not all(index in new_indices for index in value):
                diagnostics.add_case(CROSS_LINE_RELATION, f"{location}: {format_excerpt(name)}")
        yield span._replace(attributes=remap_links(span.attributes, new_indices))
