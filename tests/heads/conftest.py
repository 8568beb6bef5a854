import pytest

from tests.heads.toy_task import HEAD_OVERRIDES, generate_examples, write_labels
from tests.helpers import create_tiny_config


@pytest.fixture(scope="package")
def toy_data(tmp_path_factory):
    """The overrides for a run on the toy task. A third of its training texts have only a verdict."""
    directory = tmp_path_factory.mktemp("toy")
    train = generate_examples(300, seed=0) + generate_examples(150, seed=1, has_spans=False)
    return [
        f"data.train={write_labels(directory / 'train.jsonl', train)}",
        f"data.dev={write_labels(directory / 'dev.jsonl', generate_examples(150, seed=2))}",
    ]


@pytest.fixture(scope="package")
def toy_model(encoder, toy_data, tmp_path_factory):
    from paddle_ner.training.run import train_model

    directory = tmp_path_factory.mktemp("toy_run")
    train_model(create_tiny_config(encoder, directory, *toy_data, *HEAD_OVERRIDES, "train.epochs=8"))
    return directory / "best"
