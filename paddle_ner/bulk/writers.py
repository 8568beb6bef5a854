"""Writing a table's rows with their entities, in the format that the file's suffix selects."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from paddle_ner.bulk.tagging import TaggedBatch
from paddle_ner.errors import UserError
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.tables.cells import replace_surrogates
from paddle_ner.tables.columns import make_unique_name
from paddle_ner.tables.spreadsheets import CsvWriter, XlsxWriter
from paddle_ner.tables.table import Table
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity, convert_entities_to_dicts, get_verdicts, serialize_prediction

ENTITIES_COLUMN = "entities"
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_UNSUPPORTED_SUFFIXES = (".xls", ".ods", ".xlsm", ".xlsb", ".html", ".gz", ".zip")


def check_output_format(path: Path) -> None:
    """Raise UserError if the suffix names a format that is not written. Any unknown suffix means JSONL."""
    if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise UserError(
            f"{path} cannot be written. Name a file that ends in .jsonl, {', '.join(_TABLE_SUFFIXES)}."
        )


def write_file(path: Path, table: Table, spec: ModelSpec, batches: Iterable[TaggedBatch]) -> None:
    """Write JSONL, or a table with a column for each verdict, type and span head, and one of entities."""
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        with path.open("wb") as stream:
            return write_json_lines(stream, table, spec.heads, batches)
    types, verdict_names, span_head_names = spec.types, spec.heads.verdict_names, spec.heads.span_head_names
    input_columns = table.get_all_columns()
    added_columns = [*verdict_names, *types, *span_head_names, ENTITIES_COLUMN]
    columns = [
        _rename_input_column(name, input_columns, added_columns) for name in input_columns
    ] + added_columns
    writer, encode_entities = _open_writer(path, table, columns, spec)
    with closing(writer):
        for batch in batches:
            writer.write(
                [
                    [
                        *map(row.cells.get, input_columns),
                        *get_verdicts(entities).values(),
                        *_join_mentions(entities, types),
                        *_join_attributes(entities, span_head_names),
                        encode_entities(entities),
                    ]
                    for row, entities in batch
                ]
            )


def write_json_lines(
    stream: BinaryIO, table: Table, heads: HeadsSpec, batches: Iterable[TaggedBatch]
) -> None:
    """Write one prediction per row. The text column becomes `text`, and the others become further keys."""
    prediction_keys = ["text", *heads.verdict_names, ENTITIES_COLUMN]

    @lru_cache(maxsize=64)
    def map_other_columns(columns: tuple[str, ...]) -> list[tuple[str, str]]:
        names = (name for name in columns if name != table.text_column)
        return [(name, _rename_input_column(name, columns, prediction_keys)) for name in names]

    for batch in batches:
        lines = [
            serialize_prediction(
                row.text,
                entities,
                {
                    key: _replace_nonfinite(row.cells[name])
                    for name, key in map_other_columns(tuple(row.cells))
                },
            )
            for row, entities in batch
        ]
        stream.write(b"\n".join([*lines, b""]))


def _rename_input_column(name: str, input_columns: Sequence[str], added_columns: Sequence[str]) -> str:
    return make_unique_name(f"{name} (input)", input_columns) if name in added_columns else name


def _open_writer(
    path: Path, table: Table, columns: list[str], spec: ModelSpec
) -> tuple[Any, Callable[[list[Entity]], Any]]:
    """Return a writer, and the function that encodes a row's entities as one of its cells."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        import pyarrow as pa

        from paddle_ner.tables.parquet import ParquetWriter, infer_schema

        heads = spec.heads
        fields = {"start": pa.int32(), "end": pa.int32(), "type": pa.string(), "text": pa.string()}
        fields |= {"score": pa.float64()}
        fields |= {head.name: pa.bool_() if head.is_boolean else pa.string() for head in heads.attributes}
        fields |= {head.name: pa.list_(pa.int32()) for head in heads.links}
        column_types = [
            *infer_schema(table).types,
            *[pa.float64()] * len(heads.verdicts),
            *[pa.string()] * (len(spec.types) + len(heads.span_head_names)),
            pa.list_(pa.struct(fields)),
        ]
        schema = pa.schema(zip(map(replace_surrogates, columns), column_types, strict=True))
        return ParquetWriter(path, schema), _encode_as_structs
    if suffix == ".xlsx":
        column_widths = [60 if name == table.text_column else 16 for name in columns]
        return XlsxWriter(path, columns, column_widths), _encode_as_json
    return CsvWriter(path, columns, "\t" if suffix == ".tsv" else ","), _encode_as_json


def _join_mentions(entities: list[Entity], types: Sequence[str]) -> Iterable[str]:
    """Return one cell for each of `types`, with its distinct mentions."""
    cells = dict.fromkeys(types, "")
    for entity_type, text in dict.fromkeys((entity.type, entity.text) for entity in entities):
        cells[entity_type] += f"、{text}" if cells[entity_type] else text
    return cells.values()


def _join_attributes(entities: list[Entity], head_names: Sequence[str]) -> Iterable[str]:
    """Return one cell for each head, with its distinct categories, true mentions or linked pairs."""
    items: dict[str, list[str]] = {name: [] for name in head_names}
    for entity in entities:
        for name, value in entity.attributes.items():
            if isinstance(value, tuple):
                items[name] += (f"{entity.text}→{entities[index].text}" for index in value)
            elif value:
                items[name].append(entity.text if value is True else str(value))
    return ("、".join(dict.fromkeys(values)) for values in items.values())


def _replace_nonfinite(cell: Any) -> Any:
    """Return None for NaN and infinity, which JSON cannot represent."""
    return None if type(cell) is float and not math.isfinite(cell) else cell


def _encode_as_json(entities: list[Entity]) -> str:
    return json.dumps(convert_entities_to_dicts(entities), ensure_ascii=False) if entities else "[]"


def _encode_as_structs(entities: list[Entity]) -> list[dict[str, Any]]:
    return [
        record | {"text": replace_surrogates(record["text"])}
        for record in convert_entities_to_dicts(entities)
    ]
