"""The record of what a run used, as stored in `metrics.json` and as shown in messages."""

from __future__ import annotations

import platform
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.fallbacks import describe_fallbacks, read_fallbacks
from paddle_ner.process import get_thread_count

if TYPE_CHECKING:
    from paddle_ner.training.inputs import TrainingInputs
    from paddle_ner.training.precision import MixedPrecision
    from paddle_ner.training.run_manifest import RunManifest

_TEACHER_PREFIX = "distill.teacher."


def create_summary(
    inputs: TrainingInputs, manifest: RunManifest, precision: MixedPrecision
) -> dict[str, Any]:
    """Return the keys of `metrics.json` that are known before training."""
    import paddle

    config, splits = inputs.config, inputs.splits
    fallbacks = {
        key: {"asked": manifest.requested[key], "used": used} for key, used in manifest.stand_ins.items()
    }
    if inputs.teacher:
        fallbacks |= {
            _TEACHER_PREFIX + key: value for key, value in read_fallbacks(inputs.teacher.directory).items()
        }
    return {
        "encoder": config.model.encoder,
        **({"distill": config.distill.model_dump()} if inputs.teacher else {}),
        "layers": inputs.encoder.spec.layer_count,
        "data": config.data.model_dump(exclude={"format", "offsets"}),
        "texts": {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test)},
        "stand_ins": fallbacks,
        "seed": config.train.seed,
        "machine": {
            "device": precision.device,
            "precision": precision.dtype,
            "threads": get_thread_count(),
            "processes": manifest.processes,
            "platform": f"{platform.system()} {platform.machine()}",
        },
        "versions": {
            "paddle": paddle.__version__,
            **{name: version(name) for name in ("paddlenlp", "paddle-ner")},
        },
    }


def describe_sources(metrics: dict[str, Any]) -> str:
    """Return a phrase that names the encoder or teacher, the data, any fallbacks and the precision."""

    def describe_value(key: str, value: str | list[str]) -> str:
        fallback = metrics["stand_ins"].get(key)
        return _join_names(value) + (f" (fallback for {_join_names(fallback['asked'])})" if fallback else "")

    if distill := metrics.get("distill"):
        inherited = {
            key: value for key, value in metrics["stand_ins"].items() if key.startswith(_TEACHER_PREFIX)
        }
        details = "; ".join([metrics["encoder"], *([describe_fallbacks(inherited)] if inherited else [])])
        parts = [f"teacher {distill['teacher']} ({details})", f"student {_join_names(distill['layers'])}"]
        parts += [f"unlabelled {_join_names(distill['unlabelled'])}"] if distill["unlabelled"] else []
    else:
        parts = [
            f"encoder {describe_value('model.encoder', metrics['encoder'])}",
            f"{metrics['layers']} layers",
        ]
    parts += [
        f"{split} {describe_value(f'data.{split}', names)}"
        for split, names in metrics["data"].items()
        if names
    ]
    return ", ".join([*parts, "{precision} on {device}".format_map(metrics["machine"])])


def check_fallbacks(summary: dict[str, Any], earlier_metrics: dict[str, Any], output_dir: str) -> None:
    """Raise UserError if a run that uses a fallback would replace a model that had its real source."""
    earlier_sources = {f"data.{split}": names for split, names in earlier_metrics.get("data", {}).items()}
    earlier_sources["model.encoder"] = earlier_metrics.get("encoder")
    earlier_sources[f"{_TEACHER_PREFIX}model.encoder"] = earlier_metrics.get("encoder")
    for key, fallback in summary["stand_ins"].items():
        if key not in earlier_metrics.get("stand_ins", {}) and earlier_sources.get(key) != fallback["used"]:
            raise UserError(
                f"{key}: {_join_names(fallback['asked'])} was unreachable, and the fallback is "
                f"{_join_names(fallback['used'])}. The model in {output_dir} was trained without that "
                "fallback, so it is not replaced.",
                ErrorCode.OUTPUT_CONFLICT,
            )


def _join_names(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " + ".join(value)
