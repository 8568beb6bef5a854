"""The files of a run's `output_dir`: manifest, checkpoint, best model, metrics and log."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from paddle_ner.config.schema import Config, nest_keys
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.runtime.model_spec import (
    CONFIG_FILE,
    METRICS_FILE,
    SPEC_FILE,
    TRAINED_MODEL_FILES,
    WEIGHTS_FILE,
    ModelSpec,
)
from paddle_ner.storage.atomic import write_json
from paddle_ner.storage.outputs import DirectoryLayout, OutputDirectory
from paddle_ner.storage.text_files import read_json
from paddle_ner.training.run_manifest import RunManifest
from paddle_ner.training.trainer import Trainer, TrainerState

logger = logging.getLogger(__name__)

_MANIFEST_FILE = "run.json"
_CHECKPOINT_FILE = "checkpoint.safetensors"
_LOG_FILE = "vdl/vdlrecords.run.log"
_BEST_DIRECTORY = "best"
_BEST_FILES = tuple(f"{_BEST_DIRECTORY}/{name}" for name in TRAINED_MODEL_FILES)
_RUN_FILES = (_MANIFEST_FILE, _CHECKPOINT_FILE, METRICS_FILE, _LOG_FILE)


def _identify_run_files(directory: Path) -> Iterable[str]:
    with suppress(UserError):
        if {"format_version", "requested", "data_fingerprint"} <= read_json(
            directory / _MANIFEST_FILE
        ).keys():
            return _RUN_FILES + (_BEST_FILES if (directory / _BEST_DIRECTORY / SPEC_FILE).exists() else ())
    return ()


RUN_LAYOUT = DirectoryLayout("run", _RUN_FILES + _BEST_FILES, _identify_run_files)


class Checkpointer:
    """Reads and writes a locked output directory that has `RUN_LAYOUT`."""

    def __init__(self, output: OutputDirectory) -> None:
        self._output = output
        self.best_directory = output.path / _BEST_DIRECTORY
        self.log_path = output.path / _LOG_FILE

    def read_manifest(self) -> RunManifest | None:
        path = self._output.path / _MANIFEST_FILE
        return RunManifest.read(path) if path.exists() else None

    def read_final_metrics(self) -> dict[str, Any] | None:
        """Return the metrics of a finished run, or None."""
        path = self._output.path / METRICS_FILE
        return read_json(path) if path.exists() else None

    def read_best_metrics(self) -> dict[str, Any] | None:
        """Return the metrics of the saved model, or None."""
        path = self.best_directory / METRICS_FILE
        return read_json(path) if path.exists() else None

    def check_no_earlier_run(self) -> None:
        """Raise UserError if starting a run would discard another run's results."""
        path, names = self._output.path, self._output.file_names
        if METRICS_FILE in names:
            raise UserError(f"{path} contains a finished run.", ErrorCode.OUTPUT_EXISTS)
        if names & {_CHECKPOINT_FILE, *_BEST_FILES}:
            raise UserError(f"{path} contains an unfinished run.", ErrorCode.RUN_UNFINISHED)

    def start_run(self, manifest: RunManifest) -> None:
        """Replace an earlier run's state. Its model remains until `save_best` replaces it."""
        with self._output.write(delete=[_CHECKPOINT_FILE, METRICS_FILE]) as staging_directory:
            write_json(staging_directory / _MANIFEST_FILE, manifest.model_dump())

    def create_log(self) -> None:
        """Create the log file unless it exists. `VisualDLLogger` truncates it and appends in place."""
        if _LOG_FILE not in self._output.file_names:
            with self._output.write() as staging_directory:
                (staging_directory / _LOG_FILE).parent.mkdir()
                (staging_directory / _LOG_FILE).touch()

    def save_checkpoint(self, trainer: Trainer) -> None:
        # On the CPU these arrays are views, so saving needs no copy.
        arrays = {
            name: np.from_dlpack(tensor.detach().cpu()) for name, tensor in trainer.state_dict().items()
        }
        with self._output.write() as staging_directory:
            _save_arrays(
                arrays, staging_directory / _CHECKPOINT_FILE, {"progress": trainer.state.model_dump_json()}
            )

    def restore_checkpoint(self, trainer: Trainer) -> None:
        """Load the checkpoint into `trainer`, if there is one."""
        path = self._output.path / _CHECKPOINT_FILE
        if not path.exists():
            return
        try:
            with safe_open(path, framework="np") as checkpoint:
                trainer.state = TrainerState.model_validate_json(checkpoint.metadata()["progress"])
                for name, tensor in trainer.state_dict().items():
                    tensor.set_value(checkpoint.get_tensor(name))
        except SafetensorError as error:
            raise UserError(f"{path} is corrupt ({error}).", ErrorCode.RUN_NOT_RESUMABLE) from None
        if trainer.precision.dtype == "float16":
            trainer.precision.loss_scale = trainer.state.loss_scale
        logger.info("Resuming after step %d of %d.", trainer.state.step, trainer.total_steps)

    def save_best(
        self,
        spec: ModelSpec,
        weights: dict[str, np.ndarray],
        training_mentions: TrainingMentionSet,
        config: Config,
        metrics: dict[str, Any],
    ) -> None:
        """Write the model directory `best/`."""
        with self._output.write() as staging_directory:
            directory = staging_directory / _BEST_DIRECTORY
            directory.mkdir()
            _save_arrays(weights, directory / WEIGHTS_FILE)
            spec.write(directory)
            training_mentions.write(directory)
            config_text = yaml.safe_dump(
                nest_keys(config.to_flat_dict()), allow_unicode=True, sort_keys=False
            )
            (directory / CONFIG_FILE).write_text(config_text, encoding="utf-8")
            write_json(directory / METRICS_FILE, metrics)

    def finish_run(self, metrics: dict[str, Any]) -> None:
        """Write the final metrics, which mark the run as finished, and delete the checkpoint."""
        with self._output.write(delete=[_CHECKPOINT_FILE]) as staging_directory:
            (staging_directory / _BEST_DIRECTORY).mkdir()
            for directory in (staging_directory, staging_directory / _BEST_DIRECTORY):
                write_json(directory / METRICS_FILE, metrics)


def _save_arrays(arrays: dict[str, np.ndarray], path: Path, metadata: dict[str, str] | None = None) -> None:
    path.touch()
    default_mode = path.stat().st_mode
    try:
        save_file(arrays, path, metadata)
    except SafetensorError as error:  # how it reports a full disk
        raise OSError(str(error)) from None
    path.chmod(default_mode)  # safetensors ignores the umask, and sets 0600
