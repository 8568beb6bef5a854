"""The partial-label loss, against enumeration of the paths whose spans agree with the labels."""

import itertools

import numpy as np
import paddle
import pytest
from scipy.special import log_softmax, logsumexp, softmax

from paddle_ner.model.crf import Crf, Softmax
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Example, Span
from paddle_ner.text.tags import TagSet
from paddle_ner.text.vocabulary import Vocabulary
from paddle_ner.training.collator import Collator
from paddle_ner.training.dataset import TrainingInstance
from tests.helpers import compute_path_score, enumerate_legal_paths

EXAMPLES = [
    Example("abcd", (Span(1, 3, "x"),), labelled_types=frozenset("x")),
    Example("abc", labelled_types=frozenset()),
    Example(
        "abcd", (Span(0, 2, "y"),), labelled_types=frozenset()
    ),  # one known mention of an unlabelled type
    Example("ab", (Span(1, 2, "y"),)),
    Example("a", labelled_types=frozenset("y")),
]


def collate_examples(tags):
    return Collator(Vocabulary(0, 3, 1, 2, {}), tags, HeadsSpec())(list(map(TrainingInstance, EXAMPLES)))


def is_consistent(spans, example):
    """Return whether `spans` has every gold span, and otherwise only unlabelled types."""
    extra_spans = set(spans) - set(example.spans)
    return set(example.spans) <= set(spans) and not any(
        example.is_type_labelled(span[2]) for span in extra_spans
    )


@pytest.mark.parametrize(("scheme", "seed"), list(itertools.product(["BIO", "BIOES"], range(3))))
def test_crf_loss_and_gradient(scheme, seed):
    tags, rng = TagSet(["x", "y"], scheme), np.random.default_rng(seed)
    transitions, emissions = (
        rng.normal(size=(len(tags) + 2,) * 2),
        rng.normal(size=(len(EXAMPLES), 4, len(tags))),
    )
    expected_losses, expected_gradient = [], np.zeros_like(emissions)
    for row, example in enumerate(EXAMPLES):
        paths = list(enumerate_legal_paths(tags, len(example.text)))
        scores = np.array([compute_path_score(tags, transitions, emissions[row], path) for path, _ in paths])
        masked_scores = np.where([is_consistent(spans, example) for _, spans in paths], scores, -np.inf)
        expected_losses.append(logsumexp(scores) - logsumexp(masked_scores))
        for (path, _), weight in zip(paths, softmax(scores) - softmax(masked_scores), strict=True):
            expected_gradient[row, range(len(path)), path] += weight

    crf, batch = Crf(tags), collate_examples(tags)
    crf.transitions.set_value(transitions.astype("float32"))
    inputs = paddle.to_tensor(emissions, "float32", stop_gradient=False)
    losses = crf.compute_partial_loss(inputs, batch.allowed_tags, batch.lengths)
    losses.sum().backward()
    np.testing.assert_allclose(losses.numpy(), expected_losses, atol=1e-4)
    np.testing.assert_allclose(inputs.grad.numpy(), expected_gradient, atol=1e-4)


def test_softmax_loss():
    tags = TagSet(["x", "y"], "BIO")
    emissions, batch = (
        np.random.default_rng(0).normal(size=(len(EXAMPLES), 4, len(tags))),
        collate_examples(tags),
    )
    expected = []
    for example, log_probabilities in zip(EXAMPLES, log_softmax(emissions, axis=-1), strict=True):
        paths = [
            path
            for path, spans in enumerate_legal_paths(tags, len(example.text))
            if is_consistent(spans, example)
        ]
        known_tags = enumerate(zip(*paths, strict=True))
        expected.append(
            -sum(logsumexp(log_probabilities[index, list(set(ids))]) for index, ids in known_tags)
        )
    losses = Softmax(tags).compute_partial_loss(
        paddle.to_tensor(emissions, "float32"), batch.allowed_tags, batch.lengths
    )
    # A softmax has no transitions, so it also allows an I that no legal path has at that position.
    assert (losses.numpy() <= np.array(expected) + 1e-4).all()
    assert losses.numpy()[[1, 3]] == pytest.approx([0, expected[3]], abs=1e-4)
