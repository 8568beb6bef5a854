"""The entry point for training and distillation. Importing it does not import Paddle."""

from typing import Any

from paddle_ner.config.schema import Config
from paddle_ner.model.startup import initialize_paddle


def train_model(config: Config, *, resume: bool = False, overwrite: bool = False) -> dict[str, Any]:
    """Train into `config.output_dir`, and return the content of `metrics.json`, or {} on ranks above 0."""
    initialize_paddle()
    from paddle_ner.training.workflow import run_workflow

    return run_workflow(config, resume, overwrite)
