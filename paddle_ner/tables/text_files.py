"""The readers for plain lines and JSON."""

import json
from collections.abc import Iterator
from itertools import islice

from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import count_lines, parse_json_object, read_text, stream_lines
from paddle_ner.tables.columns import HEADER_SEARCH_ROW_COUNT, select_text_column
from paddle_ner.tables.table import Cells, RecordReader, Source, Table


def read_lines(source: Source) -> Table:
    """Read one text per line. Empty lines are included, so that results align with the file."""

    def read_records() -> Iterator[tuple[int, Cells]]:
        for line_number, line in enumerate(stream_lines(source.path, source.name), 1):
            yield line_number, {"text": line.rstrip("\r\n")}

    return Table(source, "text", ["text"], read_records, count_lines(source.path))


def read_json_lines(source: Source, requested_column: str | None) -> Table:
    """Read one JSON object per non-blank line."""

    def read_objects() -> Iterator[tuple[int, Cells]]:
        for line_number, line in enumerate(stream_lines(source.path, source.name), 1):
            if line.strip():
                yield line_number, parse_json_object(line, source.name, line_number)

    return _create_json_table(source, requested_column, read_objects, count_lines(source.path))


def read_json_array(source: Source, requested_column: str | None) -> Table:
    """Read a JSON array of objects or of strings. The whole file is loaded into memory."""
    try:
        items = json.loads(read_text(source.path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{source.name} is neither one JSON array nor JSON lines: {error}") from None
    objects = [item if isinstance(item, dict) else {"text": item} for item in items]
    return _create_json_table(source, requested_column, lambda: enumerate(objects, 1), len(objects))


def _create_json_table(
    source: Source, requested_column: str | None, read_objects: RecordReader, row_count: int
) -> Table:
    first_objects = islice(read_objects(), HEADER_SEARCH_ROW_COUNT)
    keys = list({key: None for _, record in first_objects for key in record}) or [requested_column or "text"]
    if requested_column is None and "text" in keys:
        text_key = "text"
    else:
        text_key = select_text_column(keys, requested_column, source.name)

    def read_records() -> Iterator[tuple[int, Cells]]:
        for row_number, record in read_objects():
            if text_key not in record:
                raise UserError(
                    f'{source.name}, row {row_number}: no {text_key!r} key. For no text, write "" or null.'
                )
            yield row_number, record

    return Table(source, text_key, keys, read_records, row_count, is_ragged=True)
