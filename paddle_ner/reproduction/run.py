"""Training of the runs that the papers' tables define, and regeneration of the page that reports them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path

from paddle_ner.config.schema import Config
from paddle_ner.data.sources import list_source_files
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.reproduction.evidence import EVIDENCE_LAYOUT, has_evidence, save_evidence
from paddle_ner.reproduction.page import (
    PAGE_FILE,
    RESULTS_DIRECTORY_NAME,
    is_generated_page,
    render_papers_page,
    render_table,
)
from paddle_ner.reproduction.scores import score_table
from paddle_ner.reproduction.tables import TableDefinitions, format_run_id
from paddle_ner.storage.atomic import resolve_path
from paddle_ner.storage.outputs import OutputFile, open_output_directory, open_output_file
from paddle_ner.training.run import train_model

logger = logging.getLogger(__name__)

_MAX_SEED = 2**32 - 1


def reproduce_tables(
    table_names: Sequence[str],
    seeds: Sequence[int],
    runs_directory: Path,
    docs_directory: Path,
    on_table: Callable[[str], None] = lambda _: None,
) -> None:
    """Train the incomplete runs of `table_names` for each seed, and regenerate the page of all tables.

    Models are written to `runs_directory`, and the evidence and the page to `docs_directory`.
    `on_table` receives the Markdown section of each named table as soon as its runs are complete.
    """
    definitions = TableDefinitions.read()
    runs_directory, docs_directory = runs_directory.expanduser(), docs_directory.expanduser()
    results_directory = docs_directory / RESULTS_DIRECTORY_NAME
    if unknown_names := [name for name in table_names if name not in definitions.tables]:
        raise UserError(
            f"There is no table {unknown_names[0]}. Name one of: {', '.join(definitions.tables)}."
        )
    if invalid_seeds := [seed for seed in seeds if not 0 <= seed <= _MAX_SEED]:
        raise UserError(f"The seed {invalid_seeds[0]} is outside the range 0 to {_MAX_SEED}.")
    if resolve_path(runs_directory) == resolve_path(results_directory):
        raise UserError(
            f"{results_directory} cannot contain both the models and the evidence.", ErrorCode.OUTPUT_CONFLICT
        )

    @cache  # a named table is bootstrapped once, for both `on_table` and the page
    def render_section(table_name: str) -> str | None:
        table = definitions.tables[table_name]
        scores = score_table(table, results_directory)
        return render_table(table, scores) if scores else None

    with _open_page_output(docs_directory / PAGE_FILE) as page_output:
        for table_name in table_names:
            table = definitions.tables[table_name]
            for seed, row in product(seeds, table.rows):
                evidence_directory = results_directory / format_run_id(row.run_name, seed)
                if not has_evidence(evidence_directory):
                    config = definitions.create_config(row.run_name, seed, runs_directory)
                    _train_run(config, table.scored_on, evidence_directory)
            if section := render_section(table_name):
                on_table(section)
        page = render_papers_page({name: render_section(name) for name in definitions.tables})
        with page_output.write() as temporary_path:
            temporary_path.write_text(page, encoding="utf-8", newline="\n")


@contextmanager
def _open_page_output(path: Path) -> Iterator[OutputFile]:
    # The header check replaces the OUTPUT_EXISTS check, whose remedy is an option that reproduction lacks.
    with open_output_file(path, inputs=[], overwrite=True) as output:
        if not output.is_stream and path.exists() and path.stat().st_size and not is_generated_page(path):
            raise UserError(f"{path} exists and is not a generated page.", ErrorCode.OUTPUT_CONFLICT)
        yield output


def _train_run(config: Config, scored_on: str, evidence_directory: Path) -> None:
    """Train or resume one run and save its evidence, whose directory is validated and locked first."""
    with open_output_directory(evidence_directory, EVIDENCE_LAYOUT, list_source_files(scored_on)) as output:
        logger.info("Running %s.", evidence_directory.name)
        train_model(config, resume=True)
        save_evidence(config, scored_on, output)
