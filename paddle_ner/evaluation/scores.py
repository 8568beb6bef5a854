"""Strict entity-level scores: a prediction is correct only if its start, end and type match a gold span."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal, NotRequired, TypedDict

from paddle_ner.evaluation.head_scores import score_heads
from paddle_ner.evaluation.ratios import Score, compute_score
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity, Example, Span


class Recall(TypedDict):
    recall: float
    support: int


class Scores(TypedDict):
    """Averaged and per-type scores, with the keys that are printed as JSON and stored in `metrics.json`."""

    micro: Score
    macro: Score
    types: dict[str, Score]
    unseen: NotRequired[Recall]  # on the gold mentions that do not occur in the training data
    heads: NotRequired[dict[str, Score]]  # by name, those that the data labels


def evaluate_tagger(
    tagger: Tagger, examples: Sequence[Example], training_mentions: TrainingMentionSet | None = None
) -> Scores:
    """Tag the texts of `examples`, and score the predictions with `score_entities`."""
    predictions = tagger.predict([example.text for example in examples])
    return score_entities(examples, predictions, training_mentions, tagger.spec.heads)


def score_entities(
    examples: Sequence[Example],
    predictions: Sequence[Sequence[Entity]],
    training_mentions: TrainingMentionSet | None = None,
    heads: HeadsSpec | None = None,
) -> Scores:
    """Score one sequence of entities per example. With `training_mentions`, add recall on unseen mentions."""
    predicted = [
        [entity.span for entity in entities] for entities in filter_labelled_types(examples, predictions)
    ]
    scores = score_spans([example.spans for example in examples], predicted)
    if training_mentions:
        is_recalled = [
            span in predicted_spans
            for example, predicted_spans in zip(examples, map(set, predicted), strict=True)
            for span in example.spans
            if example.text[span.start : span.end] not in training_mentions
        ]
        unseen_count = len(is_recalled)
        scores["unseen"] = Recall(recall=sum(is_recalled) / max(unseen_count, 1), support=unseen_count)
    if heads:
        scores["heads"] = score_heads(heads, examples, predictions)
    return scores


def score_spans(gold: Iterable[Sequence[Span]], predicted: Iterable[Sequence[Span]]) -> Scores:
    """Score spans by text. As in seqeval, the macro average covers the types in `gold` or `predicted`."""
    correct_counts: Counter[str] = Counter()
    predicted_counts: Counter[str] = Counter()
    gold_counts: Counter[str] = Counter()
    for gold_spans, predicted_spans in zip(gold, predicted, strict=True):
        correct_counts.update(span.type for span in set(gold_spans) & set(predicted_spans))
        predicted_counts.update(span.type for span in predicted_spans)
        gold_counts.update(span.type for span in gold_spans)
    scores_by_type = {
        entity_type: compute_score(
            correct_counts[entity_type], predicted_counts[entity_type], gold_counts[entity_type]
        )
        for entity_type in sorted(predicted_counts | gold_counts)
    }
    micro = compute_score(correct_counts.total(), predicted_counts.total(), gold_counts.total())
    type_scores = list(scores_by_type.values()) or [micro]
    macro = Score(
        precision=fmean(score["precision"] for score in type_scores),
        recall=fmean(score["recall"] for score in type_scores),
        f1=fmean(score["f1"] for score in type_scores),
        support=gold_counts.total(),
    )
    return Scores(micro=micro, macro=macro, types=scores_by_type)


def filter_labelled_types(
    examples: Sequence[Example], predictions: Sequence[Sequence[Entity]]
) -> list[list[Entity]]:
    """Drop the predictions that cannot be judged, because their type is unlabelled in their text."""
    return [
        [
            entity
            for entity in entities
            if example.is_type_labelled(entity.type) or entity.span in example.spans
        ]
        for example, entities in zip(examples, predictions, strict=True)
    ]


def compute_overall_f1(scores: Scores, average: Literal["micro", "macro"] = "micro") -> float:
    """Return the mean of the spans' F1 and each head's. Without heads, that is the spans' F1."""
    head_scores = [score for score in scores.get("heads", {}).values() if score["support"]]
    return fmean(score["f1"] for score in (scores[average], *head_scores))
