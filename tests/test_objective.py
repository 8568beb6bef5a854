"""Adversarial training and R-Drop, against their equations implemented directly."""

import numpy as np
import paddle
import pytest
from scipy.special import rel_entr, softmax

from paddle_ner.config.schema import TrainConfig
from paddle_ner.model.kernels import Kernels
from paddle_ner.model.network import get_weights
from paddle_ner.text.tags import TagSet
from paddle_ner.training.collator import Batch
from paddle_ner.training.objective import Objective
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.rdrop import compute_symmetric_kl
from tests.helpers import assert_same_arrays, create_random_batch, create_small_network, pop_gradients

TAGS = TagSet(["x", "y"], "BIO")
TABLE = "encoder.embeddings.word_embeddings.weight"
BATCH = create_random_batch([6, 3, 9])
FLOAT32 = MixedPrecision("float32", "cpu")
EPSILON, STEP_SIZE, STEPS = 0.5, 0.4, 3  # the second step leaves the ball, so projection is exercised


def compute_objective(network, batches=(BATCH,), method="none", **settings):
    """Return the gradients and the losses of one step."""
    adversarial = {"method": method, "epsilon": EPSILON, "step_size": STEP_SIZE, "steps": STEPS}
    objective = Objective(network, TrainConfig(adversarial=adversarial, **settings), FLOAT32)
    losses = objective.accumulate_gradients(batches, sum(len(batch.lengths) for batch in batches), seed=9)
    return pop_gradients(network), losses


def compute_reference_gradients(delta):
    """Add `delta` to the embedding matrix itself, and use Paddle's stock operators."""
    network = create_small_network(TAGS, kernels=Kernels())
    table = network.encoder.embeddings.word_embeddings.weight
    table.set_value((table.numpy() + delta).astype("float32"))
    emissions = network(BATCH.ids, BATCH.lengths)
    network.decoder.compute_loss(emissions, BATCH.labels, BATCH.lengths).mean().backward()
    return pop_gradients(network)


def sum_gradients(*gradients, weight=1.0):
    return {name: weight * sum(item[name] for item in gradients) for name in gradients[0]}


def take_ascent_step(delta, gradient):
    delta = delta + STEP_SIZE * gradient / np.linalg.norm(gradient)
    return delta * min(1, EPSILON / np.linalg.norm(delta))


def test_fgm():
    network = create_small_network(TAGS)
    clean = compute_reference_gradients(0)
    attacked = compute_reference_gradients(EPSILON * clean[TABLE] / np.linalg.norm(clean[TABLE]))
    actual, losses = compute_objective(network, method="fgm")
    assert_same_arrays(actual, sum_gradients(clean, attacked))
    assert losses["adversarial_loss"] > losses["loss"]


def test_pgd():
    network, delta = create_small_network(TAGS), 0
    for _ in range(STEPS):
        delta = take_ascent_step(delta, compute_reference_gradients(delta)[TABLE])
    assert np.linalg.norm(delta) == pytest.approx(EPSILON)
    expected = sum_gradients(compute_reference_gradients(0), compute_reference_gradients(delta))
    assert_same_arrays(compute_objective(network, method="pgd")[0], expected)


def test_freelb():
    network = create_small_network(TAGS)
    tokens = np.unique(BATCH.ids.numpy())
    paddle.seed(9)
    delta = np.zeros((30, 32))
    delta[tokens] = (
        paddle.uniform([len(tokens), 32], min=-1, max=1).numpy() * EPSILON / np.sqrt(len(tokens) * 32)
    )
    step_gradients = []
    for _ in range(STEPS):
        step_gradients.append(compute_reference_gradients(delta))
        delta = take_ascent_step(delta, step_gradients[-1][TABLE])
    assert_same_arrays(
        compute_objective(network, method="freelb")[0], sum_gradients(*step_gradients, weight=1 / STEPS)
    )


@pytest.mark.parametrize("method", ["fgm", "pgd", "freelb"])
def test_attacks_with_rdrop_leave_weights_unchanged(method):
    network = create_small_network(TAGS, dropout=0.2)
    before = get_weights(network)
    gradients, losses = compute_objective(network, method=method, rdrop_alpha=2.0)
    assert_same_arrays(get_weights(network), before, tolerance=0)
    assert losses["rdrop_kl"] > 0
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())


def test_earlier_batch_gradients_do_not_affect_attack():
    network, other = create_small_network(TAGS), create_random_batch([4, 8, 2], seed=1)
    separate = [compute_objective(network, [batch], "fgm")[0] for batch in (BATCH, other)]
    assert_same_arrays(
        compute_objective(network, [BATCH, other], "fgm")[0], sum_gradients(*separate, weight=0.5)
    )


def test_accumulated_unequal_batches_match_whole_batch():
    network = create_small_network(TAGS)
    parts = [Batch(*(tensor[rows] for tensor in BATCH[:3])) for rows in (slice(0, 1), slice(1, 3))]
    assert_same_arrays(compute_objective(network, parts)[0], compute_reference_gradients(0))


def test_symmetric_kl_ignores_padding():
    first, second = np.random.default_rng(0).normal(size=(2, 2, 4, 5)).astype("float32")
    p, q = softmax(first, axis=-1), softmax(second, axis=-1)
    by_character = (rel_entr(p, q) + rel_entr(q, p)).sum(-1) / 2
    actual = compute_symmetric_kl(*map(paddle.to_tensor, (first, second, [4, 2])))
    np.testing.assert_allclose(actual.numpy(), [by_character[0].sum(), by_character[1, :2].sum()], rtol=1e-5)


def test_rdrop_loss_is_both_likelihoods_plus_weighted_divergence():
    network = create_small_network(TAGS, dropout=0.2)
    ids, lengths, labels, *_ = BATCH
    paddle.seed(9)
    network.kernels.reset(seed=9)
    passes = network(paddle.concat([ids, ids]), paddle.concat([lengths, lengths])).chunk(2)
    likelihoods = sum(network.decoder.compute_loss(emissions, labels, lengths) for emissions in passes)
    (likelihoods + 4 * compute_symmetric_kl(*passes, lengths)).mean().backward()
    expected = pop_gradients(network)
    assert_same_arrays(compute_objective(network, rdrop_alpha=4.0)[0], expected)
