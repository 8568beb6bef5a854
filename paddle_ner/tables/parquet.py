"""The Parquet reader and writer. Both work in batches."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from paddle_ner.errors import UserError
from paddle_ner.tables.cells import format_cell
from paddle_ner.tables.columns import select_text_column
from paddle_ner.tables.table import Cells, Source, Table

_BATCH_ROW_COUNT = 4096
# By the set of Python types that occur in a column.
_ARROW_TYPES = {
    frozenset([bool]): pa.bool_(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
    frozenset([datetime.date]): pa.date32(),
    frozenset([datetime.datetime]): pa.timestamp("us"),
}


def read_parquet(source: Source, requested_column: str | None) -> Table:
    """Read a Parquet file. The table keeps its Arrow schema."""

    @contextmanager
    def open_file() -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(source.path, buffer_size=1 << 20) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"{source.name} cannot be read as Parquet ({error}).") from None

    def read_records() -> Iterator[tuple[int, Cells]]:
        with open_file() as file:
            yield from enumerate(
                (row for batch in file.iter_batches(_BATCH_ROW_COUNT) for row in batch.to_pylist()), 1
            )

    with open_file() as file:
        schema, row_count = file.schema_arrow, file.metadata.num_rows
    text_column = select_text_column(schema.names, requested_column, source.name)
    return Table(source, text_column, schema.names, read_records, row_count, schema)


def infer_schema(table: Table) -> pa.Schema:
    """Return the Arrow schema of `table`. A column of mixed types becomes a string column."""
    if table.schema is not None:
        return table.schema
    cell_types: dict[str, set[type]] = defaultdict(set)
    for _, cells in table.records():
        for name, value in cells.items():
            if value is not None and value != "":
                cell_types[name].add(str if type(value) is int and abs(value) >= 2**53 else type(value))
    return pa.schema(
        (name, _ARROW_TYPES.get(frozenset(cell_types[name]), pa.string())) for name in table.get_all_columns()
    )


class ParquetWriter:
    """Writes rows whose cells are in the order of `schema`."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._schema = schema
        self._writer = pq.ParquetWriter(path, schema)

    def write(self, rows: Sequence[Sequence[Any]]) -> None:
        arrays = [
            _create_array(cells, field.type)
            for cells, field in zip(zip(*rows, strict=True), self._schema, strict=True)
        ]
        self._writer.write_table(pa.Table.from_arrays(arrays, schema=self._schema))

    def close(self) -> None:
        self._writer.close()


def _create_array(cells: Sequence[Any], data_type: pa.DataType) -> pa.Array:
    if data_type == pa.string():
        return pa.array([None if cell is None else format_cell(cell) for cell in cells], data_type)
    is_inferred_type = data_type in _ARROW_TYPES.values()
    return pa.array([None if is_inferred_type and cell == "" else cell for cell in cells], data_type)
