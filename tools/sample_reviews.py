"""Write a fictional spreadsheet to try `paddle-ner report` on: python tools/sample_reviews.py reviews.csv

The texts are the bundled fictional ones. The stores and dates are synthetic, with three injected problems.
"""

import filecmp
import random
import shutil
import sys
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from paddle_ner.data.sources import read_examples
from paddle_ner.errors import UserError
from paddle_ner.storage.outputs import open_output_file
from paddle_ner.tables.spreadsheets import CsvWriter
from paddle_ner.text.spans import Example

STORE_SIZES = {
    "青禾坞果园": 700, "野渡头果铺": 450, "鹿角湾果业": 400, "云岫塘果园": 300, "麦浪果仓": 240,
    "晚渡农庄": 120, "石磨岭果仓": 90, "柳湾渡鲜果": 60, "蜜罐子果品": 40,
}  # fmt: skip
LAST_DAY, DAY_COUNT = date(2024, 6, 30), 112
# By store: a character of the hazard mention, the review count, and the number of most recent days.
INJECTED_PROBLEMS = {
    "晚渡农庄": ("霉", 20, DAY_COUNT),
    "柳湾渡鲜果": ("虫", 9, DAY_COUNT),
    "野渡头果铺": ("药", 12, 7),
}


def join_mentions(example: Example, entity_type: str) -> str:
    return "".join(example.text[span.start : span.end] for span in example.spans if span.type == entity_type)


def generate_rows() -> list[tuple[date, str, str]]:
    """Return `(date, store, text)` rows, sorted and deterministic."""
    rng = random.Random(1)
    examples = read_examples("food-sample:train") + read_examples("food-posts:train")
    examples = [example for example in examples if sum(span.type == "MER" for span in example.spans) < 2]
    illness = [example for example in examples if join_mentions(example, "SYM")]
    others = [example for example in examples if not join_mentions(example, "SYM")]
    clean = [example for example in others if not join_mentions(example, "SIG")]
    hazards = [example for example in others if join_mentions(example, "SIG")]
    rows = []
    for store, size in STORE_SIZES.items():
        baseline = (
            rng.sample(clean, size) + rng.sample(hazards, size // 10) + rng.sample(illness, size // 300)
        )
        keyword, review_count, recent_day_count = INJECTED_PROBLEMS.get(store, ("", 0, 0))
        candidates = [example for example in hazards if keyword in join_mentions(example, "SIG")]
        injected = rng.sample(candidates, review_count)
        for group, day_count in ((baseline, DAY_COUNT), (injected, recent_day_count)):
            for example in group:
                text = example.text.replace(join_mentions(example, "MER") or store, store)
                rows.append((LAST_DAY - timedelta(days=rng.randrange(day_count)), store, text))
    return sorted(rows)


def write_sample(path: Path) -> None:
    """Write the sample to `path`. An existing file is replaced only if its content is identical."""
    with TemporaryDirectory() as directory:
        sample_path = Path(directory, "sample.csv")
        with closing(CsvWriter(sample_path, ["日期", "店铺", "评论"])) as writer:
            writer.write(generate_rows())
        is_identical = partial(filecmp.cmp, sample_path, shallow=False)
        with (
            open_output_file(path, [], is_replaceable=is_identical) as output,
            output.write() as temporary_path,
        ):
            shutil.copyfile(sample_path, temporary_path)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].endswith(".csv"):
        sys.exit(__doc__)
    try:
        write_sample(Path(sys.argv[1]))
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
