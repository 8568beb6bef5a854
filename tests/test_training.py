"""Whole runs, in this process."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext

import pytest
import requests

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.config.loading import load_config
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger, score_spans
from paddle_ner.text.spans import Example, Span
from paddle_ner.training.run import train_model
from tests.helpers import (
    crash_at_step,
    create_tiny_config,
    find_free_port,
    get_tiny_overrides,
    run_failing_command,
    write_jsonl,
)


def test_run_learns_and_reports_scores_of_saved_model(trained):
    metrics = json.loads((trained / "metrics.json").read_text())
    tagger = paddle_ner.load(trained)
    assert metrics["test"]["micro"]["f1"] > 0.6
    training_mentions = {
        example.text[start:end]
        for example in read_examples("food-sample:train")
        for start, end, _ in example.spans
    }
    for split in ("dev", "test"):
        examples = read_examples("food-sample", split)
        unseen = [
            span in [entity.span for entity in entities]
            for example, entities in zip(
                examples, tagger.predict(example.text for example in examples), strict=True
            )
            for span in example.spans
            if example.text[span.start : span.end] not in training_mentions
        ]
        recall = {"recall": sum(unseen) / len(unseen), "support": len(unseen)}
        assert metrics[split] == evaluate_tagger(tagger, examples) | {"unseen": recall}
    assert metrics["dev"]["micro"]["f1"] == max(metrics["dev_f1_by_epoch"])
    assert json.loads((trained / "best" / "metrics.json").read_text()) == metrics
    assert load_config(str(trained / "best" / "config.yml")).train.epochs == 6
    assert not (trained / "checkpoint.safetensors").exists()


@pytest.mark.parametrize(
    "overrides",
    [
        "model.lstm_size=0 model.attention=none model.decoder=softmax train.adversarial.method=pgd",
        "model.scheme=BIOES model.attention=self train.rdrop_alpha=1 train.adversarial.method=freelb",
        "train.ema_decay=0.9 train.accumulate=2 train.batch_size=2 train.precision=float32",
        pytest.param(
            "train.device=gpu train.precision=float16 train.adversarial.method=fgm", marks=pytest.mark.gpu
        ),
        pytest.param("train.device=gpu train.rdrop_alpha=1", marks=pytest.mark.gpu),
    ],
)
def test_every_architecture_learns_entities_beyond_first_window(encoder, tmp_path, overrides):
    examples = [
        Example(
            "很好。" * count + "芒果发霉",
            (Span(3 * count, 3 * count + 2, "水果%"), Span(3 * count + 2, 3 * count + 4, "B")),
        )
        for count in range(15, 35)
    ]
    data = write_jsonl(tmp_path / "long.jsonl", examples)
    settings = [
        f"data.train={data}",
        "data.dev=null",
        "train.epochs=5",
        "train.batch_size=4",
        # The default would dominate this encoder's tiny embeddings.
        "train.adversarial={epsilon: 0.02, step_size: 0.01}",
        *overrides.split(),
    ]
    metrics = train_model(create_tiny_config(encoder, tmp_path / "run", *settings))
    assert metrics["dev"]["micro"]["f1"] == 1
    assert evaluate_tagger(paddle_ner.load(tmp_path / "run"), examples)["types"].keys() == {"水果%", "B"}


def test_early_stopping_keeps_best_epoch(encoder, small_data, tmp_path, monkeypatch):
    gold = [Span(index, index + 1, "FRU") for index in range(4)]
    correct_counts = iter([0, 0, 0, 1, 3, 2, 1, 4])
    monkeypatch.setattr(
        "paddle_ner.training.callbacks.score_entities",
        lambda *_: score_spans([gold], [gold[: next(correct_counts)]]),
    )
    metrics = train_model(
        create_tiny_config(encoder, tmp_path / "a", small_data, "train.epochs=8", "train.patience=2")
    )
    assert (metrics["best_epoch"], metrics["epochs"]) == (5, 7)


def test_nonfinite_loss_stops_run(encoder, tmp_path):
    with pytest.raises(UserError, match=r"step \d+.*not finite"):
        train_model(create_tiny_config(encoder, tmp_path, "train.encoder_lr=1e30"))
    assert not (tmp_path / "best").exists()


def test_run_is_replaced_only_with_overwrite(encoder, small_data, tmp_path):
    config = create_tiny_config(encoder, tmp_path, small_data)
    first = train_model(config)
    with pytest.raises(UserError, match="a finished run"):
        train_model(config)
    with pytest.raises(UserError, match="neither a file"):
        train_model(config.replace({"data.train": "missing.jsonl"}), overwrite=True)
    assert train_model(config, resume=True) == first
    assert train_model(config.replace({"train.seed": 0}), overwrite=True)["seed"] == 0


def test_resume_rejects_changed_settings(encoder, small_data, tmp_path, capsys):
    overrides = [*get_tiny_overrides(encoder, tmp_path), small_data, "train.checkpoint_minutes=0"]
    command = ["train", "-c", "quickstart", "-o", *overrides]
    with crash_at_step(2):
        main(command)
    assert re.search("unfinished.*--resume", run_failing_command(capsys, *command))
    assert "train.epochs=1, not 2" in run_failing_command(capsys, *command, "train.epochs=2", "--resume")


def swap_last_lines(path):
    *lines, second_last, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines, last, second_last]))


@pytest.mark.parametrize("is_finished", [False, True], ids=["interrupted", "finished"])
def test_resume_rejects_changed_inputs(encoder, tmp_path, is_finished):
    encoder = shutil.copytree(encoder, tmp_path / "encoder")
    data = write_jsonl(tmp_path / "data.jsonl", read_examples("food-sample:train")[:50])
    words = tmp_path / "words" / "FRU.txt"
    words.parent.mkdir()
    words.write_text("榴莲\n山竹\n", encoding="utf-8")
    augmentation = ["train.augment.mentions=0.5", f"train.augment.words={words.parent}"]
    config = create_tiny_config(
        encoder, tmp_path / "run", f"data.train={data}", "train.checkpoint_minutes=0", *augmentation
    )
    with nullcontext() if is_finished else crash_at_step(2):
        train_model(config)
    for path, name in (
        (data, "data"),
        (words, "train.augment.words"),
        (encoder / "vocab.txt", "model.encoder"),
    ):
        swap_last_lines(path)
        with pytest.raises(UserError, match=f"{name}.* has changed"):
            train_model(config, resume=True)
        swap_last_lines(path)
    assert train_model(config, resume=True)["epochs"] == 1


def test_resume_recreates_deleted_log(encoder, small_data, tmp_path):
    config = create_tiny_config(encoder, tmp_path, small_data, "train.checkpoint_minutes=0")
    with crash_at_step(2):
        train_model(config)
    shutil.rmtree(tmp_path / "vdl")
    metrics = train_model(config, resume=True)
    assert train_model(config, resume=True) == metrics


def test_visualdl_server_shows_run(trained):
    port = find_free_port()
    options = f"--host 127.0.0.1 --port {port} --disable-telemetry --language zh".split()
    script = "from visualdl.server.app import main; main()"
    server = subprocess.Popen([sys.executable, "-c", script, "--logdir", trained / "vdl", *options])

    def get_data(path, **parameters):
        return requests.get(f"http://127.0.0.1:{port}/app/api/{path}", parameters, timeout=30).json()["data"]

    try:
        for _ in range(300):
            try:
                tags = get_data("scalar/tags")
                break
            except requests.ConnectionError:
                time.sleep(0.2)
        (run,) = tags["runs"]
        expected = {
            "train/loss",
            "train/characters_per_second",
            "lr/encoder",
            "lr/head",
            "lr/crf",
            "dev_FRU/f1",
        }
        assert expected <= set(tags["tags"][0])
        metrics = json.loads((trained / "metrics.json").read_text())
        f1s = [value for *_, value in get_data("scalar/list", run=run, tag="dev/f1")]
        assert f1s == pytest.approx(metrics["dev_f1_by_epoch"])
        losses = [value for *_, value in get_data("scalar/list", run=run, tag="train/loss")]
        assert losses[-1] < losses[0] / 2
        address = f"http://127.0.0.1:{port}/app/api/text/text"
        assert (
            "|FRU]"
            in requests.get(address, {"run": run, "tag": "predictions/1", "index": 5}, timeout=30).text
        )
        assert get_data("hparams/list")[0]["hparams"]["train.epochs"] == 6
    finally:
        server.kill()
        server.wait()
