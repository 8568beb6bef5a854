"""Conversion of cell values to strings that an output format can encode."""

import json
import re
from typing import Any

from paddle_ner.tables.table import is_missing

_SURROGATE = re.compile("[\ud800-\udfff]")
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def format_cell(value: Any) -> str:
    """Return `value` as a string: JSON for a list or a dict, and "" for a missing value."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if is_missing(value) else replace_surrogates(str(value))


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate, which only JSON can encode, with U+FFFD. Offsets are preserved."""
    return _SURROGATE.sub("\ufffd", text)


def replace_invalid_xml(text: str) -> str:
    """Replace each character that XML 1.0 forbids with U+FFFD."""
    return _INVALID_XML_CHARACTER.sub("\ufffd", text)
