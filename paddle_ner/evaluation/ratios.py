"""Precision, recall and F1 from counts."""

from typing import NotRequired, TypedDict


class Score(TypedDict):
    """Fractions between 0 and 1. `support` is the number of gold items."""

    precision: float
    recall: float
    f1: float
    support: int
    calibration_error: NotRequired[float]  # of a verdict's probabilities


def compute_score(correct_count: int, predicted_count: int, gold_count: int) -> Score:
    return Score(
        precision=correct_count / max(predicted_count, 1),
        recall=correct_count / max(gold_count, 1),
        f1=2 * correct_count / max(predicted_count + gold_count, 1),
        support=gold_count,
    )
