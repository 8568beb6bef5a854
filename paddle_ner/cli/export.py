"""Export a trained model for Paddle Inference, ONNX Runtime or TensorRT, and validate the result."""

import json
import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_ner.cli.options import add_data_arguments, add_model_argument, add_overwrite_argument

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the directory to write")
    parser.add_argument(
        "--format", choices=("paddle", "onnx", "tensorrt"), help="paddle, or onnx with --int8"
    )
    parser.add_argument("--int8", action="store_true", help="the fastest and smallest model for CPUs")
    parser.add_argument(
        "--dev", metavar="DATA", help="labelled data to validate on, such as food-reviews:dev"
    )
    add_data_arguments(parser, "--dev-format")
    add_overwrite_argument(parser, "an earlier export")


def run_command(options: Namespace) -> None:
    from paddle_ner.data.sources import list_source_files, read_examples
    from paddle_ner.export.run import export_model
    from paddle_ner.runtime.loading import resolve_model_directory

    source = resolve_model_directory(options.model)
    report = export_model(
        source,
        options.out,
        options.format or ("onnx" if options.int8 else "paddle"),
        int8=options.int8,
        dev=read_examples(options.dev, "dev", options.offsets, options.data_format) if options.dev else [],
        dev_files=list_source_files(options.dev) if options.dev else [],
        overwrite=options.overwrite,
    )
    print(json.dumps(report))
    logger.info("Saved %s, validated against %s on %d texts.", options.out, source, report["texts"])
