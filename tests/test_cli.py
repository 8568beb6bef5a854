import io
import json
import os
import pty
import subprocess
import sys
from dataclasses import asdict

import pytest

import paddle_ner
from paddle_ner.cli import main
from tests.helpers import ROOT, get_tiny_overrides

TEXTS = ["京东买的芒果发霉了", "", "好吃😋但是\u2028苹果烂了"]


@pytest.fixture(scope="module")
def expected(trained):
    results = paddle_ner.load(trained).predict(TEXTS)
    assert results[0]
    return [
        {"text": text, "entities": list(map(asdict, entities))}
        for text, entities in zip(TEXTS, results, strict=True)
    ]


def parse_json_lines(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


def run_in_terminal(*arguments):
    controller_descriptor, terminal_descriptor = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=terminal_descriptor, stderr=terminal_descriptor, env=environment
    )
    os.close(terminal_descriptor)
    screen = b""
    try:
        while chunk := os.read(controller_descriptor, 4096):
            screen += chunk
    except OSError:  # how Linux reports that the other end is closed
        pass
    os.close(controller_descriptor)
    assert process.wait() == 0, screen
    return screen.decode()


def test_predict_prints_only_json_lines(trained, expected):
    command = [sys.executable, ROOT / "tools/predict.py", "-m", trained / "best", *TEXTS]
    process = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "gbk"}, check=True
    )
    assert parse_json_lines(process.stdout.decode()) == expected
    assert process.stderr == b""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("form", ["lines", "jsonl", "column", "stdin"])
def test_predict_reads_files(trained, expected, tmp_path, monkeypatch, encoding, form):
    key = "评论" if form == "column" else "text"
    lines = (
        TEXTS
        if form in ("lines", "stdin")
        else [json.dumps({key: text}, ensure_ascii=False) for text in TEXTS]
    )
    content = "".join(f"{line}\r\n" for line in lines).encode(encoding)
    (tmp_path / "in").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    source = [] if form == "stdin" else ["-i", str(tmp_path / "in")]
    column = ["--text-column", key] if form == "column" else []
    main(["predict", "-m", str(trained), *source, *column, "--out", str(tmp_path / "new" / "out.jsonl")])
    assert parse_json_lines((tmp_path / "new" / "out.jsonl").read_text(encoding="utf-8")) == expected


def test_lone_surrogate_round_trips_through_json(trained, tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text('{"text": "\\ud83d芒果"}', encoding="utf-8")
    main(["predict", "-m", str(trained), "-i", str(tmp_path / "in.jsonl")])
    assert parse_json_lines(capsys.readouterr().out)[0]["text"] == "\ud83d芒果"


def test_terminal_output_lists_entities_and_strips_escape_codes(trained):
    screen = run_in_terminal(ROOT / "tools/predict.py", "-m", trained, "[red]\x1b[2J，买的芒果发霉了")
    assert "FRU" in screen
    assert "[red]" in screen
    assert "\x1b[2J" not in screen


def test_terminal_training_shows_progress_bar(encoder, tmp_path):
    screen = run_in_terminal(
        ROOT / "tools/train.py", "-c", "quickstart", "-o", *get_tiny_overrides(encoder, tmp_path)
    )
    assert "━" in screen
    assert " left" in screen


def test_eval_scores_named_set_and_predict_output(trained, tmp_path, capsys):
    main(["eval", "-m", str(trained), "food-sample", "--json"])
    assert json.loads(capsys.readouterr().out) == json.loads((trained / "metrics.json").read_text())["test"]
    main(["predict", "-m", str(trained), *TEXTS, "--out", str(tmp_path / "own.jsonl")])
    main(["eval", "-m", str(trained), str(tmp_path / "own.jsonl")])
    assert ["micro", "100.00", "100.00", "100.00"] in [
        row.split()[:4] for row in capsys.readouterr().out.split("\n")
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train -c food -o train.epoch=1", "Did you mean train.epochs?"),
        ("train -c fod", "food"),
        ("predict -m nowhere 芒果", "not a model directory"),
        ("predict -m nowhere -i missing.txt", "missing.txt"),
        ("predict -m nowhere -i in.jsonl --text-column words", "'review'"),
        ("predict -m nowhere -i in.jsonl --uncertain 5", "--to"),
        ("predict -m nowhere -i in.jsonl --text-column review --out in.jsonl", "is an input"),
        ("predict -i in.jsonl --out old.xls", ".xlsx"),
        ("train -c distill", "paddle-ner distill"),
        ("distill -c food", "distill.teacher"),
        ("eval -m nowhere in.jsonl", "in.jsonl, line 1"),
    ],
)
def test_user_error_gives_status_2_and_one_message(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text('{"review": "good"}')
    with pytest.raises(SystemExit) as exit_info:
        main(arguments.split())
    output, errors = capsys.readouterr()
    assert (exit_info.value.code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
