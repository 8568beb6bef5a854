"""The real Paddle Serving, in a network namespace because its HTTP gateway listens on every interface."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import paddle_ner
from paddle_ner.export.run import export_model
from tests.helpers import (
    ROOT,
    assert_same_predictions,
    create_random_heads,
    generate_varied_texts,
    get_isolation_command,
    require_dependency,
    save_random_model,
)

SERVING_DIRECTORY = ROOT / "deploy" / "paddle_serving"
TEXTS = generate_varied_texts(150)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_random_model(tmp_path_factory.mktemp("source") / "model", create_random_heads())


@pytest.fixture(scope="module")
def results(model, tmp_path_factory):
    python = Path(os.environ.get("SERVING_VENV", SERVING_DIRECTORY / ".venv"), "bin", "python")
    require_dependency(python.exists(), "run deploy/paddle_serving/install.sh first")
    state_directory = tmp_path_factory.mktemp("serving")
    export_model(model, state_directory / "export", "paddle")
    command = [
        *get_isolation_command(),
        python,
        Path(__file__).with_name("serving_session.py"),
        state_directory / "export",
        state_directory / "unpickled",
    ]
    environment = os.environ | {
        "PYTHONPATH": f"{SERVING_DIRECTORY}{os.pathsep}{ROOT}",
        "SERVING_LOG_PATH": str(state_directory),
    }
    output = subprocess.check_output(
        command, input=json.dumps(TEXTS), text=True, env=environment, timeout=400
    )
    return json.loads(output.splitlines()[-1]) | {"unpickled": (state_directory / "unpickled").exists()}


@pytest.mark.parametrize("route", ["grpc", "concurrent"])
def test_grpc_predictions_match_python(results, model, route):
    assert_same_predictions(list(map(json.loads, results[route])), TEXTS, paddle_ner.load(model))


def test_http_gateway_serves_bundled_model_by_default(results):
    assert_same_predictions(list(map(json.loads, results["http"])), TEXTS, paddle_ner.load())


def test_example_client_prints_prediction(results, model):
    assert_same_predictions([json.loads(results["example"])], ["芒果发霉了"], paddle_ner.load(model))


def test_rejects_tensors_and_malformed_requests(results):
    assert [error_number for error_number, _ in results["rejections"]] == [422, 422, 422]
    assert "Tensors are not accepted" in results["rejections"][0][1]
    assert not results["unpickled"]


def test_binds_only_loopback_without_public_http_port(results):
    assert results["default listeners"] == [["127.0.0.1", 9090]]
    assert [port for address, port in results["public listeners"] if address != "127.0.0.1"] == [18080]


def test_rejects_used_port_and_exits_cleanly_on_sigterm(results):
    assert results["second server"][0] == 2
    assert results["second server"][1].endswith("Change --host or --port.\n")
    assert (results["exit status"], results["remaining listeners"]) == (0, [])
