"""The train, dev and test examples of a run, validated before training starts."""

import logging
import random
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from paddle_ner.data.diagnostics import DiagnosticCollector, DiagnosticType, format_excerpt
from paddle_ner.data.records import LocatedExample, number_examples
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.text.spans import Example

logger = logging.getLogger(__name__)

HOLDOUT_FRACTION = 0.1
SPLITS = ("train", "dev", "test")

NO_ENTITIES = DiagnosticType(
    "no-entities", "Training data with no entities", "Check that it is the labelled file.", fatal=True
)
RESPELT_TYPE = DiagnosticType(
    "respelt-type",
    "Types that differ only in case, width or a full stop",
    "They would be scored as different types. Use one spelling.",
    fatal=True,
)
FOREIGN_DEV = DiagnosticType(
    "foreign-dev",
    "A dev set with none of the entity types of the training data",
    "Use a dev file with the same types.",
    fatal=True,
    code=ErrorCode.DEV_TYPES_MISMATCH,
)
FOREIGN_TEST = DiagnosticType(
    "foreign-test",
    "A test set with none of the entity types of the training data",
    "It will not be scored. Use a test file with the same types.",
)
UNTRAINED_TYPE = DiagnosticType(
    "untrained-type",
    "Types that the training data lacks",
    "The model cannot predict these types. Add training texts that contain them.",
)
LEAK = DiagnosticType(
    "leak", "Texts that leak between splits", "They inflate the scores. Keep every text in one split."
)


@dataclass(frozen=True)
class Splits:
    """Run manifests store a hash of this class's repr, so its name and field names must not change."""

    train: list[Example]
    dev: list[Example]
    test: list[Example]


def get_entity_types(examples: Iterable[Example]) -> list[str]:
    return sorted({span.type for example in examples for span in example.spans})


def get_duplicate_key(example: Example) -> str:
    """Return a key that is equal for duplicate examples."""
    return example.text.strip()


def make_splits(train: list[Example], dev: list[Example], test: list[Example], seed: int) -> Splits:
    """Hold out a dev set if `dev` is empty, and reject data on which F1 could only be 0."""
    if not dev and get_entity_types(train):
        train, dev = _hold_out_dev_set(train, seed)
        logger.info("data.dev is not set, so %d training texts are held out as the dev set.", len(dev))
    diagnostics = DiagnosticCollector()
    splits = {
        split: number_examples(f"data.{split}", examples)
        for split, examples in zip(SPLITS, (train, dev, test), strict=True)
    }
    check_splits(splits, diagnostics)
    diagnostics.raise_if_fatal()
    is_test_foreign = any(diagnostic.type == FOREIGN_TEST for diagnostic in diagnostics)
    return Splits(train, dev, [] if is_test_foreign else test)


def check_splits(splits: dict[str, list[LocatedExample]], diagnostics: DiagnosticCollector) -> None:
    """Run the cross-split checks that `train` and `check` have in common. Any split may be empty."""
    types = {split: _locate_entity_types(splits[split]) for split in SPLITS}
    _check_type_spelling(types["test"] | types["dev"] | types["train"], diagnostics)
    _check_leaks(splits, diagnostics)
    if not types["train"]:
        location = splits["train"][0].location if splits["train"] else "data.train"
        diagnostics.add_case(NO_ENTITIES, f"from {location} on, every tag is O")
        return
    for split, mismatch in (("dev", FOREIGN_DEV), ("test", FOREIGN_TEST)):
        has_verdicts = any(example.verdicts for _, example in splits[split])
        if splits[split] and not has_verdicts and not types[split].keys() & types["train"].keys():
            actual, expected = (", ".join(types[name]) or "no entities" for name in (split, "train"))
            case = f"from {splits[split][0].location} on: {actual}, where training has {expected}"
            diagnostics.add_case(mismatch, case)
            continue
        for entity_type in sorted(types[split].keys() - types["train"].keys()):
            diagnostics.add_case(UNTRAINED_TYPE, f"{types[split][entity_type]}: {entity_type}")


def _locate_entity_types(examples: list[LocatedExample]) -> dict[str, str]:
    """Return the location of the first span of every entity type."""
    locations = {span.type: location for location, example in reversed(examples) for span in example.spans}
    return dict(sorted(locations.items()))


def _check_type_spelling(locations: dict[str, str], diagnostics: DiagnosticCollector) -> None:
    spellings: dict[str, str] = {}
    for entity_type in sorted(locations):
        normalized = unicodedata.normalize("NFKC", entity_type).casefold().rstrip(".。")
        if (other := spellings.setdefault(normalized, entity_type)) != entity_type:
            case = f"both {other} and {entity_type} ({locations[other]}; {locations[entity_type]})"
            diagnostics.add_case(RESPELT_TYPE, case)


def _check_leaks(splits: dict[str, list[LocatedExample]], diagnostics: DiagnosticCollector) -> None:
    locations: dict[str, str] = {}  # of the texts in the preceding splits
    for split in SPLITS:
        for location, example in splits[split]:
            if other := locations.get(get_duplicate_key(example)):
                diagnostics.add_case(LEAK, f"{location}: {format_excerpt(example.text)} is also at {other}")
        locations = {get_duplicate_key(example): location for location, example in splits[split]} | locations


def _hold_out_dev_set(examples: list[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Return `(train, dev)`. Duplicates stay in one split, and both splits contain entities."""
    labelled_keys = {get_duplicate_key(example) for example in examples if example.spans}
    empty_keys = set(map(get_duplicate_key, examples)) - labelled_keys
    if len(labelled_keys) < 2:
        raise UserError("data.train has too few labelled texts to hold out a dev set. Set data.dev.")
    rng = random.Random(seed)
    dev_keys = set(rng.sample(sorted(labelled_keys), max(1, round(len(labelled_keys) * HOLDOUT_FRACTION))))
    dev_keys |= set(rng.sample(sorted(empty_keys), round(len(empty_keys) * HOLDOUT_FRACTION)))
    train = [example for example in examples if get_duplicate_key(example) not in dev_keys]
    dev = [example for example in examples if get_duplicate_key(example) in dev_keys]
    return train, dev
