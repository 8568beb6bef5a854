"""The values that a spec needs to decode the heads: the learned link biases and the verdicts' calibration."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from paddle_ner.model.network import Network
from paddle_ner.runtime.head_decoding import compute_verdict_logits
from paddle_ner.runtime.tagger import Chunk
from paddle_ner.text.heads import HeadsSpec
from paddle_ner.text.spans import Example

_MIN_SCALE = 0.01  # a calibration must not reverse the order of the texts


def fit_heads(network: Network, dev_examples: Sequence[Example], dev_chunks: Sequence[Chunk]) -> HeadsSpec:
    """Return the network's heads with its current link biases, and verdicts calibrated on the dev set."""
    heads = network.heads
    links = [
        link.model_copy(update={"bias": network.link_bias[index].tolist()})
        for index, link in enumerate(heads.links)
    ]
    logits = np.concatenate(
        [
            compute_verdict_logits(heads, chunk.emissions[:, network.tag_count :], chunk.lengths)
            for chunk in dev_chunks
        ]
    )
    verdicts = []
    for column, verdict in zip(logits.T, heads.verdicts, strict=True):
        rows = [
            row
            for row, example in enumerate(dev_examples)
            if example.text and verdict.name in example.verdicts
        ]
        labels = np.array([dev_examples[row].verdicts[verdict.name] for row in rows])
        scale, bias = fit_platt_scaling(column[rows], labels)
        verdicts.append(verdict.model_copy(update={"scale": scale, "bias": bias}))
    return HeadsSpec(attributes=heads.attributes, links=links, verdicts=verdicts)


def fit_platt_scaling(logits: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Return the `(scale, bias)` of maximum likelihood, or the identity if an outcome is missing."""
    positive_count, negative_count = labels.sum(), (1 - labels).sum()
    if not (positive_count and negative_count):
        return 1.0, 0.0
    # Platt's smoothed targets keep the scale finite on separable data.
    targets = labels * (positive_count + 1) / (positive_count + 2) + (1 - labels) / (negative_count + 2)
    features = np.stack([logits, np.ones_like(logits)], axis=1)

    def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = features @ parameters
        return (np.logaddexp(0, scaled) - targets * scaled).sum(), (expit(scaled) - targets) @ features

    result = minimize(
        compute_loss_and_gradient, [1.0, 0.0], jac=True, bounds=[(_MIN_SCALE, None), (None, None)]
    )
    return float(result.x[0]), float(result.x[1])
