"""Training, distilling, scoring and exporting a model with heads."""

import filecmp
import json

import pytest

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.evaluation.scores import evaluate_tagger, score_entities
from paddle_ner.export.run import export_model
from paddle_ner.text.heads import AttributeSpec, HeadsSpec, LinkSpec, VerdictSpec
from paddle_ner.text.spans import AttributedEntity, Entity, Example, Prediction, Span, serialize_prediction
from paddle_ner.training.run import train_model
from tests.heads.toy_task import HEAD_OVERRIDES, generate_examples, write_labels
from tests.helpers import assert_same_predictions, crash_at_step, create_tiny_config

TEST_EXAMPLES = generate_examples(200, seed=3)
TEST_TEXTS = [example.text for example in TEST_EXAMPLES]


def get_f1_scores(directory):
    scores = evaluate_tagger(paddle_ner.load(directory), TEST_EXAMPLES)
    return {name: score["f1"] for name, score in {"spans": scores["micro"], **scores["heads"]}.items()}


def test_learns_every_head(toy_model):
    assert get_f1_scores(toy_model) == pytest.approx(
        dict.fromkeys(["spans", "kind", "past", "of", "alarm"], 1), abs=0.05
    )


def test_saved_model_has_reported_dev_scores(toy_model, toy_data, capsys):
    main(["eval", "-m", str(toy_model), toy_data[1].partition("=")[2], "--json"])
    reported = json.loads((toy_model / "metrics.json").read_bytes())["dev"]["heads"]
    for name, score in json.loads(capsys.readouterr().out)["heads"].items():
        assert score == pytest.approx(reported[name], abs=1e-4)


def test_heads_work_beyond_first_window(toy_model):
    (entities,) = paddle_ner.load(toy_model).predict(["橙子很甜，" * 30 + "芒果发霉，"])
    assert entities[-1].attributes == {"kind": "fungus", "past": False, "of": (30,)}
    assert entities.verdicts["alarm"] > 0.5


def test_word_list_renumbers_links(toy_model):
    (entities,) = paddle_ner.load(toy_model, words={"橙子": None}).predict(["橙子很甜，芒果发霉，"])
    assert [entities[index].text for index in entities[-1].attributes["of"]] == ["芒果"]


def test_only_model_with_heads_has_format_2(toy_model, trained):
    with_heads, without_heads = (
        json.loads((path / "model.json").read_bytes()) for path in (toy_model, trained / "best")
    )
    assert (with_heads["format_version"], without_heads["format_version"]) == (2, 1)
    assert "heads" not in without_heads


@pytest.mark.parametrize("format", ["paddle", "onnx"])
def test_float32_export_matches_source(toy_model, tmp_path, format):
    export_model(toy_model, tmp_path, format)
    lines = map(serialize_prediction, TEST_TEXTS, paddle_ner.load(tmp_path).predict(TEST_TEXTS))
    assert_same_predictions(list(map(json.loads, lines)), TEST_TEXTS, paddle_ner.load(toy_model))


def test_int8_export_is_validated_on_heads(toy_model, tmp_path, monkeypatch):
    dev_path = write_labels(tmp_path / "dev.jsonl", TEST_EXAMPLES)
    arguments = ["export", "-m", str(toy_model), "--int8", "--dev", str(dev_path), "--out"]
    main([*arguments, str(tmp_path / "int8")])
    assert get_f1_scores(tmp_path / "int8") == pytest.approx(get_f1_scores(toy_model), abs=0.02)

    def load_with_broken_verdict(directory, device):
        tagger = paddle_ner.load(directory, device=device)
        if tagger.spec.export:
            tagger.spec.heads.verdicts[0] = VerdictSpec(name="alarm", bias=-1000)
        return tagger

    monkeypatch.setattr("paddle_ner.export.validation.load_tagger", load_with_broken_verdict)
    with pytest.raises(UserError, match="lowers overall dev F1"):
        export_model(toy_model, tmp_path / "broken", "onnx", int8=True, dev=TEST_EXAMPLES)


