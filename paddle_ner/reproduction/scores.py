"""Scores of a table's rows, computed from the saved predictions."""

from collections.abc import Sequence
from functools import cache
from itertools import compress, islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import get_duplicate_key
from paddle_ner.evaluation.bootstrap import resample_scores
from paddle_ner.evaluation.scores import score_spans
from paddle_ner.reproduction.evidence import read_predictions
from paddle_ner.reproduction.tables import PaperTable, PaperTableRow
from paddle_ner.text.spans import Span


class RowScores(NamedTuple):
    """One row's F1 scores, in percent."""

    row: PaperTableRow
    f1_by_seed: dict[int, float]
    resampled_f1: np.ndarray  # [RESAMPLE_COUNT], the mean over seeds; paired with the table's other rows
    new_text_f1: float  # the mean over seeds, on the texts that are not in the training split

    @property
    def f1(self) -> float:
        return fmean(self.f1_by_seed.values())


class TableScores(NamedTuple):
    rows: list[RowScores]
    text_count: int
    new_text_count: int  # the texts that are not in the training split


def score_table(table: PaperTable, results_directory: Path) -> TableScores | None:
    """Score every row of `table`, or return None if a row has no saved predictions."""
    predictions_by_row = [read_predictions(results_directory, row.run_name) for row in table.rows]
    if not all(predictions_by_row):
        return None
    gold, is_new = _read_gold_spans(table.scored_on)

    def compute_f1(predicted: list[list[Span]], text_mask: Sequence[bool] = (True,) * len(gold)) -> float:
        scores = score_spans(compress(gold, text_mask), compress(predicted, text_mask))
        return 100 * scores[table.average]["f1"]

    # One call for all rows and seeds, so that they share their resamples.
    systems = [predicted for by_seed in predictions_by_row for predicted in by_seed.values()]
    resampled_f1 = (100 * getattr(scores, table.average)[:, -1] for scores in resample_scores(gold, systems))
    rows = [
        RowScores(
            row,
            f1_by_seed={seed: compute_f1(predicted) for seed, predicted in by_seed.items()},
            resampled_f1=np.mean(list(islice(resampled_f1, len(by_seed))), axis=0),
            new_text_f1=fmean(compute_f1(predicted, is_new) for predicted in by_seed.values()),
        )
        for row, by_seed in zip(table.rows, predictions_by_row, strict=True)
    ]
    return TableScores(rows, len(gold), sum(is_new))


@cache
def _read_gold_spans(source: str) -> tuple[list[Sequence[Span]], list[bool]]:
    """Return each text's gold spans, and whether the text is absent from the dataset's training split."""
    training_keys = set(map(get_duplicate_key, read_examples(source.partition(":")[0], "train")))
    examples = read_examples(source)
    is_new = [get_duplicate_key(example) not in training_keys for example in examples]
    return [example.spans for example in examples], is_new
