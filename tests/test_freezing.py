import numpy as np
import paddle
import pytest
from safetensors.numpy import load_file

from paddle_ner import UserError
from paddle_ner.config.schema import ModelConfig, TrainConfig
from paddle_ner.model.encoder_spec import StudentSpec
from paddle_ner.model.kernels import create_kernels
from paddle_ner.model.network import Network
from paddle_ner.text.tags import TagSet
from paddle_ner.training.freezing import freeze_layers
from paddle_ner.training.objective import Objective
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.run import train_model
from tests.helpers import assert_same_arrays, create_random_batch, create_small_network, create_tiny_config

TAGS = TagSet(["x"], "BIO")


def create_student_network():
    paddle.seed(3)
    spec = StudentSpec(layers=["transformer", "conv"], hidden_size=16, vocab_size=30, positions=20, dropout=0)
    return Network(ModelConfig(lstm_size=0), spec, TAGS, create_kernels("cpu"))


def compute_gradients(network, method):
    objective = Objective(
        network, TrainConfig(adversarial={"method": method}), MixedPrecision("float32", "cpu")
    )
    objective.accumulate_gradients([create_random_batch([6, 3])], instance_count=2, seed=9)
    return {
        name: weight.grad.numpy() for name, weight in network.named_parameters() if weight.grad is not None
    }


@pytest.mark.parametrize(
    "create_network", [lambda: create_small_network(TAGS), create_student_network], ids=["encoder", "student"]
)
@pytest.mark.parametrize("method", ["none", "fgm", "pgd"])
@pytest.mark.parametrize("layers", [1, 2])
def test_freezing_drops_lower_gradients_and_preserves_the_others(create_network, method, layers):
    unfrozen, network = compute_gradients(create_network(), method), create_network()
    freeze_layers(network, layers)
    trained = [
        f"encoder.{attribute}.{index}." for attribute in ("layers", "norms") for index in range(layers, 3)
    ]
    expected = {
        name: gradient
        for name, gradient in unfrozen.items()
        if name.startswith(tuple(trained)) or "encoder" not in name
    }
    assert_same_arrays(compute_gradients(network, method), expected)


def test_run_saves_frozen_layers_unchanged(encoder, small_data, tmp_path):
    settings = ["model.layers=2", "train.frozen_layers=1", "train.ema_decay=0.9"]
    train_model(create_tiny_config(encoder, tmp_path, small_data, *settings))
    saved, initial = (
        load_file(tmp_path / "best/weights.safetensors"),
        paddle.load(f"{encoder}/model_state.pdparams"),
    )
    unchanged = [
        np.array_equal(
            saved[f"encoder.layers.{index}.linear1.weight"],
            initial[f"ernie.encoder.layers.{index}.linear1.weight"],
        )
        for index in range(2)
    ]
    assert unchanged == [True, False]


def test_rejects_more_frozen_layers_than_encoder_has():
    with pytest.raises(UserError, match="only 2 layers"):
        freeze_layers(create_small_network(TAGS), 3)
