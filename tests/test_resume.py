"""An interrupted training process must resume to the weights of an uninterrupted run."""

import filecmp
import json
import resource
import signal
import subprocess
import sys
import time

import pytest
from safetensors import safe_open
from visualdl import LogReader

import paddle_ner
from paddle_ner.training.run import train_model
from tests.helpers import ROOT, crash_at_step, create_tiny_config, get_tiny_overrides

# Everything that has state or draws random numbers is on.
RECIPE = [
    *["train.epochs=2", "train.ema_decay=0.9", "train.rdrop_alpha=1", "train.adversarial.method=freelb"],
    *["train.adversarial.steps=2", "train.batch_size=3", "train.accumulate=2", "train.log_steps=1"],
    *["train.seed=0", "train.layer_decay=0.8"],
]


def read_logged_losses(directory):
    (path,) = (directory / "vdl").iterdir()
    return [
        (record.id, record.value)
        for record in LogReader(file_path=str(path)).get_data("scalar", "train/loss")
    ]


def read_checkpoint_step(directory):
    with safe_open(directory / "checkpoint.safetensors", "np") as file:
        return json.loads(file.metadata()["progress"])["step"]


def start_training(encoder, directory, *arguments, **options):
    command = [
        sys.executable,
        ROOT / "tools/train.py",
        "-c",
        "quickstart",
        "-o",
        *get_tiny_overrides(encoder, directory),
    ]
    return subprocess.Popen([*command, *RECIPE, *arguments], stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def has_logged_steps(directory):
    return any(path.stat().st_size > 3000 for path in directory.glob("vdl/*"))


@pytest.fixture(scope="module")
def assert_resumes(encoder, small_data, tmp_path_factory):
    uninterrupted = tmp_path_factory.mktemp("uninterrupted")
    train_model(create_tiny_config(encoder, uninterrupted, *RECIPE, small_data))

    def resume_and_compare(directory):
        checkpoint_step = read_checkpoint_step(directory)
        assert 0 < checkpoint_step < len(read_logged_losses(uninterrupted))
        train_model(create_tiny_config(encoder, directory, *RECIPE, small_data), resume=True)
        weights = "best/weights.safetensors"
        assert filecmp.cmp(directory / weights, uninterrupted / weights, shallow=False)
        assert read_logged_losses(directory) == read_logged_losses(uninterrupted)
        assert not [path for path in directory.glob(".*") if path.is_dir()]

    return resume_and_compare


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_resumes_after_signal(encoder, tmp_path, small_data, assert_resumes, signal_number):
    process = start_training(encoder, tmp_path, small_data)
    wait_until(lambda: has_logged_steps(tmp_path), process)
    process.send_signal(signal_number)
    stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert "--resume" in stderr
    assert "Traceback" not in stderr
    assert_resumes(tmp_path)


def test_resumes_after_inference_in_same_thread(encoder, tmp_path, small_data, assert_resumes, exported):
    with crash_at_step(5):
        train_model(create_tiny_config(encoder, tmp_path, *RECIPE, small_data, "train.checkpoint_minutes=0"))
    paddle_ner.load(exported("paddle")).predict(["苹果烂了"])
    assert_resumes(tmp_path)


def test_resumes_after_sigkill_during_checkpoint(encoder, tmp_path, small_data, assert_resumes):
    process = start_training(encoder, tmp_path, small_data, "train.checkpoint_minutes=0")
    wait_until(lambda: has_logged_steps(tmp_path) and any(tmp_path.glob(".*partial")), process)
    process.kill()
    process.communicate()
    assert_resumes(tmp_path)


@pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process's files"
)
@pytest.mark.parametrize("size_limit", [100_000, 100], ids=["log fits", "nothing fits"])
def test_resumes_after_full_disk(encoder, tmp_path, small_data, assert_resumes, size_limit):
    process = start_training(encoder, tmp_path, small_data, "train.checkpoint_minutes=0")
    wait_until(lambda: has_logged_steps(tmp_path), process)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size_limit, size_limit))
    stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 2, stderr
    assert "Free some space" in stderr
    assert_resumes(tmp_path)
