"""The core data types. Offsets are code points in the input text, and `end` is exclusive."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_TEXT_CHARACTERS = 2_000_000
_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str)  # str encodes dates


class Span(NamedTuple):
    """The offsets and entity type of a mention."""

    start: int
    end: int
    type: str


type AttributeValue = str | bool | tuple[int, ...]  # a tuple holds a link's targets, as span indices
type Attributes = Mapping[str, AttributeValue]


@dataclass(frozen=True, slots=True)
class Example:
    """A text and its gold spans, which are sorted and do not overlap. What is absent is unlabelled.

    Stored runs hash the repr, so it shows only the text and the spans.
    """

    text: str
    spans: tuple[Span, ...] = ()
    span_attributes: tuple[Attributes, ...] = field(
        default=(), repr=False, hash=False
    )  # one per span, or none
    verdicts: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)  # probabilities
    # The types whose mentions are all in `spans`. None means every type.
    labelled_types: frozenset[str] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not any(self.span_attributes):  # one representation, so that equal labels compare equal
            object.__setattr__(self, "span_attributes", ())

    def get_span_attributes(self) -> Sequence[Attributes]:
        """Return one mapping per span."""
        return self.span_attributes or [{}] * len(self.spans)

    def is_type_labelled(self, entity_type: str) -> bool:
        return self.labelled_types is None or entity_type in self.labelled_types


@dataclass(frozen=True, slots=True)
class Entity:
    """A predicted mention. `score` is the probability of exactly this span with this type."""

    start: int
    end: int
    type: str
    text: str
    score: float

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.type)

    @property
    def attributes(self) -> Attributes:
        """The attributes and links by name, if the model has those heads for this type."""
        return {}


@dataclass(frozen=True, slots=True)
class AttributedEntity(Entity):
    """An entity of a type to which an attribute or link head applies."""

    attributes: Attributes = field(hash=False)


class Prediction(list[Entity]):
    """One text's entities, from a model with heads. `verdicts` are probabilities by name."""

    def __init__(self, entities: Iterable[Entity] = (), verdicts: Mapping[str, float] | None = None) -> None:
        super().__init__(entities)
        self.verdicts = verdicts or {}


def get_verdicts(entities: Iterable[Entity]) -> Mapping[str, float]:
    """Return the verdicts of one text's prediction, which has none unless it is a `Prediction`."""
    return entities.verdicts if isinstance(entities, Prediction) else {}


def convert_to_example(text: str, entities: Sequence[Entity]) -> Example:
    """Return a prediction as labels."""
    spans = tuple(entity.span for entity in entities)
    return Example(text, spans, tuple(entity.attributes for entity in entities), get_verdicts(entities))


def remap_links(attributes: Attributes, new_indices: Mapping[int, int]) -> Attributes:
    """Return `attributes` with its link targets renumbered. Targets without a new index are dropped."""
    return {
        name: tuple(sorted({new_indices[index] for index in value if index in new_indices}))
        if isinstance(value, tuple)
        else value
        for name, value in attributes.items()
    }


def convert_entities_to_dicts(entities: Iterable[Entity]) -> list[dict[str, Any]]:
    """Return the JSON representation of each entity."""
    return [
        {
            "start": entity.start,
            "end": entity.end,
            "type": entity.type,
            "text": entity.text,
            "score": entity.score,
            **entity.attributes,
        }
        for entity in entities
    ]


def serialize_prediction(
    text: str, entities: Iterable[Entity], extra_columns: dict[str, Any] | None = None
) -> bytes:
    """Return a prediction as UTF-8 JSON, in the format of every interface, with any `extra_columns`."""
    records = convert_entities_to_dicts(entities)
    line = _JSON_ENCODER.encode(
        {"text": text, **get_verdicts(entities), "entities": records, **(extra_columns or {})}
    )
    return line.encode(errors="backslashreplace")  # a lone surrogate becomes a JSON escape
