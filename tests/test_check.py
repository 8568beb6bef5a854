"""`check`, and the same checks at the start of `train`."""

import json

import pytest

from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.cli.remedies import append_remedy
from paddle_ner.config.schema import ModelConfig
from paddle_ner.data.checks import check_data
from paddle_ner.data.sources import read_examples
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.text.vocabulary import Vocabulary
from paddle_ner.training.inputs import resolve_inputs
from tests.helpers import create_small_spec, create_tiny_config

VOCABULARY = Vocabulary(0, 1, 2, 3, dict.fromkeys("苹芒果手机很好烂了0123456789", 4))
VALID_ROWS = [(f"芒果{number}", [0, 2, "FRU"]) for number in range(50)]


@pytest.fixture
def write_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_file(name, *rows):
        records = (json.dumps({"text": text, "label": spans}) for text, *spans in rows)
        (tmp_path / name).write_text("\n".join(records))
        return name

    return write_file


@pytest.fixture
def model_directory(tmp_path):
    (tmp_path / "weights.safetensors").touch()
    spec = ModelSpec(
        model=ModelConfig(), types=["FRU"], architecture=create_small_spec(), vocabulary=VOCABULARY
    )
    spec.write(tmp_path)
    return str(tmp_path)


def collect_cases(*sources):
    return {
        diagnostic.type.name: diagnostic.cases for diagnostic in check_data(sources, VOCABULARY).diagnostics
    }


def test_counts_clean_data_without_diagnostics(write_rows):
    result = check_data(
        [write_rows("a", *VALID_ROWS, ["很好"]), write_rows("b", ("苹果", [0, 2, "FRU"]))], VOCABULARY
    )
    assert result.counts == [("a", "jsonl", "train", 51, {"FRU": 50}), ("b", "jsonl", "dev", 1, {"FRU": 1})]
    assert result.diagnostics == []


@pytest.mark.parametrize(
    ("row", "name", "case"),
    [
        (VALID_ROWS[1], "duplicate", "a, line 51: '芒果1' repeats a, line 2"),
        ((" 芒果1", [1, 3, "FRU"]), "duplicate", "a, line 51: ' 芒果1' repeats a, line 2"),
        (("芒果1", [0, 3, "FRU"]), "conflicting-duplicate", "a, line 51: '芒果1' repeats a, line 2"),
        (("芒果", [0, 2, "X"]), "conflicting-types", "'芒果' is FRU ×50 (a, line 1) and X ×1 (a, line 51)"),
        (["好芒果"], "sometimes-unlabelled", "'芒果' is labelled ×50 and unlabelled ×1 (a, line 51)"),
        (("苹果\u3000好", [0, 3, "FRU"]), "edge-space", "a, line 51: '苹果\\u3000' as FRU"),
        (("烂了", [0, 1, "SIG"]), "rare-type", "SIG ×1 (a, line 51)"),
        (("榴果榴", [0, 2, "FRU"]), "unknown-character", "'榴' ×2 (a, line 51), 1 inside entities"),
        (["\ud83d"], "unknown-character", "'\\ud83d' ×1 (a, line 51), 0 inside entities"),
        (("苹果", [0, 2, "fru"]), "respelt-type", "both FRU and fru (a, line 1; a, line 51)"),
    ],
)
def test_reports_defect_with_location(write_rows, row, name, case):
    assert collect_cases(write_rows("a", *VALID_ROWS, row))[name] == [case]


def test_reports_illegal_tags(write_rows, tmp_path):
    (tmp_path / "a").write_text("芒 B-FRU\n果 I-FRU\n很 O\n烂 I-SIG\n", encoding="utf-8")
    assert collect_cases("a")["illegal-tags"] == ["a, line 4: '烂' as SIG"]


