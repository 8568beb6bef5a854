"""Two real processes, in a network namespace because the launcher listens on every interface."""

import json
import os
import subprocess
import sys

import pytest
from safetensors.numpy import load_file

from paddle_ner.training.callbacks import CheckpointCallback
from paddle_ner.training.run import train_model
from tests.helpers import (
    ROOT,
    assert_same_arrays,
    create_tiny_config,
    get_isolation_command,
    get_tiny_overrides,
)

# 100 texts make 13 batches, so the last step of an epoch has no batch for rank 1.
SETTINGS = [
    *["model.dropout=0", "model.encoder_dropout=0", "train.precision=float32", "train.batch_size=8"],
    *["train.adversarial.method=fgm", "train.rdrop_alpha=1", "train.epochs=2", "train.encoder_lr=1e-4"],
    *["train.head_lr=1e-3", "model.window=254"],
]


def launch_training(encoder, small_data, directory, *flags):
    launcher = [
        sys.executable,
        "-m",
        "paddle.distributed.launch",
        "--nproc_per_node",
        "2",
        "--log_dir",
        directory / "log",
    ]
    overrides = [*get_tiny_overrides(encoder, directory / "two"), small_data, *SETTINGS]
    command = [
        *get_isolation_command(),
        *launcher,
        ROOT / "tools/train.py",
        "-c",
        "quickstart",
        *flags,
        "-o",
        *overrides,
    ]
    environment = os.environ | {"POD_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stdout + process.stderr
    return (directory / "log" / "workerlog.1").read_text()


@pytest.mark.parametrize("start", ["afresh", "from a checkpoint"])
def test_two_processes_match_one_on_same_global_batch(encoder, small_data, tmp_path, monkeypatch, start):
    def train_single_process(name):
        return train_model(
            create_tiny_config(encoder, tmp_path / name, small_data, *SETTINGS, "train.accumulate=2")
        )

    expected = train_single_process("one")
    if start == "from a checkpoint":  # the first epoch's, relabelled as if two processes had written it
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(CheckpointCallback, "on_epoch_end", save_and_interrupt)
            train_single_process("two")
        manifest = json.loads((tmp_path / "two/run.json").read_text())
        manifest["requested"]["train.accumulate"], manifest["processes"] = 1, 2
        (tmp_path / "two/run.json").write_text(json.dumps(manifest))
    worker_log = launch_training(encoder, small_data, tmp_path, "--resume")

    actual = json.loads((tmp_path / "two/metrics.json").read_text())
    assert (actual["machine"]["processes"], actual["best_epoch"]) == (2, expected["best_epoch"])
    assert_same_arrays(
        *(load_file(tmp_path / name / "best/weights.safetensors") for name in ("two", "one")), 1e-3
    )
    assert "Epoch" not in worker_log
    assert ("Resuming" in (tmp_path / "log/workerlog.0").read_text()) == (start != "afresh")


def save_and_interrupt(callback, trainer):
    callback.on_interrupt(trainer)
    raise KeyboardInterrupt
