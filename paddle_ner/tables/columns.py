"""Detection of a table's header row, and lookup of columns by name."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.tables.table import Cells

logger = logging.getLogger(__name__)

type NumberedRow = tuple[int, Sequence[Any]]  # the 1-based row number, and the cells
type NameGroups = Sequence[Sequence[str]]  # normalized column names, in groups of descending priority

HEADER_SEARCH_ROW_COUNT = 30  # the header must be among this many leading non-empty rows

# 评价 has the lowest priority: it often contains a rating, beside a 评价内容 that contains the text.
TEXT_COLUMN_NAMES: NameGroups = (
    [
        "评论内容",
        "评价内容",
        "评论文本",
        "评论正文",
        "评论详情",
        "评价详情",
        "投诉内容",
        "評論內容",
        "評價內容",
        "reviewtext",
        "commenttext",
    ],
    ["text", "review", "评论", "評論", "文本"],
    ["comment", "reviews", "comments", "用户评论", "买家评论", "用户评价", "买家评价", "初评", "正文"],
    ["content", "内容", "內容", "sentence", "body"],
    ["评价", "評價"],
)
_LATIN_COLUMN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_ .()-]{0,40}")
_CHINESE_COLUMN_NAME = re.compile(
    r"\w{0,6}(?:内容|文本|文字|评论|评价|评语|点评|留言|反馈|描述|意见|原文|备注|数据|列)\d*"
)


class Header(NamedTuple):
    """A table's column names, with "" for an unnamed column."""

    row_number: int  # the data starts after this row; 0 if the table has no header row
    columns: list[str]
    text_column: str


def normalize_name(name: object) -> str:
    """Return `name` in NFKC form and case-folded, without whitespace or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name))).casefold()


def match_columns(columns: Iterable[str], requested_name: str | None, default_names: NameGroups) -> list[str]:
    """Return the columns that match `requested_name` or, if it is None, the first matching default group."""
    columns = list(columns)
    if requested_name is not None and requested_name in columns:
        return [requested_name] * columns.count(requested_name)
    for group in default_names if requested_name is None else [[normalize_name(requested_name)]]:
        if matches := [column for column in columns if (name := normalize_name(column)) and name in group]:
            return matches
    return []


def select_text_column(columns: Sequence[str], requested_column: str | None, source_name: str) -> str:
    """Return the name of the text column. Raise UserError unless there is exactly one candidate."""
    matches = match_columns(columns, requested_column, TEXT_COLUMN_NAMES) or (
        columns if requested_column is None and len(columns) == 1 else []
    )
    if len(matches) == 1:
        return matches[0]
    if len(set(matches)) == 1:
        raise UserError(f"{source_name} has {len(matches)} columns named {matches[0]}. Rename all but one.")
    cause = (
        "the text column is ambiguous"
        if requested_column is None
        else f"no column is named {requested_column!r}"
    )
    raise UserError(
        f"{source_name}: {cause}. The columns are {format_names(columns)}.", ErrorCode.TEXT_COLUMN_REQUIRED
    )


def format_names(names: Iterable[str]) -> str:
    """Return `names` quoted and truncated, for an error message."""
    return ", ".join(repr(name[:40]) for name in list(names)[:60])


def find_header_index(rows: Sequence[NumberedRow], requested_column: str | None) -> int | None:
    """Return the index of the row that names the text column. Titles and notes may precede it."""
    candidates = [
        index
        for index, (_, row) in enumerate(rows)
        if match_columns(_format_cells(row), requested_column, TEXT_COLUMN_NAMES)
    ]
    cell_counts = [_count_nonempty_cells(row) for _, row in rows]
    max_cell_count = max(cell_counts, default=0)
    # A title or a review can also be just 评论, but a header has over half as many cells as the widest row.
    for index in candidates:
        if 2 * cell_counts[index] > max_cell_count:
            # Below a full-width row, a default name may be a value, such as 评论 in a column of categories.
            follows_full_row = any(count >= max(max_cell_count, 2) for count in cell_counts[:index])
            return None if follows_full_row and requested_column is None else index
    return 0 if candidates[:1] == [0] else None


def detect_header(rows: Sequence[NumberedRow], requested_column: str | None, source_name: str) -> Header:
    """Return the header of the table whose leading non-empty rows are `rows`."""
    if not rows:
        return Header(0, [requested_column or "text"], requested_column or "text")
    header_index = find_header_index(rows, requested_column)
    if header_index is None:
        cell_counts = [_count_nonempty_cells(row) for _, row in rows]
        header_index = next(index for index, count in enumerate(cell_counts) if 2 * count > max(cell_counts))
    row_number, row = rows[header_index]
    names = _format_cells(row)
    text_column = select_text_column([name for name in names if name], requested_column, source_name)
    if requested_column is None and not match_columns(names, None, TEXT_COLUMN_NAMES):
        if not _is_column_name(text_column):  # a single column of reviews, without a header
            return Header(0, [*[""] * names.index(text_column), "text"], "text")
        logger.info("%s: %r, in row %d, is used as the header.", source_name, text_column, row_number)
    if header_index:
        logger.info("%s: the header is row %d, and the rows above it are skipped.", source_name, row_number)
    return Header(row_number, names, text_column)


def convert_rows_to_records(
    rows: Iterable[NumberedRow], header: Header, columns: list[str], source_name: str
) -> Iterator[tuple[int, Cells]]:
    """Yield `(row_number, cells)` for each row below `header`. A column named "" in `columns` is omitted."""
    column_count, padding = len(columns), [""] * len(columns)
    for row_number, row in rows:
        if row_number <= header.row_number:
            continue
        if len(row) != column_count:
            if not is_empty_row(row[column_count:]):
                raise UserError(
                    f"{source_name}, row {row_number}: there are {len(row)} cells, but the header has "
                    f"{column_count}. Quote each cell that contains the delimiter: {str(list(row))[:80]}"
                )
            row = [*row, *padding][:column_count]
        cells = dict(zip(columns, row, strict=True))
        cells.pop("", None)
        yield row_number, cells


def make_unique_names(names: Sequence[str], used_indices: Iterable[int]) -> list[str]:
    """Number the duplicates in `names`, and name each unnamed column whose index is in `used_indices`."""
    used_indices = set(used_indices)
    unique_names: list[str] = []
    for index, name in enumerate(names):
        name = name or (f"column {index + 1}" if index in used_indices else "")
        if name and name in unique_names:
            name = make_unique_name(name, [*unique_names, *names[index + 1 :]])
        unique_names.append(name)
    return unique_names


def make_unique_name(name: str, existing_names: Iterable[str]) -> str:
    """Return the first of `name`, `name (2)`, `name (3)`, ... that is not in `existing_names`."""
    existing_names, suffix, candidate = set(existing_names), 1, name
    while candidate in existing_names:
        suffix += 1
        candidate = f"{name} ({suffix})"
    return candidate


def is_empty_row(row: Sequence[Any]) -> bool:
    return not any(cell.strip() if isinstance(cell, str) else cell is not None for cell in row)


def _is_column_name(cell: str) -> bool:
    return bool(_LATIN_COLUMN_NAME.fullmatch(cell) or _CHINESE_COLUMN_NAME.fullmatch(cell))


def _format_cells(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in row]


def _count_nonempty_cells(row: Sequence[Any]) -> int:
    return sum(map(bool, _format_cells(row)))
