"""Entity counts and diagnostics for labelled data, as `check` reports them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.data import quality
from paddle_ner.data.diagnostics import Diagnostic, DiagnosticCollector, DiagnosticType
from paddle_ner.data.records import LocatedExample
from paddle_ner.data.registry import DATASETS
from paddle_ner.data.sources import read_dataset
from paddle_ner.data.splits import SPLITS, check_splits
from paddle_ner.errors import UserError
from paddle_ner.text.vocabulary import Vocabulary

_SPLIT_PATTERNS = {"train": "train(ing)?", "dev": "dev|e?val|valid(ation)?", "test": "test(ing)?"}

UNREADABLE = DiagnosticType(
    "unreadable", "Data that cannot be read", "Its other checks were skipped. Fix it and rerun.", fatal=True
)


class DatasetCounts(NamedTuple):
    source: str
    format: str
    split: str
    text_count: int
    entity_counts: dict[str, int]  # by entity type


class CheckResult(NamedTuple):
    counts: list[DatasetCounts]
    diagnostics: list[Diagnostic]


def check_data(
    sources: Sequence[str], vocabulary: Vocabulary, offsets: OffsetUnit = "auto", format: DataFormat = "auto"
) -> CheckResult:
    """Run every check on `sources`. A named dataset without a split expands to all of its splits."""
    diagnostics = DiagnosticCollector()
    counts = []
    splits: dict[str, list[LocatedExample]] = {split: [] for split in SPLITS}
    for source, split in _assign_splits([part for name in sources for part in _expand_source(name)]):
        try:
            dataset = read_dataset(source, split, offsets, format, diagnostics)
        except (UserError, OSError) as error:
            code = error.code if isinstance(error, UserError) else None
            diagnostics.add_case(UNREADABLE._replace(code=code), str(error))
            continue
        splits[split] += dataset.located_examples
        examples = dataset.examples
        entity_counts = Counter(sorted(span.type for example in examples for span in example.spans))
        counts.append(DatasetCounts(source, dataset.format, split, len(examples), dict(entity_counts)))
    if splits["train"]:
        check_splits(splits, diagnostics)
    _check_quality(splits, vocabulary, diagnostics)
    return CheckResult(counts, list(diagnostics))


def _check_quality(
    splits: dict[str, list[LocatedExample]], vocabulary: Vocabulary, diagnostics: DiagnosticCollector
) -> None:
    for examples in splits.values():
        quality.check_duplicates(examples, diagnostics)
    all_examples = [example for examples in splits.values() for example in examples]
    quality.check_type_conflicts(all_examples, diagnostics)
    quality.check_unlabelled_mentions(all_examples, diagnostics)
    quality.check_span_whitespace(all_examples, diagnostics)
    quality.check_entity_counts(splits["train"], diagnostics)
    quality.check_unknown_characters(all_examples, vocabulary, diagnostics)


def _expand_source(source: str) -> list[str]:
    return [f"{source}:{split}" for split in DATASETS[source].splits] if source in DATASETS else [source]


def _assign_splits(sources: list[str]) -> list[tuple[str, str]]:
    """Pair every source with the split in its name, or else with the first unassigned split."""
    named_splits = list(map(_parse_split_name, sources))
    unassigned = (split for split in SPLITS if split not in named_splits)
    splits = [split or next(unassigned, "test") for split in named_splits]
    if "train" not in splits:  # the other splits are compared with the training split, so it must exist
        splits[0] = "train"
    return list(zip(sources, splits, strict=True))


def _parse_split_name(source: str) -> str | None:
    words = re.findall("[a-z]+", Path(source).name.lower())
    for split, pattern in _SPLIT_PATTERNS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return split
    return None
