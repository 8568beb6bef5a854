"""Tag many files at once with Ray, on this machine or on a cluster. Needs the `ray` extra."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_ner.cli.options import (
    add_model_argument,
    add_overwrite_argument,
    add_table_arguments,
    add_words_argument,
    parse_positive_int,
)
from paddle_ner.errors import UserError

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_words_argument(parser)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="any files that predict -i reads")
    add_table_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="receives one output per file")
    parser.add_argument(
        "--to", choices=("jsonl", "csv", "xlsx", "parquet"), default="jsonl", help="default: jsonl"
    )
    parser.add_argument("--address", help="a running Ray cluster, or auto; without it, Ray starts locally")
    parser.add_argument(
        "--workers", type=parse_positive_int, metavar="N", help="files at a time (default: one per CPU)"
    )
    parser.add_argument("--skip-existing", action="store_true", help="skip files that have an output")
    add_overwrite_argument(parser, "files that are not earlier predictions")


def run_command(options: Namespace) -> None:
    from paddle_ner.bulk.cluster import ClusterOptions, plan_outputs, tag_files
    from paddle_ner.storage.atomic import resolve_path

    model, words = (path and resolve_path(Path(path)) for path in (options.model, options.words))
    cluster_options = ClusterOptions(model, words, options.text_column, options.sheet, options.overwrite)
    outputs = plan_outputs(options.files, options.out, f".{options.to}", cluster_options)
    if options.skip_existing:
        outputs = {input_path: path for input_path, path in outputs.items() if not path.exists()}
    results = tag_files(outputs, cluster_options, options.address, options.workers) if outputs else ()
    failed_inputs = []
    for number, result in enumerate(results, 1):
        if result.error:
            failed_inputs.append(result.input)
            logger.warning("%s", result.error, extra={"code": result.error_code or None})
        else:
            logger.info("%d/%d Saved %s.", number, len(outputs), result.output)
    if failed_inputs:
        raise UserError(
            f"{len(failed_inputs)} of {len(outputs)} files were not tagged: {', '.join(failed_inputs)}"
        )
