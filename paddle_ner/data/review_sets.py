"""The named datasets of real reviews. The package holds their labels and row numbers, but no text."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddle_ner.data.public_files import PUBLIC_FILES
from paddle_ner.data.splits import SPLITS
from paddle_ner.text.spans import Example, Span

if TYPE_CHECKING:
    import pandas as pd

FOOD_DIRECTORY = Path(__file__).parent / "food"
MEALS_DIRECTORY = Path(__file__).parent / "meals"
FRUIT_TYPES = frozenset({"ECP", "FRU", "MER", "SIG", "SYM"})  # of the datasets that do not label FOOD
LABEL_FILE_PREFIXES = {"meal-reviews": "meals", "grocery-reviews": "groceries", "fruit-reviews": "fruit"}

_CORPUS_FILE, _O2O_FILE = "online_shopping_10_cats.zip", "o2o-train.csv"
_VERDICT = "risk"
# Corpus categories. Tablets and phones are excluded, because their 苹果 is a brand.
_CORPUS_POOLS = {
    "food-reviews": ["水果"],
    "fruit-reviews": ["水果"],
    "shop-reviews": ["蒙牛", "洗发水", "衣服"],
}
UNLABELLED_DATASETS = (*_CORPUS_POOLS, "meal-reviews")


def read_corpus() -> "pd.DataFrame":
    """Return all shop reviews, with the columns `review`, `cat` (category) and `label` (sentiment)."""
    return _read_csv("reviews")


def read_food_reviews(name: str, split: str) -> list[Example]:
    """Return the fruit reviews with the food paper's five types."""
    reviews = _read_texts(_CORPUS_FILE)
    return [
        Example(_get_labelled_text(reviews, record), _parse_spans(record), labelled_types=FRUIT_TYPES)
        for record in _read_records(FOOD_DIRECTORY / "labels" / f"{split}.jsonl")
    ]


def read_hazard_reviews(name: str, split: str) -> list[Example]:
    """Return reviews with spans, hazard classes, links, `elsewhere` and the verdict that those imply."""
    records = _read_hazard_records(name, split)
    texts = {file_name: _read_texts(file_name) for file_name in {record["file"] for record in records}}
    examples = []
    for record in records:
        hazards = {
            hazard.pop("span"): hazard | {"about": tuple(hazard["about"])} for hazard in record["hazards"]
        }
        has_risk = any(not hazard["elsewhere"] for hazard in hazards.values())
        examples.append(
            Example(
                _get_labelled_text(texts[record["file"]], record),
                _parse_spans(record),
                tuple(hazards.get(index, {}) for index in range(len(record["label"]))),
                # People's verdicts on the O2O reviews are in o2o-safety, and are not contradicted here.
                {} if record["file"] == _O2O_FILE else {_VERDICT: float(has_risk)},
            )
        )
    return examples


def read_o2o_verdicts(name: str, split: str) -> list[Example]:
    """Return reviews with people's food-safety verdicts, and no span labels."""
    rows = _read_o2o_table().iloc[_read_o2o_split()[split]]
    return [
        Example(text, verdicts={_VERDICT: float(label)}, labelled_types=frozenset())
        for text, label in zip(rows["comment"], rows["label"], strict=True)
    ]


def read_unlabelled_reviews(name: str) -> list[str]:
    """Return the pool `name`, without span-labelled, dev, test and reserved reviews or their duplicates."""
    corpus = read_corpus()
    excluded_rows = json.loads((FOOD_DIRECTORY / "reserved_rows.json").read_bytes())
    for split in SPLITS:
        excluded_rows += [
            record["row"] for record in _read_records(FOOD_DIRECTORY / "labels" / f"{split}.jsonl")
        ]
    excluded = set(corpus["review"][excluded_rows].str.strip())
    if name in LABEL_FILE_PREFIXES:  # the other pools must not change, because stored runs hash them
        excluded.update(text.strip() for text in _iterate_excluded_meal_texts())
    texts = corpus["review"][corpus["cat"].isin(_CORPUS_POOLS.get(name, ["蒙牛"]))].tolist()
    if name == "meal-reviews":
        texts += [
            text for file in (_O2O_FILE, "o2o-test_new.csv", "waimai_10k.csv") for text in _read_texts(file)
        ]
    return [text for text in texts if text.strip() not in excluded]


def _iterate_excluded_meal_texts() -> Iterator[str]:
    o2o_texts, o2o_split = _read_texts(_O2O_FILE), _read_o2o_split()
    yield from (o2o_texts[row] for split in ("dev", "test", "reserved") for row in o2o_split[split])
    records = [
        record
        for name in LABEL_FILE_PREFIXES
        for split in SPLITS
        for record in _read_hazard_records(name, split)
    ]
    texts = {file_name: _read_texts(file_name) for file_name in {record["file"] for record in records}}
    yield from (texts[record["file"]][record["row"]] for record in records)


def _read_texts(file_name: str) -> list[str]:
    """Return the review in each data row of a public file."""
    if file_name == _CORPUS_FILE:
        return read_corpus()["review"].tolist()
    if file_name == _O2O_FILE:
        return _read_o2o_table()["comment"].tolist()
    if file_name.endswith(".json"):
        return [record["comment_text"] for record in _read_records(PUBLIC_FILES[file_name].fetch_file())]
    column = {"o2o-test_new.csv": "comment", "waimai_10k.csv": "review"}.get(file_name, "reviewbody")
    return _read_csv(file_name)[column].tolist()


def _read_csv(key: str, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(PUBLIC_FILES[key].fetch_file(), dtype=str, keep_default_na=False, **options)


def _read_o2o_table() -> "pd.DataFrame":
    return _read_csv(_O2O_FILE, sep="\t", quoting=csv.QUOTE_NONE)


def _read_o2o_split() -> dict[str, list[int]]:
    return json.loads((MEALS_DIRECTORY / "o2o_split.json").read_bytes())


def _read_hazard_records(name: str, split: str) -> list[dict[str, Any]]:
    return _read_records(MEALS_DIRECTORY / "labels" / f"{LABEL_FILE_PREFIXES[name]}-{split}.jsonl")


def _read_records(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def _get_labelled_text(texts: list[str], record: dict[str, Any]) -> str:
    text = texts[record["row"]]
    if len(text) != record["length"]:
        raise RuntimeError(f"Row {record['row']} of the corpus is not the review that was labelled.")
    return text


def _parse_spans(record: dict[str, Any]) -> tuple[Span, ...]:
    return tuple(Span(*span) for span in record["label"])
