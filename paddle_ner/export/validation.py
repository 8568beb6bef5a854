"""Comparing an export with its source model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.scores import compute_overall_f1, score_entities
from paddle_ner.runtime.loading import load_tagger
from paddle_ner.runtime.model_spec import ExportPrecision
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.text.spans import Entity, Example, Span, convert_to_example

SCORE_TOLERANCE = 1e-4
EMISSION_TOLERANCE = 1e-3
MAX_F1_LOSS = 0.005
MAX_OVERALL_F1_LOSS = 0.01  # higher, because a head can have few dev labels
MIN_AGREEMENT = 0.95  # the threshold if there is no dev data on which to measure the F1 loss


def validate_export(
    source_directory: Path,
    export_directory: Path,
    precision: ExportPrecision,
    texts: Sequence[str],
    dev: Sequence[Example],
) -> dict[str, float]:
    """Return the measured differences, or raise UserError. If `dev` is not empty, `texts` are its texts."""
    # A GPU may round float32 products to TF32, so only TensorRT's float16 is validated on one.
    source = load_tagger(source_directory, "cpu")
    export = load_tagger(export_directory, "gpu" if precision == "float16" else "cpu")
    if precision == "float32":
        return _validate_exact(source, export, texts)
    return _validate_quantized(source, export, texts, dev)


def _validate_exact(source: Tagger, export: Tagger, texts: Sequence[str]) -> dict[str, float]:
    """Require the same spans, and scores and emissions within tolerance."""
    # Emissions too, because a model for another domain may predict no entities in these texts.
    if not (difference := _compare_emissions(source, export, texts)) <= EMISSION_TOLERANCE:
        raise _create_error(
            f"the maximum absolute emission difference is {difference:.2g}, "
            f"above the tolerance of {EMISSION_TOLERANCE}"
        )
    max_difference = 0.0
    for text, expected, actual in zip(texts, source.predict(texts), export.predict(texts), strict=True):
        differences = [abs(left.score - right.score) for left, right in zip(expected, actual, strict=False)]
        max_difference = max([max_difference, *differences])
        if _get_spans(expected) != _get_spans(actual) or max_difference > SCORE_TOLERANCE:
            raise _create_error(f"for {text[:60]!r} it predicts {actual}, expected {expected}")
    return {"texts": len(texts), "largest_score_difference": max_difference}


def _validate_quantized(
    source: Tagger, export: Tagger, texts: Sequence[str], dev: Sequence[Example]
) -> dict[str, float]:
    """Limit the F1 loss on `dev`, or else require agreement, the F1 against the source's predictions."""
    expected, actual = (tagger.predict(texts) for tagger in (source, export))
    if not any(expected):
        raise _create_error("the source model predicts no entities to compare", ErrorCode.EXPORT_DEV_REQUIRED)

    def compute_f1(gold: Sequence[Example], predictions: list[list[Entity]]) -> tuple[float, float]:
        """Return the spans' F1 and the overall F1, which are equal without heads."""
        scores = score_entities(gold, predictions, heads=source.spec.heads)
        return scores["micro"]["f1"], compute_overall_f1(scores)

    agreement = min(compute_f1(list(map(convert_to_example, texts, expected)), actual))
    report = {"texts": len(texts), "agreement": agreement}
    if not dev:
        if agreement < MIN_AGREEMENT:
            raise _create_error(
                f"it agrees with the source at {100 * agreement:.1f} F1, below {100 * MIN_AGREEMENT:g}. "
                "A float32 export is exact",
                ErrorCode.EXPORT_DEV_REQUIRED,
            )
        return report
    source_f1, source_overall_f1 = compute_f1(dev, expected)
    export_f1, export_overall_f1 = compute_f1(dev, actual)
    _check_f1_loss("dev F1", source_f1, export_f1, MAX_F1_LOSS)
    _check_f1_loss("overall dev F1", source_overall_f1, export_overall_f1, MAX_OVERALL_F1_LOSS)
    if source.spec.heads:
        report["overall_f1_change"] = export_overall_f1 - source_overall_f1
    return report | {"source_f1": source_f1, "export_f1": export_f1, "f1_change": export_f1 - source_f1}


def _check_f1_loss(name: str, source_f1: float, export_f1: float, max_loss: float) -> None:
    if source_f1 - export_f1 > max_loss:
        raise _create_error(
            f"it lowers {name} from {100 * source_f1:.2f} to {100 * export_f1:.2f}, by more than "
            f"{100 * max_loss} points. A float32 export is exact"
        )


def _compare_emissions(source: Tagger, export: Tagger, texts: Sequence[str]) -> float:
    """Return the maximum difference on a heavily padded batch. `Tagger`'s own batches have little padding."""
    vocabulary, window = source.spec.vocabulary, source.spec.model.window
    character_ids = vocabulary.encode("".join(texts))
    rows = [np.resize(character_ids, length) for length in (window // 2, 1, window, 3)]
    ids, lengths = vocabulary.pad_batch(rows)
    expected, actual = (tagger.backend.compute_emissions(ids, lengths) for tagger in (source, export))
    return float(np.abs(expected - actual)[np.arange(window) < lengths[:, None]].max())


def _create_error(reason: str, code: ErrorCode | None = None) -> UserError:
    return UserError(f"Export validation failed: {reason}. The export was not saved.", code)


def _get_spans(entities: list[Entity]) -> list[Span]:
    return [entity.span for entity in entities]
