"""Error analysis of predictions on labelled data, as plain values. `page.py` renders them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paddle_ner.evaluation.bootstrap import Intervals, bootstrap_intervals
from paddle_ner.evaluation.calibration import Calibration, compute_calibration
from paddle_ner.evaluation.error_samples import ErrorSamples, sample_errors
from paddle_ner.evaluation.head_analysis import HeadAnalysis, analyze_heads
from paddle_ner.evaluation.matching import Match, Outcome, match_entities
from paddle_ner.evaluation.scores import Scores, filter_labelled_types, score_spans
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity, Example, Span

type _SpansByText = Sequence[Sequence[Span]]


class ScoreEstimate(NamedTuple):
    """Scores with their confidence intervals."""

    scores: Scores
    intervals: Intervals


class SeenUnseenScores(NamedTuple):
    """Scores on the mentions that occur in the training data, and on those that do not."""

    seen: ScoreEstimate
    unseen: ScoreEstimate


class ConfusionMatrix(NamedTuple):
    """Counts by (gold type, predicted type), where None means no entity. Each entity is counted once."""

    counts: Counter[tuple[str | None, str | None]]
    boundary_error_counts: Counter[str]  # separate, so that the diagonal counts only correct predictions


@dataclass(frozen=True)
class ErrorAnalysis:
    """The content of the error analysis page."""

    text_count: int
    overall: ScoreEstimate
    seen_unseen: SeenUnseenScores | None  # None if the training mentions are unknown
    confusion_matrix: ConfusionMatrix
    calibration: Calibration
    errors: dict[Outcome, ErrorSamples]
    heads: dict[str, HeadAnalysis]


def analyze_errors(
    examples: Sequence[Example],
    predictions: Sequence[Sequence[Entity]],
    training_mentions: TrainingMentionSet | None = None,
    heads: HeadsSpec | None = None,
) -> ErrorAnalysis:
    """Analyze `predictions`, which has one sequence of entities for each of `examples`."""
    head_analyses = analyze_heads(heads, examples, predictions) if heads else {}
    predictions = filter_labelled_types(examples, predictions)
    gold = [example.spans for example in examples]
    predicted = [[entity.span for entity in entities] for entities in predictions]
    matches = match_entities(examples, predictions)
    matches_by_outcome: dict[Outcome, list[Match]] = {outcome: [] for outcome in Outcome}
    for match in matches:
        matches_by_outcome[match.outcome].append(match)
    del matches_by_outcome[Outcome.CORRECT]
    seen_unseen = None
    if training_mentions:
        seen_unseen = _score_seen_and_unseen(examples, gold, predicted, training_mentions)
    return ErrorAnalysis(
        text_count=len(examples),
        overall=_estimate_scores(gold, predicted),
        seen_unseen=seen_unseen,
        confusion_matrix=_compute_confusion_matrix(matches),
        calibration=compute_calibration(
            (match.predicted.score, match.outcome is Outcome.CORRECT) for match in matches if match.predicted
        ),
        errors={
            outcome: sample_errors(errors, examples, predictions)
            for outcome, errors in matches_by_outcome.items()
        },
        heads=head_analyses,
    )


def _estimate_scores(gold: _SpansByText, predicted: _SpansByText) -> ScoreEstimate:
    return ScoreEstimate(score_spans(gold, predicted), bootstrap_intervals(gold, predicted))


def _score_seen_and_unseen(
    examples: Sequence[Example],
    gold: _SpansByText,
    predicted: _SpansByText,
    training_mentions: TrainingMentionSet,
) -> SeenUnseenScores:
    """Partition gold and predicted spans alike by their own mention, and score each partition."""

    def filter_spans(spans_by_text: _SpansByText, is_seen: bool) -> _SpansByText:
        return [
            [span for span in spans if (example.text[span.start : span.end] in training_mentions) == is_seen]
            for example, spans in zip(examples, spans_by_text, strict=True)
        ]

    def score_partition(is_seen: bool) -> ScoreEstimate:
        return _estimate_scores(filter_spans(gold, is_seen), filter_spans(predicted, is_seen))

    return SeenUnseenScores(seen=score_partition(is_seen=True), unseen=score_partition(is_seen=False))


def _compute_confusion_matrix(matches: Sequence[Match]) -> ConfusionMatrix:
    matrix = ConfusionMatrix(Counter(), Counter())
    for match in matches:
        gold_type, predicted_type = (span.type if span else None for span in (match.gold, match.predicted))
        if match.outcome is Outcome.WRONG_BOUNDARY:
            matrix.boundary_error_counts[match.spans[0].type] += 1
        else:
            matrix.counts[gold_type, predicted_type] += 1
    return matrix
