"""CSV and XLSX writers. A spreadsheet application shows each cell's value, and evaluates no formula."""

import codecs
import csv
import datetime
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paddle_ner.errors import UserError
from paddle_ner.tables.cells import format_cell

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
_MAX_EXACT_DIGITS = 15
_FORMULA_PREFIX = re.compile(r"\s*[=+\-@]")
_NUMERIC_LITERAL = re.compile(r"\s*[+-][\d\s.,%+-]*")  # a signed number, or a dash for a missing value
_SURROGATE_HANDLER = "paddle_ner.replace"


class CsvWriter:
    """Writes UTF-8 with a byte-order mark, without which Excel decodes Chinese incorrectly."""

    def __init__(self, path: Path, columns: Sequence[str], delimiter: str = ",") -> None:
        # Equivalent to `replace_surrogates`, with no cost for text that has none.
        codecs.register_error(
            _SURROGATE_HANDLER, lambda error: ("\ufffd".encode() * (error.end - error.start), error.end)
        )
        self._stream = path.open("w", encoding="utf-8-sig", errors=_SURROGATE_HANDLER, newline="")
        self._writer = csv.writer(self._stream, delimiter=delimiter)
        self.write([columns])

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        self._writer.writerows(
            [escape_csv_formula(cell) if cell != "" else "" for cell in row] for row in rows
        )

    def close(self) -> None:
        self._stream.close()


def escape_csv_formula(cell: Any) -> str:
    """Format `cell`, with a leading apostrophe if it could be evaluated. CSV has no cell types."""
    if not isinstance(cell, str):
        return str(cell) if type(cell) is int else format_cell(cell)
    return f"'{cell}" if _FORMULA_PREFIX.match(cell) and not _NUMERIC_LITERAL.fullmatch(cell) else cell


class XlsxWriter:
    """Writes typed cells, and starts a new sheet whenever one reaches MAX_SHEET_ROWS rows."""

    def __init__(self, path: Path, columns: Sequence[str], widths: Sequence[int]) -> None:
        import xlsxwriter

        self._workbook = xlsxwriter.Workbook(
            path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
        )
        self._header_format = self._workbook.add_format({"bold": True})
        self._date_formats = {
            cell_type: self._workbook.add_format({"num_format": pattern})
            for cell_type, pattern in (
                (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
                (datetime.date, "yyyy-mm-dd"),
                (datetime.time, "hh:mm:ss"),
            )
        }
        self._columns = list(zip(columns, widths, strict=True))
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._sheet = self._workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        for column_index, (column, width) in enumerate(self._columns):
            self._sheet.set_column(column_index, column_index, width)
            self._write_text(0, column_index, format_cell(column), self._header_format)
        self._row_index = 1

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            if self._row_index == MAX_SHEET_ROWS:
                self._start_sheet()
            for column_index, cell in enumerate(row):
                if cell is not None and cell != "":
                    self._write_cell(column_index, cell)
            self._row_index += 1

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._workbook.close()
        except FileCreateError as error:  # XlsxWriter's wrapper for an OSError, such as a full disk
            raise OSError(str(error)) from None

    def _write_cell(self, column_index: int, cell: Any) -> None:
        cell_type = type(cell)
        if cell_type is bool:
            self._sheet.write_boolean(self._row_index, column_index, cell)
        elif (cell_type is int and abs(cell) < 10**_MAX_EXACT_DIGITS) or (
            cell_type is float and math.isfinite(cell)
        ):
            self._sheet.write_number(self._row_index, column_index, cell)
        elif cell_type in self._date_formats and getattr(cell, "tzinfo", None) is None:
            self._sheet.write_datetime(self._row_index, column_index, cell, self._date_formats[cell_type])
        else:
            self._write_text(self._row_index, column_index, format_cell(cell))

    def _write_text(self, row_index: int, column_index: int, text: str, *cell_formats: Any) -> None:
        if len(text) > MAX_CELL_CHARACTERS:
            raise UserError(
                f"Row {row_index + 1} would have a cell of {len(text):,} characters, and the XLSX limit is "
                f"{MAX_CELL_CHARACTERS:,}. Write .csv, .jsonl or .parquet."
            )
        if text.startswith("<r>"):  # XlsxWriter treats this prefix as raw XML, unless it is split
            self._sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], *cell_formats)
        else:
            self._sheet.write_string(row_index, column_index, text, *cell_formats)
