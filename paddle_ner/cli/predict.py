"""Find the entities in texts, or in a file of them."""

from __future__ import annotations

import io
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli.options import (
    add_overwrite_argument,
    add_table_arguments,
    add_tagger_arguments,
    parse_positive_int,
)
from paddle_ner.process import raise_gc_threshold
from paddle_ner.text.spans import Entity, get_verdicts

if TYPE_CHECKING:
    from paddle_ner.bulk.tagging import TaggedBatch
    from paddle_ner.storage.outputs import InputPath
    from paddle_ner.tables.table import Table

logger = logging.getLogger(__name__)

_DEFAULT_UNCERTAIN_COUNT = 100


def add_arguments(parser: ArgumentParser) -> None:
    add_tagger_arguments(parser)
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument(
        "-i",
        "--input",
        metavar="FILE",
        help="text lines, CSV, TSV, XLSX, JSONL or Parquet; - is standard input",
    )
    add_table_arguments(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write .jsonl, .csv, .tsv, .xlsx or .parquet; run again to resume",
    )
    add_overwrite_argument(parser, "a file that is not an earlier prediction")
    parser.add_argument(
        "--uncertain",
        type=parse_positive_int,
        metavar="N",
        help=f"write only the N least certain texts, for labelling ({_DEFAULT_UNCERTAIN_COUNT} with --to)",
    )
    parser.add_argument(
        "--to", choices=("doccano", "label-studio"), help="the labelling tool to write them for"
    )


def run_command(options: Namespace) -> None:
    from paddle_ner.bulk.run import tag_to_file
    from paddle_ner.bulk.tagging import tag_table
    from paddle_ner.bulk.writers import write_json_lines
    from paddle_ner.storage.outputs import check_output_files

    if (options.uncertain or options.to) and not (options.out and options.to):
        raise UserError("Texts for labelling need both --to doccano|label-studio and --out FILE.")
    raise_gc_threshold()
    inputs = _list_inputs(options)
    if options.out:  # before the input is read, which can take long
        check_output_files([options.out.expanduser()], inputs)
    with _open_input(options) as table:
        tagger = paddle_ner.load(options.model, device=options.device, words=options.words)
        if options.to:
            from paddle_ner.bulk.uncertainty_sampling import select_least_certain
            from paddle_ner.data.writers import write_examples

            examples = select_least_certain(tagger, table, options.uncertain or _DEFAULT_UNCERTAIN_COUNT)
            write_examples(
                examples, options.to, options.out, inputs=inputs, overwrite=options.overwrite, suggested=True
            )
            logger.info("Saved the %d least certain texts to %s.", len(examples), options.out)
        elif options.out:
            tag_to_file(tagger, table, options.out, inputs, sheet=options.sheet, overwrite=options.overwrite)
        elif sys.stdout.isatty():
            _print_highlighted(tag_table(tagger, table, quiet=True))  # the results show the progress
        else:
            write_json_lines(sys.stdout.buffer, table, tagger.spec.heads, tag_table(tagger, table))


def _list_inputs(options: Namespace) -> list[InputPath]:
    from paddle_ner.runtime.loading import list_tagger_inputs
    from paddle_ner.storage.outputs import STDIN

    inputs: list[InputPath] = [*list_tagger_inputs(options.model, options.words)]
    if options.texts:  # a text that names a file is probably an input without its -i
        return inputs + [Path(text) for text in options.texts if os.path.isfile(text)]  # noqa: PTH113
    return [*inputs, STDIN if options.input in (None, "-") else Path(options.input)]


def _open_input(options: Namespace) -> AbstractContextManager[Table]:
    from paddle_ner.tables.reading import create_text_table, open_table

    if options.texts and options.input:
        raise UserError("Give either texts or -i FILE, not both.")
    if options.texts:
        if any(map(os.path.isfile, options.texts)):
            logger.warning("A file's name is being tagged as a text. To read the file, put -i before it.")
        return nullcontext(create_text_table(options.texts))
    if not options.input and sys.stdin.isatty():
        raise UserError("Nothing to tag. Give texts, -i FILE, or lines on standard input.")
    return open_table(options.input or "-", options.text_column, options.sheet)


def _print_highlighted(batches: Iterable[TaggedBatch]) -> None:
    from rich.console import Console
    from rich.text import Text

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a GBK console cannot encode emoji
    console = Console(markup=False, highlight=False, emoji=False)
    for batch in batches:
        for row, entities in batch:
            line = Text(_replace_nonprintable(row.text))
            for entity in entities:
                line.stylize("bold underline", entity.start, entity.end)
            console.print(line)
            for entity in entities:
                fields = (
                    entity.type,
                    f"{entity.score:.2f}",
                    entity.text,
                    *_format_attributes(entity, entities),
                )
                console.print(_replace_nonprintable("  " + "  ".join(fields)))
            for name, probability in get_verdicts(entities).items():
                console.print(f"  {name}  {probability:.2f}")


def _format_attributes(entity: Entity, entities: list[Entity]) -> Iterator[str]:
    """Yield the categories, the links that have targets, and the names of the true booleans."""
    for name, value in entity.attributes.items():
        if isinstance(value, tuple):
            value = "、".join(entities[index].text for index in value)
        if value:
            yield name if value is True else f"{name}={value}"


def _replace_nonprintable(text: str) -> str:
    """Replace escape codes, which a review must not send to the terminal. Offsets stay valid."""
    return "".join(character if character.isprintable() else " " for character in text)
