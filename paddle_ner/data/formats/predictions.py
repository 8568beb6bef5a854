"""Separation of the spans that `predict` wrote from the labels that its input had.

`predict` writes scored spans under `entities` and copies the other keys of its input. It renames an input
key `entities` to `entities (input)`, or to `entities (input) (2)` and so on if that key exists too.
"""

import re
from typing import Any

from paddle_ner.data.formats.json_rows import JsonRow, lowercase_keys

_ENTITIES_KEY = re.compile(r"entities( \(input\)( \(\d+\))?)?")


def is_span_key(key: str) -> bool:
    return key in ("label", "labels", "annotations") or _ENTITIES_KEY.fullmatch(key) is not None


def has_labels(row: JsonRow, ignored_key: str | None = None) -> bool:
    """Return whether `row` has span labels in any format. A sentiment such as `"label": 1` is not one."""
    return "annotation_id" in row.fields or any(  # JSON-MIN omits the key of an empty list of spans
        isinstance(value, list | dict) or str(value).startswith(("[[", "[{", "[]"))  # a string is a CSV cell
        for key, value in row.fields.items()
        if is_span_key(key) and key != ignored_key
    )


def separate_predictions(rows: list[JsonRow]) -> list[JsonRow]:
    """Remove predictions from every row's `fields`, and store the latest ones in its `predictions`."""
    # An empty list has no scores, so the rest of the file determines whether it is a prediction.
    prediction_keys = {key for row in rows for key, value in row.fields.items() if _has_scores(key, value)}
    rows_with_entities = [row for row in rows if "entities" in row.fields]
    is_always_empty = not any(row.fields["entities"] for row in rows_with_entities)
    if is_always_empty and any(has_labels(row, ignored_key="entities") for row in rows_with_entities):
        prediction_keys.add("entities")
    return [_separate_row(row, prediction_keys) for row in rows]


def _separate_row(row: JsonRow, prediction_keys: set[str]) -> JsonRow:
    predictions = {
        key: value
        for key, value in row.fields.items()
        if key in prediction_keys and (value == [] or _has_scores(key, value))
    }
    fields = {key: value for key, value in row.fields.items() if key not in predictions}
    return JsonRow(row.location, fields, predictions.get("entities"))


def _has_scores(key: str, value: Any) -> bool:
    # Label Studio keeps the score of an accepted prediction, but names its type "labels".
    return (
        isinstance(value, list)
        and _ENTITIES_KEY.fullmatch(key) is not None
        and any(isinstance(span, dict) and {"type", "score"} <= lowercase_keys(span).keys() for span in value)
    )
