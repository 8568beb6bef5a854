"""The registry of named datasets."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from paddle_ner.data.public_files import PUBLIC_FILES
from paddle_ner.data.reading import parse_conll, parse_jsonl
from paddle_ner.data.review_sets import (
    FOOD_DIRECTORY,
    FRUIT_TYPES,
    LABEL_FILE_PREFIXES,
    MEALS_DIRECTORY,
    read_food_reviews,
    read_hazard_reviews,
    read_o2o_verdicts,
)
from paddle_ner.data.splits import SPLITS
from paddle_ner.errors import UserError
from paddle_ner.text.spans import Example


def _read_fictional_fruit(name: str, split: str) -> list[Example]:
    path = FOOD_DIRECTORY / name.removeprefix("food-") / f"{split}.jsonl"
    examples = parse_jsonl(path.read_text(encoding="utf-8"), path, "codepoints")
    return [replace(example, labelled_types=FRUIT_TYPES) for example in examples]


def _read_fictional_cases(name: str, split: str) -> list[Example]:
    path = MEALS_DIRECTORY / "cases" / f"{split}.jsonl"
    return parse_jsonl(path.read_text(encoding="utf-8"), path, "codepoints")


def _read_public_conll(name: str, split: str) -> list[Example]:
    path = PUBLIC_FILES[f"{name}:{split}"].fetch_file()
    return parse_conll(path.read_text(encoding="utf-8"), path.name)


class DatasetSpec(NamedTuple):
    reader: Callable[[str, str], list[Example]]  # called with the dataset's name and a split
    splits: tuple[str, ...] = SPLITS


DATASETS = {
    "food-reviews": DatasetSpec(read_food_reviews),
    "food-sample": DatasetSpec(_read_fictional_fruit),
    "food-posts": DatasetSpec(_read_fictional_fruit),
    **dict.fromkeys(LABEL_FILE_PREFIXES, DatasetSpec(read_hazard_reviews)),
    "o2o-safety": DatasetSpec(read_o2o_verdicts),
    "food-cases": DatasetSpec(_read_fictional_cases),
    "weibo": DatasetSpec(_read_public_conll),
    "multiconer2-zh": DatasetSpec(_read_public_conll, ("train", "dev")),
}


def read_named_dataset(name: str, split: str) -> list[Example]:
    reader, splits = DATASETS[name]
    if split not in splits:
        choices = " or ".join(f"{name}:{available}" for available in splits)
        raise UserError(f"{name} has no {split} split. Use {choices}.")
    return reader(name, split)
