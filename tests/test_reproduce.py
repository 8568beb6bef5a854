import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.bootstrap import resample_scores
from paddle_ner.evaluation.scores import score_spans
from paddle_ner.reproduction.evidence import EVIDENCE_LAYOUT, read_predictions
from paddle_ner.reproduction.page import render_table
from paddle_ner.reproduction.run import reproduce_tables
from paddle_ner.reproduction.scores import score_table
from paddle_ner.reproduction.tables import PaperTable, TableDefinitions
from paddle_ner.storage.outputs import open_output_directory
from tests.helpers import ROOT, get_tiny_overrides

DEFINITIONS = TableDefinitions.read()
RESULTS_DIRECTORY = ROOT / "docs/results"
# The start of the page that release 0.1.0.dev0 generated.
RELEASED_PAGE = (
    "# The papers' tables\n\n```sh\npython tools/reproduce.py weibo-paper --seeds 42 43\n```\n\nThis"
)


def read_gold_spans(source):
    return [example.spans for example in read_examples(source)]


def write_predictions(evidence_directory, predicted):
    evidence_directory.mkdir(parents=True)
    lines = (json.dumps({"label": spans}) for spans in predicted)
    (evidence_directory / "predictions.jsonl").write_text("\n".join(lines))


def patch_definitions(monkeypatch, runs, rows_by_table):
    tables = {
        name: {"title": name, "scored_on": "food-sample:test", "rows": rows}
        for name, rows in rows_by_table.items()
    }
    monkeypatch.setattr(TableDefinitions, "read", lambda: TableDefinitions(runs=runs, tables=tables))


def run_reproduce(docs_directory, *arguments):
    main(["reproduce", "--runs", str(docs_directory / "runs"), "--docs", str(docs_directory), *arguments])


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def mock_definitions(monkeypatch):
    """Two tables with one run each. Training fails the test."""
    rows_by_table = {"first": [["a", "A", None]], "second": [["b", "B", None]]}
    patch_definitions(monkeypatch, {"a": ["quickstart"], "b": ["quickstart"]}, rows_by_table)
    monkeypatch.setattr("paddle_ner.training.run.train_model", Mock(side_effect=AssertionError("trained")))


def test_every_run_is_used_valid_and_distinct():
    run_names = {row.run_name for table in DEFINITIONS.tables.values() for row in table.rows}
    assert run_names == set(DEFINITIONS.runs)
    configs = [DEFINITIONS.create_config(name, 1, Path()).replace({"output_dir": "-"}) for name in run_names]
    assert len({config.model_dump_json() for config in configs}) == len(run_names)


def test_trains_each_run_once_and_saves_matching_evidence(encoder, tmp_path, monkeypatch, capsys):
    run = ["quickstart", get_tiny_overrides(encoder, "unused"), "data.test=food-sample", "train.epochs=2"]
    rows = [["a", "CRF", 50.0], ["b", "Softmax", None]]
    patch_definitions(monkeypatch, {"a": run, "b": [*run, "model.decoder=softmax"]}, {"tiny": rows})
    (evidence_directory := tmp_path / "results/a-seed42").mkdir(parents=True)  # not yet a completed run
    (evidence_directory / "notes.txt").write_text("original")
    run_reproduce(tmp_path, "tiny")
    expected_f1 = json.loads((evidence_directory / "metrics.json").read_bytes())["test"]["micro"]["f1"]
    predicted = read_predictions(tmp_path / "results", "a")[42]
    assert score_spans(read_gold_spans("food-sample:test"), predicted)["micro"]["f1"] == expected_f1 > 0
    assert f"| CRF | 50.00 | {100 * expected_f1:.2f} (" in (tmp_path / "papers.md").read_text()
    assert (evidence_directory / "notes.txt").read_text() == "original"
    capsys.readouterr()
    run_reproduce(tmp_path, "tiny")
    assert "Running" not in capsys.readouterr().err


def test_named_table_is_bootstrapped_once(mock_definitions, tmp_path, monkeypatch, capsys):
    write_predictions(tmp_path / "results/a-seed42", read_gold_spans("food-sample:test"))
    monkeypatch.setattr("paddle_ner.reproduction.scores.resample_scores", spy := Mock(wraps=resample_scores))
    run_reproduce(tmp_path, "first")
    assert spy.call_count == 1
    section, page = capsys.readouterr().out.strip(), (tmp_path / "papers.md").read_text()
    assert "| A |  | 100.00 (100.0 to 100.0) |" in section
    assert section in page
    assert "have not been run: `second`.\n" in page


@pytest.mark.parametrize("content", ["", RELEASED_PAGE, RELEASED_PAGE.replace("\n", "\r\n")])
def test_replaces_a_generated_or_empty_page(mock_definitions, tmp_path, content):
    (tmp_path / "papers.md").write_bytes(content.encode())
    run_reproduce(tmp_path)
    assert "have not been run: `first`, `second`." in (tmp_path / "papers.md").read_text()


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("papers.md", b"# The papers' tables\n\nMy notes.", "is not a generated page"),
        ("papers.md", "论文".encode("gbk"), "is not a generated page"),
        ("results/a-seed42/config.yml", b"original", "is not part of an earlier reproduction"),
    ],
)
def test_rejects_a_foreign_file_before_training(
    mock_definitions, tmp_path, capsys, name, content, expected_message
):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        run_reproduce(tmp_path, "first")
    assert capsys.readouterr().err.endswith(
        f"{expected_message}. Choose another path with --runs or --docs.\n"
    )
    assert read_files(tmp_path) == {path: content}


