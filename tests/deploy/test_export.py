import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.export import to_tensorrt
from paddle_ner.export.int8 import quantize_model
from paddle_ner.export.run import export_model
from paddle_ner.runtime.decoding import Decoder
from paddle_ner.runtime.loading import BUNDLED_EXPORT
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.text.spans import serialize_prediction
from tests.helpers import assert_same_predictions, generate_varied_texts, save_random_model

TEXTS = generate_varied_texts(120)
ARCHITECTURES = [
    {"attention": "paper"},
    {"attention": "self", "scheme": "BIOES"},
    {"attention": "none", "lstm_size": 0},
    {"attention": "none", "decoder": "softmax"},
]


def predict_json(tagger, texts=TEXTS):
    return [
        json.loads(serialize_prediction(*pair)) for pair in zip(texts, tagger.predict(texts), strict=True)
    ]


@pytest.mark.parametrize("format", ["paddle", "onnx"])
@pytest.mark.parametrize("settings", ARCHITECTURES)
def test_every_architecture_exports_same_entities(tmp_path, format, settings):
    source = save_random_model(tmp_path / "source", **settings)
    export_model(source, tmp_path / "out", format)
    original = paddle_ner.load(source)
    shutil.rmtree(source)
    tagger = paddle_ner.load(tmp_path / "out")
    assert_same_predictions(predict_json(tagger), TEXTS, original)
    separate = [prediction for text in TEXTS[:4] for prediction in predict_json(tagger, [text])]
    assert_same_predictions(separate, TEXTS[:4], original)


def test_transitions_override_emissions_in_random_models(tmp_path):
    tagger = paddle_ner.load(save_random_model(tmp_path / "source"))
    with_transitions = tagger.predict(TEXTS)
    tagger._decoder = Decoder(
        tagger.spec.tags, np.where(tagger.spec.tags.get_allowed_transitions(), 0, -np.inf)
    )
    assert [[entity.span for entity in row] for row in tagger.predict(TEXTS)] != [
        [entity.span for entity in row] for row in with_transitions
    ]


def test_export_that_reads_padding_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("paddle_ner.export.to_onnx.restore_lstm_lengths", lambda graph: None)
    with pytest.raises(UserError, match="emission difference"):
        export_model(save_random_model(tmp_path / "source"), tmp_path / "out", "onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_int8_reports_agreement_and_f1_change(trained, tmp_path, capsys):
    main(["export", "-m", str(trained), "--int8", "--out", str(tmp_path), "--dev", "food-sample"])
    report = json.loads(capsys.readouterr().out)
    dev = read_examples("food-sample:dev")
    before, after = (
        evaluate_tagger(paddle_ner.load(directory), dev)["micro"]["f1"] for directory in (trained, tmp_path)
    )
    assert (report["precision"], report["f1_change"]) == ("int8", after - before)
    assert report["agreement"] > 0.97


@pytest.mark.parametrize("settings", ARCHITECTURES)
def test_int8_emissions_are_close_for_every_architecture(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(
        "paddle_ner.export.validation.MIN_AGREEMENT", 0.8
    )  # random models are full of near ties
    source = save_random_model(tmp_path / "source", **settings)
    export_model(source, tmp_path / "out", "onnx", int8=True)
    operators = [node.op_type for node in onnx.load(tmp_path / "out" / "model.onnx").graph.node]
    assert operators.count("MatMulIntegerToFloat") == 2 * 6 + 4 * (settings["attention"] == "self")
    assert "LSTM" not in operators
    taggers = paddle_ner.load(source), paddle_ner.load(tmp_path / "out")
    vocabulary = taggers[0].spec.vocabulary
    ids, lengths = vocabulary.pad_batch([vocabulary.encode(text[:30]) for text in TEXTS if text])
    expected, actual = (tagger.backend.compute_emissions(ids, lengths)[ids[:, 2:] > 0] for tagger in taggers)
    assert np.linalg.norm(actual - expected) < 0.08 * np.linalg.norm(expected)


def test_int8_predictions_are_independent_of_batch(exported):
    tagger = paddle_ner.load(exported("int8"))
    assert_same_predictions([predict_json(tagger, [text])[0] for text in TEXTS], TEXTS, tagger)


@pytest.mark.parametrize(("dev", "message"), [(True, "lowers dev F1"), (False, "agrees")])
def test_rejects_int8_that_loses_accuracy(trained, tmp_path, monkeypatch, dev, message):
    def quantize_and_corrupt(source, target, calibration):
        quantize_model(source, target, calibration)
        model = onnx.load(target)
        largest = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
        largest.raw_data = bytes(len(largest.raw_data))
        onnx.save(model, target)

    monkeypatch.setattr("paddle_ner.export.conversion.quantize_model", quantize_and_corrupt)
    with pytest.raises(UserError, match=message):
        export_model(
            trained / "best", tmp_path / "out", "onnx", int8=True, dev=read_examples("food-sample:dev") * dev
        )
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("format", "module"), [("paddle", "paddlenlp"), ("onnx", "paddle"), ("int8", "paddle")]
)
def test_export_loads_without_training_libraries(exported, format, module):
    script = "import sys, paddle_ner; paddle_ner.load(sys.argv[1]).predict(['芒果']); print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script, exported(format)], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    assert module not in process.stdout.split()


@pytest.mark.parametrize("format", ["paddle", "onnx"])
def test_export_matches_trained_model_in_eval_and_threads(trained, exported, capsys, format):
    main(["eval", "-m", str(exported(format)), "food-sample", "--json"])
    expected = json.loads((trained / "metrics.json").read_text())["test"]
    del expected["unseen"]  # an export has no seen.json
    assert json.loads(capsys.readouterr().out) == expected
    tagger = paddle_ner.load(exported(format))
    with ThreadPoolExecutor(8) as pool:
        actual = [row for (row,) in pool.map(lambda text: predict_json(tagger, [text]), TEXTS)]
    assert_same_predictions(actual, TEXTS, paddle_ner.load(trained))


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("paddle", "inference.pdiparams"),
        ("paddle", "inference.json"),
        ("onnx", "model.onnx"),
        ("int8", "model.onnx"),
        ("trained", "weights.safetensors"),
        ("bundled", "model.onnx"),
    ],
)
@pytest.mark.parametrize("corruption", ["truncated", "zeroed"])
def test_rejects_corrupt_weights(trained, exported, tmp_path, format, name, corruption):
    source = {"trained": trained / "best", "bundled": BUNDLED_EXPORT}.get(format) or exported(format)
    path = shutil.copytree(source, tmp_path / "copy") / name
    content = bytearray(path.read_bytes())
    start = len(content) // 2
    if corruption == "truncated":
        del content[-9:]
    else:
        content[start : start + 32_768] = bytes(len(content[start : start + 32_768]))
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"{name} is corrupt"):
        paddle_ner.load(path.parent)


