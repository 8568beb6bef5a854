"""FGM, PGD and FreeLB on the word-embedding matrix.

The perturbation is a separate tensor, with a row for each distinct token in the batch, that the network adds
to the embeddings it looks up. The weights are never modified, so nothing has to be restored, and gradients
accumulated from earlier batches cannot affect the perturbation.
"""

import math
from collections.abc import Callable

import paddle
from paddle import Tensor

from paddle_ner.config.schema import AdversarialConfig

# Runs forward and backward with a perturbation, accumulates `weight` times the parameters' gradients, and
# returns the loss's gradient with respect to the perturbation, up to a positive factor.
type RunPass = Callable[[Tensor, float], Tensor]


def run_attack(config: AdversarialConfig, run_pass: RunPass, shape: list[int]) -> None:
    """Accumulate one batch's adversarial gradients. `shape` is the perturbation's: [tokens, hidden]."""
    {"fgm": _run_fgm, "pgd": _run_pgd, "freelb": _run_freelb}[config.method](config, run_pass, shape)


def _run_fgm(config: AdversarialConfig, run_pass: RunPass, shape: list[int]) -> None:
    """L(x) + L(x + epsilon * g / |g|): the food paper's equations 11 and 12."""
    run_pass(config.epsilon * _normalize_gradient(run_pass(paddle.zeros(shape), 1.0)), 1.0)


def _run_pgd(config: AdversarialConfig, run_pass: RunPass, shape: list[int]) -> None:
    """L(x) + L(x + delta), where delta comes from `steps` steps of projected gradient ascent."""
    delta = paddle.zeros(shape)
    for step in range(config.steps):
        delta = _take_ascent_step(config, delta, run_pass(delta, 0.0 if step else 1.0))
    run_pass(delta, 1.0)


def _run_freelb(config: AdversarialConfig, run_pass: RunPass, shape: list[int]) -> None:
    """The mean loss over `steps` points of a gradient ascent from a random start."""
    delta = paddle.uniform(shape, min=-1, max=1) * (config.epsilon / (shape[0] * shape[1]) ** 0.5)
    for _ in range(config.steps):
        delta = _take_ascent_step(config, delta, run_pass(delta, 1 / config.steps))


def _take_ascent_step(config: AdversarialConfig, delta: Tensor, gradient: Tensor) -> Tensor:
    delta = delta + config.step_size * _normalize_gradient(gradient)
    return delta * (config.epsilon / max(float(delta.norm()), config.epsilon))


def _normalize_gradient(gradient: Tensor) -> Tensor:
    """Return the unit vector, or zeros if the gradient is zero or overflowed in float16."""
    norm = float(gradient.norm())
    return gradient / norm if 0 < norm < math.inf else paddle.zeros_like(gradient)
