"""CoNLL: one token and its tag per line, in BIO, IOB1, BIOES, BMES or BILOU."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.records import RawSpan, Record
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.text.spans import Example, Span

_PREFIXED = re.compile(r"(?P<prefix>[BIMESLU])[-_](?P<type>\S+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>\S+)[-_](?P<prefix>[BIMESLU])", re.IGNORECASE)
_PREFIX_SYNONYMS = str.maketrans("MLU", "IES")
_WITH_POSITION = re.compile(r"(\ufffd+|.)(\d+)")
# Escapes for what a line cannot contain: control characters, line breaks, lone surrogates and empty texts.
_ESCAPED = re.compile(r"<U\+([0-9A-F]{4})>")
_ESCAPED_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
_EMPTY_TEXT = "<EMPTY>"

ILLEGAL_TAGS = DiagnosticType(
    "illegal-tags",
    "Illegal tag sequences, which lack their B- or E- tag",
    "They count as O, as in strict scoring. Fix the tags to keep these entities.",
)
UNEVEN_COLUMNS = DiagnosticType(
    "uneven-columns",
    "Lines with more or fewer columns than the rest",
    "Only the token and the last column are read. Check that every line contains one token.",
)


class _TokenRow(NamedTuple):
    line_number: int
    token: str
    prefix: str
    type: str
    middle_columns: tuple[str, ...] = ()  # the columns between the token and the tag


class _TagChunk(NamedTuple):
    """A run of tokens that form one entity, whether or not their tag sequence is legal."""

    span: Span
    first: _TokenRow
    last: _TokenRow


def parse_records(text: str, source: object, diagnostics: DiagnosticCollector) -> list[Record]:
    """Return one record per sentence. Chunks that violate the file's tagging scheme are omitted."""
    sentences = _strip_word_positions(_strip_token_numbers(list(_parse_sentences(text, source, diagnostics))))
    decoded_sentences = list(map(_decode_sentence, sentences))
    chunks = [chunk for _, sentence_chunks in decoded_sentences for chunk in sentence_chunks]
    # The majority of chunks determines the scheme, so that one incorrect tag does not affect other chunks.
    needs_begin = 2 * sum(chunk.first.prefix in "BS" for chunk in chunks) >= len(chunks)
    needs_end = 2 * sum(chunk.last.prefix in "ES" for chunk in chunks) >= len(chunks)
    records = []
    for rows, (sentence, sentence_chunks) in zip(sentences, decoded_sentences, strict=True):
        spans = []
        for span, first, last in sentence_chunks:
            if (first.prefix in "BS" or not needs_begin) and (last.prefix in "ES" or not needs_end):
                spans.append(RawSpan(*span))
            else:
                case = f"{format_excerpt(sentence[span.start : span.end])} as {span.type}"
                diagnostics.add_case(ILLEGAL_TAGS, f"{source}, line {first.line_number}: {case}")
        records.append(Record(f"{source}, line {rows[0].line_number}", sentence, spans, "codepoints"))
    return records


def serialize_examples(examples: Iterable[Example]) -> Iterator[str]:
    """Yield one BIO sentence per example, with one character per line."""
    for example in examples:
        tokens = list(map(_escape_character, example.text)) or [_EMPTY_TEXT]
        tags = ["O"] * len(tokens)
        for start, end, entity_type in example.spans:
            if entity_type.split() != [entity_type]:
                raise UserError(
                    f"A CoNLL tag cannot contain the space in {entity_type!r}. Rename it, or write jsonl."
                )
            tags[start:end] = [f"B-{entity_type}"] + [f"I-{entity_type}"] * (end - start - 1)
        yield "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n"


def _escape_character(character: str) -> str:
    is_unsafe = character == "\ufeff" or unicodedata.category(character) in _ESCAPED_CATEGORIES
    return f"<U+{ord(character):04X}>" if is_unsafe else character


def _unescape_token(token: str) -> str:
    if match := _ESCAPED.fullmatch(token):
        return chr(int(match[1], 16))
    return "" if token == _EMPTY_TEXT else token or " "


