"""Tagging one table into one output file."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

from paddle_ner.bulk.journal import open_journal
from paddle_ner.bulk.tagging import tag_table
from paddle_ner.bulk.writers import ENTITIES_COLUMN, check_output_format, write_file
from paddle_ner.errors import UserError
from paddle_ner.runtime.model_spec import SPEC_FILE, VOCABULARY_FILE
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.storage.checksums import hash_files
from paddle_ner.storage.outputs import InputPath, open_output_file
from paddle_ner.tables.reading import open_table
from paddle_ner.tables.table import Table


def tag_to_file(
    tagger: Tagger,
    table: Table,
    output_path: Path,
    inputs: Iterable[InputPath],
    *,
    sheet: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write `table` with its entities. After an interruption, the same call resumes from a journal.

    Without `overwrite`, an existing file is replaced only if it is an earlier output of this function.
    """
    check_output_format(output_path)
    with (
        open_output_file(
            output_path, inputs, overwrite=overwrite, is_replaceable=is_prediction_file
        ) as output,
        nullcontext()
        if output.is_stream
        else open_journal(
            output.get_sidecar_path("journal"), _compute_job_id(tagger, table, sheet)
        ) as journal,
        output.write() as temporary_path,
    ):
        write_file(temporary_path, table, tagger.spec, tag_table(tagger, table, journal))


def is_prediction_file(path: Path) -> bool:
    """Return whether every row has a list of scored entities. Labels, which people write, have no scores."""
    try:
        with open_table(path, ENTITIES_COLUMN) as table:
            return all(_has_scores(cells[table.text_column]) for _, cells in table.records())
    except (UserError, ValueError):
        return False


def _has_scores(cell: Any) -> bool:
    entities = json.loads(cell) if isinstance(cell, str) else cell
    return isinstance(entities, list) and all(
        isinstance(entity, dict) and "score" in entity for entity in entities
    )


def _compute_job_id(tagger: Tagger, table: Table, sheet: str | None) -> str:
    """Return a checksum of everything that affects the entities, so that two jobs are never mixed."""
    model_names = SPEC_FILE, VOCABULARY_FILE, *tagger.spec.weight_files
    model_paths = [tagger.directory / name for name in model_names] if tagger.directory else []
    texts = hash_files([table.source.path]) if table.source.path.is_file() else list(table)
    settings = version("paddle-ner"), table.text_column, sheet, tagger.words and tagger.words.entries
    return hashlib.sha256(ascii((texts, hash_files(model_paths), settings)).encode()).hexdigest()
