"""The training loss and its gradients, with R-Drop and adversarial passes in any combination."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import paddle
import paddle.nn.functional as F
from paddle import Tensor

from paddle_ner.config.schema import DistillConfig, TrainConfig
from paddle_ner.model.network import Network
from paddle_ner.training.adversarial import run_attack
from paddle_ner.training.collator import Batch
from paddle_ner.training.distillation.loss import compute_soft_loss
from paddle_ner.training.head_loss import compute_head_loss
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.rdrop import compute_symmetric_kl

type Losses = dict[str, float]


class Objective:
    def __init__(
        self,
        network: Network,
        config: TrainConfig,
        precision: MixedPrecision,
        distill_config: DistillConfig | None = None,
        verdict_weight: float = 1.0,
    ) -> None:
        self._network = network
        self._config = config
        self._precision = precision
        self._distill_config = distill_config or DistillConfig()
        self._verdict_weight = verdict_weight

    def accumulate_gradients(self, batches: Iterable[Batch], instance_count: int, seed: int) -> Losses:
        """Run the backward passes of one optimizer step, and return the losses by name.

        Losses are averaged over `instance_count`, which includes the instances of other processes.
        """
        paddle.seed(seed)
        self._network.train()
        self._network.kernels.reset(seed=seed, bfloat16=self._precision.dtype == "bfloat16")
        totals: Losses = {}
        for batch in batches:
            if self._config.rdrop_alpha:
                batch = Batch(
                    *(paddle.concat([field] * 2) if paddle.is_tensor(field) else field for field in batch)
                )
            for name, value in self._backward_batch(batch, instance_count).items():
                totals[name] = totals.get(name, 0.0) + value
        return totals

    def _backward_batch(self, batch: Batch, instance_count: int) -> Losses:
        loss_scale = self._precision.loss_scale
        if self._config.adversarial.method == "none":
            loss, losses = self._compute_loss(batch, instance_count, None)
            (loss * loss_scale).backward()
            return losses

        tokens, token_indices = paddle.unique(batch.ids, return_inverse=True)
        pass_losses = []

        def run_pass(delta: Tensor, weight: float) -> Tensor:
            delta = delta.detach()
            delta.stop_gradient = False
            with nullcontext() if weight else _freeze_parameters(self._network):
                perturbation = F.embedding(token_indices.reshape(batch.ids.shape), delta)
                loss, losses = self._compute_loss(batch, instance_count, perturbation)
                (loss * (loss_scale * (weight or 1))).backward()
            pass_losses.append(losses)
            return delta.grad.detach()

        run_attack(self._config.adversarial, run_pass, [len(tokens), self._network.encoder.spec.hidden_size])
        return pass_losses[0] | {"adversarial_loss": pass_losses[-1]["loss"]}

    def _compute_loss(
        self, batch: Batch, instance_count: int, perturbation: Tensor | None
    ) -> tuple[Tensor, Losses]:
        with self._precision.autocast():
            outputs = self._network(batch.ids, batch.lengths, perturbation)
        decoder, tag_count = self._network.decoder, self._network.tag_count
        emissions = outputs[:, :, :tag_count] if self._network.heads else outputs
        if batch.allowed_tags is None:
            loss = decoder.compute_loss(emissions, batch.labels, batch.lengths).sum()
        else:
            loss = decoder.compute_partial_loss(emissions, batch.allowed_tags, batch.lengths).sum()
        if batch.head_targets is not None:
            copy_count = 2 if self._config.rdrop_alpha else 1  # R-Drop doubles only the tensors
            lengths = batch.lengths.chunk(copy_count)[0]
            for copy in outputs[:, :, tag_count:].chunk(copy_count):
                loss = loss + compute_head_loss(
                    self._network, copy, lengths, batch.head_targets, self._verdict_weight
                )
        if batch.soft_targets is not None:
            soft_loss = compute_soft_loss(emissions, batch.soft_targets, self._distill_config.temperature)
            loss = loss + self._distill_config.soft_weight * soft_loss
        loss = loss / instance_count
        alpha = self._config.rdrop_alpha
        if not alpha:
            return loss, {"loss": float(loss)}
        # The R-Drop paper's equation 4: both passes' losses, plus alpha times their divergence.
        first, second = emissions.chunk(2)
        divergence = compute_symmetric_kl(first, second, batch.lengths.chunk(2)[0]).sum() / instance_count
        return loss + alpha * divergence, {"loss": float(loss) / 2, "rdrop_kl": float(divergence)}


@contextmanager
def _freeze_parameters(network: Network) -> Iterator[None]:
    """Within the block, backward passes neither compute nor change the parameters' gradients."""
    parameters = [parameter for parameter in network.parameters() if not parameter.stop_gradient]
    for parameter in parameters:
        parameter.stop_gradient = True
    try:
        yield
    finally:
        for parameter in parameters:
            parameter.stop_gradient = False
