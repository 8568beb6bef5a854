"""Count the entities in labelled data, and report defects that affect training or its scores."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from paddle_ner.cli.options import DATA_HELP, add_data_arguments
from paddle_ner.cli.remedies import append_remedy
from paddle_ner.errors import UserError

if TYPE_CHECKING:
    from paddle_ner.data.checks import CheckResult, DatasetCounts
    from paddle_ner.text.vocabulary import Vocabulary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help=f"{DATA_HELP}; several are train, dev and test"
    )
    add_data_arguments(parser)
    parser.add_argument(
        "--encoder",
        metavar="NAME|DIR",
        help="the encoder or model whose characters count as known (the bundled model: bert-base-chinese)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every case")


def run_command(options: Namespace) -> None:
    from paddle_ner.data.checks import check_data

    result = check_data(options.data, _load_vocabulary(options.encoder), options.offsets, options.data_format)
    if options.json:
        _print_json(result)
    else:
        _print_text(result)
    if fatal := next((diagnostic for diagnostic in result.diagnostics if diagnostic.type.fatal), None):
        sys.stdout.flush()  # the report must precede the error message
        raise UserError(f"The data cannot be trained on. {fatal.type.summary}: {fatal.cases[0]}")


def _load_vocabulary(encoder: str | None) -> Vocabulary:
    from paddle_ner.runtime.loading import resolve_model_directory
    from paddle_ner.runtime.model_spec import SPEC_FILE, ModelSpec

    model_directory = resolve_model_directory(encoder)
    if encoder is None or (model_directory / SPEC_FILE).is_file():
        return ModelSpec.read(model_directory).vocabulary

    from paddle_ner.model.startup import initialize_paddle

    initialize_paddle()
    from paddle_ner.config.schema import ModelConfig
    from paddle_ner.model.hubs import find_encoder
    from paddle_ner.model.pretrained import PretrainedInitializer

    config = ModelConfig(encoder=encoder, window=4, overlap=0)  # a window that every encoder supports
    return PretrainedInitializer.from_files(find_encoder(encoder), config).vocabulary


def _print_json(result: CheckResult) -> None:
    datasets = [
        {"source": source, "format": format, "split": split, "texts": text_count, "types": entity_counts}
        for source, format, split, text_count, entity_counts in result.counts
    ]
    diagnostics = [
        {
            "name": diagnostic_type.name,
            "summary": diagnostic_type.summary,
            "advice": append_remedy(diagnostic_type.advice, diagnostic_type.code, "check"),
            "fatal": diagnostic_type.fatal,
            "cases": cases,
        }
        for diagnostic_type, cases in result.diagnostics
    ]
    content = json.dumps({"data": datasets, "findings": diagnostics}, ensure_ascii=False) + "\n"
    sys.stdout.buffer.write(content.encode(errors="replace"))


def _print_text(result: CheckResult) -> None:
    from paddle_ner.data.diagnostics import escape_nonprintable

    lines = [
        f"{dataset.split}: {escape_nonprintable(dataset.source)} ({dataset.format})"
        for dataset in result.counts
    ]
    if result.counts:
        lines.append(_format_counts(result.counts))
    for diagnostic in result.diagnostics:
        message = append_remedy(diagnostic.format_message(), diagnostic.type.code, "check")
        lines.append(f"{'error' if diagnostic.type.fatal else 'warning'}: {message}\n")
    if not result.diagnostics:
        lines.append("No problems were found.")
    # Unknown characters are most often emoji, which a GBK console cannot encode.
    encoding = sys.stdout.encoding
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))


def _format_counts(datasets: list[DatasetCounts]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(dataset.split, justify="right") for dataset in datasets)
    table = Table("type", *columns, box=box.SIMPLE_HEAD)
    entity_counts = [dataset.entity_counts for dataset in datasets]
    for entity_type in sorted(set().union(*entity_counts)):
        table.add_row(entity_type, *(f"{counts.get(entity_type, 0):,}" for counts in entity_counts))
    table.add_row("all entities", *(f"{sum(counts.values()):,}" for counts in entity_counts))
    table.add_row("texts", *(f"{dataset.text_count:,}" for dataset in datasets))
    console = Console(markup=False, emoji=False)
    with console.capture() as capture:
        console.print(table)
    return capture.get().removesuffix("\n")
