"""A table's rows with their entities, one batch at a time."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from paddle_ner.bulk.journal import Journal, decode_row
from paddle_ner.console import show_progress
from paddle_ner.runtime.tagger import Chunk, Tagger
from paddle_ner.tables.table import Row, Table
from paddle_ner.text.spans import Entity

logger = logging.getLogger(__name__)

type TaggedBatch = list[tuple[Row, list[Entity]]]


def tag_table(
    tagger: Tagger, table: Table, journal: Journal | None = None, *, quiet: bool = False
) -> Iterator[TaggedBatch]:
    """Yield every row in order: first those in `journal`, and then the rest, which are appended to it."""
    rows = iter(table)
    resumed_row_number = 0
    for journal_rows in journal.read_batches() if journal else ():
        batch = [(row, decode_row(stored, row.text)) for stored, row in zip(journal_rows, rows, strict=False)]
        resumed_row_number = batch[-1][0].number
        yield batch
    if resumed_row_number:
        logger.info("Resuming after row %d.", resumed_row_number)
    for chunk_rows, chunk in run_network(tagger, rows, table.last_number, resumed_row_number, quiet):
        predictions = tagger.decode(chunk)
        if journal:
            journal.append_batch(predictions)
        yield list(zip(chunk_rows, predictions, strict=True))


def run_network(
    tagger: Tagger,
    rows: Iterable[Row],
    last_row_number: int,
    resumed_row_number: int = 0,
    quiet: bool = False,
) -> Iterator[tuple[list[Row], Chunk]]:
    """Yield each chunk of emissions with its rows, and show progress unless `quiet`."""
    input_rows, output_rows = tee(rows)
    with show_progress(last_row_number, resumed_row_number, quiet) as update_progress:
        for chunk in tagger.run_network(row.text for row in input_rows):
            chunk_rows = list(islice(output_rows, len(chunk.texts)))
            yield chunk_rows, chunk
            update_progress(min(chunk_rows[-1].number, last_row_number), "rows")
