"""Format detection for labelled files, and reading them into validated examples."""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, escape_nonprintable
from paddle_ner.data.formats import brat, cluener, conll, jsonl, label_studio, yedda
from paddle_ner.data.formats.json_rows import JsonRow, parse_json_rows
from paddle_ner.data.formats.predictions import separate_predictions
from paddle_ner.data.formats.span_attributes import add_negative_labels
from paddle_ner.data.offsets import resolve_units
from paddle_ner.data.records import (
    LocatedExample,
    Record,
    select_annotation_versions,
    select_labelled_records,
)
from paddle_ner.data.validation import validate_record
from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import decode_text, read_text
from paddle_ner.text.spans import Example

_JSON_PARSERS: dict[DataFormat, Callable[[list[JsonRow], DiagnosticCollector], list[Record]]] = {
    "jsonl": jsonl.parse_records,
    "doccano": jsonl.parse_records,
    "label-studio": label_studio.parse_records,
    "cluener": cluener.parse_records,
}
_JSON_SUFFIXES = (".json", ".jsonl")
_JSON_PREFIX = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\]\s*\Z')

NO_ANN_FILE = DiagnosticType(
    "no-ann-file",
    "Texts without an .ann file",
    "They are omitted. Add an empty .ann file for a text that has no entities.",
)


class LabelledDataset(NamedTuple):
    source: str
    format: str
    located_examples: list[LocatedExample]

    @property
    def examples(self) -> list[Example]:
        return [example for _, example in self.located_examples]


class _ParsedSource(NamedTuple):
    format: DataFormat
    records: list[Record]


def read_path(
    path: Path, format: DataFormat, unit: OffsetUnit, diagnostics: DiagnosticCollector
) -> LabelledDataset:
    """Read a file, a doccano zip or a directory of `.ann` files. A syntax error raises immediately."""
    if path.is_dir():
        parsed = _parse_directory(path, format, diagnostics)
    elif path.suffix.lower() == ".zip":
        parsed = _parse_zip(path, format, diagnostics)
    else:
        parsed = _parse_file(path, format, diagnostics)
    return LabelledDataset(str(path), parsed.format, _validate_records(parsed, unit, diagnostics))


def parse_conll(text: str, source: object) -> list[Example]:
    return _parse_examples(text, source, "conll", "auto")


def parse_jsonl(text: str, source: object, unit: OffsetUnit = "auto") -> list[Example]:
    return _parse_examples(text, source, "jsonl", unit)


def _parse_examples(text: str, source: object, format: DataFormat, unit: OffsetUnit) -> list[Example]:
    diagnostics = DiagnosticCollector()
    located_examples = _validate_records(_parse_text(text, source, format, diagnostics), unit, diagnostics)
    diagnostics.raise_if_fatal()
    return [example for _, example in located_examples]


def _validate_records(
    parsed: _ParsedSource, unit: OffsetUnit, diagnostics: DiagnosticCollector
) -> list[LocatedExample]:
    if unit == "auto" and parsed.format == "label-studio":
        unit = "codepoints"
    records = select_labelled_records(parsed.records, diagnostics)
    if parsed.format in ("doccano", "label-studio", "brat"):
        records = add_negative_labels(records)
    records = resolve_units(records, unit, diagnostics, "utf16" if parsed.format == "doccano" else "auto")
    return [validate_record(record, diagnostics) for record in records]


def _parse_file(path: Path, format: DataFormat, diagnostics: DiagnosticCollector) -> _ParsedSource:
    text = read_text(path)
    if format == "auto":
        format = _detect_format(path, text)
    if format == "brat":
        return _ParsedSource(format, brat.read_records(path, diagnostics))
    return _parse_text(text, path, format, diagnostics)


def _detect_format(path: Path, text: str) -> DataFormat:
    """Detect the format from the content, then the suffix. `auto` means JSON whose rows determine it."""
    suffix = path.suffix.lower()
    annotation_path = brat.find_sibling(path, ".ann") if suffix == ".txt" else None
    if brat.is_brat(read_text(annotation_path) if annotation_path else text):
        return "brat"
    if _JSON_PREFIX.match(text):
        return "auto"
    if yedda.is_yedda(text):
        return "yedda"
    if suffix == ".ann":
        return "brat" if brat.find_sibling(path, ".txt") else "yedda"
    return "auto" if suffix in _JSON_SUFFIXES and not re.match(r".+\t([BI]-|O\n)", text) else "conll"


def _parse_text(
    text: str, source: object, format: DataFormat, diagnostics: DiagnosticCollector
) -> _ParsedSource:
    if format in ("conll", "yedda"):
        parse_records = conll.parse_records if format == "conll" else yedda.parse_records
        return _ParsedSource(format, parse_records(text, source, diagnostics))
    rows = separate_predictions(parse_json_rows(text, source))
    if format == "auto":
        format = _detect_json_format(rows)
    return _ParsedSource(format, _JSON_PARSERS[format](rows, diagnostics))


def _detect_json_format(rows: list[JsonRow]) -> DataFormat:
    if any(map(label_studio.is_label_studio, rows)):
        return "label-studio"
    if any(map(cluener.is_cluener, rows)):
        return "cluener"
    return "doccano" if any(map(jsonl.is_doccano, rows)) else "jsonl"


def _parse_directory(directory: Path, format: DataFormat, diagnostics: DiagnosticCollector) -> _ParsedSource:
    paths = [path for path in sorted(directory.rglob("*")) if path.is_file() and path.name[0] != "."]
    parts = [_parse_file(path, format, diagnostics) for path in paths if path.suffix.lower() == ".ann"]
    if not parts:
        raise UserError(f"{directory} is a directory with no brat or YEDDA .ann files. Pass a labelled file.")
    for path in paths:
        if (
            path.suffix.lower() == ".txt"
            and not brat.find_sibling(path, ".ann")
            and not brat.find_sibling(path, f"{path.suffix}.ann")
        ):
            diagnostics.add_case(NO_ANN_FILE, str(path))
    return _ParsedSource(parts[0].format, [record for part in parts for record in part.records])


def _parse_zip(path: Path, format: DataFormat, diagnostics: DiagnosticCollector) -> _ParsedSource:
    """Parse a doccano export, which contains `all.jsonl` or one file per annotator."""
    files = _read_archived_json(path)
    if not files or format not in ("auto", *_JSON_PARSERS):
        raise UserError(f"{path} is not a doccano export, which contains .jsonl files. Extract it first.")
    parts = [_parse_text(decode_text(data, name), name, format, diagnostics) for name, data in files.items()]
    records = [record for part in parts for record in part.records]
    detected_format = "doccano" if parts[0].format == "jsonl" and format == "auto" else parts[0].format
    if len(parts) > 1:  # an annotator's file also lists the texts that they never opened
        records = select_annotation_versions(records, diagnostics, include_empty=False)
    return _ParsedSource(detected_format, records)


def _read_archived_json(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                f"{path}/{escape_nonprintable(name)}": archive.read(name)
                for name in sorted(archive.namelist())
                if name.lower().endswith(_JSON_SUFFIXES) and not Path(name).name.startswith(".")
            }
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # RuntimeError: the zip is encrypted
        raise UserError(
            f"{path} cannot be extracted ({error}). Export it again, or extract it first."
        ) from None
