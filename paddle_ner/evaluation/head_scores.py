"""Scores of the attribute, link and verdict heads. They are end to end, so span errors count too."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from paddle_ner.evaluation.calibration import compute_calibration
from paddle_ner.evaluation.ratios import Score, compute_score
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Entity, Example, convert_to_example

VERDICT_THRESHOLD = 0.5


class HeadComparison(NamedTuple):
    """One text's gold and predicted items for one head. Each item is a readable string."""

    text_index: int
    gold: frozenset[str]
    predicted: frozenset[str]


def score_heads(
    heads: HeadsSpec, examples: Sequence[Example], predictions: Sequence[Sequence[Entity]]
) -> dict[str, Score]:
    """Score each head that `examples` label. A verdict's score also has its `calibration_error`."""
    predicted = list(map(convert_to_example, (example.text for example in examples), predictions))
    scores = {
        name: _score_comparisons(items) for name, items in compare_heads(heads, examples, predicted).items()
    }
    for name in filter(scores.__contains__, heads.verdict_names):
        calibration = compute_calibration(
            (prediction.verdicts[name], example.verdicts[name] >= VERDICT_THRESHOLD)
            for example, prediction in zip(examples, predicted, strict=True)
            if name in example.verdicts
        )
        scores[name]["calibration_error"] = calibration.expected_error
    return scores


def compare_heads(
    heads: HeadsSpec, examples: Sequence[Example], predicted: Sequence[Example]
) -> dict[str, list[HeadComparison]]:
    """Return, by head name, a comparison for each text that labels the head. Unlabelled heads are omitted."""
    category_names = [head.name for head in heads.attributes if not head.is_boolean]
    span_heads = [(head.name, list(head.values_by_type), _list_attribute_items) for head in heads.attributes]
    span_heads += [
        (head.name, head.source_types, partial(_list_link_items, category_names=category_names))
        for head in heads.links
    ]
    comparisons = {}
    for name, types, list_items in span_heads:
        if any(name in attributes for example in examples for attributes in example.span_attributes):
            comparisons[name] = [
                HeadComparison(
                    index, frozenset(list_items(example, name)), frozenset(list_items(prediction, name))
                )
                for index, (example, prediction) in enumerate(zip(examples, predicted, strict=True))
                if _is_labelled(example, name, types)
            ]
    for name in heads.verdict_names:
        comparisons[name] = [
            HeadComparison(index, _list_verdict_items(example, name), _list_verdict_items(prediction, name))
            for index, (example, prediction) in enumerate(zip(examples, predicted, strict=True))
            if name in example.verdicts
        ]
    return {name: items for name, items in comparisons.items() if items}


def _is_labelled(example: Example, name: str, types: Sequence[str]) -> bool:
    """Return whether all spans of `types` are known, and each has a value for `name`."""
    pairs = zip(example.spans, example.get_span_attributes(), strict=True)
    return all(map(example.is_type_labelled, types)) and all(
        name in attributes for span, attributes in pairs if span.type in types
    )


def _list_attribute_items(example: Example, name: str) -> Iterator[str]:
    """Yield the text's categories, or for a boolean the spans for which it is true."""
    for span, attributes in zip(example.spans, example.get_span_attributes(), strict=True):
        if isinstance(value := attributes.get(name), str):
            yield value
        elif value:
            yield f"{example.text[span.start : span.end]} ({span.start}:{span.end})"


def _list_link_items(example: Example, name: str, category_names: Sequence[str]) -> Iterator[str]:
    """Yield each link as its source's categories, or else its mention, and its target's mention."""
    mentions = [example.text[start:end] for start, end, _ in example.spans]
    for mention, attributes in zip(mentions, example.get_span_attributes(), strict=True):
        source = "/".join(str(attributes[key]) for key in category_names if key in attributes) or mention
        if isinstance(targets := attributes.get(name), tuple):
            yield from (f"{source} → {mentions[index]}" for index in targets)


def _list_verdict_items(example: Example, name: str) -> frozenset[str]:
    return frozenset([name] if example.verdicts[name] >= VERDICT_THRESHOLD else [])


def _score_comparisons(comparisons: Iterable[HeadComparison]) -> Score:
    counts = [(len(gold & predicted), len(predicted), len(gold)) for _, gold, predicted in comparisons]
    return compute_score(*map(sum, zip(*counts, strict=True)))