def _parse_sentences(
    text: str, source: object, diagnostics: DiagnosticCollector
) -> Iterator[list[_TokenRow]]:
    lines = [*text.split("\n"), ""]
    frequencies = Counter(len(_split_columns(line)) for line in lines if line and line[0] not in " \t#-")
    column_count = max(frequencies, key=frequencies.__getitem__, default=2)
    rows: list[_TokenRow] = []
    for line_number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().upper().startswith("-DOCSTART-"):
            if rows:
                yield rows
            rows = []
            continue
        columns = _split_columns(line)
        if not columns[0] and len(columns) > column_count:  # indentation: a space token adds no column
            del columns[0]
        tag = _parse_tag(columns[-1]) if len(columns) > 1 else None
        if not rows and columns[0].startswith("#") and (not tag or len(columns) > column_count):
            continue  # comments occur only between sentences
        if not tag:
            raise UserError(
                f"{source}, line {line_number}: expected a token and then a tag such as O, B-FRU or I-FRU, "
                f"separated by a space or tab, got {format_excerpt(line)}. The file may not be CoNLL.",
                ErrorCode.DATA_FORMAT_REQUIRED,
            )
        if len(columns) != column_count:
            diagnostics.add_case(UNEVEN_COLUMNS, f"{source}, line {line_number}: {format_excerpt(line)}")
        rows.append(_TokenRow(line_number, _unescape_token(columns[0]), *tag, tuple(columns[1:-1])))


def _split_columns(line: str) -> list[str]:
    # Only spaces and tabs separate columns: U+3000 (ideographic space) is a token.
    return re.split(r"[ \t]+", line.rstrip())


def _strip_token_numbers(sentences: list[list[_TokenRow]]) -> list[list[_TokenRow]]:
    """Remove the first column if it numbers the tokens, as in `1 芒 B-FRU`."""
    rows = [row for sentence in sentences for row in sentence]
    if not all(row.middle_columns and row.token.isdecimal() for row in rows):
        return sentences
    return [[row._replace(token=row.middle_columns[0]) for row in sentence] for sentence in sentences]


def _parse_tag(tag: str) -> tuple[str, str] | None:
    if tag.upper() == "O":
        return "O", ""
    match = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    if not match or not tag.isprintable():
        return None
    return match["prefix"].upper().translate(_PREFIX_SYNONYMS), match["type"]


def _strip_word_positions(sentences: list[list[_TokenRow]]) -> list[list[_TokenRow]]:
    """Remove the position in the word that Weibo NER appends to every character, as in `科0`, `技1`."""
    stripped = []
    for rows in sentences:
        matches = [match for row in rows if (match := _WITH_POSITION.fullmatch(row.token))]
        if len(matches) < len(rows):
            return sentences
        stripped.append([row._replace(token=match[1]) for row, match in zip(rows, matches, strict=True)])
    return stripped


def _decode_sentence(rows: list[_TokenRow]) -> tuple[str, list[_TagChunk]]:
    """Return the text of a sentence and its chunks."""
    segments: list[str] = []
    chunks: list[_TagChunk] = []
    end = 0
    for previous, row in zip([_TokenRow(0, "", "O", ""), *rows], rows, strict=False):
        segments.append(" " * _is_word_boundary(previous.token, row.token) + row.token)
        end += len(segments[-1])
        if row.prefix in "IE" and previous.prefix in "BI" and previous.type == row.type:
            chunks[-1] = _TagChunk(chunks[-1].span._replace(end=end), chunks[-1].first, row)
        elif row.prefix != "O":
            chunks.append(_TagChunk(Span(end - len(row.token), end, row.type), row, row))
    return "".join(segments), chunks


def _is_word_boundary(left: str, right: str) -> bool:
    """Return whether both tokens are Latin words or numbers, which a space separated in the text."""
    boundary = left[-1:] + right[:1]
    return len(boundary) == 2 and len(left + right) > 2 and boundary.isascii() and boundary.isalnum()
