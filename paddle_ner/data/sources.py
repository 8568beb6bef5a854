"""Labelled examples from a source: a file, a directory, a named dataset, or `name:split`."""

import os
from pathlib import Path

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector
from paddle_ner.data.formats.brat import find_sibling
from paddle_ner.data.reading import LabelledDataset, read_path
from paddle_ner.data.records import number_examples
from paddle_ner.data.registry import DATASETS, read_named_dataset
from paddle_ner.data.review_sets import FOOD_DIRECTORY, MEALS_DIRECTORY
from paddle_ner.errors import UserError, suggest_closest
from paddle_ner.text.spans import Example


def read_examples(
    source: str, split: str = "test", offsets: OffsetUnit = "auto", format: DataFormat = "auto"
) -> list[Example]:
    """Read and validate `source`. `split` applies to a named dataset if `source` specifies none."""
    diagnostics = DiagnosticCollector()
    dataset = read_dataset(source, split, offsets, format, diagnostics)
    diagnostics.raise_if_fatal()
    return dataset.examples


def list_source_files(source: str) -> list[Path]:
    """Return the local files that reading `source` may open, which no output may replace."""
    name, path = source.partition(":")[0], Path(source).expanduser()
    if name in DATASETS:
        directories = [
            FOOD_DIRECTORY,
            MEALS_DIRECTORY,
            *map(Path, filter(None, [os.environ.get("PADDLE_NER_DATA")])),
        ]
        return [file for directory in directories for file in directory.rglob("*")]
    if path.is_dir():
        return [file for file in path.rglob("*") if file.suffix.lower() in (".ann", ".txt")]
    if path.suffix.lower() in (".ann", ".txt"):  # brat data is a pair of files
        return [path, *filter(None, (find_sibling(path, suffix) for suffix in (".ann", ".txt")))]
    return [path]


def read_dataset(
    source: str, split: str, offsets: OffsetUnit, format: DataFormat, diagnostics: DiagnosticCollector
) -> LabelledDataset:
    """Read `source`. Invalid spans are omitted and added to `diagnostics`, which the caller must handle."""
    name, _, named_split = source.partition(":")
    if name in DATASETS:
        split = named_split or split
        source = f"{name}:{split}"
        return LabelledDataset(source, "named set", number_examples(source, read_named_dataset(name, split)))
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise UserError(
            f"{source} is neither a file nor a named dataset ({', '.join(DATASETS)})."
            + suggest_closest(source, DATASETS)
        )
    dataset = read_path(path, format, offsets, diagnostics)
    if not dataset.located_examples:
        raise UserError(f"{path} contains no examples: read as {dataset.format}, it has no annotated text.")
    return dataset
