"""The loss of the attribute, link and verdict heads."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor

from paddle_ner.model.attention import create_padding_bias
from paddle_ner.model.layouts import create_sequence_mask
from paddle_ner.model.network import Network
from paddle_ner.text.heads import LINK_VECTOR_SIZE
from paddle_ner.training.head_targets import HeadTargets


def compute_head_loss(
    network: Network, outputs: Tensor, lengths: Tensor, targets: HeadTargets, verdict_weight: float
) -> Tensor:
    """Return the cross-entropy, summed over all labels. `outputs` is [batch, time, head columns]."""
    columns, loss = network.heads.columns, paddle.zeros([])
    if targets.attributes or targets.links:
        means = paddle.matmul(targets.pooling, outputs.reshape([-1, outputs.shape[-1]]))
    for name, (indices, labels) in targets.attributes.items():
        loss = loss + F.cross_entropy(means[:, columns[name]].gather(indices), labels, reduction="sum")
    for index, link in enumerate(network.heads.links):
        if pairs := targets.links.get(link.name):
            source_vectors, target_vectors = means[:, columns[link.name]].split(
                [LINK_VECTOR_SIZE] * 2, axis=1
            )
            products = (source_vectors.gather(pairs.sources) * target_vectors.gather(pairs.targets)).sum(-1)
            logits = products + network.link_bias[index].gather(pairs.buckets)
            loss = loss + F.binary_cross_entropy_with_logits(logits, pairs.labels, reduction="sum")
    for name, (indices, labels) in targets.verdicts.items():
        padding_bias = create_padding_bias(create_sequence_mask(lengths, outputs.shape[1]))
        logits = (outputs[:, :, columns[name].start] + padding_bias).logsumexp(-1).gather(indices)
        loss = loss + verdict_weight * F.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
    return loss
