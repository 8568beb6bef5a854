"""`run.json`: the settings and inputs that a run started with, which a resumed run must match."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from paddle_ner.config.loading import get_default_settings
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.runtime.model_spec import check_format_version
from paddle_ner.storage.text_files import read_json

# These do not change what is learned, or depend on the machine that resumes the run.
_CHANGEABLE_KEYS = {
    "output_dir",
    "train.device",
    "train.precision",
    "train.log_steps",
    "train.checkpoint_minutes",
}


class RunManifest(BaseModel):
    """The field names are stored keys."""

    format_version: int = 1
    requested: dict[str, Any]  # the config, by dotted key
    stand_ins: dict[str, Any]  # the fallback values that replaced requested ones, by dotted key
    data_fingerprint: str  # of the splits, the teacher and the unlabelled texts
    checksums: dict[str, str] = {}  # of the other inputs, by dotted key. Release 0.1.0.dev0 stored none.
    processes: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        values = read_json(path)
        check_format_version(values.get("format_version"), path)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            detail = error.errors()[0]
            raise UserError(
                f"{path} is corrupt ({detail['loc'][0]}: {detail['msg']}).", ErrorCode.RUN_NOT_RESUMABLE
            ) from None

    def check_settings(self, settings: Mapping[str, Any], process_count: int) -> None:
        """Raise UserError unless the run started with `settings`, by dotted key, and `process_count`."""
        if self.processes != process_count:
            raise UserError(
                f"The run in {settings['output_dir']} started with {self.processes} processes, not "
                f"{process_count}, and its batches depend on that. Launch {self.processes} to resume it.",
                ErrorCode.RUN_NOT_RESUMABLE,
            )
        # A key that is newer than the run had its default value.
        for key, expected in (get_default_settings() | self.requested).items():
            if key not in _CHANGEABLE_KEYS and settings[key] != expected:
                raise UserError(
                    f"The run in {settings['output_dir']} started with {key}={expected}, "
                    f"not {settings[key]}. Resume it with the same config and overrides.",
                    ErrorCode.RUN_NOT_RESUMABLE,
                )

    def check_inputs(self, data_fingerprint: str, checksums: Mapping[str, str]) -> None:
        """Raise UserError if an input's content differs from that at the start of the run."""
        changed = [
            f"content of {key}" for key, expected in self.checksums.items() if checksums.get(key) != expected
        ]
        if data_fingerprint != self.data_fingerprint:
            changed.insert(0, "teacher or the data" if self.requested.get("distill.teacher") else "data")
        if changed:
            raise UserError(
                f"The {changed[0]} has changed since this run started. Restore it to resume the run.",
                ErrorCode.RUN_NOT_RESUMABLE,
            )