def test_rejects_a_locked_evidence_directory_before_training(mock_definitions, tmp_path, capsys):
    with open_output_directory(tmp_path / "results/a-seed42", EVIDENCE_LAYOUT), pytest.raises(SystemExit):
        run_reproduce(tmp_path, "first")
    assert "Another process is writing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["third"], "There is no table third. Name one of: first, second."),
        (["first", "--seeds", "1", "-1"], "The seed -1 is outside the range 0 to 4294967295."),
        (["first", "--runs", "results"], "cannot contain both the models and the evidence"),
    ],
)
def test_rejects_invalid_arguments(
    mock_definitions, tmp_path, monkeypatch, capsys, arguments, expected_message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        run_reproduce(tmp_path, *arguments)
    assert expected_message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_committed_page_matches_the_saved_predictions(public_data, tmp_path):
    (tmp_path / "results").symlink_to(RESULTS_DIRECTORY)
    reproduce_tables([], [], tmp_path / "runs", tmp_path)
    assert (tmp_path / "papers.md").read_bytes() == (ROOT / "docs/papers.md").read_bytes()


@pytest.mark.parametrize("run_id", sorted(path.name for path in RESULTS_DIRECTORY.iterdir()))
def test_saved_evidence_matches_its_definition_and_metrics(run_id, public_data):
    evidence_directory = RESULTS_DIRECTORY / run_id
    run_name, _, seed = run_id.rpartition("-seed")
    expected_config = DEFINITIONS.create_config(run_name, int(seed), Path())
    assert load_config(str(evidence_directory / "config.yml"), [f"output_dir={run_id}"]) == expected_config
    table = next(
        table for table in DEFINITIONS.tables.values() if run_name in [row.run_name for row in table.rows]
    )
    predicted = read_predictions(RESULTS_DIRECTORY, run_name)[int(seed)]
    actual = score_spans(read_gold_spans(table.scored_on), predicted)
    expected = json.loads((evidence_directory / "metrics.json").read_bytes())[
        table.scored_on.partition(":")[2]
    ]
    assert actual[table.average] == pytest.approx(expected[table.average])


def test_new_text_f1_is_zero_for_memorized_training_texts(tmp_path, public_data):
    spans_by_text = {example.text: example.spans for example in read_examples("weibo:train")}
    predicted = [spans_by_text.get(example.text, []) for example in read_examples("weibo:test")]
    write_predictions(tmp_path / "lookup-seed1", predicted)
    table = PaperTable(title="Title", scored_on="weibo:test", rows=[("lookup", "Lookup", None)])
    section = render_table(table, score_table(table, tmp_path))
    assert "270 texts, 230 of them new" in section
    cells = next(line for line in section.splitlines() if "Lookup" in line).split("|")
    assert float(cells[3].split()[0]) > 0 == float(cells[5])


def test_row_resamples_are_averaged_over_its_own_seeds(tmp_path):
    gold = read_gold_spans("food-sample:test")
    for run_id, predicted in {"a-seed1": gold, "a-seed2": [[]] * len(gold), "b-seed1": gold}.items():
        write_predictions(tmp_path / run_id, predicted)
    table = PaperTable(title="Title", scored_on="food-sample:test", rows=[("a", "A", None), ("b", "B", None)])
    actual = [(scores.f1, set(scores.resampled_f1)) for scores in score_table(table, tmp_path).rows]
    assert actual == [(50, {50}), (100, {100})]


@pytest.mark.parametrize(
    ("rows", "expected_conclusion"),
    [
        ([("half", 50), ("all", 60)], "order holds.** Significantly above the first row: all."),
        ([("all", 50), ("half", 60)], "order does not hold.** Significantly below the first row: half."),
        ([("all", 60), ("most", 50)], "order holds.** No row differs significantly"),
        ([("half", 50), ("all", None), ("most", 60)], "order holds."),
        ([("half", 99)], "It lies outside our interval."),
        ([("most", 100)], "figure is missed by 0."),
        ([("all", 100)], "figure is reached.** It lies inside"),
        ([("all", None)], "The paper has no figure"),
    ],
)
def test_conclusion_is_derived_from_the_predictions(tmp_path, rows, expected_conclusion):
    gold = read_gold_spans("food-sample:test")
    for run_name, correct_text_count in {"all": 100, "most": 99, "half": 50}.items():
        predicted = [spans if index < correct_text_count else [] for index, spans in enumerate(gold)]
        write_predictions(tmp_path / f"{run_name}-seed1", predicted)
    table = PaperTable(
        title="Title",
        scored_on="food-sample:test",
        rows=[(run_name, run_name, paper_f1) for run_name, paper_f1 in rows],
    )
    assert expected_conclusion in render_table(table, score_table(table, tmp_path))
