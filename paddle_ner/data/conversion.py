"""Conversion of labelled data between formats."""

from pathlib import Path

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector
from paddle_ner.data.reading import LabelledDataset
from paddle_ner.data.sources import list_source_files, read_dataset
from paddle_ner.data.writers import write_examples


def convert_dataset(
    source: str,
    output_format: str,
    output_path: Path,
    *,
    input_format: DataFormat = "auto",
    offsets: OffsetUnit = "auto",
    drop_bad_spans: bool = False,
    overwrite: bool = False,
) -> LabelledDataset:
    """Write `source` to `output_path` in `output_format`, and return the dataset that was read.

    A named dataset defaults to its training split. With `drop_bad_spans`, invalid spans are omitted with
    a warning instead of raising UserError.
    """
    diagnostics = DiagnosticCollector()
    dataset = read_dataset(source, "train", offsets, input_format, diagnostics)
    if drop_bad_spans:
        diagnostics.log_warnings()
    else:
        diagnostics.raise_if_fatal()
    inputs = list_source_files(source)
    write_examples(dataset.examples, output_format, output_path, inputs=inputs, overwrite=overwrite)
    return dataset
