"""Train a model from a config."""

from __future__ import annotations

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_ner.cli.scores import print_scores
from paddle_ner.errors import UserError

if TYPE_CHECKING:
    from paddle_ner.config.schema import Config

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-c", "--config", required=True, help="a YAML file, or a shipped name such as food")
    parser.add_argument(
        "-o",
        "--override",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, as in -o train.epochs=3 model.layers=4",
    )
    earlier_run = parser.add_mutually_exclusive_group()
    earlier_run.add_argument("--resume", action="store_true", help="continue the run in output_dir")
    earlier_run.add_argument("--overwrite", action="store_true", help="replace the run in output_dir")


def run_command(options: Namespace) -> None:
    from paddle_ner.config.loading import load_config

    config = load_config(options.config, options.override, override_label="-o")
    if config.distill.teacher:
        raise UserError(f"{options.config} sets distill.teacher. Run it with: paddle-ner distill")
    run_config(config, options)


def run_config(config: Config, options: Namespace) -> None:
    """Train with `config`, and print the scores."""
    from paddle_ner.training.run import train_model
    from paddle_ner.training.summary import describe_sources

    metrics = train_model(config, resume=options.resume, overwrite=options.overwrite)
    if not metrics:  # only rank 0 reports
        return
    for split in ("dev", "test"):
        if split in metrics:
            print_scores(metrics[split], split)
    best_directory = Path(config.output_dir, "best")
    sources = describe_sources(metrics)
    logger.info("Saved %s (epoch %d), trained with %s.", best_directory, metrics["best_epoch"], sources)