def test_student_learns_heads_from_teacher_alone(toy_model, tmp_path):
    examples = generate_examples(3000, seed=4)
    (tmp_path / "texts.txt").write_text("\n".join(example.text for example in examples))
    span_only = [Example(example.text, example.spans) for example in examples[:10]]
    settings = {
        "output_dir": str(tmp_path / "student"),
        "distill": {"teacher": str(toy_model), "unlabelled": str(tmp_path / "texts.txt"), "width": 32},
        "data": {
            "train": str(write_labels(tmp_path / "train.jsonl", span_only)),
            "dev": str(write_labels(tmp_path / "dev.jsonl", generate_examples(100, seed=5))),
        },
        "train": {"epochs": 4, "batch_size": 32, "warmup_steps": 5, "encoder_lr": 0.01, "head_lr": 0.01},
    }
    (tmp_path / "student.yml").write_text(json.dumps(settings))
    main(["distill", "-c", str(tmp_path / "student.yml"), "-o", "train.adversarial.method=none"])
    assert min(get_f1_scores(tmp_path / "student").values()) > 0.85


def test_resumes_to_identical_model_with_rdrop_fgm_and_augmentation(encoder, toy_data, tmp_path):
    recipe = [
        *toy_data,
        *HEAD_OVERRIDES,
        "train.rdrop_alpha=1",
        "train.adversarial.method=fgm",
        "train.ema_decay=0.5",
    ]
    recipe += ["train.augment.mentions=0.3", "train.checkpoint_minutes=0", "train.batch_size=64"]
    train_model(create_tiny_config(encoder, tmp_path / "a", *recipe))
    with crash_at_step(3):
        train_model(create_tiny_config(encoder, tmp_path / "b", *recipe))
    train_model(create_tiny_config(encoder, tmp_path / "b", *recipe), resume=True)
    assert filecmp.cmp(tmp_path / "a/best/model.json", tmp_path / "b/best/model.json", shallow=False)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("heads.attributes=knid", "0 values of knid.*kind"),
        ("heads.attributes=of", "Move it to heads.links"),
        ("heads.links=kind", "Use heads.attributes"),
        ("heads.verdicts=alarms", "no training text has alarms.*alarm"),
        ("heads.verdicts=text", "already a key"),
    ],
)
def test_rejects_invalid_head(encoder, toy_data, tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        train_model(create_tiny_config(encoder, tmp_path, *toy_data, override))


@pytest.mark.parametrize("name", ["food", "weibo", "multiconer"])
def test_paper_configs_have_no_heads(name):
    heads = load_config(name, []).heads
    assert heads.attributes == heads.links == heads.verdicts == []


def test_scores_heads_as_sets_and_skips_unlabelled_texts():
    heads = HeadsSpec(
        attributes=[AttributeSpec(name="kind", values=["a", "b"], values_by_type={"D": ["a", "b"]})],
        links=[LinkSpec(name="of", source_types=["D"], target_types=["I"])],
        verdicts=[VerdictSpec(name="alarm")],
    )
    spans = Span(0, 1, "I"), Span(1, 2, "D"), Span(2, 3, "D")
    examples = [
        Example("甲乙丙", spans, ({}, {"kind": "a", "of": (0,)}, {"kind": "b", "of": ()})),
        Example("甲乙丙", verdicts={"alarm": 0}, labelled_types=frozenset()),
    ]
    # The second entity has a wrong boundary, but the right category and target.
    entities = [Entity(0, 1, "I", "甲", 1), AttributedEntity(1, 3, "D", "乙丙", 1, {"kind": "a", "of": (0,)})]
    scores = score_entities(examples, [Prediction(entities, {"alarm": 0.75})] * 2, heads=heads)
    assert (scores["micro"]["precision"], scores["micro"]["support"]) == (0.5, 3)
    actual = {name: (score["precision"], score["recall"]) for name, score in scores["heads"].items()}
    assert actual == {"kind": (1, 0.5), "of": (1, 1), "alarm": (0, 0)}
    assert scores["heads"]["alarm"]["calibration_error"] == 0.75
