import numpy as np
import paddle
import pytest

from paddle_ner.config.schema import TrainConfig
from paddle_ner.model.network import get_weights
from paddle_ner.text.tags import TagSet
from paddle_ner.training.optimizer import Optimizer, get_schedule_factor
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.weight_average import WeightAverage
from tests.helpers import assert_same_arrays, create_small_network

TAGS = TagSet(["x"], "BIO")


def set_gradients(network, gradients):
    sum(
        (parameter * paddle.to_tensor(gradients[name])).sum()
        for name, parameter in network.named_parameters()
    ).backward()


def test_schedule_warms_up_then_decays_and_fits_short_runs():
    assert [get_schedule_factor(step, 2, 6) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert max(get_schedule_factor(step, 80, 10) for step in range(10)) == 1
    assert get_schedule_factor(0, 80, 1) == get_schedule_factor(0, 0, 5) == 1


@pytest.mark.parametrize("loss_scale", [1.0, 1024.0])
def test_steps_match_adamw_with_three_learning_rates_clipping_and_averaging(loss_scale):
    network = create_small_network(TAGS)
    learning_rates = {"encoder": 0.01, "decoder": 0.1}
    config = TrainConfig(
        encoder_lr=0.01,
        head_lr=0.03,
        crf_lr=0.1,
        weight_decay=0.5,
        warmup_steps=2,
        clip_norm=2,
        ema_decay=0.2,
    )
    optimizer = Optimizer(network, config, total_steps=4)
    weight_average = WeightAverage(optimizer.parameters, config.ema_decay)
    weights = get_weights(network)
    averages, first, second = dict(weights), dict.fromkeys(weights, 0), dict.fromkeys(weights, 0)
    rng = np.random.default_rng(0)
    for step, (factor, size) in enumerate([(0.5, 1), (1, 0.001), (1, 0.1), (0.5, 1)]):
        gradients = {
            name: (size * rng.normal(size=weight.shape)).astype("float32") for name, weight in weights.items()
        }
        norm = np.sqrt(sum((gradient**2).sum() for gradient in gradients.values()))
        set_gradients(network, {name: gradient * loss_scale for name, gradient in gradients.items()})
        assert optimizer.step(step, loss_scale) == pytest.approx(norm, rel=1e-4)
        weight_average.update(step)
        for name, weight in weights.items():
            gradient = gradients[name] * min(1, 2 / norm)
            first[name] = 0.9 * first[name] + 0.1 * gradient
            second[name] = 0.999 * second[name] + 0.001 * gradient**2
            update = (
                first[name]
                / (1 - 0.9 ** (step + 1))
                / (np.sqrt(second[name] / (1 - 0.999 ** (step + 1))) + 1e-8)
            )
            decay = 0 if weight.ndim == 1 or name == "decoder.transitions" else 0.5
            weights[name] = weight - factor * learning_rates.get(name.split(".")[0], 0.03) * (
                update + decay * weight
            )
            ema_decay = min(0.2, (1 + step) / (10 + step))
            averages[name] = ema_decay * averages[name] + (1 - ema_decay) * weights[name]
    with weight_average.apply():
        assert_same_arrays(get_weights(network), averages)
    assert_same_arrays(get_weights(network), weights)


def test_nonfinite_gradient_is_not_applied():
    network = create_small_network(TAGS)
    before = get_weights(network)
    set_gradients(network, {name: np.full_like(weight, np.inf) for name, weight in before.items()})
    assert not np.isfinite(Optimizer(network, TrainConfig(), 10).step(0))
    assert_same_arrays(get_weights(network), before, tolerance=0)


def test_float16_loss_scale_halves_on_overflow_down_to_one(monkeypatch):
    monkeypatch.setattr(paddle.amp, "is_bfloat16_supported", lambda device: False)
    precision = MixedPrecision("auto", "gpu:0")
    assert precision.dtype == "float16"
    assert [precision.reduce_loss_scale() for _ in range(16)] == [True] * 15 + [False]
    precision.grow_loss_scale(999)
    precision.grow_loss_scale(1000)
    assert precision.loss_scale == 2
    assert not MixedPrecision("float32", "cpu").reduce_loss_scale()


def test_layer_decay_scales_only_lower_encoder_layers():
    network = create_small_network(TAGS)
    before, top = get_weights(network), len(network.encoder.layers) - 1
    set_gradients(network, {name: np.ones_like(weight) for name, weight in before.items()})
    config = TrainConfig(encoder_lr=0.1, head_lr=0.1, crf_lr=0.1, weight_decay=0, layer_decay=0.5)
    Optimizer(network, config, total_steps=1).step(0)
    # Adam's first step moves every weight by its learning rate.
    updates = {name: float((before[name] - weight).mean()) for name, weight in get_weights(network).items()}
    expected = {
        "encoder.embeddings.": 0.1 / 2 ** (top + 1),
        "lstm.": 0.1,
        "classifier.": 0.1,
        "decoder.": 0.1,
    }
    expected |= {f"encoder.layers.{index}.": 0.1 / 2 ** (top - index) for index in range(top + 1)}
    for prefix, learning_rate in expected.items():
        actual = [update for name, update in updates.items() if name.startswith(prefix)]
        assert actual
        assert actual == pytest.approx([learning_rate] * len(actual), rel=1e-3)
