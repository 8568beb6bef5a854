"""Train a small, fast student from a trained teacher, on labelled data and unlabelled text."""

from argparse import Namespace

from paddle_ner.cli.train import add_arguments, run_config
from paddle_ner.errors import UserError

__all__ = ["add_arguments", "run_command"]


def run_command(options: Namespace) -> None:
    from paddle_ner.config.loading import load_config

    config = load_config(options.config, options.override, defaults="student", override_label="-o")
    if not config.distill.teacher:
        raise UserError(f"{options.config} names no teacher. Add -o distill.teacher=OUTPUT_DIR/best.")
    run_config(config, options)
