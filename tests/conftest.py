import logging
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from paddle_ner.data.sources import read_examples
from paddle_ner.model.startup import initialize_paddle
from tests.helpers import LocalServer, create_tiny_config, save_encoder, write_jsonl

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_configure():
    initialize_paddle()  # test modules import Paddle


def pytest_runtest_setup(item):
    from paddle_ner.model.device import resolve_device

    if item.get_closest_marker("gpu") and resolve_device("auto") == "cpu":
        pytest.skip("no GPU, or Paddle's CPU build")


@pytest.fixture(scope="session")
def public_data():
    directory = os.environ.get("PADDLE_NER_DATA")
    if not directory:
        pytest.skip("PADDLE_NER_DATA is not set, so the public data sets are unavailable")
    return Path(directory)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    directory = tmp_path_factory.mktemp("encoder")
    save_encoder(directory)
    return directory


@pytest.fixture(scope="session")
def small_data(tmp_path_factory):
    """The override for a run on a hundred training texts."""
    path = tmp_path_factory.mktemp("data") / "train.jsonl"
    return f"data.train={write_jsonl(path, read_examples('food-sample:train')[:100])}"


@pytest.fixture(scope="session")
def trained(encoder, tmp_path_factory):
    """The output directory of a small run on the fictional sample."""
    from paddle_ner.training.run import train_model

    directory = tmp_path_factory.mktemp("run")
    train_model(create_tiny_config(encoder, directory, "train.epochs=6", "data.test=food-sample"))
    return directory


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    """`exported(format)` is the trained model's export."""
    from paddle_ner.export.run import export_model

    @cache
    def get_export(format):
        directory = tmp_path_factory.mktemp(format)
        export_model(
            trained / "best", directory, "onnx" if format == "int8" else format, int8=format == "int8"
        )
        return directory

    return get_export


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A web server on loopback, and empty download caches."""
    monkeypatch.setenv("PADDLE_NER_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PADDLE_NER_DATA", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with LocalServer() as local_server:
        template = local_server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(
            "huggingface_hub.file_download.HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False
        )
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield local_server


@pytest.fixture(autouse=True)
def _reset_logger():
    """Undo `configure_logging`, so that the next test's records reach caplog."""
    yield
    logger = logging.getLogger("paddle_ner")
    logger.handlers, logger.propagate = [], True
