"""R-Drop: two passes with different dropout should give the same distribution over tags."""

import paddle.nn.functional as F
from paddle import Tensor

from paddle_ner.model.layouts import create_sequence_mask


def compute_symmetric_kl(first: Tensor, second: Tensor, lengths: Tensor) -> Tensor:
    """Return (KL(p|q) + KL(q|p)) / 2 [batch] for [batch, time, tags] emissions, summed over characters."""
    log_p, log_q = F.log_softmax(first), F.log_softmax(second)
    divergence = ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(-1) / 2
    return (divergence * create_sequence_mask(lengths, first.shape[1])).sum(-1)
