import json
import shutil

import pytest

from paddle_ner.cli import main
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.analysis import analyze_errors
from paddle_ner.evaluation.fallbacks import read_fallbacks
from paddle_ner.evaluation.page import render_analysis_page
from paddle_ner.evaluation.run import EvaluationOptions, evaluate_model
from paddle_ner.runtime.loading import BUNDLED_EXPORT
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.storage.outputs import open_output_file
from tests.browser import PHONE, is_within_viewport
from tests.helpers import save_random_model, write_jsonl
from tests.test_analysis import EXAMPLES, PREDICTIONS, TRAINING_MENTIONS, create_case

pytest_plugins = ["tests.browser"]

FALLBACKS = {
    "model.encoder": {"asked": "ernie-1.0", "used": "<bert>"},
    "distill.teacher.data.train": {"asked": ["food-reviews", "food-sample"], "used": ["food-sample"]},
}


def render_cases(cases):
    return render_analysis_page(analyze_errors(*zip(*cases, strict=True)), "data", "model")


def open_page(browser, path, page):
    path.write_bytes(page)
    browser.goto(path.as_uri())


def read_table(browser, section_id):
    """Return the cells of the section's first table by row name, without the intervals."""
    selector = "th, td:not(.interval-plot)"
    read_cells = f"row => [...row.querySelectorAll('{selector}')].map(cell => cell.firstChild?.data.trim())"
    table = browser.locator(f"#{section_id} table").first
    rows = table.evaluate(f"table => [...table.rows].map({read_cells})")
    return {name: values for name, *values in rows[1:]}


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    return save_random_model(tmp_path_factory.mktemp("random") / "model")


@pytest.fixture
def data_path(tmp_path):
    return write_jsonl(tmp_path / "data.html", EXAMPLES[:3])


def test_page_shows_scores_counts_and_spans(browser, tmp_path):
    analysis = analyze_errors(EXAMPLES, PREDICTIONS, TRAINING_MENTIONS)
    open_page(browser, tmp_path / "page.html", render_analysis_page(analysis, "data", "model"))
    assert read_table(browser, "scores")["FRU"] == ["100.0", "75.0", "85.7", "4"]
    assert read_table(browser, "seen")["unseen"] == ["33.3", "50.0", "40.0", "2"]
    assert read_table(browser, "calibration")["0.5–0.6"] == ["2", "0.535", "0.0"]
    assert "24.5 points" in browser.inner_text("#calibration")
    assert read_table(browser, "confusion") == {  # columns: FRU, MER, SIG, wrong boundary, missed
        "ECP": ["·", "1", "·", "·", "·"],
        "FRU": ["3", "·", "·", "·", "1"],
        "SIG": ["·", "·", "·", "1", "·"],
        "Spurious": ["·", "·", "1", None, None],
    }
    expected_mentions = {
        "missed": ["榴莲"],
        "spurious": ["好"],
        "wrong-boundary": ["发霉", "发霉了"],
        "wrong-type": ["京东"] * 2,
    }
    for category, mentions in expected_mentions.items():
        assert browser.locator(f"#{category} mark:not(.faint):visible").all_inner_texts() == mentions
    browser.set_viewport_size(PHONE)
    assert is_within_viewport(browser)


def test_page_escapes_texts_and_entity_types(browser, tmp_path):
    text, entity_type = "<script>fail()</script>\n\"'&lt;\ud83d", '"><img src=x onerror=fail()>\n{{ 1 }}'
    page = render_cases([create_case(text, [(0, 8, entity_type)], [(0, 8, "x", 0.5)])])
    open_page(browser, tmp_path / "page.html", page)
    assert browser.locator("script, img").count() == 0
    assert browser.locator("#wrong-type .text").all_inner_texts() == [text[:-1] + "\\ud83d"] * 2
    assert browser.locator("mark").first.get_attribute("data-type") == entity_type
    assert entity_type in read_table(browser, "scores")
    browser.set_viewport_size(PHONE)
    assert is_within_viewport(browser)


def test_page_size_is_bounded_and_omitted_errors_are_counted():
    cases = [
        create_case(f"{'好' * 500}{index:04}{'好' * 500}", [(500, 504, "x")], []) for index in range(5000)
    ]
    page = render_cases(cases).decode()
    assert "200 are listed, and 4,800 more are omitted." in page
    assert page.count("…") == 200 * 4
    assert "好" * 30 + "0000" + "好" * 30 in page
    assert len(page) < 200_000


def test_page_renders_without_entities():
    analysis = analyze_errors(EXAMPLES[3:], PREDICTIONS[3:], TRAINING_MENTIONS)
    assert b"predicted no entities" in render_analysis_page(analysis, "data", "model")


