"""The distillation loss on a teacher's soft targets."""

import paddle.nn.functional as F
from paddle import Tensor


def compute_soft_loss(emissions: Tensor, soft_targets: Tensor, temperature: float) -> Tensor:
    """Return KL(teacher | student), summed over characters. Both tensors are [batch, time, tags].

    A character without a target has a row of zeros. The temperature scales the gradient by its inverse
    square, which the factor compensates (Hinton et al. 2015).
    """
    divergence = soft_targets * (soft_targets.clip(min=1e-12).log() - F.log_softmax(emissions / temperature))
    return temperature**2 * divergence.sum()
