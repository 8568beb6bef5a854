"""Train the runs of the papers' tables, and write our results beside the published ones."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help="the tables to train; with none, only papers.md is written"
    )
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[42], metavar="N", help="the training seeds (default: 42)"
    )
    parser.add_argument(
        "--runs",
        type=Path,
        default=Path("output/reproduce"),
        metavar="DIR",
        help="the output directory for the trained models (default: %(default)s)",
    )
    parser.add_argument(
        "--docs",
        type=Path,
        default=Path("docs"),
        metavar="DIR",
        help="the output directory for papers.md and results/ (default: %(default)s)",
    )


def run_command(options: Namespace) -> None:
    from paddle_ner.reproduction.run import reproduce_tables

    reproduce_tables(options.tables, options.seeds, options.runs, options.docs, on_table=print)
