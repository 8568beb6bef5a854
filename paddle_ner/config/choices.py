"""Choices common to the config and the CLI, which imports them without the cost of the schema."""

from typing import Literal

# Not `type` statements, for which `typing.get_args` returns no choices.
OffsetUnit = Literal["auto", "codepoints", "utf16", "graphemes"]
DataFormat = Literal["auto", "conll", "jsonl", "doccano", "label-studio", "brat", "yedda", "cluener"]
