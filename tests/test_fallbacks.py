"""`food.yml`'s fallbacks for unreachable downloads, against a server on loopback."""

import json

import pytest
import yaml

from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.data import public_files
from paddle_ner.model import hubs
from paddle_ner.training.run import train_model
from tests.helpers import crash_at_step, get_tiny_overrides, run_failing_command

ENCODER_FALLBACK = {"asked": "ernie-1.0", "used": "google-bert/bert-base-chinese"}
DATA_FALLBACK = {"asked": ["food-reviews", "food-sample"], "used": ["food-sample"]}


@pytest.fixture
def bert_only_server(server, encoder, monkeypatch):
    """Serves BERT, and denies access to ERNIE and to the real reviews."""
    server.otherwise = 403
    server.publish("google-bert/bert-base-chinese", encoder)
    server.files["/google-bert/bert-base-chinese/resolve/main/model.safetensors"] = 404
    ernie = hubs.PublishedEncoder(
        {}, f"{server.url}/vocab.txt", f"{server.url}/ernie.pdparams", "owner/ernie"
    )
    monkeypatch.setattr(hubs, "get_published_encoders", lambda: {"ernie-1.0": ernie})
    monkeypatch.setitem(
        public_files.PUBLIC_FILES, "reviews", public_files.PublicFile(f"{server.url}/reviews.zip", "0" * 64)
    )
    return server


@pytest.fixture
def train_command(tmp_path):
    """Trains `food.yml` into `run`, with its own encoder and data."""
    overrides = get_tiny_overrides("unused", tmp_path / "run")
    overrides = [override for override in overrides if not override.startswith(("model.encoder", "data."))]
    return ["train", "-c", "food", "-o", *overrides, "train.adversarial.method=none", "train.batch_size=128"]


def test_fallbacks_are_recorded_and_survive_resume(
    bert_only_server, train_command, encoder, tmp_path, capsys
):
    with crash_at_step(2):
        main([*train_command, "train.checkpoint_minutes=0"])
    first_line = capsys.readouterr().err.splitlines()[0]
    bert_only_server.publish("owner/ernie", encoder)
    bert_only_server.requests.clear()
    main([*train_command, "--resume"])
    assert bert_only_server.requests == []
    for line in (first_line, capsys.readouterr().err.splitlines()[-1]):
        assert "google-bert/bert-base-chinese (fallback for ernie-1.0)" in line
        assert "test food-sample (fallback for food-reviews)" in line
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert (metrics["encoder"], metrics["texts"]["train"]) == ("google-bert/bert-base-chinese", 700)
    config = yaml.safe_load((tmp_path / "run/best/config.yml").read_text())
    assert (config["model"]["encoder"], config["data"]["train"]) == (metrics["encoder"], ["food-sample"])


def test_students_exports_and_eval_carry_the_record(bert_only_server, train_command, tmp_path, capsys):
    main(train_command)
    data = [
        "data.train=food-sample:dev",
        "data.dev=food-sample:test",
        "data.test=null",
        "distill.unlabelled=null",
    ]
    student = [
        f"distill.teacher={tmp_path / 'run'}",
        "distill.width=8",
        "distill.layers=conv",
        "train.epochs=1",
    ]
    main(["distill", "-c", "distill", "-o", *data, *student, f"output_dir={tmp_path / 'student'}"])
    assert "food-sample instead of food-reviews" in capsys.readouterr().err.splitlines()[-1]
    for command in (
        ["export", "-m", str(tmp_path / "student"), "--out", str(tmp_path / "export")],
        ["eval", "-m", str(tmp_path / "export"), "food-sample", "--json"],
    ):
        main(command)
        stdout, stderr = capsys.readouterr()
        assert json.loads(stdout)["stand_ins"]["distill.teacher.model.encoder"] == ENCODER_FALLBACK
        assert json.loads(stdout)["stand_ins"]["distill.teacher.data.train"] == DATA_FALLBACK
        assert "food-sample instead of food-reviews" in stderr


def test_fallback_replaces_only_a_model_with_that_fallback(
    bert_only_server, train_command, small_data, tmp_path, capsys
):
    main([*train_command, small_data])
    main([*train_command, small_data, "--overwrite"])
    weights = (tmp_path / "run/best/weights.safetensors").read_bytes()
    assert "data.train: food-reviews" in run_failing_command(capsys, *train_command, "--overwrite")
    assert (tmp_path / "run/best/weights.safetensors").read_bytes() == weights
    assert (tmp_path / "run/metrics.json").exists()


def test_server_error_is_a_failure_and_not_a_fallback(bert_only_server, train_command, tmp_path, capsys):
    bert_only_server.files["/reviews.zip"] = 503
    assert "503" in run_failing_command(capsys, *train_command)
    assert bert_only_server.requests.count("/reviews.zip") > 1
    assert not (tmp_path / "run").exists()


def test_no_fallback_for_an_override_or_a_wrong_checksum(bert_only_server, train_command, tmp_path, capsys):
    stderr = run_failing_command(capsys, *train_command, "model.encoder=ernie-1.0")
    assert "-o model.encoder=google-bert/bert-base-chinese" in stderr
    bert_only_server.files["/reviews.zip"] = b"changed"
    with pytest.raises(UserError, match="SHA-256"):
        train_model(load_config("food", [f"output_dir={tmp_path / 'run'}"]))
