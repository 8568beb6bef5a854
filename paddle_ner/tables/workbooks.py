"""The reader for Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.tables.columns import (
    HEADER_SEARCH_ROW_COUNT,
    convert_rows_to_records,
    detect_header,
    find_header_index,
    format_names,
    is_empty_row,
    make_unique_names,
    match_columns,
)
from paddle_ner.tables.table import Cells, Source, Table

MAX_UNCOMPRESSED_BYTES = 4_000_000_000  # a workbook is loaded into memory


def read_workbook(source: Source, requested_column: str | None, requested_sheet: str | None) -> Table:
    """Read one sheet of a workbook. Cells keep their types."""
    try:
        _check_uncompressed_size(source)
        with source.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _select_sheet(workbook, source, requested_column, requested_sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{source.name} cannot be read as a workbook ({error}). "
            "Save it as .xlsx, without a password or cells far outside the table."
        ) from None
    first_rows = _read_first_rows(sheet)
    header = detect_header(first_rows, requested_column, source.name)
    names = [*header.columns, *[""] * (sheet.width - len(header.columns))]
    unnamed_indices = [index for index, name in enumerate(names) if not name]
    data_rows = (row for row_number, row in _read_rows(sheet) if row_number > header.row_number)
    used_indices = (
        {index for row in data_rows for index in unnamed_indices if row[index] != ""}
        if unnamed_indices
        else ()
    )
    columns = make_unique_names(names, used_indices)
    text_index = columns.index(header.text_column) if first_rows else 0

    def read_records() -> Iterator[tuple[int, Cells]]:
        rows = _fill_merged_cells(sheet, header.row_number, text_index)
        return convert_rows_to_records(rows, header, columns, source.name)

    named_columns = [name for name in columns if name]
    return Table(source, header.text_column, named_columns, read_records, sheet.total_height + 1)


def _check_uncompressed_size(source: Source) -> None:
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                raise UserError(
                    f"{source.name} decompresses to over {MAX_UNCOMPRESSED_BYTES:,} bytes. Save it as CSV."
                )


def _select_sheet(
    workbook: CalamineWorkbook, source: Source, requested_column: str | None, requested_sheet: str | None
) -> CalamineSheet:
    """Return `requested_sheet`, or else the only sheet with a text column."""
    names = workbook.sheet_names
    if requested_sheet is not None:
        if not (matches := match_columns(names, requested_sheet, ())):
            raise UserError(
                f"{source.name} has no sheet {requested_sheet!r}. The sheets are {format_names(names)}.",
                ErrorCode.SHEET_REQUIRED,
            )
        return workbook.get_sheet_by_name(matches[0])
    sheets = list(map(workbook.get_sheet_by_name, names))
    nonempty_sheets = [sheet for sheet in sheets if _read_first_rows(sheet)] or sheets[:1]
    candidates = [
        sheet
        for sheet in nonempty_sheets
        if find_header_index(_read_first_rows(sheet), requested_column) is not None
    ] or nonempty_sheets
    if len(candidates) != 1:  # reading only the first would silently omit reviews
        raise UserError(
            f"{source.name}: the sheet is ambiguous. "
            f"The candidates are {format_names(sheet.name for sheet in candidates)}.",
            ErrorCode.SHEET_REQUIRED,
        )
    return candidates[0]


def _fill_merged_cells(
    sheet: CalamineSheet, header_row_number: int, text_index: int
) -> Iterator[tuple[int, list[Any]]]:
    """Yield the rows, with each vertically merged value outside the text column copied to all its rows.

    A workbook stores such a value, typically a store name, only in the first row of its range.
    """
    column_offset = sheet.start[1] if sheet.start else 0
    last_row_numbers = {
        (top + 1, left - column_offset): bottom + 1
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ()
        if top >= header_row_number and bottom > top and left - column_offset != text_index
    }
    merged_indices = {index for _, index in last_row_numbers if 0 <= index < sheet.width}
    active_ranges: dict[int, tuple[int, Any]] = {}  # by column index: the last row number and the value
    for row_number, row in _read_rows(sheet):
        for index in merged_indices:
            if last_row_number := last_row_numbers.get((row_number, index)):
                active_ranges[index] = last_row_number, row[index]
            elif index in active_ranges and row_number <= active_ranges[index][0]:
                row[index] = active_ranges[index][1]
        yield row_number, row


def _read_first_rows(sheet: CalamineSheet) -> list[tuple[int, list[Any]]]:
    return list(islice(_read_rows(sheet), HEADER_SEARCH_ROW_COUNT))


def _read_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    if sheet.start is None:
        return
    for row_number, row in enumerate(sheet.iter_rows(), 1):
        if not is_empty_row(row):
            yield (
                row_number,
                [
                    _convert_to_int(cell) if type(cell) is float and cell.is_integer() else cell
                    for cell in row
                ],
            )


def _convert_to_int(number: float) -> int:
    """Return the integer with the digits that Excel displays. A workbook stores every number as a float."""
    return int(number) if abs(number) < 1e15 else int(Decimal(repr(number)))
