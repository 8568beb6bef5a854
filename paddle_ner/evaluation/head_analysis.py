"""Error analysis of the attribute, link and verdict heads."""

from collections.abc import Sequence
from typing import NamedTuple

from paddle_ner.evaluation.error_samples import MAX_SAMPLE_COUNT
from paddle_ner.evaluation.head_scores import HeadComparison, compare_heads, score_heads
from paddle_ner.evaluation.ratios import Score
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity, Example, convert_to_example


class HeadError(NamedTuple):
    """The items of one text that are only in its labels, or only in its prediction."""

    text_index: int
    text: str
    missed: list[str]
    spurious: list[str]


class HeadAnalysis(NamedTuple):
    score: Score
    error_count: int  # of texts, including those that are not in `errors`
    errors: list[HeadError]


def analyze_heads(
    heads: HeadsSpec, examples: Sequence[Example], predictions: Sequence[Sequence[Entity]]
) -> dict[str, HeadAnalysis]:
    """Return, by name, the score and the first errors of each head that `examples` label."""

    def create_error(comparison: HeadComparison) -> HeadError:
        index, gold, predicted = comparison
        return HeadError(index, examples[index].text, sorted(gold - predicted), sorted(predicted - gold))

    scores = score_heads(heads, examples, predictions)
    predicted = list(map(convert_to_example, (example.text for example in examples), predictions))
    analyses = {}
    for name, comparisons in compare_heads(heads, examples, predicted).items():
        errors = [comparison for comparison in comparisons if comparison.gold != comparison.predicted]
        analyses[name] = HeadAnalysis(
            scores[name], len(errors), list(map(create_error, errors[:MAX_SAMPLE_COUNT]))
        )
    return analyses
