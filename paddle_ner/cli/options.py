"""Arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import get_args

from paddle_ner.config.choices import DataFormat, OffsetUnit

DATA_HELP = "a labelled file, a brat directory, or a named set such as weibo:dev"


def add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        metavar="MODEL",
        help="a model directory, such as output/food/best (default: the bundled food model)",
    )


def add_words_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--words", metavar="FILE", help="words to force or forbid: on each line a word, then its type or O"
    )


def add_tagger_arguments(parser: ArgumentParser) -> None:
    """Add --model, --device and --words, the arguments of `paddle_ner.load`."""
    add_model_argument(parser)
    parser.add_argument("--device", default="auto", help="auto (default), cpu, gpu or gpu:N")
    add_words_argument(parser)


def add_data_arguments(parser: ArgumentParser, format_flag: str = "--format") -> None:
    """Add the arguments for reading labelled data, as `data_format` and `offsets`."""
    parser.add_argument(
        format_flag,
        dest="data_format",
        type=str.lower,
        choices=get_args(DataFormat),
        default="auto",
        help="the labelled data's format, if it is not detected from the file",
    )
    parser.add_argument(
        "--offsets",
        type=str.lower,
        choices=get_args(OffsetUnit),
        default="auto",
        help="the unit of the file's offsets, if emoji make it ambiguous",
    )


def add_table_arguments(parser: ArgumentParser) -> None:
    """Add --text-column and --sheet, the arguments of `open_table`."""
    parser.add_argument("--text-column", metavar="NAME", help="the text column, if it is not detected")
    parser.add_argument("--sheet", metavar="NAME", help="the workbook's sheet, if several contain texts")


def add_map_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map", type=Path, metavar="FILE", help="a report's hazard classes and names, in YAML"
    )


def add_overwrite_argument(parser: ArgumentParser, description: str) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"replace {description}")


def parse_positive_int(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text} is not a positive integer")
    return int(text)