def test_rejects_changed_vocabulary(trained, tmp_path):
    path = shutil.copytree(trained / "best", tmp_path / "copy") / "vocabulary.json"
    path.write_bytes(path.read_bytes().replace(b": 10,", b": 11,"))
    with pytest.raises(UserError, match=r"vocabulary\.json is corrupt"):
        paddle_ner.load(path.parent)


def test_replaces_only_earlier_export_with_overwrite(trained, exported, tmp_path):
    with pytest.raises(UserError, match="is an input"):
        export_model(trained / "best", trained / "best", "paddle", overwrite=True)
    earlier = shutil.copytree(exported("onnx"), tmp_path / "earlier")
    with pytest.raises(UserError, match="already contains an export"):
        export_model(trained / "best", earlier, "paddle")
    with pytest.raises(UserError, match="already an export"):
        export_model(earlier, tmp_path / "again", "paddle")
    export_model(trained / "best", earlier, "paddle", overwrite=True)
    assert ModelSpec.read(earlier).export.format == "paddle"
    assert not (earlier / "model.onnx").exists()


def test_tensorrt_without_gpu_build_names_what_to_install(trained, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "paddle.tensorrt.export", None)
    with pytest.raises(UserError, match="paddlepaddle-gpu"):
        export_model(trained / "best", tmp_path / "out", "tensorrt")


def test_tensorrt_warmup_batches_run_and_bound_tagger_batches(exported):
    tagger = paddle_ner.load(exported("paddle"))
    smallest, typical, largest = batches = to_tensorrt.create_warmup_batches(tagger.spec, TEXTS)
    for ids, lengths in batches:
        assert (ids[range(len(ids)), lengths + 1] == tagger.spec.vocabulary.sep).all()
        assert np.isfinite(tagger.backend.compute_emissions(ids, lengths)).all()
    shapes, compute_emissions = [typical[0].shape], tagger.backend.compute_emissions
    tagger.backend.compute_emissions = lambda ids, lengths: (
        shapes.append(ids.shape) or compute_emissions(ids, lengths)
    )
    tagger.predict(TEXTS + ["好"] * 500)
    assert (smallest[0].shape <= np.min(shapes, axis=0)).all()
    assert (largest[0].shape >= np.max(shapes, axis=0)).all()


@pytest.mark.gpu
def test_paddle_inference_on_gpu(trained, exported):
    dev = read_examples("food-sample:dev")
    on_gpu, on_cpu = (
        evaluate_tagger(paddle_ner.load(exported("paddle"), device=d), dev) for d in ("gpu", "cpu")
    )
    assert on_gpu["micro"]["f1"] == pytest.approx(on_cpu["micro"]["f1"], abs=0.005)


@pytest.mark.gpu
def test_tensorrt(trained, tmp_path):
    pytest.importorskip("tensorrt")
    report = export_model(trained / "best", tmp_path, "tensorrt", dev=read_examples("food-sample:dev"))
    assert report["agreement"] > 0.98
    assert "tensorrt_engine" in (tmp_path / "inference.json").read_text()
    assert len(paddle_ner.load(tmp_path).predict(TEXTS)) == len(TEXTS)