def test_assigns_splits_by_name_and_compares_them(write_rows):
    apple = ("苹果", [0, 2, "FRU"])
    cases_by_name = collect_cases(
        write_rows("x.test", apple, VALID_ROWS[2]),
        write_rows("dev", apple, ("烂", [0, 1, "X"])),
        write_rows("train", *VALID_ROWS),
    )
    assert cases_by_name == {
        "leak": [
            "x.test, line 1: '苹果' is also at dev, line 1",
            "x.test, line 2: '芒果2' is also at train, line 3",
        ],
        "untrained-type": ["dev, line 2: X"],
    }


def test_reports_all_invalid_spans_and_unreadable_files(write_rows):
    cases_by_name = collect_cases(write_rows("a", *VALID_ROWS, *[("好", [0, 9, "FRU"])] * 7), "missing.jsonl")
    assert len(cases_by_name["out-of-range"]) == 7
    assert "missing.jsonl is neither a file" in cases_by_name["unreadable"][0]


def test_named_dataset_expands_to_all_splits():
    counts = check_data(["food-sample"], VOCABULARY).counts
    assert [(dataset.split, dataset.text_count) for dataset in counts] == [
        ("train", 700),
        ("dev", 100),
        ("test", 100),
    ]


def test_warnings_exit_with_zero_and_escape_input(write_rows, model_directory, capsys):
    source = write_rows("a\x1b[2J", *[("\x1b[2J[bold]烂", [4, 11, "[red]"])] * 2)
    main(["check", source, "--encoder", model_directory])
    stdout = capsys.readouterr().out
    assert "\x1b" not in stdout
    assert "'\\x1b[2J[bold]烂' repeats" in stdout
    assert ["[red]", "2"] in [line.split() for line in stdout.split("\n")]


def test_fatal_diagnostic_exits_with_two_after_report(write_rows, model_directory, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", write_rows("a", ["很好"]), "--encoder", model_directory, "--json"])
    stdout, stderr = capsys.readouterr()
    report = json.loads(stdout)
    assert [(entry["name"], entry["fatal"]) for entry in report["findings"]] == [("no-entities", True)]
    assert list(report["findings"][0]) == ["name", "summary", "advice", "fatal", "cases"]
    assert report["data"] == [{"source": "a", "format": "jsonl", "split": "train", "texts": 1, "types": {}}]
    assert "a, line 1" in stderr


def test_uses_vocabulary_of_requested_encoder(write_rows, encoder, capsys):
    main(["check", write_rows("a", ("芒果龘", [0, 2, "FRU"])), "--encoder", str(encoder)])
    assert "unknown to the encoder (1):\n  '龘'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("row", "message"),
    [(("苹果", [0, 2, "FRU"], [1, 2, "X"]), "overlap"), (("苹果", [0, 2, "fru"]), "and fru")],
)
def test_train_validates_data_before_resolving_encoder(write_rows, row, message):
    config = create_tiny_config("no-such-encoder", "out", f"data.train={write_rows('a', *VALID_ROWS, row)}")
    with pytest.raises(UserError, match=message):
        resolve_inputs(config)


@pytest.mark.parametrize("output_flags", [[], ["--json"]])
@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ('{"text": "好", "label": [[0, 9, "X"]]}', "--offsets codepoints|utf16|graphemes"),
        ('{"text": "好吃", "label": [[0, 2, "X"], [0, 1, "Y"]]}', "--drop-bad-spans` keeps the longer"),
        ('{"text": "好吃", "label": {"X": {"吃": [[0, 0]]}}}', "--drop-bad-spans` omits"),
        ('{"text": "😋芒果发霉", "label": [[2, 4, "X"]]}', "--offsets codepoints|utf16|graphemes"),
        ("text,label", "--format"),
    ],
)
def test_only_cli_appends_flag_remedies(tmp_path, model_directory, capsys, content, remedy, output_flags):
    path = tmp_path / "labels"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(UserError) as caught:
        read_examples(str(path))
    assert "--" not in str(caught.value).replace(str(path), "")
    assert remedy in append_remedy("", caught.value.code, "check")
    with pytest.raises(SystemExit, match="2"):
        main(["check", str(path), "--encoder", model_directory, *output_flags])
    assert remedy in capsys.readouterr().out
