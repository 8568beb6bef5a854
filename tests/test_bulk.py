"""`predict` from file to file. Other libraries read what it writes."""

import csv
import datetime
import json
import signal
import subprocess
import sys
import time
from dataclasses import asdict

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paddle_ner
from paddle_ner import UserError
from paddle_ner.bulk.run import tag_to_file
from paddle_ner.cli import main
from paddle_ner.data.sources import read_examples
from paddle_ner.tables.reading import open_table
from tests.test_tables import HEADER, ROWS, format_csv, write_file, write_workbook

REVIEWS = [example.text for example in read_examples("food-sample:train")]


@pytest.fixture(scope="module")
def model(exported):
    return str(exported("int8"))


def run_predict(model, source, output_path, *options):
    main(["predict", "-m", model, "-i", str(source), "--out", str(output_path), *options])
    return output_path


def read_output(path):
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.DictReader(stream))
    else:
        header, *cells = (row for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows())
        assert not any(cell.data_type == "f" for row in cells for cell in row)
        rows = [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in cells]
    return [row | {"entities": json.loads(row["entities"])} for row in rows]


@pytest.mark.parametrize("source", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("target", ["csv", "xlsx", "jsonl", "parquet"])
def test_converts_every_format_to_every_format(model, tmp_path, source, target):
    rows = [[cell.replace("\r", "") for cell in row] for row in ROWS]
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    write_file(tmp_path, format_csv([HEADER, *rows]), encoding="gb18030")
    write_workbook(tmp_path / "in.xlsx", 数据=[HEADER, *rows])
    write_file(tmp_path, "\n".join(map(json.dumps, records)), "in.jsonl")
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    actual = read_output(run_predict(model, tmp_path / f"in.{source}", tmp_path / "out" / f"out.{target}"))

    expected = paddle_ner.load(model).predict(row[1] for row in rows)
    assert [row["entities"] for row in actual] == [list(map(asdict, entities)) for entities in expected]
    if target == "csv":
        rows[3][1] = "'=1+1"
    names = ["订单号", "text" if target == "jsonl" else "评论内容", "店铺"]
    assert [[row[name] or "" for name in names] for row in actual] == rows
    assert target == "jsonl" or actual[0]["FRU"] == "苹果"
    assert [path.name for path in (tmp_path / "out").iterdir()] == [f"out.{target}"]


def test_formula_like_cells_stay_text(model, tmp_path):
    cells = ["=cmd|' /C calc'!A0", "+A1", "-2+A1", "@SUM(1)", " =1", "<r><t>x</t></r>", "-5", "+86 138", "-"]
    source = write_file(tmp_path, format_csv([["=head", "评论"], *([cell, "烂了"] for cell in cells)]))
    assert [row["=head"] for row in read_output(run_predict(model, source, tmp_path / "out.xlsx"))] == cells
    written = [row["'=head"] for row in read_output(run_predict(model, source, tmp_path / "out.csv"))]
    assert written == [f"'{cell}" for cell in cells[:5]] + cells[5:]


def test_typed_columns_keep_their_types(model, tmp_path):
    timestamp = datetime.datetime(2024, 5, 6, 7, 8, 9)
    table = pa.table(
        {
            "id": [123456789012345678],
            "at": [timestamp],
            "price": pa.array([1.5], pa.float32()),
            "text": ["烂"],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    assert (
        pq.read_table(run_predict(model, tmp_path / "in.parquet", tmp_path / "out.parquet")).select(range(4))
        == table
    )
    (row,) = read_output(run_predict(model, tmp_path / "in.parquet", tmp_path / "out.xlsx"))
    assert (row["id"], row["at"], row["price"]) == ("123456789012345678", timestamp, 1.5)


def test_keeps_late_keys_clashing_names_and_lone_surrogates(model, tmp_path):
    lines = '{"text": "烂\\ud83d", "entities": 1}\n{"text": "好", "FRU": "mine", "more": [1]}\n'
    source = write_file(tmp_path, lines, "in.jsonl")
    for suffix in ("csv", "xlsx", "parquet"):
        first, second = read_output(run_predict(model, source, tmp_path / f"out.{suffix}"))
        assert (first["text"], str(first["entities (input)"])) == ("烂\ufffd", "1")
        assert (second["FRU (input)"], second["more"]) == ("mine", "[1]")
    assert read_output(run_predict(model, source, tmp_path / "out.jsonl"))[0]["entities (input)"] == 1


def test_xlsx_rejects_long_cell_and_continues_on_next_sheet(model, tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        run_predict(model, write_file(tmp_path, "好" * 40_000, "in.txt"), tmp_path / "out.xlsx")
    assert "32,767" in capsys.readouterr().err
    assert not (tmp_path / "out.xlsx").exists()
    monkeypatch.setattr("paddle_ner.tables.spreadsheets.MAX_SHEET_ROWS", 3)
    book = openpyxl.load_workbook(
        run_predict(model, write_file(tmp_path, "a\nb\nc", "in.txt"), tmp_path / "out.xlsx")
    )
    assert [[cell.value for cell in sheet["A"]] for sheet in book] == [["text", "a", "b"], ["text", "c"]]


def test_killed_run_resumes_without_lost_or_duplicate_rows(model, tmp_path):
    source = write_file(tmp_path, format_csv([["id", "评论"], *enumerate(REVIEWS * 40)]))
    output_path, journal = tmp_path / "out.csv", tmp_path / ".out.csv.journal"
    command = [sys.executable, "-m", "paddle_ner", "predict", "-m", model, "-i", source, "--out", output_path]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") > 2):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not output_path.exists()
    with journal.open("ab") as stream:
        stream.write(b"[[[0, 2, ")  # a line truncated by the kill
    assert "Resuming after row" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert output_path.read_bytes() == run_predict(model, source, tmp_path / "reference.csv").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv", "reference.csv"]


@pytest.mark.parametrize("change", ["input", "words"])
def test_journal_of_another_job_is_discarded(model, tmp_path, monkeypatch, change):
    monkeypatch.setattr("paddle_ner.runtime.tagger.CHUNK_TEXTS", 2)
    source, output_path = write_file(tmp_path, "买的芒果\n" * 9, "in.txt"), tmp_path / "out.jsonl"

    def write_one_batch(path, table, types, batches):
        next(batches)
        raise UserError("stopped")

    with monkeypatch.context() as patch, open_table(source) as table, pytest.raises(UserError):
        patch.setattr("paddle_ner.bulk.run.write_file", write_one_batch)
        tag_to_file(paddle_ner.load(model), table, output_path, [source])
    if change == "input":
        write_file(tmp_path, "好好好好\n" * 9, "in.txt")
    with open_table(source) as table:
        tag_to_file(
            paddle_ner.load(model, words={"芒果": None} if change == "words" else None),
            table,
            output_path,
            [source],
        )
    assert [row["entities"] for row in read_output(output_path)] == [[]] * 9


@pytest.mark.parametrize("tool", ["doccano", "label-studio"])
def test_writes_least_certain_texts_for_labelling(model, tmp_path, monkeypatch, tool):
    monkeypatch.setattr("paddle_ner.runtime.tagger.CHUNK_TEXTS", 16)
    texts = [f"😋{example.text}" for example in read_examples("food-sample:dev")]
    source = write_file(tmp_path, "\n".join(["", *texts, *texts]), "in.txt")
    output_path = run_predict(model, source, tmp_path / "next.json", "--uncertain", "10", "--to", tool)
    if tool == "doccano":
        selected = [example.text for example in read_examples(str(output_path))]
    else:
        tasks = json.loads(output_path.read_bytes())
        assert all("predictions" in task and not task.get("annotations") for task in tasks)
        selected = [task["data"]["text"] for task in tasks]
    tagger = paddle_ner.load(model)
    certainties = {text: tagger.compute_certainty(next(tagger.run_network([text])))[0] for text in texts}
    assert selected == sorted(texts, key=certainties.get)[:10]
    assert certainties[selected[0]] < 0.7
