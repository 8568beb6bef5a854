import json

import numpy as np
import paddle
import pytest
from safetensors.numpy import load_file
from scipy.special import rel_entr, softmax

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.data.review_sets import FOOD_DIRECTORY, read_corpus, read_unlabelled_reviews
from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import Splits
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.export.run import export_model
from paddle_ner.runtime.backends.dynamic import DynamicBackend
from paddle_ner.text.spans import Example
from paddle_ner.training.distillation.loss import compute_soft_loss
from paddle_ner.training.distillation.student import project_principal_components
from paddle_ner.training.distillation.unlabelled import read_unlabelled_texts
from paddle_ner.training.run import train_model
from tests.helpers import crash_at_step, generate_varied_texts, write_jsonl

EXAMPLES = read_examples("food-sample:train")


@pytest.fixture(scope="module")
def settings(trained, tmp_path_factory):
    """Twenty labelled texts, and the rest without their labels."""
    directory = tmp_path_factory.mktemp("student")
    (directory / "texts.txt").write_text("\n".join(example.text for example in EXAMPLES), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PADDLE_NER_CACHE", str(directory / "cache"))
        yield [
            f"distill.teacher={trained}",
            f"distill.unlabelled={directory / 'texts.txt'}",
            f"data.train={write_jsonl(directory / 'train.jsonl', EXAMPLES[:20])}",
            *[
                "data.dev=food-sample",
                "data.test=null",
                "distill.soft_weight=0.03",
                "train.adversarial.method=none",
                "distill.width=32",
                "distill.layers=conv",
            ],
            *["train.epochs=2", "train.encoder_lr=1e-2", "train.head_lr=1e-2", "train.warmup_steps=5"],
            *[
                "train.device=cpu",
                "train.batch_size=32",
                "train.augment.words=null",
                "model.encoder_dropout=0.05",
            ],
        ]


def create_config(settings, directory, *overrides):
    return load_config("distill", [*settings, f"output_dir={directory}", *overrides], defaults="student")


def test_student_learns_from_unlabelled_text_and_teacher_emissions_are_cached(
    settings, tmp_path, monkeypatch
):
    main(
        [
            "distill",
            "-c",
            "distill",
            "-o",
            *settings,
            "train.epochs=6",
            f"output_dir={tmp_path / 'distilled'}",
        ]
    )
    distilled_f1 = evaluate_tagger(paddle_ner.load(tmp_path / "distilled"), read_examples("food-sample:dev"))[
        "micro"
    ]["f1"]
    baseline = train_model(
        create_config(settings, tmp_path / "baseline", "distill.unlabelled=null", "train.epochs=60")
    )
    assert distilled_f1 > baseline["dev"]["micro"]["f1"] + 0.1

    emissions = DynamicBackend.compute_emissions

    def compute_student_emissions(backend, *batch):
        assert type(backend.network.encoder).__name__ == "StudentEncoder"
        return emissions(backend, *batch)

    monkeypatch.setattr(DynamicBackend, "compute_emissions", compute_student_emissions)
    assert (
        train_model(create_config(settings, tmp_path / "again", "distill.temperature=2", "train.epochs=1"))[
            "epochs"
        ]
        == 1
    )


def test_resumed_run_with_augmentation_matches_uninterrupted_run(settings, tmp_path):
    train_model(create_config(settings, tmp_path / "uninterrupted"))
    with crash_at_step(30):
        train_model(create_config(settings, tmp_path / "resumed", "train.checkpoint_minutes=0"))
    train_model(create_config(settings, tmp_path / "resumed"), resume=True)
    expected, actual = (
        load_file(tmp_path / name / "best/weights.safetensors") for name in ("uninterrupted", "resumed")
    )
    assert all(np.array_equal(expected[name], actual[name]) for name in expected)


@pytest.mark.parametrize("format", ["paddle", "onnx", "int8"])
def test_every_layer_type_exports_and_is_independent_of_batch(settings, tmp_path_factory, format):
    run = tmp_path_factory.getbasetemp() / "every-layer"
    layers = "distill.layers=[conv, conv, lstm, transformer, lstm]"
    train_model(
        create_config(
            settings, run, layers, "train.epochs=3", "train.rdrop_alpha=1", "train.adversarial.method=fgm"
        ),
        resume=True,
    )
    export_model(
        run / "best", run / format, "paddle" if format == "paddle" else "onnx", int8=format == "int8"
    )
    tagger, texts = paddle_ner.load(run / format), generate_varied_texts(40)
    batched = [(entity.span, entity.score) for entities in tagger.predict(texts) for entity in entities]
    separate = [
        (entity.span, pytest.approx(entity.score, abs=0.02))
        for text in texts
        for entity in tagger.predict([text])[0]
    ]
    assert batched == separate != []


def test_soft_loss_is_divergence_on_characters_with_targets():
    emissions, teacher = np.random.default_rng(0).normal(size=(2, 1, 4, 5)).astype("float32")
    soft = softmax(teacher, axis=-1) * np.array([1, 1, 0, 1], "float32")[:, None]
    expected = 9 * rel_entr(soft, softmax(emissions / 3, axis=-1)).sum()
    assert float(compute_soft_loss(paddle.to_tensor(emissions), paddle.to_tensor(soft), 3)) == pytest.approx(
        expected, 1e-5
    )


def test_principal_components_match_svd():
    rows = np.random.default_rng(0).normal(size=(50, 6)) * [1, 9, 2, 7, 3, 1]
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    expected = left[:, :3] * values[:3]
    np.testing.assert_allclose(
        abs(project_principal_components(rows, 3)), abs(expected) / expected.std(), atol=1e-5
    )


def test_unlabelled_texts_exclude_train_dev_and_test(tmp_path):
    (tmp_path / "texts.csv").write_text("id,评论\n1,甲\n2,乙 \n3,丙\n4,丁\n5,丁\n6,\n", encoding="utf-8")
    settings = load_config("distill", [f"distill.unlabelled={tmp_path / 'texts.csv'}"])
    assert read_unlabelled_texts(
        settings.distill, settings.model, Splits(*([Example(text)] for text in "甲乙丙"))
    ) == [["丁"]]


def test_unlabelled_reviews_exclude_dev_test_and_reserved_rows(public_data):
    excluded = {example.text for split in ("dev", "test") for example in read_examples("food-reviews", split)}
    excluded |= set(read_corpus()["review"][json.loads((FOOD_DIRECTORY / "reserved_rows.json").read_bytes())])
    assert len(excluded) > 1190
    assert len(read_unlabelled_reviews("food-reviews")) > 6700
    assert not excluded & {*read_unlabelled_reviews("food-reviews"), *read_unlabelled_reviews("shop-reviews")}


def test_rejects_unsuitable_teacher(settings, exported, tmp_path):
    (tmp_path / "other.jsonl").write_text('{"text": "北京", "label": [[0, 2, "LOC"]]}', encoding="utf-8")
    other = [f"data.{split}={tmp_path / 'other.jsonl'}" for split in ("train", "dev")]
    for overrides, message in [
        ([f"distill.teacher={tmp_path}"], "not a model directory"),
        ([f"distill.teacher={exported('onnx')}"], "is an export"),
        (other, "has the types LOC"),
    ]:
        with pytest.raises(UserError, match=message):
            train_model(create_config(settings, tmp_path / "run", *overrides))
