"""A whole run: from a config, through `Trainer`, to a scored model directory."""

import logging
from pathlib import Path
from typing import Any

import paddle

from paddle_ner.config.schema import Config
from paddle_ner.console import capture_log_records
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.model.device import resolve_device
from paddle_ner.model.kernels import create_kernels
from paddle_ner.model.network import Network, get_weights
from paddle_ner.runtime.loading import load_tagger
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.storage.outputs import open_output_directory
from paddle_ner.training.callbacks import (
    CheckpointCallback,
    EarlyStoppingCallback,
    EvaluationCallback,
    ProgressCallback,
    get_f1_history,
)
from paddle_ner.training.checkpointer import RUN_LAYOUT, Checkpointer
from paddle_ner.training.collator import Collator
from paddle_ner.training.dataset import TrainingDataset
from paddle_ner.training.distributed import ProcessGroup
from paddle_ner.training.inputs import TrainingInputs, list_input_paths, resolve_inputs
from paddle_ner.training.loggers import VisualDLLogger
from paddle_ner.training.objective import Objective
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.run_manifest import RunManifest
from paddle_ner.training.summary import check_fallbacks, create_summary, describe_sources
from paddle_ner.training.trainer import Trainer

logger = logging.getLogger(__name__)


def run_workflow(config: Config, resume: bool, overwrite: bool) -> dict[str, Any]:
    """Implement `train_model`, once Paddle is initialized."""
    precision = MixedPrecision(config.train.precision, resolve_device(config.train.device))
    process_group = ProcessGroup.join(precision.device)
    with paddle.device.device_guard(precision.device):
        if process_group.rank:
            _run_worker(config, precision, process_group)
            return {}
        with open_output_directory(Path(config.output_dir), RUN_LAYOUT, list_input_paths(config)) as output:
            return _run_main(config, precision, process_group, Checkpointer(output), resume, overwrite)


def create_trainer(inputs: TrainingInputs, precision: MixedPrecision, process_group: ProcessGroup) -> Trainer:
    """Build the dataset, the initialized network and a `Trainer` without callbacks."""
    config, spec = inputs.config, inputs.model_spec
    dataset = TrainingDataset(
        inputs.splits.train,
        config.model,
        config.train.augment,
        config.train.seed,
        inputs.run_teacher(precision),
        config.distill.per_epoch,
    )
    paddle.seed(config.train.seed % (2**31 - 1) + 1)  # Paddle treats a seed of 0 as unseeded
    network = Network(spec.model, spec.architecture, spec.tags, create_kernels(precision.device), spec.heads)
    inputs.encoder.initialize_weights(network.encoder)
    collator = Collator(spec.vocabulary, spec.tags, spec.heads)
    objective = Objective(network, config.train, precision, config.distill, config.heads.verdict_weight)
    return Trainer(network, dataset, collator, config.train, precision, process_group, objective)


def _run_worker(config: Config, precision: MixedPrecision, process_group: ProcessGroup) -> None:
    """Train on a rank above 0, with the sources that rank 0 resolved."""
    if manifest := process_group.broadcast_object():
        with capture_log_records():
            inputs = _resolve_recorded_inputs(config, RunManifest.model_validate(manifest))
        create_trainer(inputs, precision, process_group).train()


def _run_main(
    config: Config,
    precision: MixedPrecision,
    process_group: ProcessGroup,
    checkpointer: Checkpointer,
    resume: bool,
    overwrite: bool,
) -> dict[str, Any]:
    earlier_manifest = checkpointer.read_manifest() if resume else None
    if earlier_manifest:
        earlier_manifest.check_settings(config.to_flat_dict(), process_group.world_size)
    elif not overwrite:
        checkpointer.check_no_earlier_run()
    with capture_log_records() as log_records:  # deferred, so that the first line names the sources
        inputs = (
            _resolve_recorded_inputs(config, earlier_manifest) if earlier_manifest else resolve_inputs(config)
        )
    if earlier_manifest and (final_metrics := checkpointer.read_final_metrics()):
        logger.info("This run has already finished.")
        process_group.broadcast_object(None)
        return final_metrics

    manifest = earlier_manifest or RunManifest(
        requested=config.to_flat_dict(),
        stand_ins=inputs.substitutions,
        data_fingerprint=inputs.data_fingerprint,
        checksums=inputs.checksums,
        processes=process_group.world_size,
    )
    summary = create_summary(inputs, manifest, precision)
    if not earlier_manifest and (earlier_metrics := checkpointer.read_best_metrics()):
        check_fallbacks(summary, earlier_metrics, config.output_dir)
    logger.info("Training with %s.", describe_sources(summary))
    for record in log_records:
        logger.handle(record)

    process_group.broadcast_object(manifest.model_dump())
    trainer = create_trainer(inputs, precision, process_group)
    try:
        if earlier_manifest:
            checkpointer.restore_checkpoint(trainer)
        else:
            checkpointer.start_run(manifest)
        return _train_and_score(trainer, inputs, checkpointer, summary)
    except OSError as error:
        raise UserError(
            f"Could not write to {config.output_dir}: {error.strerror or error}. Free some space.",
            ErrorCode.RUN_INTERRUPTED,
        ) from None


def _resolve_recorded_inputs(config: Config, manifest: RunManifest) -> TrainingInputs:
    """Resolve the sources that the run started with, whatever is reachable now, and verify their content."""
    inputs = resolve_inputs(config.replace(manifest.stand_ins).model_copy(update={"stand_ins": {}}))
    manifest.check_inputs(inputs.data_fingerprint, inputs.checksums)
    return inputs


def _train_and_score(
    trainer: Trainer, inputs: TrainingInputs, checkpointer: Checkpointer, summary: dict[str, Any]
) -> dict[str, Any]:
    splits, state = inputs.splits, trainer.state
    training_mentions = TrainingMentionSet.from_mentions(trainer.dataset.collect_mentions())

    def get_metrics() -> dict[str, Any]:
        return summary | {
            "best_epoch": state.best_epoch,
            "epochs": len(state.history),
            "training_seconds": round(state.seconds, 1),
            "dev_f1_by_epoch": get_f1_history(trainer),
            "dev": state.history[state.best_epoch - 1],
        }

    def save_best(spec: ModelSpec) -> None:
        checkpointer.save_best(
            spec, get_weights(trainer.network), training_mentions, inputs.config, get_metrics()
        )

    checkpointer.create_log()
    trainer.callbacks += [
        ProgressCallback(),
        VisualDLLogger(checkpointer.log_path, inputs.config.to_flat_dict(), splits.dev),
        EvaluationCallback(inputs.model_spec, splits.dev, training_mentions, save_best),
        EarlyStoppingCallback(),
        CheckpointCallback(checkpointer),
    ]
    trainer.train()
    metrics = get_metrics()
    if splits.test:
        tagger = load_tagger(checkpointer.best_directory, trainer.precision.device)
        metrics["test"] = evaluate_tagger(tagger, splits.test, training_mentions)
    checkpointer.finish_run(metrics)
    return metrics
