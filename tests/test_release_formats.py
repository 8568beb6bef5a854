"""What release 967779e stored must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import paddle_ner
from paddle_ner.cli import main
from tests.helpers import ROOT, assert_same_arrays, assert_same_predictions, run_failing_command


@pytest.fixture(autouse=True)
def _enter_fixture_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/fixtures/release_1", tmp_path / "copy"))


def assert_matches_stored_predictions(model):
    stored = list(map(json.loads, Path("predictions.jsonl").read_bytes().splitlines()))
    assert_same_predictions(stored, [prediction["text"] for prediction in stored], paddle_ner.load(model))


@pytest.mark.parametrize("model", ["finished", "finished/best", "paddle_export", "onnx_export"])
def test_model_gives_stored_predictions(model):
    assert_matches_stored_predictions(model)


def test_checkpoint_resumes_to_stored_weights(capsys):
    main(["train", "-c", "tiny.yml", "--resume", "-o", "output_dir=interrupted"])
    assert "Resuming after step 10 of 24" in capsys.readouterr().err
    actual, expected = (load_file(f"{run}/best/weights.safetensors") for run in ("interrupted", "finished"))
    # A key's bias has no true gradient, so Adam amplifies rounding errors, which differ between processors.
    del actual[name := "encoder.layers.0.self_attn.k_proj.bias"], expected[name]
    assert_same_arrays(actual, expected, tolerance=1e-2)
    assert not Path("interrupted/checkpoint.safetensors").exists()


def test_finished_run_is_recognised(capsys):
    command = ["train", "-c", "tiny.yml", "-o", "output_dir=finished"]
    assert "a finished run" in run_failing_command(capsys, *command)
    main([*command, "--resume"])
    assert "already finished" in capsys.readouterr().err
    main([*command, "train.epochs=1", "--overwrite"])
    assert json.loads(Path("finished/best/metrics.json").read_bytes())["epochs"] == 1


def test_model_exports_over_stored_export():
    main(["export", "-m", "finished", "--out", "onnx_export", "--overwrite"])
    assert not Path("onnx_export/model.onnx").exists()
    assert_matches_stored_predictions("onnx_export")
