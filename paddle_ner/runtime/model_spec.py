"""The model directory: everything needed to tag offline. `docs/prediction.md` lists its files."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from paddle_ner.config.schema import ModelConfig
from paddle_ner.errors import UserError
from paddle_ner.model.encoder_spec import EncoderSpec
from paddle_ner.storage.atomic import write_json
from paddle_ner.storage.checksums import hash_file
from paddle_ner.storage.text_files import read_json
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.tags import TagSet
from paddle_ner.text.vocabulary import Vocabulary

FORMAT_VERSION = 2  # version 2 adds `heads`, and is written only for a model that has them
SPEC_FILE = "model.json"
VOCABULARY_FILE = "vocabulary.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE, PARAMETERS_FILE = "inference.json", "inference.pdiparams"
ONNX_FILE = "model.onnx"
CONFIG_FILE = "config.yml"
METRICS_FILE = "metrics.json"
SEEN_FILE = "seen.json"
EXPORT_REPORT_FILE = "export.json"

_COMMON_FILES = (SPEC_FILE, VOCABULARY_FILE, CONFIG_FILE, METRICS_FILE)
TRAINED_MODEL_FILES = (*_COMMON_FILES, WEIGHTS_FILE, SEEN_FILE)
EXPORT_METADATA_FILES = (*_COMMON_FILES, EXPORT_REPORT_FILE)
MODEL_FILES = (*TRAINED_MODEL_FILES, EXPORT_REPORT_FILE, GRAPH_FILE, PARAMETERS_FILE, ONNX_FILE)

ExportFormat = Literal["paddle", "onnx", "tensorrt"]
ExportPrecision = Literal["float32", "float16", "int8"]


class ExportSpec(BaseModel):
    """What an export adds to a model. Its graph computes emissions, and this is enough to decode them."""

    format: ExportFormat
    precision: ExportPrecision
    files: dict[str, int]  # sizes in bytes: Paddle Inference can abort the process on a truncated file
    tags: list[tuple[str, str]]  # (role, entity type)
    transitions: list[list[float | None]]  # indexed as in `TagSet`, with null for an illegal transition

    def get_transition_matrix(self) -> np.ndarray:
        return np.array([[-np.inf if value is None else value for value in row] for row in self.transitions])


class ModelSpec(BaseModel):
    """A model without its weights. The field names are the keys of `model.json`."""

    model_config = ConfigDict(frozen=True)

    model: ModelConfig
    types: list[str]
    architecture: EncoderSpec
    vocabulary: Vocabulary
    heads: HeadsSpec = HeadsSpec()
    export: ExportSpec | None = None
    checksums: dict[str, str] = {}  # SHA-256 by file name. Models of release 0.1.0.dev0 have none.

    @property
    def tags(self) -> TagSet:
        return TagSet(self.types, self.model.scheme)

    @property
    def weight_files(self) -> list[str]:
        return list(self.export.files) if self.export else [WEIGHTS_FILE]

    def write(self, directory: Path) -> None:
        """Write `model.json` and the vocabulary. The weight files must already be in `directory`."""
        values = self.model_dump(exclude=None if self.heads else {"heads"})
        write_json(directory / VOCABULARY_FILE, values.pop("vocabulary"))
        values["checksums"] = {
            name: hash_file(directory / name) for name in (VOCABULARY_FILE, *self.weight_files)
        }
        write_json(directory / SPEC_FILE, {"format_version": FORMAT_VERSION if self.heads else 1, **values})

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Read a model directory's spec, and verify the sizes and checksums of its files."""
        if not (directory / SPEC_FILE).is_file():
            raise UserError(
                f"{directory} is not a model directory: it has no {SPEC_FILE}. Try OUTPUT_DIR/best."
            )
        values = read_json(directory / SPEC_FILE)
        check_format_version(values.get("format_version"), directory)
        try:
            spec = cls.model_validate(values | {"vocabulary": read_json(directory / VOCABULARY_FILE)})
        except ValidationError as error:
            detail = error.errors()[0]
            key = ".".join(map(str, detail["loc"]))
            raise UserError(f"{directory} is corrupt ({key}: {detail['msg']}). Copy it again.") from None
        for name in (VOCABULARY_FILE, *spec.weight_files):
            spec._verify_file(directory, name)
        return spec

    def _verify_file(self, directory: Path, name: str) -> None:
        path = directory / name
        if not path.is_file():
            raise UserError(f"{directory} has no {name}. Copy the whole directory again.")
        expected_size = self.export.files.get(name) if self.export else None
        if expected_size not in (None, size := path.stat().st_size):
            raise UserError(
                f"{path} is corrupt: it has {size:,} bytes, not {expected_size:,}. Copy it again."
            )
        if name in self.checksums and hash_file(path) != self.checksums[name]:
            raise UserError(
                f"{path} is corrupt: its SHA-256 differs from that in {SPEC_FILE}. Copy it again."
            )


def check_format_version(version: object, source: Path) -> None:
    """Raise UserError unless this release can read the `format_version` stored in `source`."""
    if not isinstance(version, int):
        raise UserError(f"{source} was not written by paddle_ner: it has no format_version.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{source} has format {version}, and this release reads {FORMAT_VERSION}. Upgrade paddle_ner."
        )