def test_eval_runs_inference_once_for_json_and_html(model_directory, browser, tmp_path, capsys, monkeypatch):
    calls, run_network = [], Tagger.run_network
    monkeypatch.setattr(Tagger, "run_network", lambda *arguments: calls.append(1) or run_network(*arguments))
    (tmp_path / "words.txt").write_text("芒果 x", encoding="utf-8")
    example, _ = create_case("京东的芒果发霉了", [(3, 5, "x")], [])
    data_path, html_path = write_jsonl(tmp_path / "data.jsonl", [example]), tmp_path / "new" / "page.html"
    flags = ["--json", "--html", str(html_path), "--words", str(tmp_path / "words.txt")]
    main(["eval", "-m", str(model_directory), str(data_path), *flags])
    micro = json.loads(capsys.readouterr().out)["micro"]
    browser.goto(html_path.as_uri())
    assert read_table(browser, "scores")["micro"] == [
        f"{100 * micro['precision']:.1f}",
        "100.0",
        f"{100 * micro['f1']:.1f}",
        "1",
    ]
    assert "has no seen.json" in browser.inner_text("#seen")
    assert len(calls) == 1
    assert list(html_path.parent.iterdir()) == [html_path]


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("data.html", "is an input"),
        ("data-link.html", "is an input"),
        ("words.html", "is an input"),
        ("model.json", "is an input"),
        ("notes.txt", "not an HTML file"),
        ("notes-link.html", "not an HTML file"),
        ("", "is a directory"),
    ],
)
def test_eval_rejects_html_path_before_loading_the_model(data_path, tmp_path, capsys, name, expected_message):
    for file_name in ("notes.txt", "words.html", "model.json"):
        (tmp_path / file_name).write_text("original")
    (tmp_path / "data-link.html").symlink_to(data_path)
    (tmp_path / "notes-link.html").symlink_to(tmp_path / "notes.txt")
    original_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    flags = ["--words", str(tmp_path / "words.html"), "--html", str(tmp_path / name)]
    with pytest.raises(SystemExit, match="2"):
        main(["eval", "-m", str(tmp_path), str(data_path), *flags])
    message = capsys.readouterr().err
    assert expected_message in message
    assert message.endswith("Choose another path with --html.\n")
    assert "--overwrite" not in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_contents


@pytest.mark.parametrize("name", ["errors.html", "errors.HTM"])
def test_evaluation_replaces_an_existing_html_file(data_path, tmp_path, name):
    (html_path := tmp_path / name).write_text("previous")
    evaluate_model(EvaluationOptions(data=str(data_path), html_path=html_path))
    assert b"<h1>Error analysis</h1>" in html_path.read_bytes()


def test_html_output_is_locked_during_inference(data_path, tmp_path, monkeypatch):
    html_path, error_codes, run_network = tmp_path / "errors.html", [], Tagger.run_network

    def run_network_after_lock_attempt(*arguments):
        with pytest.raises(UserError) as raised, open_output_file(html_path, []):
            pass
        error_codes.append(raised.value.code)
        return run_network(*arguments)

    monkeypatch.setattr(Tagger, "run_network", run_network_after_lock_attempt)
    evaluate_model(EvaluationOptions(data=str(data_path), html_path=html_path))
    assert error_codes == [ErrorCode.OUTPUT_LOCKED]


@pytest.mark.parametrize("fallbacks", [FALLBACKS, {}])
def test_eval_reports_fallbacks_only_if_recorded(data_path, tmp_path, capsys, fallbacks):
    export_directory, html_path = shutil.copytree(BUNDLED_EXPORT, tmp_path / "export"), tmp_path / "a.html"
    (export_directory / "metrics.json").write_text(json.dumps({"stand_ins": fallbacks}))
    main(["eval", "-m", str(export_directory), str(data_path), "--json", "--html", str(html_path)])
    output, page = capsys.readouterr(), html_path.read_text(encoding="utf-8")
    assert json.loads(output.out).get("stand_ins", "absent") == (fallbacks or "absent")
    expected_message = (
        "The model was trained with fallbacks for unreachable downloads (model.encoder: <bert> instead of "
        "ernie-1.0; distill.teacher.data.train: food-sample instead of food-reviews + food-sample)."
    )
    if fallbacks:
        assert f"warning: {expected_message}" in output.err
        assert expected_message.replace("<bert>", "&lt;bert&gt;") in page
    else:
        assert "with fallbacks" not in output.err + page


def test_fallbacks_are_empty_without_a_record(tmp_path):
    assert read_fallbacks(tmp_path) == {}
    (tmp_path / "metrics.json").write_text("{}")
    assert read_fallbacks(tmp_path) == {}


@pytest.mark.parametrize(
    "content", ["{", '{"stand_ins": []}', '{"stand_ins": {"data.train": {"asked": "a"}}}']
)
def test_rejects_a_corrupt_fallback_record(tmp_path, content):
    (tmp_path / "metrics.json").write_text(content)
    with pytest.raises(UserError, match=r"metrics\.json"):
        read_fallbacks(tmp_path)
