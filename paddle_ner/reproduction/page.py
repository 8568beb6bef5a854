"""Rendering of `papers.md`, which compares our scores with the published ones."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from paddle_ner.evaluation.bootstrap import compute_interval
from paddle_ner.reproduction.scores import RowScores, TableScores
from paddle_ner.reproduction.tables import PaperTable, format_run_id

PAGE_FILE = "papers.md"
RESULTS_DIRECTORY_NAME = "results"

# Identifies a generated page, including one from an earlier release, so it must not change.
_HEADER = """# The papers' tables

```sh
python tools/reproduce.py weibo-paper --seeds 42 43
```
"""
_INTRODUCTION = """\
This trains a table's runs, resumes an interrupted run and skips completed runs. It saves each run's config,
metrics and predicted spans under `docs/results/`, and regenerates this page from those files, discarding any
edits. With no table named, it only regenerates the page.
[`tables.yml`](../paddle_ner/reproduction/tables.yml) defines every run.

A run is complete if its `predictions.jsonl` exists. The page is locked until the command exits, and a
`papers.md` that the command did not generate is never replaced.

F1 is strict, and is the mean over the seeds. Intervals are 95% bootstrap intervals over texts, so they
exclude the variance between seeds. A difference is from the table's first row, on the same resamples, and is
significant if its interval excludes 0.

The public datasets are used as published, as the papers used them, and some of their scored texts are also in
their training splits. "New texts" is the F1 without those. Weibo's offsets count its tokens joined
without their position digits.
"""


def is_generated_page(path: Path) -> bool:
    """Return whether the file at `path` starts with the header that `render_papers_page` writes."""
    return path.read_text(encoding="utf-8", errors="replace").startswith(_HEADER)


def render_papers_page(sections: Mapping[str, str | None]) -> str:
    """Return the page for `sections`: by table name, the result of `render_table`, or None if not run."""
    parts = [_HEADER, _INTRODUCTION]
    if missing_names := [f"`{name}`" for name, section in sections.items() if section is None]:
        parts.append(f"These tables are defined but have not been run: {', '.join(missing_names)}.\n")
    return "\n".join([*parts, *filter(None, sections.values())])


def render_table(table: PaperTable, scores: TableScores) -> str:
    """Return the Markdown section for one table: its title, its rows and a conclusion."""
    baseline = scores.rows[0]
    description = (
        f"{table.average.title()} F1 on `{table.scored_on}`: "
        f"{scores.text_count} texts, {scores.new_text_count} of them new. {table.note}"
    )
    lines = [
        f"## {table.title}",
        "",
        description.strip(),
        "",
        "| Model | Paper | Ours | Difference | New texts | By seed |",
        "|---|--:|--:|--:|--:|---|",
        *(_render_row(row_scores, baseline) for row_scores in scores.rows),
        "",
        _describe_ranking(scores.rows) if len(scores.rows) > 1 else _describe_score(baseline),
        "",
    ]
    return "\n".join(lines)


def _render_row(scores: RowScores, baseline: RowScores) -> str:
    difference = _format_estimate(scores.f1 - baseline.f1, scores.resampled_f1 - baseline.resampled_f1, "+")
    links = (
        f"[{seed}]({RESULTS_DIRECTORY_NAME}/{format_run_id(scores.row.run_name, seed)}): {f1:.2f}"
        for seed, f1 in scores.f1_by_seed.items()
    )
    cells = [
        scores.row.label,
        f"{scores.row.paper_f1:.2f}" if scores.row.paper_f1 else "",
        _format_estimate(scores.f1, scores.resampled_f1),
        "" if scores is baseline else difference,
        f"{scores.new_text_f1:.2f}",
        ", ".join(links),
    ]
    return f"| {' | '.join(cells)} |"


def _describe_score(scores: RowScores) -> str:
    """Compare the only row of a table with the paper's F1."""
    if (paper_f1 := scores.row.paper_f1) is None:
        return "The paper has no figure for this."
    low, high = compute_interval(scores.resampled_f1)
    outcome = "is reached" if scores.f1 >= paper_f1 else f"is missed by {paper_f1 - scores.f1:.2f}"
    relation = "inside" if low <= paper_f1 <= high else "outside"
    return f"**The paper's figure {outcome}.** It lies {relation} our interval."


def _describe_ranking(rows: Sequence[RowScores]) -> str:
    """Compare the order of `rows` with the paper's, and list the significant differences from the first."""
    published_rows = [scores for scores in rows if scores.row.paper_f1]
    ranked_rows = sorted(published_rows, key=lambda scores: scores.row.paper_f1 or 0)
    is_order_reproduced = all(lower.f1 < higher.f1 for lower, higher in pairwise(ranked_rows))
    baseline, *other_rows = rows
    intervals = {
        scores.row.label: compute_interval(scores.resampled_f1 - baseline.resampled_f1)
        for scores in other_rows
    }
    labels_by_direction = {
        "above": [label for label, interval in intervals.items() if interval.low > 0],
        "below": [label for label, interval in intervals.items() if interval.high < 0],
    }
    differences = [
        f"Significantly {direction} the first row: {'; '.join(labels)}."
        for direction, labels in labels_by_direction.items()
        if labels
    ]
    order = f"**The paper's order {'holds' if is_order_reproduced else 'does not hold'}.**"
    return " ".join([order, *(differences or ["No row differs significantly from the first."])])


def _format_estimate(value: float, resamples: np.ndarray, sign: str = "") -> str:
    low, high = compute_interval(resamples)
    return f"{value:{sign}.2f} ({low:{sign}.1f} to {high:{sign}.1f})"
