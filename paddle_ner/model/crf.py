"""The two output layers, a CRF and a softmax. Each provides a loss and the transitions for decoding."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddlenlp.layers import LinearChainCrf

from paddle_ner.model.layouts import create_sequence_mask
from paddle_ner.text.tags import TagSet

_ILLEGAL_SCORE = -1e4  # replaces minus infinity, whose gradient would be NaN


class Crf(LinearChainCrf):
    """A CRF over the legal paths of a tag scheme. Transitions are indexed [from, to].

    The base class reads its transitions as [to, from] in the normaliser and as [from, to] in the
    gold score, so its probabilities do not sum to 1. It also requires emissions for start and stop.
    """

    def __init__(self, tags: TagSet) -> None:
        super().__init__(len(tags), crf_lr=1.0, with_start_stop_tag=True)
        self.transitions.set_value(paddle.zeros_like(self.transitions))
        self._allowed = tags.get_allowed_transitions()

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return log Z [batch] for the emissions `inputs` [batch, time, tags]."""
        transitions = self._mask_transitions()
        tag_count = inputs.shape[2]
        incoming = transitions[:tag_count, :tag_count].T  # [to, from], so each step reduces the last axis
        first, *rest = inputs.unstack(axis=1)
        alphas = [transitions[self.start_idx, :tag_count] + first]
        for emissions in rest:
            alphas.append((alphas[-1].unsqueeze(1) + incoming).logsumexp(-1) + emissions)
        last = paddle.stack([lengths - 1, paddle.arange(len(lengths), dtype="int64")], axis=1)
        return (paddle.stack(alphas).gather_nd(last) + transitions[:tag_count, self.stop_idx]).logsumexp(-1)

    def gold_score(self, inputs: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
        """Return the unnormalised score [batch] of the paths in `labels` [batch, time]."""
        step_count = inputs.shape[1]
        mask = create_sequence_mask(lengths, step_count)
        emission_scores = (inputs * F.one_hot(labels, inputs.shape[2])).sum(-1) * mask
        ones = paddle.ones_like(labels[:, :1])
        terminated = paddle.where(mask > 0, labels, ones * self.stop_idx)
        path = paddle.concat([ones * self.start_idx, terminated, ones * self.stop_idx], axis=1)
        pairs = paddle.stack([path[:, :-1], path[:, 1:]], axis=-1)
        transition_scores = self._mask_transitions().gather_nd(pairs)
        transition_mask = create_sequence_mask(lengths + 1, step_count + 1)
        return emission_scores.sum(-1) + (transition_scores * transition_mask).sum(-1)

    def compute_loss(self, emissions: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
        """Return the negative log-likelihood [batch] of `labels` [batch, time]."""
        return self(emissions, lengths) - self.gold_score(emissions, labels, lengths)

    def compute_partial_loss(self, emissions: Tensor, allowed_tags: Tensor, lengths: Tensor) -> Tensor:
        """Return -log P [batch] of all paths within the 0/1 mask `allowed_tags` [batch, time, tags]."""
        masked = emissions + (1 - allowed_tags) * _ILLEGAL_SCORE
        # One call for both normalisers, because the cost is per time step.
        log_z, log_z_allowed = self(
            paddle.concat([emissions, masked]), paddle.concat([lengths, lengths])
        ).chunk(2)
        return log_z - log_z_allowed

    def get_decoding_transitions(self) -> np.ndarray:
        """Return the [tags + 2, tags + 2] transition scores, with minus infinity for illegal ones."""
        return np.where(self._allowed, self.transitions.numpy(), -np.inf)

    def _mask_transitions(self) -> Tensor:
        allowed = paddle.to_tensor(self._allowed, place=self.transitions.place)
        return paddle.where(allowed, self.transitions, paddle.full_like(self.transitions, _ILLEGAL_SCORE))


class Softmax(nn.Layer):
    """Trains each character independently. Decoding still takes the best legal path."""

    def __init__(self, tags: TagSet) -> None:
        super().__init__()
        self._allowed = tags.get_allowed_transitions()

    def compute_loss(self, emissions: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
        """Return the cross-entropy [batch] of `labels` [batch, time], summed over characters."""
        losses = F.cross_entropy(emissions, labels, reduction="none").reshape(labels.shape)
        return (losses * create_sequence_mask(lengths, labels.shape[1])).sum(-1)

    def compute_partial_loss(self, emissions: Tensor, allowed_tags: Tensor, lengths: Tensor) -> Tensor:
        """Return -log P [batch] of the tags within the 0/1 mask `allowed_tags` [batch, time, tags]."""
        losses = emissions.logsumexp(-1) - (emissions + (1 - allowed_tags) * _ILLEGAL_SCORE).logsumexp(-1)
        return (losses * create_sequence_mask(lengths, emissions.shape[1])).sum(-1)

    def get_decoding_transitions(self) -> np.ndarray:
        """Return [tags + 2, tags + 2] scores: 0 for legal transitions and minus infinity for illegal ones."""
        return np.where(self._allowed, 0.0, -np.inf)
