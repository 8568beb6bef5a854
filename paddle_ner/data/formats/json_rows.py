"""JSON objects with their locations, from JSON lines or from a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from paddle_ner.data.diagnostics import format_excerpt
from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import parse_json_lines

_DOCUMENT_PREFIX = re.compile(r"\s*(\[|\{[ \t]*\n)")  # an array, or a multi-line object
_SEPARATORS = re.compile(r"[\s,\[\]]*")


class JsonRow(NamedTuple):
    location: str
    fields: dict[str, Any]  # with lower-case keys
    predictions: list[Any] | None = None  # set by `separate_predictions`


def parse_json_rows(text: str, source: object) -> list[JsonRow]:
    if _DOCUMENT_PREFIX.match(text):
        return [
            _create_row(f"{source}, line {line_number}, item {item_number}", item)
            for item_number, (line_number, item) in enumerate(_parse_document(text, source), 1)
        ]
    return [_create_row(f"{source}, line {number}", item) for number, item in parse_json_lines(text, source)]


def lowercase_keys(value: Any) -> Any:
    """Return a dict with stripped, lower-case keys. Any other `value` is returned unchanged."""
    return {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else value


def serialize_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _create_row(location: str, item: Any) -> JsonRow:
    if not isinstance(item, dict):
        raise UserError(
            f"{location}: expected a JSON object with a text and its spans, got {format_excerpt(item)}."
        )
    return JsonRow(location, lowercase_keys(item))


def _parse_document(text: str, source: object) -> Iterator[tuple[int, Any]]:
    """Yield `(line_number, item)`. Items are decoded separately, because `json.loads` discards positions."""
    decoder = json.JSONDecoder()
    line_number, previous_start, end = 1, 0, 0
    while (separators := _SEPARATORS.match(text, end)) and (start := separators.end()) < len(text):
        line_number, previous_start = line_number + text.count("\n", previous_start, start), start
        try:
            item, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line_number, start = getattr(error, "lineno", line_number), getattr(error, "pos", start)
            raise UserError(
                f"{source}, line {line_number}: not JSON ({getattr(error, 'msg', error)}): "
                f"{format_excerpt(text[start:])}. Fix it, or export the file again."
            ) from None
        yield line_number, item
    if text.lstrip().startswith("[") and "]" not in text[end:]:
        raise UserError(f"{source}, line {line_number}: the file ends before its closing ]. Export it again.")
