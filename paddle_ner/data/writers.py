"""Writing labelled examples, in a form that reads back identically with default options."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from paddle_ner.data.formats import brat, conll, jsonl, label_studio
from paddle_ner.data.splits import get_entity_types
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.storage.outputs import InputPath, open_output_file
from paddle_ner.text.spans import Example

logger = logging.getLogger(__name__)


def write_examples(
    examples: Iterable[Example],
    format: str,
    path: Path,
    *,
    inputs: Iterable[InputPath] = (),
    overwrite: bool = False,
    suggested: bool = False,
) -> None:
    """Write `examples` to `path`, which must not be one of `inputs`.

    A non-empty file is replaced only if its content is identical or `overwrite` is set. With `suggested`,
    the spans are written as predictions, if `format` distinguishes those from annotations.
    """
    content = _serialize_examples(examples, format, suggested)
    _check_output_path(path.expanduser())

    def has_same_content(existing_path: Path) -> bool:
        return existing_path.stat().st_size == len(content) and existing_path.read_bytes() == content

    with (
        open_output_file(path, inputs, overwrite=overwrite, is_replaceable=has_same_content) as output,
        output.write() as temporary_path,
    ):
        temporary_path.write_bytes(content)


def _serialize_examples(examples: Iterable[Example], format: str, suggested: bool) -> bytes:
    serializers: dict[str, Callable[[Iterable[Example]], Iterable[str]]] = {
        "conll": conll.serialize_examples,
        "jsonl": jsonl.serialize_examples,
        "doccano": jsonl.serialize_doccano_examples,
        "label-studio": partial(label_studio.serialize_examples, suggested=suggested),
    }
    if format not in serializers:
        raise UserError(f"The format {format} cannot be written. Choose one of {', '.join(serializers)}.")
    examples = list(examples)
    if format != "jsonl":
        _check_span_only_format(examples, format)
    # A lone surrogate becomes a JSON escape.
    return "".join(serializers[format](examples)).encode(errors="backslashreplace")


def _check_span_only_format(examples: Sequence[Example], format: str) -> None:
    """Reject examples whose unlabelled types would be written as negatives, and warn about omitted labels."""
    entity_types = get_entity_types(examples)
    for number, example in enumerate(examples, 1):
        if example.labelled_types == frozenset() or not all(map(example.is_type_labelled, entity_types)):
            raise UserError(
                f"Text {number} is partially labelled, and in {format} its unlabelled entities would be "
                "negative examples. Write jsonl."
            )
    if any(example.span_attributes or example.verdicts for example in examples):
        logger.warning(
            "Attributes, links and verdicts are omitted from %s. Write jsonl to keep them.", format
        )


def _check_output_path(path: Path) -> None:
    """Reject paths that would be read back as a zip archive or as brat data."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        raise UserError(f"{path}: the output is a text file, not a zip archive.", ErrorCode.OUTPUT_CONFLICT)
    if suffix in (".txt", ".ann") and brat.find_sibling(path, ".ann"):
        raise UserError(
            f"{path} belongs to the brat or YEDDA data in its directory.", ErrorCode.OUTPUT_CONFLICT
        )
