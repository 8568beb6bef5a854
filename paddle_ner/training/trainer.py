"""The training loop. Every rank runs it, and only rank 0 has callbacks."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from paddle import Tensor
from pydantic import BaseModel

from paddle_ner.config.schema import TrainConfig
from paddle_ner.errors import UserError
from paddle_ner.model.network import Network
from paddle_ner.model.startup import set_thread_count
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.training.collator import Collator
from paddle_ner.training.dataset import TrainingDataset, TrainingInstance
from paddle_ner.training.distributed import ProcessGroup
from paddle_ner.training.freezing import freeze_layers
from paddle_ner.training.interrupts import defer_interrupts
from paddle_ner.training.objective import Objective
from paddle_ner.training.optimizer import Optimizer
from paddle_ner.training.precision import MixedPrecision
from paddle_ner.training.sampler import BatchSampler
from paddle_ner.training.weight_average import WeightAverage


class TrainerState(BaseModel):
    """With `Trainer.state_dict`, a whole checkpoint. The field names are stored keys."""

    step: int = 0  # completed optimizer steps
    seconds: float = 0.0
    loss_scale: float = 1.0
    log_bytes: int = 0  # the size of the VisualDL log
    history: list[Any] = []  # the dev scores of each completed epoch
    best_epoch: int = 0  # counted from 1


class TrainerCallback:
    """Hooks into the loop. Callbacks are called in the order in which they are given."""

    def on_train_begin(self, trainer: Trainer) -> None:
        """Called before rank 0's state is broadcast, so it may restore a checkpoint."""

    def on_step_end(self, trainer: Trainer, metrics: dict[str, float]) -> None:
        """`metrics` are what `training_step` returned."""

    def on_epoch_end(self, trainer: Trainer) -> None:
        """Called after `on_step_end` for an epoch's last step. It may set `trainer.should_stop`."""

    def on_evaluate(self, trainer: Trainer, tagger: Tagger) -> None:
        """Called once `trainer.state.history` has new scores, while the network has the scored weights."""

    def on_interrupt(self, trainer: Trainer) -> None:
        """Called between steps after SIGINT or SIGTERM, before KeyboardInterrupt is raised."""

    def on_train_end(self, trainer: Trainer) -> None:
        """Called however training ends."""


class Trainer:
    """A step's randomness depends only on the seed, the step number and the rank, so resuming is exact."""

    def __init__(
        self,
        network: Network,
        dataset: TrainingDataset,
        collator: Collator,
        config: TrainConfig,
        precision: MixedPrecision,
        process_group: ProcessGroup,
        objective: Objective,
    ) -> None:
        self.network = network
        self.dataset = dataset
        self.sampler = BatchSampler(config, process_group.rank, process_group.world_size)
        self.config = config
        self.precision = precision
        self.steps_per_epoch = self.sampler.count_steps(len(dataset))
        self.total_steps = self.steps_per_epoch * config.epochs
        freeze_layers(network, config.frozen_layers)
        self.optimizer = Optimizer(network, config, self.total_steps)
        self.weight_average = WeightAverage(self.optimizer.parameters, config.ema_decay)
        self.state = TrainerState()
        self.callbacks: list[TrainerCallback] = []
        self.should_stop = False
        self._collator = collator
        self._objective = objective
        self._process_group = process_group

    @property
    def is_epoch_end(self) -> bool:
        return self.state.step % self.steps_per_epoch == 0

    def train(self) -> None:
        """Train until the last epoch ends or a callback sets `should_stop`."""
        with defer_interrupts() as is_interrupted:
            try:
                self.notify_callbacks(lambda callback: callback.on_train_begin(self))
                self._broadcast_state()
                while self.state.step < self.total_steps and not self.should_stop:
                    self._train_epoch(is_interrupted)
            finally:
                self.notify_callbacks(lambda callback: callback.on_train_end(self))

    def training_step(self, instances: Sequence[TrainingInstance]) -> dict[str, float]:
        """Run one optimizer step. Return its losses, `gradient_norm`, `seconds` and `characters` by name.

        `instances` are those of all ranks.
        """
        start_time, step = time.perf_counter(), self.state.step
        entropy = [self.config.seed, step, self._process_group.rank]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)
        lengths = [instance.length for instance in instances]
        batches = [
            self._collator([instances[index] for index in indices])
            for indices in self.sampler.split_step(lengths)
        ]
        while True:  # repeated with a lower loss scale while float16 overflows
            losses = self._objective.accumulate_gradients(batches, len(instances), seed)
            losses = self._process_group.all_reduce_gradients(
                list(self.optimizer.parameters.values()), losses
            )
            metrics = losses | {"gradient_norm": self.optimizer.step(step, self.precision.loss_scale)}
            if all(map(math.isfinite, metrics.values())):
                break
            if not self.precision.reduce_loss_scale():
                raise UserError(
                    f"Training stopped at step {step + 1}: the loss ({metrics['loss']}) or its gradient "
                    f"({metrics['gradient_norm']}) is not finite. Lower train.encoder_lr, train.head_lr and "
                    "train.crf_lr, or set train.precision=float32."
                )
        self.weight_average.update(step)
        self.precision.grow_loss_scale(step + 1)
        seconds = time.perf_counter() - start_time
        self.state.step += 1
        self.state.seconds += seconds
        self.state.loss_scale = self.precision.loss_scale
        return metrics | {"seconds": seconds, "characters": sum(lengths)}

    def notify_callbacks(self, call_hook: Callable[[TrainerCallback], None]) -> None:
        for callback in self.callbacks:
            call_hook(callback)

    def state_dict(self) -> dict[str, Tensor]:
        """Return every tensor that a step changes, by its key in a checkpoint."""
        weights = {f"weight/{name}": parameter for name, parameter in self.optimizer.parameters.items()}
        return weights | self.weight_average.state_dict() | self.optimizer.state_dict()

    def _broadcast_state(self) -> None:
        """Copy rank 0's state to the other ranks, which do not read the checkpoint."""
        values = [self.state.step, self.precision.loss_scale, self.should_stop]
        self.state.step, self.precision.loss_scale, self.should_stop = self._process_group.broadcast_object(
            values
        )
        self._process_group.broadcast_tensors(self.state_dict().values())

    def _train_epoch(self, is_interrupted: Callable[[], bool]) -> None:
        """Run the remaining steps of the current epoch."""
        epoch, completed_steps = divmod(self.state.step, self.steps_per_epoch)
        instances = self.dataset.get_instances(epoch)
        set_thread_count()  # a Paddle Inference prediction in this thread leaves the count at 1
        steps = self.sampler.sample_steps([instance.length for instance in instances], epoch)
        for indices in steps[completed_steps:]:
            self._finish_step(self.training_step([instances[index] for index in indices]), is_interrupted)

    def _finish_step(self, metrics: dict[str, float], is_interrupted: Callable[[], bool]) -> None:
        self.notify_callbacks(lambda callback: callback.on_step_end(self, metrics))
        if self.is_epoch_end:
            self.notify_callbacks(lambda callback: callback.on_epoch_end(self))
        # Rank 0 saves before the others exit, because the launcher then kills the remaining processes.
        if should_exit := is_interrupted():
            self.notify_callbacks(lambda callback: callback.on_interrupt(self))
        self.should_stop, should_exit = self._process_group.broadcast_object([self.should_stop, should_exit])
        if should_exit:
            raise KeyboardInterrupt
