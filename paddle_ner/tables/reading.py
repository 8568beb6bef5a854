"""Format detection: the entry point for reading a table of texts."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import is_json_lines, stream_lines
from paddle_ner.tables.columns import TEXT_COLUMN_NAMES, match_columns
from paddle_ner.tables.delimited import read_delimited
from paddle_ner.tables.table import Cells, Source, Table
from paddle_ner.tables.text_files import read_json_array, read_json_lines, read_lines

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# E-commerce systems often export tab-separated text with the suffix .xls.
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".xls", ".xlsx")


@contextmanager
def open_table(name: str | Path, text_column: str | None = None, sheet: str | None = None) -> Iterator[Table]:
    """Open the file `name`, or standard input if it is `-`. The table is readable within the block."""
    path = Path(name).expanduser()
    if path.is_dir() or not (name == "-" or path.exists()):
        raise UserError(f"{name} is not a file.")
    with ExitStack() as stack:
        if name == "-" or not path.is_file():  # a pipe cannot be read twice, so it is copied to disk
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
            path = Path(stack.enter_context(TemporaryDirectory()), "input")
            with path.open("wb") as temporary_file:
                shutil.copyfileobj(stream, temporary_file)
        yield read_table(Source(path, "standard input" if name == "-" else str(name)), text_column, sheet)


def create_text_table(texts: Sequence[str]) -> Table:
    """Return an in-memory table with the single column `text`."""

    def read_records() -> Iterator[tuple[int, Cells]]:
        return enumerate(({"text": text} for text in texts), 1)

    return Table(Source(Path(os.devnull), "the texts"), "text", ["text"], read_records, len(texts))


def read_table(source: Source, text_column: str | None = None, sheet: str | None = None) -> Table:
    """Read `source` in the format that its signature, suffix and first line indicate."""
    with source.path.open("rb") as stream:
        signature = stream.read(4)
    suffix = Path(source.name).suffix.lower()
    if signature in _WORKBOOK_SIGNATURES:
        from paddle_ner.tables.workbooks import read_workbook

        return read_workbook(source, text_column, sheet)
    if signature == b"PAR1" or suffix == ".parquet":
        from paddle_ner.tables.parquet import read_parquet

        return read_parquet(source, text_column)
    first_line = next(filter(str.strip, stream_lines(source.path, source.name)), "")
    if suffix in (".json", ".jsonl") and first_line.lstrip().startswith("["):
        return read_json_array(source, text_column)
    if is_json_lines(Path(source.name), first_line):
        return read_json_lines(source, text_column)
    if suffix in (".xls", ".xlsx") and first_line.lstrip().startswith("<"):
        raise UserError(f"{source.name} is HTML, not a workbook. Open it and save it as .xlsx.")
    if suffix in _DELIMITED_SUFFIXES or text_column is not None or _is_header_line(first_line):
        return read_delimited(source, text_column)
    return read_lines(source)


def _is_header_line(line: str) -> bool:
    """Detect a table without a table suffix: Excel saves "Unicode text" as .txt, and a pipe has none."""
    cells = [cell.strip('"\r\n') for cell in re.split(r"[\t,;]", line[:10_000])]
    return len(cells) > 1 and bool(match_columns(cells, None, TEXT_COLUMN_NAMES[:2]))
