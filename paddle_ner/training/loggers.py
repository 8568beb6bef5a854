"""The run's VisualDL log."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, override

from visualdl.component import base_component
from visualdl.writer.record_writer import RecordWriter

from paddle_ner.runtime.tagger import Tagger
from paddle_ner.text.spans import Example
from paddle_ner.training.trainer import Trainer, TrainerCallback

_SAMPLE_COUNT = 5


class VisualDLLogger(TrainerCallback):
    """Writes in the caller's thread. VisualDL's `LogWriter` has its own, which hangs on a full disk."""

    def __init__(
        self, path: Path, hyperparameters: Mapping[str, Any], dev_examples: Sequence[Example]
    ) -> None:
        self._path = path
        self._hyperparameters = hyperparameters
        self._sample_texts = [example.text for example in dev_examples if example.spans][:_SAMPLE_COUNT]
        self._pending_metrics: list[dict[str, float]] = []

    @override
    def on_train_begin(self, trainer: Trainer) -> None:
        # A resumed run keeps the log as it was at the checkpoint, so that no step appears twice.
        if trainer.state.log_bytes > self._path.stat().st_size:
            trainer.state.log_bytes = 0
        os.truncate(self._path, trainer.state.log_bytes)
        if trainer.state.step == 0:
            # VisualDL raises on anything but numbers and strings, booleans included.
            values = {
                key: value if type(value) in (int, float) else str(value)
                for key, value in self._hyperparameters.items()
            }
            self._write_records(
                trainer, [base_component.hparam(self._path.name, values, ["dev/f1"], _get_time())]
            )

    @override
    def on_step_end(self, trainer: Trainer, metrics: dict[str, float]) -> None:
        self._pending_metrics.append(metrics)
        step = trainer.state.step
        if step % trainer.config.log_steps and step != trainer.total_steps:
            return
        means = {name: fmean(pending[name] for pending in self._pending_metrics) for name in metrics}
        means["characters_per_second"] = means.pop("characters") / means.pop("seconds")
        self._write_scalars(trainer, "train", means)
        self._write_scalars(trainer, "lr", trainer.optimizer.get_learning_rates(step - 1))
        self._pending_metrics.clear()

    @override
    def on_evaluate(self, trainer: Trainer, tagger: Tagger) -> None:
        scores = trainer.state.history[-1]
        groups = {"dev": scores["micro"], "dev_macro": scores["macro"]}
        for name, score in (scores["types"] | scores.get("heads", {})).items():
            groups[f"dev_{name}".replace("%", "_")] = score  # VisualDL rejects % in a tag
        for group, score in groups.items():
            self._write_scalars(trainer, group, {name: score[name] for name in ("precision", "recall", "f1")})
        if (unseen := scores.get("unseen")) and unseen["support"]:
            self._write_scalars(trainer, "dev", {"unseen_recall": unseen["recall"]})
        predictions = zip(self._sample_texts, tagger.predict(self._sample_texts), strict=True)
        for number, (text, entities) in enumerate(predictions, 1):
            for entity in reversed(entities):
                text = f"{text[: entity.start]}[{entity.text}|{entity.type}]{text[entity.end :]}"
            text = text.encode(errors="replace").decode()  # protobuf rejects lone surrogates
            record = base_component.text(f"predictions/{number}", text, trainer.state.step, _get_time())
            self._write_records(trainer, [record])

    def _write_scalars(self, trainer: Trainer, group: str, values: Mapping[str, float]) -> None:
        records = (
            base_component.scalar(f"{group}/{name}", value, trainer.state.step, _get_time())
            for name, value in values.items()
        )
        self._write_records(trainer, records)

    def _write_records(self, trainer: Trainer, records: Iterable[Any]) -> None:
        with self._path.open("ab") as stream:
            for record in records:
                RecordWriter(stream).write(record.SerializeToString())
            trainer.state.log_bytes = stream.tell()


def _get_time() -> int:
    """Return the Unix time in milliseconds."""
    return round(time.time() * 1000)
