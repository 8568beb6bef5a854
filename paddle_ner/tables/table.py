"""The table type that every reader returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.text.spans import MAX_TEXT_CHARACTERS

if TYPE_CHECKING:
    import pyarrow as pa

type Cells = dict[str, Any]  # by column name
type RecordReader = Callable[[], Iterator[tuple[int, Cells]]]  # each call restarts at the first row


class Source(NamedTuple):
    """The file behind a table."""

    path: Path  # a temporary copy, for standard input or a pipe
    name: str  # for messages


class Row(NamedTuple):
    """One record, with the content of its text column."""

    number: int  # 1-based, as a spreadsheet application or an editor shows it
    text: str
    cells: Cells


@dataclass(frozen=True)
class Table:
    """A lazy sequence of rows, which can be iterated more than once."""

    source: Source
    text_column: str
    columns: list[str]  # for JSON, only the keys of the first records
    records: RecordReader
    last_number: int  # an estimate of the last row number, for progress
    schema: pa.Schema | None = None
    is_ragged: bool = False  # whether later rows can add columns

    def __iter__(self) -> Iterator[Row]:
        for row_number, cells in self.records():
            text = cells.get(self.text_column)
            if type(text) is not str:
                text = self._convert_to_text(text, row_number)
            if len(text) > MAX_TEXT_CHARACTERS:
                raise UserError(
                    f"{self.source.name}, row {row_number}: the text has {len(text):,} characters, and the "
                    f"limit is {MAX_TEXT_CHARACTERS:,}. Split it."
                )
            yield Row(row_number, text, cells)

    def get_all_columns(self) -> list[str]:
        """Return the name of every column. For a ragged table, this reads all records."""
        if not self.is_ragged:
            return self.columns
        return list(dict.fromkeys([*self.columns, *(name for _, cells in self.records() for name in cells)]))

    def _convert_to_text(self, value: Any, row_number: int) -> str:
        """Convert a scalar to a string. A review such as 666 is stored as a number."""
        if isinstance(value, list | dict | bytes):
            raise UserError(
                f"{self.source.name}, row {row_number}: {self.text_column} is {str(value)[:60]}, which is "
                "not text.",
                ErrorCode.TEXT_COLUMN_REQUIRED,
            )
        return "" if is_missing(value) else str(value)


def is_missing(value: Any) -> bool:
    """Return whether `value` is None or NaN, which pandas writes for an empty cell."""
    return value is None or value != value
