"""The CRF and the decoder, against enumeration of every legal path."""

import itertools
from collections import Counter

import numpy as np
import paddle
import pytest
from paddlenlp.layers import LinearChainCrf
from scipy.special import log_softmax, logsumexp, softmax

from paddle_ner.model.crf import Crf, Softmax
from paddle_ner.runtime.decoding import Decoder
from paddle_ner.text.tags import TagSet
from tests.helpers import compute_path_score, enumerate_legal_paths

LENGTHS = [4, 1, 3, 2]


class Case:
    def __init__(self, scheme, seed, spread=2.0):
        rng = np.random.default_rng(seed)
        self.tags = TagSet(["x", "y"], scheme)
        self.transitions = rng.normal(size=(len(self.tags) + 2,) * 2).astype("float32")
        self.emissions = (spread * rng.normal(size=(len(LENGTHS), 4, len(self.tags)))).astype("float32")
        self.crf = Crf(self.tags)
        self.crf.transitions.set_value(self.transitions)
        self.paths = [list(enumerate_legal_paths(self.tags, length)) for length in LENGTHS]
        self.scores = [
            np.array(
                [
                    compute_path_score(self.tags, self.transitions.astype(float), row, path)
                    for path, _ in paths
                ]
            )
            for row, paths in zip(self.emissions.astype(float), self.paths, strict=True)
        ]
        self.gold = [rng.integers(len(paths)) for paths in self.paths]
        self.labels = np.zeros((len(LENGTHS), 4), dtype=np.int64)
        for row, index in enumerate(self.gold):
            self.labels[row, : LENGTHS[row]] = self.paths[row][index][0]

    def compute_loss(self, layer):
        self.inputs = paddle.to_tensor(self.emissions, stop_gradient=False)
        return layer.compute_loss(self.inputs, paddle.to_tensor(self.labels), paddle.to_tensor(LENGTHS))


cases = pytest.mark.parametrize(("scheme", "seed"), list(itertools.product(["BIO", "BIOES"], range(4))))


@cases
def test_likelihood(scheme, seed):
    case = Case(scheme, seed)
    assert isinstance(case.crf, LinearChainCrf)
    expected = [logsumexp(scores) - scores[gold] for scores, gold in zip(case.scores, case.gold, strict=True)]
    np.testing.assert_allclose(case.compute_loss(case.crf).numpy(), expected, atol=1e-4)


@cases
def test_gradients_are_expected_counts_minus_gold_counts(scheme, seed):
    case = Case(scheme, seed)
    case.compute_loss(case.crf).sum().backward()
    emission_gradients, transition_gradients = (
        np.zeros(case.emissions.shape),
        np.zeros(case.transitions.shape),
    )
    for row, paths in enumerate(case.paths):
        weights = softmax(case.scores[row])
        weights[case.gold[row]] -= 1
        for (path, _), weight in zip(paths, weights, strict=True):
            emission_gradients[row, range(len(path)), path] += weight
            for transition in itertools.pairwise([case.tags.start, *path, case.tags.stop]):
                transition_gradients[transition] += weight
    np.testing.assert_allclose(case.inputs.grad.numpy(), emission_gradients, atol=1e-4)
    np.testing.assert_allclose(case.crf.transitions.grad.numpy(), transition_gradients, atol=1e-4)


@cases
@pytest.mark.parametrize("spread", [0.3, 2.0, 50.0])
def test_best_path_and_posteriors(scheme, seed, spread):
    case = Case(scheme, seed, spread)
    expected = {}
    for row, paths in enumerate(case.paths):
        posteriors = Counter()
        for (_, spans), probability in zip(paths, softmax(case.scores[row]), strict=True):
            posteriors.update(dict.fromkeys(spans, probability))
        expected |= {(row, *span): posteriors[span] for span in paths[case.scores[row].argmax()][1]}
    joined = np.concatenate([row[:length] for row, length in zip(case.emissions, LENGTHS, strict=True)])
    entities = Decoder(case.tags, case.crf.get_decoding_transitions()).decode_entities(
        joined, np.array(LENGTHS)
    )
    actual = {(row, start, end, case.tags.tags[tag][1]): score for row, start, end, tag, score in entities}
    assert actual == pytest.approx(expected, abs=1e-9)
    assert list(actual) == sorted(actual)


def test_base_class_is_not_normalised():
    """Why `Crf` overrides it. The two-tag sum is e^2 + e^7 + e^0 + e^2."""
    stock = LinearChainCrf(2, with_start_stop_tag=False)
    stock.transitions.set_value(np.array([[0, 3], [0, 0]], dtype="float32"))
    log_z = stock(paddle.to_tensor([[[2.0, 0.0], [0.0, 2.0]]]), paddle.to_tensor([2]))
    assert abs(float(log_z) - logsumexp([2, 7, 0, 2])) > 1


def test_softmax_loss_ignores_padding():
    case = Case("BIO", 0)
    gold_scores = np.take_along_axis(log_softmax(case.emissions, axis=-1), case.labels[..., None], -1)[..., 0]
    expected = [-row[:length].sum() for row, length in zip(gold_scores, LENGTHS, strict=True)]
    np.testing.assert_allclose(case.compute_loss(Softmax(case.tags)).numpy(), expected, atol=1e-5)


@pytest.mark.parametrize("layer", [Crf, Softmax])
def test_decodes_a_legal_path_when_emissions_favour_an_illegal_one(layer):
    tags = TagSet(["FRU", "SIG"], "BIO")
    emissions = np.zeros((3, len(tags)))
    emissions[range(3), [tags.tags.index(tag) for tag in [("O", ""), ("I", "FRU"), ("I", "SIG")]]] = [
        100,
        99,
        101,
    ]
    entities = list(
        Decoder(tags, layer(tags).get_decoding_transitions()).decode_entities(emissions, np.array([3]))
    )
    assert [(start, end, tags.tags[tag]) for _, start, end, tag, _ in entities] == [(1, 3, ("B", "SIG"))]
    assert 0 < entities[0][-1] <= 1


def test_transitions_override_per_character_argmax():
    tags = TagSet(["x"], "BIO")
    crf = Crf(tags)
    transitions = np.zeros((5, 5), dtype="float32")
    transitions[1, 2] = 5
    crf.transitions.set_value(transitions)
    emissions = np.array([[0, 2, 0], [1, 0, 0]])  # on their own: B, O
    (entity,) = Decoder(tags, crf.get_decoding_transitions()).decode_entities(emissions, np.array([2]))
    assert entity[1:3] == (0, 2)


@cases
def test_marginals(scheme, seed):
    case = Case(scheme, seed)
    expected = [
        sum(
            probability * np.eye(len(case.tags))[list(path)]
            for (path, _), probability in zip(paths, softmax(scores), strict=True)
        )
        for paths, scores in zip(case.paths, case.scores, strict=True)
    ]
    joined = np.concatenate([row[:length] for row, length in zip(case.emissions, LENGTHS, strict=True)])
    actual = Decoder(case.tags, case.crf.get_decoding_transitions()).compute_marginals(
        joined, np.array(LENGTHS)
    )
    np.testing.assert_allclose(actual, np.concatenate(expected), atol=1e-6)
