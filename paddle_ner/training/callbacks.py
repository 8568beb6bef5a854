"""Rank 0's callbacks for progress, evaluation, early stopping and checkpoints."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import override

from paddle_ner.console import show_progress
from paddle_ner.errors import ErrorCode
from paddle_ner.evaluation.scores import compute_overall_f1, score_entities
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.runtime.backends.dynamic import DynamicBackend
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.text.spans import Example
from paddle_ner.training.checkpointer import Checkpointer
from paddle_ner.training.head_fitting import fit_heads
from paddle_ner.training.trainer import Trainer, TrainerCallback

logger = logging.getLogger(__name__)


class ProgressCallback(TrainerCallback):
    def __init__(self) -> None:
        self._exit_stack = ExitStack()

    @override
    def on_train_begin(self, trainer: Trainer) -> None:
        self._update = self._exit_stack.enter_context(show_progress(trainer.total_steps, trainer.state.step))

    @override
    def on_step_end(self, trainer: Trainer, metrics: dict[str, float]) -> None:
        epoch = (trainer.state.step - 1) // trainer.steps_per_epoch + 1
        self._update(trainer.state.step, f"epoch {epoch}/{trainer.config.epochs}, loss {metrics['loss']:.3f}")

    @override
    def on_train_end(self, trainer: Trainer) -> None:
        self._exit_stack.close()


class EvaluationCallback(TrainerCallback):
    """Scores the averaged weights on the dev set after each epoch, and calls `save_best` if they are best."""

    def __init__(
        self,
        spec: ModelSpec,
        dev_examples: Sequence[Example],
        training_mentions: TrainingMentionSet,
        save_best: Callable[[ModelSpec], None],
    ) -> None:
        self._spec = spec
        self._dev_examples = dev_examples
        self._training_mentions = training_mentions
        self._save_best = save_best

    @override
    def on_epoch_end(self, trainer: Trainer) -> None:
        state = trainer.state
        with trainer.weight_average.apply():
            tagger = Tagger(self._spec, DynamicBackend(trainer.network, trainer.precision.device))
            chunks = list(tagger.run_network(example.text for example in self._dev_examples))
            heads = fit_heads(trainer.network, self._dev_examples, chunks)
            tagger = Tagger(self._spec.model_copy(update={"heads": heads}), tagger.backend)
            predictions = [prediction for chunk in chunks for prediction in tagger.decode(chunk)]
            state.history.append(
                score_entities(self._dev_examples, predictions, self._training_mentions, heads)
            )
            trainer.notify_callbacks(lambda callback: callback.on_evaluate(trainer, tagger))
            f1_history = get_f1_history(trainer)
            # On a tie the later weights win: they have trained longer, at a lower learning rate.
            if is_best := f1_history[-1] == max(f1_history):
                state.best_epoch = len(f1_history)
                self._save_best(tagger.spec)
        suffix = " (best so far)" if is_best else ""
        average = "overall" if heads else trainer.config.select_by
        logger.info("Epoch %d: dev %s F1 %.2f%s", len(f1_history), average, 100 * f1_history[-1], suffix)


class EarlyStoppingCallback(TrainerCallback):
    """Stops training after `train.patience` epochs without a better dev F1."""

    @override
    def on_train_begin(self, trainer: Trainer) -> None:
        self.on_epoch_end(trainer)  # the checkpoint may be that of the stopping epoch

    @override
    def on_epoch_end(self, trainer: Trainer) -> None:
        f1_history, patience = get_f1_history(trainer), trainer.config.patience
        # While F1 is 0, the model has not started to learn, so the count has not started either.
        if (
            patience
            and any(f1_history)
            and len(f1_history) - 1 - f1_history.index(max(f1_history)) >= patience
        ):
            trainer.should_stop = True
            logger.info("Stopping early: no better dev F1 in %s epochs.", patience)


class CheckpointCallback(TrainerCallback):
    """Saves after each epoch, on an interrupt, and every `train.checkpoint_minutes`. List it last."""

    def __init__(self, checkpointer: Checkpointer) -> None:
        self._checkpointer = checkpointer
        self._save_time = time.monotonic()

    @override
    def on_step_end(self, trainer: Trainer, metrics: dict[str, float]) -> None:
        # An epoch's last step is saved only after its evaluation, which resuming would otherwise skip.
        is_due = time.monotonic() - self._save_time >= trainer.config.checkpoint_minutes * 60
        if is_due and not trainer.is_epoch_end:
            self._save_checkpoint(trainer)

    @override
    def on_epoch_end(self, trainer: Trainer) -> None:
        self._save_checkpoint(trainer)

    @override
    def on_interrupt(self, trainer: Trainer) -> None:
        self._save_checkpoint(trainer)
        logger.info("Checkpoint saved.", extra={"code": ErrorCode.RUN_INTERRUPTED})

    def _save_checkpoint(self, trainer: Trainer) -> None:
        self._checkpointer.save_checkpoint(trainer)
        self._save_time = time.monotonic()


def get_f1_history(trainer: Trainer) -> list[float]:
    """Return each completed epoch's dev F1, which selects the best epoch."""
    return [compute_overall_f1(scores, trainer.config.select_by) for scores in trainer.state.history]
