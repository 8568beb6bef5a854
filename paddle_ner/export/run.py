"""The entry point for exports: convert, validate, then commit. Importing it does not import Paddle."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from paddle_ner.data.registry import read_named_dataset
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.fallbacks import describe_fallbacks, read_fallbacks
from paddle_ner.export.validation import validate_export
from paddle_ner.model.startup import initialize_paddle
from paddle_ner.runtime.loading import list_tagger_inputs
from paddle_ner.runtime.model_spec import (
    CONFIG_FILE,
    EXPORT_METADATA_FILES,
    EXPORT_REPORT_FILE,
    METRICS_FILE,
    MODEL_FILES,
    SPEC_FILE,
    ExportFormat,
    ExportPrecision,
    ExportSpec,
    ModelSpec,
)
from paddle_ner.storage.atomic import write_json
from paddle_ner.storage.outputs import DirectoryLayout, open_output_directory
from paddle_ner.storage.text_files import read_json
from paddle_ner.text.spans import Example

logger = logging.getLogger(__name__)


def _identify_export_files(directory: Path) -> Iterable[str]:
    with suppress(UserError, ValueError):
        export = ExportSpec.model_validate(read_json(directory / SPEC_FILE).get("export"))
        return [*EXPORT_METADATA_FILES, *(name for name in export.files if name in MODEL_FILES)]
    return ()


_EXPORT_LAYOUT = DirectoryLayout("export", EXPORT_METADATA_FILES, _identify_export_files, is_exclusive=True)


def export_model(
    source: Path,
    output_directory: Path,
    format: ExportFormat,
    *,
    int8: bool = False,
    dev: Sequence[Example] = (),
    dev_files: Iterable[Path] = (),
    overwrite: bool = False,
) -> dict[str, Any]:
    """Export the trained model directory `source`, and return the content of `export.json`.

    The export is validated on `dev`, which was read from `dev_files`, or else on the fictional sample.
    """
    if int8 and format != "onnx":
        raise UserError(f"An int8 export is an ONNX model, not {format}.", ErrorCode.EXPORT_FORMAT_INVALID)
    spec = ModelSpec.read(source)
    if spec.export:
        raise UserError(f"{source} is already an export. Export from the trained model, OUTPUT_DIR/best.")
    precision: ExportPrecision = "int8" if int8 else "float16" if format == "tensorrt" else "float32"
    report: dict[str, Any] = {"format": format, "precision": precision}
    if fallbacks := read_fallbacks(source):
        logger.warning("%s was trained with fallbacks (%s).", source, describe_fallbacks(fallbacks))
        report["stand_ins"] = fallbacks
    texts = [example.text for example in dev or read_named_dataset("food-sample", "dev")]

    inputs = [*list_tagger_inputs(source), *dev_files]
    with open_output_directory(output_directory, _EXPORT_LAYOUT, inputs) as output:
        if output.file_names and not overwrite:
            raise UserError(f"{output.path} already contains an export.", ErrorCode.OUTPUT_EXISTS)
        initialize_paddle()
        from paddle_ner.export.conversion import convert_model

        with output.write(delete=output.file_names) as staging_directory:
            convert_model(source, spec, staging_directory, format, precision, texts)
            report |= validate_export(source, staging_directory, precision, texts, dev)
            write_json(staging_directory / EXPORT_REPORT_FILE, report)
            for name in (CONFIG_FILE, METRICS_FILE):  # the record of how the model was trained
                if (source / name).exists():
                    shutil.copyfile(source / name, staging_directory / name)
    return report
