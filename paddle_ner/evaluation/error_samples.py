"""Selection of a bounded number of errors for display, each in an excerpt of bounded length."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from operator import attrgetter
from typing import NamedTuple

from paddle_ner.evaluation.matching import Match
from paddle_ner.text.spans import Entity, Example, Span

MAX_SAMPLE_COUNT = 200  # per error category
CONTEXT_CHARACTERS = 30
MAX_EXCERPT_RADIUS = 100  # in characters; a span can be as long as its text


class Excerpt(NamedTuple):
    """`text[start:end]` contains the error. `gold` and `predicted` are all spans that overlap that range."""

    match: Match
    text: str
    start: int
    end: int
    gold: Sequence[Span]
    predicted: Sequence[Span]


class ErrorGroup(NamedTuple):
    """Errors with the same mentions and entity types. `excerpts` has the sampled ones."""

    error_count: int
    excerpts: list[Excerpt]


class ErrorSamples(NamedTuple):
    """The sampled errors of one category. `error_count` includes those that were not sampled."""

    error_count: int
    groups: list[ErrorGroup]

    @property
    def omitted_count(self) -> int:
        return self.error_count - sum(len(group.excerpts) for group in self.groups)


def sample_errors(
    errors: Sequence[Match], examples: Sequence[Example], predictions: Sequence[Sequence[Entity]]
) -> ErrorSamples:
    """Sample round-robin from groups of identical errors, ordered by frequency and then by score."""
    groups = sorted(_group_errors(errors, examples), key=_compute_priority, reverse=True)[:MAX_SAMPLE_COUNT]
    candidates = (
        (round_index, group_index)
        for group_index, group in enumerate(groups)
        for round_index in range(len(group))
    )
    sample_counts = Counter(group_index for _, group_index in nsmallest(MAX_SAMPLE_COUNT, candidates))
    sampled_groups = []
    for group_index, group in enumerate(groups):
        excerpts = [
            _create_excerpt(error, examples[error.text_index], predictions[error.text_index])
            for error in group[: sample_counts[group_index]]
        ]
        sampled_groups.append(ErrorGroup(len(group), excerpts))
    return ErrorSamples(len(errors), sampled_groups)


def _group_errors(errors: Sequence[Match], examples: Sequence[Example]) -> Iterable[list[Match]]:
    groups = defaultdict(list)
    for error in errors:
        text = examples[error.text_index].text
        groups[tuple((text[span.start : span.end], span.type) for span in error.spans)].append(error)
    return groups.values()


def _compute_priority(group: list[Match]) -> tuple[int, float]:
    return len(group), max(error.predicted.score if error.predicted else 0 for error in group)


def _create_excerpt(error: Match, example: Example, entities: Sequence[Entity]) -> Excerpt:
    starts, ends, _ = zip(*error.spans, strict=True)
    overlap_start = max(starts)  # an offset inside both the gold and the predicted span
    start = max(min(starts) - CONTEXT_CHARACTERS, overlap_start - MAX_EXCERPT_RADIUS, 0)
    end = min(max(ends) + CONTEXT_CHARACTERS, overlap_start + MAX_EXCERPT_RADIUS, len(example.text))
    gold = _select_spans_in_range(example.spans, start, end)
    predicted = [entity.span for entity in _select_spans_in_range(entities, start, end)]
    return Excerpt(error, example.text, start, end, gold, predicted)


def _select_spans_in_range[T: (Span, Entity)](spans: Sequence[T], start: int, end: int) -> Sequence[T]:
    """Return those of the sorted, disjoint `spans` that overlap the range [start, end)."""
    first_index = bisect_right(spans, start, key=attrgetter("end"))
    return spans[first_index : bisect_left(spans, end, key=attrgetter("start"))]
