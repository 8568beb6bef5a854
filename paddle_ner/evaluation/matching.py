"""One-to-one matching of gold spans and predicted entities, which assigns exactly one outcome to each."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from paddle_ner.text.spans import Entity, Example, Span


class Outcome(StrEnum):
    CORRECT = "correct"
    MISSED = "missed"
    SPURIOUS = "spurious"
    WRONG_BOUNDARY = "wrong boundary"
    WRONG_TYPE = "wrong type"


class Match(NamedTuple):
    """A gold span and the predicted entity that overlaps it. One of them is None if the other is unpaired."""

    text_index: int  # zero-based, in the dataset
    gold: Span | None
    predicted: Entity | None

    @property
    def outcome(self) -> Outcome:
        if self.predicted is None:
            return Outcome.MISSED
        if self.gold is None:
            return Outcome.SPURIOUS
        if self.gold.type != self.predicted.type:
            return Outcome.WRONG_TYPE
        return Outcome.CORRECT if self.gold == self.predicted.span else Outcome.WRONG_BOUNDARY

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted.span if self.predicted else None) if span]


def match_entities(examples: Sequence[Example], predictions: Sequence[Sequence[Entity]]) -> list[Match]:
    """Return matches that contain every gold span and every predicted entity exactly once."""
    return [
        match
        for text_index, (example, entities) in enumerate(zip(examples, predictions, strict=True))
        for match in _match_text(text_index, example.spans, entities)
    ]


def _match_text(text_index: int, gold: Sequence[Span], predicted: Sequence[Entity]) -> Iterator[Match]:
    """Pair overlapping spans greedily, preferring equal types and then the longest overlap."""
    unpaired_spans, unpaired_entities = dict.fromkeys(gold), dict.fromkeys(predicted)  # ordered sets
    pairs = sorted(_find_overlapping_pairs(gold, predicted), key=_compute_similarity, reverse=True)
    for span, entity in pairs:
        if span in unpaired_spans and entity in unpaired_entities:
            del unpaired_spans[span], unpaired_entities[entity]
            yield Match(text_index, span, entity)
    yield from (Match(text_index, span, None) for span in unpaired_spans)
    yield from (Match(text_index, None, entity) for entity in unpaired_entities)


def _find_overlapping_pairs(
    gold: Sequence[Span], predicted: Sequence[Entity]
) -> Iterator[tuple[Span, Entity]]:
    """Yield all overlapping pairs in one pass, which suffices because each input is sorted and disjoint."""
    spans, entities = iter(gold), iter(predicted)
    span, entity = next(spans, None), next(entities, None)
    while span and entity:
        if _compute_overlap_length(span, entity) > 0:
            yield span, entity
        if span.end <= entity.end:
            span = next(spans, None)
        else:
            entity = next(entities, None)


def _compute_similarity(pair: tuple[Span, Entity]) -> tuple[bool, int]:
    span, entity = pair
    return span.type == entity.type, _compute_overlap_length(span, entity)


def _compute_overlap_length(span: Span, entity: Entity) -> int:
    return min(span.end, entity.end) - max(span.start, entity.start)
