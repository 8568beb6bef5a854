"""Report generation, from a file of reviews to an output directory."""

import json
import logging
from contextlib import closing
from pathlib import Path

from paddle_ner.bulk.tagging import tag_table
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.risk.analysis import RiskAnalysis, analyze_risk
from paddle_ner.risk.columns import ReviewColumns
from paddle_ner.risk.findings import ExtractionResult, FindingExtractor
from paddle_ner.risk.graph import write_graph
from paddle_ner.risk.layout import PAGE_FILE, REPORT_LAYOUT
from paddle_ner.risk.links import PROBLEM_TYPES
from paddle_ner.risk.options import ReportOptions
from paddle_ner.risk.page import get_excerpt_range, render_report_page
from paddle_ner.risk.taxonomy import FOOD_MAP, Taxonomy
from paddle_ner.risk.translations import load_translations
from paddle_ner.runtime.loading import list_tagger_inputs, load_tagger
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.storage.outputs import STDIN, InputPath, open_output_directory
from paddle_ner.tables.reading import open_table
from paddle_ner.tables.spreadsheets import CsvWriter
from paddle_ner.tables.table import Table

logger = logging.getLogger(__name__)

_MAX_LISTED_DUPLICATES = 1000


def generate_report(options: ReportOptions) -> RiskAnalysis:
    """Tag and analyze the reviews, and commit all files of the report to `options.output_directory`."""
    resources = options.resources
    map_path = (resources.map_path or FOOD_MAP).expanduser()
    taxonomy = Taxonomy(map_path)
    inputs: list[InputPath] = [
        STDIN if options.input_path == "-" else Path(options.input_path),
        map_path,
        *list_tagger_inputs(resources.model, resources.words),
    ]
    with (
        open_output_directory(options.output_directory, REPORT_LAYOUT, inputs) as output,
        open_table(options.input_path, options.text_column, options.sheet) as table,
    ):
        columns = ReviewColumns(table, options.columns, options.date_order)
        used_columns = {"text": table.text_column} | columns.names
        logger.info("Columns: %s.", ", ".join(f"{role} {name!r}" for role, name in used_columns.items()))
        tagger = load_tagger(resources.model, resources.device, resources.words)
        analysis = analyze_risk(_extract_findings(tagger, table, columns, taxonomy), taxonomy)
        with output.write() as directory:
            _write_alerts(analysis, directory / "alerts.json", options.language)
            _write_findings(analysis, directory / "findings.csv", options.language)
            write_graph(analysis.graph, directory, taxonomy, options.language)
            (directory / PAGE_FILE).write_bytes(
                render_report_page(analysis, table, columns, options.language)
            )
    if "store" not in columns.names and len(table.columns) > len(used_columns):
        logger.warning(
            "No store column was detected, so stores are extracted from the texts.",
            extra={"code": ErrorCode.STORE_COLUMN_MISSING},
        )
    if (invalid_dates := columns.invalid_dates).count:
        logger.warning(
            "%d dates cannot be parsed or are in the future, as in row %s.",
            invalid_dates.count,
            invalid_dates.first_example,
        )
    return analysis


def _extract_findings(
    tagger: Tagger, table: Table, columns: ReviewColumns, taxonomy: Taxonomy
) -> ExtractionResult:
    if not set(PROBLEM_TYPES).intersection(tagger.spec.types):
        raise UserError(
            "A report requires a model with the entity type SIG or SYM. "
            f"This model's types are {', '.join(tagger.spec.types)}."
        )
    extractor = FindingExtractor(columns, taxonomy, lambda product: tagger.predict([product[:200]])[0])
    for batch in tag_table(tagger, table):
        for row, entities in batch:
            extractor.add_row(row, entities)
    if not extractor.result.review_count:
        raise UserError(f"{table.source.name} has no reviews in its column {table.text_column!r}.")
    return extractor.result


def _write_alerts(analysis: RiskAnalysis, path: Path, language: str) -> None:
    alerts = (
        alert.to_dict(analysis.taxonomy, language) for alert in analysis.alerts + analysis.illness_alerts
    )
    lines = ",\n".join(json.dumps(alert, ensure_ascii=False) for alert in alerts)
    path.write_bytes(f"[{lines}]\n".encode(errors="backslashreplace"))


def _write_findings(analysis: RiskAnalysis, path: Path, language: str) -> None:
    taxonomy = analysis.taxonomy
    with closing(CsvWriter(path, load_translations(language)["findings_columns"].split("|"))) as writer:
        writer.write(
            (
                complaint.row_number,
                complaint.day or "",
                "、".join(stores),
                "、".join(fruits),
                "、".join(platforms),
                taxonomy.get_label(hazard, language),
                taxonomy.hazards[hazard].severity,
                mention.text,
                f"{mention.score:.2f}",
                complaint.text[slice(*get_excerpt_range(complaint.text, mention))],
                " ".join(map(str, complaint.duplicate_rows[:_MAX_LISTED_DUPLICATES])),
            )
            for complaint, mention, hazard, stores, fruits, platforms in analysis.extraction.findings
        )
