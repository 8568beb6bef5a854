"""The table of scores that `train` and `eval` print."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paddle_ner.evaluation.scores import Scores


def print_scores(scores: Scores, title: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right") for name in ("precision", "recall", "F1", "entities"))
    table = Table(title, *columns, box=box.SIMPLE_HEAD)
    averages = ("micro", scores["micro"]), ("macro", scores["macro"])
    head_rows = ((f"head: {name}", row) for name, row in scores.get("heads", {}).items())
    for name, row in [*scores["types"].items(), *averages, *head_rows]:
        percentages = (f"{100 * value:.2f}" for value in (row["precision"], row["recall"], row["f1"]))
        table.add_row(name, *percentages, str(row["support"]))
    if (unseen := scores.get("unseen")) and unseen["support"]:
        table.add_row("unseen in training", "", f"{100 * unseen['recall']:.2f}", "", str(unseen["support"]))
    Console(markup=False, emoji=False).print(table)
