"""The CSV and TSV reader. Every cell is a string, without type inference."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import MAX_LINE_CHARACTERS, count_lines, stream_lines
from paddle_ner.tables.columns import (
    HEADER_SEARCH_ROW_COUNT,
    convert_rows_to_records,
    detect_header,
    find_header_index,
    make_unique_names,
)
from paddle_ner.tables.table import Source, Table

type _Rows = list[tuple[int, list[str]]]

_ASCII_DELIMITERS = ",\t;|"
# These are frequent in reviews, so they are accepted only if they delimit the text column's name in row 1.
_FULL_WIDTH_DELIMITERS = "，；"
_SINGLE_COLUMN_DELIMITER = "\x1f"  # a control character that is absent from text


class _QuoteError(UserError):
    """A quote is unclosed or unescaped, with the delimiter that was tried."""


def read_delimited(source: Source, requested_column: str | None) -> Table:
    """Read a CSV or TSV file, detecting its delimiter and its header."""
    delimiter, first_rows = _detect_delimiter(source, requested_column)
    header = detect_header(first_rows, requested_column, source.name)
    # A trailing delimiter in the header adds no column, but any other unnamed column may contain data.
    named_width = max((index + 1 for index, name in enumerate(header.columns) if name), default=0)
    nonempty_indices = (index for _, row in first_rows for index, cell in enumerate(row) if cell)
    used_indices = {*range(named_width), *nonempty_indices}
    columns = make_unique_names(header.columns[: max(used_indices, default=0) + 1], used_indices)

    return Table(
        source,
        header.text_column,
        columns,
        lambda: convert_rows_to_records(_read_rows(source, delimiter), header, columns, source.name),
        count_lines(source.path),
    )


def _detect_delimiter(source: Source, requested_column: str | None) -> tuple[str, _Rows]:
    """Return the delimiter and the first rows.

    The delimiter is the one that isolates the text column's name, or else one that gives equal row widths.
    """
    rows_by_delimiter: dict[str, _Rows] = {}
    for delimiter in _ASCII_DELIMITERS + _FULL_WIDTH_DELIMITERS:
        with suppress(_QuoteError):
            rows_by_delimiter[delimiter] = _read_first_rows(source, delimiter)

    def get_header_width(delimiter: str) -> int:
        rows = rows_by_delimiter[delimiter]
        header_index = find_header_index(rows, requested_column)
        if header_index is None:
            return 0
        width, *data_widths = (len(row) for _, row in rows[header_index:])
        # Below the first row, a match may be a review such as 评价,差. Most rows have a real header's width.
        matches_data = delimiter in _ASCII_DELIMITERS and 2 * data_widths.count(width) > len(data_widths)
        return width if header_index == 0 or matches_data else 0

    if rows_by_delimiter and get_header_width(delimiter := max(rows_by_delimiter, key=get_header_width)) > 1:
        return delimiter, rows_by_delimiter[delimiter]
    for delimiter, rows in rows_by_delimiter.items():
        widths = [len(row) for _, row in rows]
        modal_width = max(widths, key=widths.count, default=0)
        if (
            delimiter in _ASCII_DELIMITERS
            and modal_width > 1
            and len(set(widths[widths.index(modal_width) :])) == 1
        ):
            with suppress(_QuoteError):
                unsplit_rows = _read_first_rows(source, _SINGLE_COLUMN_DELIMITER)
                if find_header_index(unsplit_rows, requested_column) is not None:
                    break
            return delimiter, rows
    return _SINGLE_COLUMN_DELIMITER, _read_first_rows(source, _SINGLE_COLUMN_DELIMITER)


def _read_first_rows(source: Source, delimiter: str) -> _Rows:
    return list(islice(_read_rows(source, delimiter), HEADER_SEARCH_ROW_COUNT))


def _read_rows(source: Source, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the non-empty rows, with the row numbers that a spreadsheet application shows."""
    # The limit is process-wide, with no per-reader setting, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = stream_lines(source.path, source.name)
    pending_lines: deque[str] = deque()
    row_lines: list[str] = []  # consumed by the reader for the current row

    def record_lines() -> Iterator[str]:
        while line := pending_lines.popleft() if pending_lines else next(lines, ""):
            row_lines.append(line)
            yield line

    reader = csv.reader(record_lines(), delimiter=delimiter, strict=True)
    row_number = previous_width = 0
    while True:
        row_number += 1
        row_lines.clear()
        try:
            row = next(reader, None)
        except csv.Error:
            # The quote is a literal character of a review, so the lines after it are parsed again as rows.
            row = row_lines[0].rstrip("\r\n").split(delimiter)
            if previous_width > 1 and len(row) != previous_width:
                raise _QuoteError(
                    f"{source.name}, row {row_number}: a quote is not closed, or not doubled: "
                    f"{row_lines[0][:60]!r}."
                ) from None
            pending_lines.extendleft(reversed(row_lines[1:]))
            reader = csv.reader(record_lines(), delimiter=delimiter, strict=True)
        if row is None:
            return
        if "".join(row).strip():
            previous_width = len(row)
            yield row_number, row
