"""Write labelled data in another format."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_ner.cli.options import DATA_HELP, add_data_arguments, add_overwrite_argument

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument(
        "--to", required=True, type=str.lower, choices=("conll", "jsonl", "doccano", "label-studio")
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the file to write")
    add_overwrite_argument(parser, "an existing file with different content")
    add_data_arguments(parser)
    parser.add_argument(
        "--drop-bad-spans",
        action="store_true",
        help="omit, with a warning, spans that are invalid or overlap a longer span",
    )


def run_command(options: Namespace) -> None:
    from paddle_ner.data.conversion import convert_dataset

    dataset = convert_dataset(
        options.data,
        options.to,
        options.out,
        input_format=options.data_format,
        offsets=options.offsets,
        drop_bad_spans=options.drop_bad_spans,
        overwrite=options.overwrite,
    )
    examples = dataset.examples
    counts = f"{len(examples):,} texts and {sum(len(example.spans) for example in examples):,} entities"
    logger.info("Wrote %s from %s (%s) to %s.", counts, dataset.source, dataset.format, options.out)
