"""Label Studio's JSON, with one task per row, and its JSON-MIN, with one annotation per row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.formats.json_rows import JsonRow, lowercase_keys, serialize_json
from paddle_ner.data.formats.span_attributes import RawAttribute, RawRelation, attach_attributes
from paddle_ner.data.records import (
    RawSpan,
    Record,
    create_span_error,
    parse_raw_span,
    select_annotation_versions,
)
from paddle_ner.errors import UserError
from paddle_ner.text.spans import Example

_URL = re.compile(r"(\w+://|/data/)\S+")
_METADATA_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")

NOT_ANNOTATED = DiagnosticType(
    "not-annotated",
    "Tasks that were skipped or have no annotation",
    "They are omitted, because an unlabelled text may contain entities.",
)


class _LabelStudioTask(NamedTuple):
    location: str
    id: str
    data: dict[str, str]
    versions: list[list[RawSpan]]  # one per annotation
    is_predicted: bool = False


def is_label_studio(row: JsonRow) -> bool:
    return _is_full_task(row) or bool(_find_json_min_spans(row.fields))


def _is_full_task(row: JsonRow) -> bool:
    return isinstance(row.fields.get("data"), dict) and "text" not in row.fields


def parse_records(rows: list[JsonRow], diagnostics: DiagnosticCollector) -> list[Record]:
    """Return one record per task that has an annotation, or that has only predictions."""
    tasks = []
    for row in rows:
        task = _parse_full_task(row) if _is_full_task(row) else _parse_json_min_task(row)
        if task.versions:
            tasks.append(task)
        else:
            diagnostics.add_case(NOT_ANNOTATED, f"{task.location}: {format_excerpt(task.data)}")
    match_counts = Counter(key for task in tasks for key in _find_keys_with_mentions(task))
    records = (
        Record(
            task.location, _select_text(task, match_counts), spans, id=task.id, is_predicted=task.is_predicted
        )
        for task in tasks
        for spans in task.versions
    )
    return select_annotation_versions(records, diagnostics, include_empty=True)


def serialize_examples(examples: Iterable[Example], suggested: bool = False) -> Iterator[str]:
    """Yield a task array for a config with `<Labels name="label" toName="text">` and `<Text name="text">`."""
    key = "predictions" if suggested else "annotations"
    yield "["
    for index, example in enumerate(examples):
        task = {"data": {"text": example.text}, key: [{"result": list(_create_results(example))}]}
        yield (",\n" if index else "\n") + serialize_json(task)
    yield "\n]\n"


def _create_results(example: Example) -> Iterator[dict[str, Any]]:
    for number, (start, end, entity_type) in enumerate(example.spans, 1):
        yield {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": example.text[start:end], "labels": [entity_type]},
        }


def _parse_full_task(row: JsonRow) -> _LabelStudioTask:
    location, fields, _ = row
    # Every export has an annotations key, so predictions are read only from a file written for import.
    key = next((key for key in ("annotations", "completions") if key in fields), "predictions")
    completed = [
        annotation
        for annotation in _parse_objects(fields.get(key), location)
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    selected = [annotation for annotation in completed if annotation.get("ground_truth")] or completed
    versions = [_parse_annotation(annotation, location) for annotation in selected]
    data = _filter_strings(lowercase_keys(fields["data"]))
    return _LabelStudioTask(location, str(fields.get("id", "")), data, versions, key == "predictions")


def _parse_annotation(annotation: dict[str, Any], location: str) -> list[RawSpan]:
    """Return the spans, with per-region choices as attributes and relations as links."""
    spans, span_ids, attributes = [], [], []
    relations: list[RawRelation] = []
    for result in _parse_objects(annotation.get("result"), location):
        result_type, result_id = str(result.get("type")).lower(), str(result.get("id"))
        if result_type.endswith("labels"):  # `_parse_spans` rejects HTML and paragraph labels
            region_spans = _parse_spans([result.get("value")], location)
            spans += region_spans
            span_ids += [result_id] * len(region_spans)
        elif result_type == "relation":
            relations += _parse_relations(result)
        match lowercase_keys(result.get("value")):
            case {"start": _, "choices": [str(choice)]}:
                attributes.append(RawAttribute(str(result.get("from_name")), result_id, choice))
    return attach_attributes(spans, span_ids, attributes, relations)


def _parse_relations(result: dict[str, Any]) -> Iterator[RawRelation]:
    source_id, target_id, labels = str(result.get("from_id")), str(result.get("to_id")), result.get("labels")
    for name in map(str, labels if labels and isinstance(labels, list) else ["relation"]):
        if result.get("direction") != "left":
            yield RawRelation(name, source_id, target_id)
        if result.get("direction") in ("left", "bi"):
            yield RawRelation(name, target_id, source_id)


def _parse_json_min_task(row: JsonRow) -> _LabelStudioTask:
    location, fields, _ = row
    values = _find_json_min_spans(fields)
    is_annotated = values or fields.get("annotation_id") or fields.get("annotator") or [] in fields.values()
    data = {key: value for key, value in _filter_strings(fields).items() if key not in _METADATA_KEYS}
    versions = [_parse_spans(values, location)] if is_annotated else []
    return _LabelStudioTask(location, str(fields.get("id", "")), data, versions)


def _find_json_min_spans(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Search every field, because JSON-MIN stores spans under the arbitrary name of their control tag."""
    items = (lowercase_keys(item) for value in fields.values() if isinstance(value, list) for item in value)
    return [item for item in items if isinstance(item, dict) and "labels" in item and "start" in item]


def _parse_spans(values: list[Any], location: str) -> list[RawSpan]:
    spans = []
    for value in map(lowercase_keys, values):
        match value:
            case {"start": start, "end": end, "labels": [_, *_] as labels}:
                spans += [parse_raw_span(start, end, label, value.get("text"), location) for label in labels]
            case _:
                raise create_span_error(value, location)
    return spans


def _parse_objects(value: Any, location: str) -> list[dict[str, Any]]:
    if not isinstance(value or [], list) or not all(isinstance(item, dict) for item in value or []):
        raise UserError(
            f"{location}: expected a list of objects, got {format_excerpt(value)}. Export it as JSON."
        )
    return list(map(lowercase_keys, value or []))


def _filter_strings(data: dict[str, Any]) -> dict[str, str]:
    return {key: value for key, value in data.items() if isinstance(value, str)}


def _find_keys_with_mentions(task: _LabelStudioTask) -> list[str]:
    spans = [span for version in task.versions for span in version if span.mention]
    return [
        key
        for key, text in task.data.items()
        if any(text[span.start : span.end] == span.mention for span in spans)
    ]


def _select_text(task: _LabelStudioTask, match_counts: Counter[str]) -> str:
    """Infer the text's key from the mentions, because the labelling config that names it is not exported."""
    key = max(task.data, key=lambda key: (match_counts[key], key == "text"), default=None)
    if key is None or not (match_counts[key] or key == "text" or (len(task.data) == 1 and not match_counts)):
        raise UserError(
            f'{task.location}: no text field in {format_excerpt(task.data)}. Store the text under "text".'
        )
    if not match_counts[key] and any(task.versions) and _URL.fullmatch(task.data[key]):
        raise UserError(
            f"{task.location}: {format_excerpt(task.data[key])} is a URL. Replace it with the text itself."
        )
    return task.data[key]
