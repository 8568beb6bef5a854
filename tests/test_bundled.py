"""The model in the package."""

import json
import subprocess
import sys

import pytest

import paddle_ner
from paddle_ner.cli import main
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger, score_spans
from paddle_ner.runtime.loading import BUNDLED_MODEL


@pytest.fixture(scope="module")
def tagger():
    return paddle_ner.load()


def test_predicts_without_importing_paddle(tmp_path):
    script = "import sys, paddle_ner.cli as c; c.main(sys.argv[1:]); assert 'paddle' not in sys.modules"
    output = subprocess.check_output(
        [sys.executable, "-c", script, "predict", "京东买的苹果好大一股农药味"], cwd=tmp_path
    )
    actual = [(entity["text"], entity["type"]) for entity in json.loads(output)["entities"]]
    assert actual == [("京东", "ECP"), ("苹果", "FRU"), ("好大一股农药味", "SIG")]


def test_is_small_and_has_no_absolute_paths():
    files = [path for path in BUNDLED_MODEL.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 15_000_000
    assert (
        json.loads((BUNDLED_MODEL / "metrics.json").read_bytes())["distill"]["teacher"] == "output/food/best"
    )


@pytest.mark.parametrize(
    "text", ["没有坏的", "怕有农药", "苹果很新鲜，一个都没烂", "担心会发霉，结果很好", "吃了也没拉肚子"]
)
def test_denied_and_feared_defects_are_not_tagged(tagger, text):
    assert {entity.type for entity in tagger.predict([text])[0]} <= {"FRU"}


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("好吃😋❤️但是芒果发霉了", ["芒果", "发霉"]),
        ("买的oreo500g芒果", ["芒果"]),
        ("蘋果爛掉了", ["蘋果", "爛掉"]),
        ("很好。" * 700 + "芒果发霉", ["芒果", "发霉"]),
    ],
    ids=["emoji", "latin", "traditional", "long"],
)
def test_noisy_and_long_texts(tagger, text, mentions):
    assert [text[entity.start : entity.end] for entity in tagger.predict([text])[0]] == mentions


def test_dev_scores(tagger, public_data):
    assert evaluate_tagger(tagger, read_examples("food-reviews:dev"))["micro"]["f1"] > 0.945
    assert evaluate_tagger(tagger, read_examples("food-posts:dev"))["micro"]["f1"] > 0.9


def test_export_matches_weights(tagger):
    texts = [example.text for example in read_examples("food-posts:dev")]
    spans = (
        [[entity.span for entity in entities] for entities in model.predict(texts)]
        for model in (tagger, paddle_ner.load(BUNDLED_MODEL))
    )
    assert score_spans(*spans)["micro"]["f1"] > 0.99


def test_other_commands_default_to_bundled_model(tmp_path, capsys):
    main(["eval", "food-posts:dev", "--json"])
    assert json.loads(capsys.readouterr().out)["unseen"]["support"] > 100
    main(["check", "food-sample"])
    assert "FRU" in capsys.readouterr().out
    main(["export", "--format", "onnx", "--out", str(tmp_path / "onnx")])
    assert paddle_ner.load(tmp_path / "onnx").predict(["芒果"])[0][0].type == "FRU"
