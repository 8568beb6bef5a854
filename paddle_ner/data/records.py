"""The parsed content of a labelled file, before offset conversion and validation."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from paddle_ner.config.choices import OffsetUnit
from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.errors import UserError
from paddle_ner.text.spans import Attributes, Example

DISAGREEMENT = DiagnosticType(
    "annotators-disagree",
    "Texts with several conflicting annotations",
    "One version per text is read. Resolve the conflicts in the labelling tool and export again.",
)
ONLY_PREDICTED = DiagnosticType(
    "only-predicted",
    "Texts whose spans are a model's predictions",
    "They are read as labels, because the file has no others. Review them before you train or evaluate.",
)
PREDICTION_OMITTED = DiagnosticType(
    "prediction-omitted",
    "Texts that have only a model's predictions, in a file with labels",
    'They are omitted. Annotate them, or in JSONL rename a reviewed row\'s "entities" to "label".',
)


class RawSpan(NamedTuple):
    """An unvalidated span. `mention` and `location` are set if the format stores them per span."""

    start: int
    end: int
    type: str
    mention: str | None = None
    location: str | None = None
    attributes: Attributes = MappingProxyType({})  # link targets index the record's `spans`


class Record(NamedTuple):
    """An unvalidated example."""

    location: str
    text: str
    spans: list[RawSpan]
    unit: OffsetUnit = "auto"  # set if the format or the row specifies it
    id: str = ""
    is_predicted: bool = False  # whether `spans` are a model's predictions
    verdicts: Mapping[str, float] = MappingProxyType({})
    labelled_types: frozenset[str] | None = None


class LocatedExample(NamedTuple):
    """A validated example and its location in the source."""

    location: str
    example: Example


def number_examples(source: str, examples: Iterable[Example]) -> list[LocatedExample]:
    """Give every example the location "`source`, text N", counting from 1."""
    return [LocatedExample(f"{source}, text {number}", example) for number, example in enumerate(examples, 1)]


def parse_raw_span(start: Any, end: Any, entity_type: Any, mention: Any, location: str) -> RawSpan:
    """Build a span from untyped values, or raise UserError."""
    offsets = [str(value).strip().removesuffix(".0") for value in (start, end)]
    type_name = str(entity_type).strip() if type(entity_type) in (str, int) else ""
    has_offsets = all(offset.isdecimal() and len(offset) < 16 for offset in offsets)
    if not (has_offsets and type_name and type_name.isprintable()):
        raise create_span_error([start, end, entity_type], location)
    return RawSpan(int(offsets[0]), int(offsets[1]), type_name, None if mention is None else str(mention))


def create_span_error(value: Any, location: str) -> UserError:
    return UserError(
        f"{location}: {format_excerpt(value, 100)} is not a span. "
        "Expected a start and an end, as non-negative integers, and a type name."
    )


def select_annotation_versions(
    records: Iterable[Record], diagnostics: DiagnosticCollector, *, include_empty: bool
) -> list[Record]:
    """Keep the last annotation of every text. Without `include_empty`, prefer annotations with spans."""
    groups: dict[tuple[str, str, bool], list[Record]] = {}
    for record in records:
        groups.setdefault((record.id or record.location, record.text, record.is_predicted), []).append(record)
    selected = []
    for group in groups.values():
        versions = [version for version in group if version.spans or include_empty] or group
        selected.append(versions[-1])
        if len({frozenset(span[:3] for span in version.spans) for version in versions}) > 1:
            case = f"{versions[-1].location}: the last of {len(versions)} versions is read"
            diagnostics.add_case(DISAGREEMENT, case)
    return selected


def select_labelled_records(records: list[Record], diagnostics: DiagnosticCollector) -> list[Record]:
    """Omit the predicted records, unless all records are predicted. Report them in both cases."""
    labelled = [record for record in records if not record.is_predicted]
    for record in records:
        if record.is_predicted:
            case = f"{record.location}: {format_excerpt(record.text)}"
            diagnostics.add_case(PREDICTION_OMITTED if labelled else ONLY_PREDICTED, case)
    return labelled or records
