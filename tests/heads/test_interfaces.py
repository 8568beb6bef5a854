"""The heads in the terminal, in output files, over HTTP and on the two pages."""

import json
from dataclasses import replace

import pandas as pd
import pytest
import requests

import paddle_ner
from paddle_ner.bulk.journal import decode_row, open_journal
from paddle_ner.cli import main
from paddle_ner.data.sources import read_examples
from paddle_ner.export.run import export_model
from paddle_ner.text.spans import convert_to_example
from tests.browser import PHONE, is_within_viewport
from tests.deploy.test_http import start_cli_server
from tests.heads.toy_task import generate_examples, write_labels
from tests.helpers import assert_same_predictions
from tests.test_cli import run_in_terminal

pytest_plugins = ["tests.browser"]

TEXTS = ["橙子很甜，芒果发霉，上次苹果烂，", "橙子很甜，", ""]


@pytest.fixture(scope="module")
def model(toy_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("toy_export")
    export_model(toy_model, directory, "onnx")
    return str(directory)


@pytest.fixture(scope="module")
def url(model):
    with start_cli_server("-m", model) as (_, url):
        yield url


@pytest.fixture
def run_predict(model, tmp_path):
    def write_output(name):
        pd.DataFrame({"text": TEXTS, "alarm": "mine", "kind": "mine"}).to_csv(
            tmp_path / "in.csv", index=False
        )
        main(["predict", "-m", model, "-i", str(tmp_path / "in.csv"), "--out", str(tmp_path / name)])
        return tmp_path / name

    return write_output


def test_terminal_shows_categories_links_and_verdict(model):
    screen = run_in_terminal("-m", "paddle_ner", "predict", "-m", model, TEXTS[0])
    assert "发霉  kind=fungus  of=芒果" in screen
    assert "烂  kind=decay  past  of=苹果" in screen
    assert "  alarm  " in screen


@pytest.mark.parametrize(
    ("name", "read"), [("a.csv", pd.read_csv), ("a.xlsx", pd.read_excel), ("a.parquet", pd.read_parquet)]
)
def test_table_has_column_for_each_head_and_keeps_input_columns(run_predict, name, read):
    frame = read(run_predict(name)).fillna("")
    assert frame.loc[0, ["kind", "past", "of"]].tolist() == ["fungus、decay", "烂", "发霉→芒果、烂→苹果"]
    assert frame.loc[1, ["kind", "past", "of"]].tolist() == ["", "", ""]
    assert (frame["alarm"] > 0.5).tolist() == [True, False, False]
    assert {*frame["alarm (input)"], *frame["kind (input)"]} == {"mine"}
    entities = frame.loc[0, "entities"]
    entity = (json.loads(entities) if isinstance(entities, str) else entities)[2]
    assert (entity["kind"], entity["past"], list(entity["of"])) == ("fungus", False, [1])


def test_json_lines_keep_input_columns_and_read_back(run_predict, model):
    path, tagger = run_predict("a.jsonl"), paddle_ner.load(model)
    rows = list(map(json.loads, path.read_bytes().splitlines()))
    assert_same_predictions(rows, TEXTS, tagger)
    assert (rows[0]["alarm (input)"], rows[0]["kind"]) == ("mine", "mine")
    expected = map(convert_to_example, TEXTS, tagger.predict(TEXTS))
    assert read_examples(str(path)) == [replace(example, verdicts={}) for example in expected]


def test_journal_restores_heads(model, tmp_path):
    expected = paddle_ner.load(model).predict(TEXTS)
    with pytest.raises(ZeroDivisionError), open_journal(tmp_path / "journal", "job") as journal:
        journal.append_batch(expected)
        raise ZeroDivisionError
    with open_journal(tmp_path / "journal", "job") as journal:
        (rows,) = journal.read_batches()
    actual = list(map(decode_row, rows, TEXTS))
    assert actual == expected
    assert [entities.verdicts for entities in actual] == [entities.verdicts for entities in expected]


def test_http_response_matches_python_and_its_schema(url, toy_model):
    results = requests.post(f"{url}/v1/entities", json={"texts": TEXTS}).json()["results"]
    assert_same_predictions(results, TEXTS, paddle_ner.load(toy_model))
    schemas = requests.get(f"{url}/openapi.json").json()["components"]["schemas"]
    assert set(schemas["Prediction"]["required"]) == results[0].keys()
    assert schemas["Entity"]["properties"].keys() == results[0]["entities"][2].keys()
    assert set(schemas["Entity"]["required"]) == results[0]["entities"][0].keys()
    assert schemas["Entity"]["properties"]["kind"]["enum"] == ["decay", "fungus", "insect"]


def test_web_page_shows_heads(url, browser):
    browser.goto(f"{url}/?lang=en")
    browser.fill("#texts", "\n".join(TEXTS))
    browser.click("#tag button")
    first, second = (browser.locator("#entities > div").nth(index) for index in range(2))
    assert "(fungus, of 芒果)" in first.inner_text()
    assert "(decay, past, of 苹果)" in first.inner_text()
    assert first.locator(".verdict.positive").inner_text().startswith("alarm ")
    assert second.locator(".verdict:not(.positive)").inner_text().startswith("alarm 0.")


def test_error_page_lists_head_errors(model, tmp_path, browser):
    (example,) = (example for example in generate_examples(1, seed=1))
    wrong = replace(example, text="<b>" + example.text[3:], verdicts={"alarm": 1 - example.verdicts["alarm"]})
    examples = [
        replace(example, verdicts=wrong.verdicts),
        wrong,
        *generate_examples(20, seed=9, has_spans=False),
    ]
    main(
        [
            "eval",
            "-m",
            model,
            str(write_labels(tmp_path / "a.jsonl", examples)),
            "--html",
            str(tmp_path / "a.html"),
        ]
    )
    browser.set_viewport_size(PHONE)
    browser.goto((tmp_path / "a.html").as_uri())
    assert browser.locator("#heads tbody th").all_inner_texts() == ["kind", "past", "of", "alarm"]
    details = browser.locator("#heads details").last
    details.click()
    assert example.text in details.inner_text()
    assert "<b>" in browser.locator("#heads").text_content()
    assert "Text 3" not in browser.locator("#errors").text_content()  # its spans are unlabelled
    assert is_within_viewport(browser)
