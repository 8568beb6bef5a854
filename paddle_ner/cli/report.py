"""Generate food-safety alerts from a file of reviews: a page, a spreadsheet and a graph."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from paddle_ner.cli.options import add_map_argument, add_table_arguments, add_tagger_arguments
from paddle_ner.process import raise_gc_threshold
from paddle_ner.risk.options import COLUMN_ROLES, DateOrder, Language, ReportOptions, ReportResources

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_tagger_arguments(parser)
    parser.add_argument("-i", "--input", required=True, metavar="FILE", help="any file that predict -i reads")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output directory")
    add_table_arguments(parser)
    for role in COLUMN_ROLES:
        parser.add_argument(
            f"--{role}-column",
            metavar="NAME",
            help=f"the {role} column, if it is not detected; none ignores it",
        )
    parser.add_argument(
        "--date-order", choices=get_args(DateOrder), help="the field order, if 05/06/2024 is ambiguous"
    )
    add_map_argument(parser)
    parser.add_argument("--lang", choices=get_args(Language), default="zh", help="the report's language (zh)")


def run_command(options: Namespace) -> None:
    from paddle_ner.risk.layout import PAGE_FILE
    from paddle_ner.risk.run import generate_report

    raise_gc_threshold()
    report_options = ReportOptions(
        options.input,
        options.out.expanduser(),
        ReportResources(options.model, options.device, options.words, options.map),
        language=options.lang,
        text_column=options.text_column,
        sheet=options.sheet,
        columns={role: getattr(options, f"{role}_column") for role in COLUMN_ROLES},
        date_order=options.date_order,
    )
    analysis = generate_report(report_options)
    logger.info(
        "%d reviews: %d statistical alerts and %d reports of illness. Open %s.",
        analysis.extraction.review_count,
        len(analysis.alerts),
        len({row_number for alert in analysis.illness_alerts for row_number in alert.cases}),
        report_options.output_directory / PAGE_FILE,
    )
