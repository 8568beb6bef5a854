"""Evaluation of a model directory on labelled data, with an optional error analysis page."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ner.config.choices import DataFormat, OffsetUnit
from paddle_ner.console import show_progress
from paddle_ner.data.sources import list_source_files, read_examples
from paddle_ner.data.splits import get_entity_types
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.evaluation.fallbacks import describe_fallbacks, read_fallbacks
from paddle_ner.evaluation.scores import Scores, score_entities
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.runtime.loading import list_tagger_inputs, load_tagger, resolve_model_directory
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.storage.atomic import resolve_path
from paddle_ner.storage.outputs import OutputFile, open_output_file
from paddle_ner.text.spans import Entity, Example

logger = logging.getLogger(__name__)

_HTML_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    """The data, the model and the output of one evaluation."""

    data: str  # a labelled file or a named dataset, whose default split is "test"
    data_format: DataFormat = "auto"
    offsets: OffsetUnit = "auto"
    model: str | None = None  # None selects the bundled model
    device: str = "auto"
    words: str | None = None  # the path of a word list
    html_path: Path | None = None  # the output path of the error analysis page


class EvaluationResult(NamedTuple):
    scores: Scores
    fallbacks: dict[str, dict[str, Any]]  # as `read_fallbacks` returns them


def evaluate_model(options: EvaluationOptions) -> EvaluationResult:
    """Score a model on labelled data, and write the error analysis page if `options.html_path` is set."""
    examples = read_examples(options.data, "test", options.offsets, options.data_format)
    with _open_html_output(options.html_path, options) if options.html_path else nullcontext() as html_output:
        tagger = load_tagger(options.model, options.device, options.words)
        model_directory = resolve_model_directory(options.model)
        training_mentions = TrainingMentionSet.read(model_directory)
        if fallbacks := read_fallbacks(model_directory):
            logger.warning(
                "The model was trained with fallbacks for unreachable downloads (%s).",
                describe_fallbacks(fallbacks),
            )
        predictions = _predict_entities(tagger, examples)
        if html_output:
            # SciPy and Jinja are slow to import, and only the page requires them.
            from paddle_ner.evaluation.analysis import analyze_errors
            from paddle_ner.evaluation.page import render_analysis_page

            analysis = analyze_errors(examples, predictions, training_mentions, tagger.spec.heads)
            model_name = options.model or "bundled"
            page = render_analysis_page(analysis, options.data, model_name, options.words, fallbacks)
            with html_output.write() as temporary_path:
                temporary_path.write_bytes(page)
            logger.info("Wrote %s.", html_output.path)
    return EvaluationResult(
        score_entities(examples, predictions, training_mentions, tagger.spec.heads), fallbacks
    )


@contextmanager
def _open_html_output(path: Path, options: EvaluationOptions) -> Iterator[OutputFile]:
    inputs = [*list_source_files(options.data), *list_tagger_inputs(options.model, options.words)]
    # The suffix rule replaces the OUTPUT_EXISTS check, whose remedy is an option that evaluation lacks.
    with open_output_file(path, inputs, overwrite=True) as output:
        target = resolve_path(path)  # writing through a symlink replaces its target
        if not output.is_stream and target.exists() and target.suffix.lower() not in _HTML_SUFFIXES:
            raise UserError(
                f"{target} exists and is not an HTML file (.html or .htm).", ErrorCode.OUTPUT_CONFLICT
            )
        yield output


def _predict_entities(tagger: Tagger, examples: Sequence[Example]) -> list[list[Entity]]:
    model_types = tagger.spec.types
    if unknown_types := [name for name in get_entity_types(examples) if name not in model_types]:
        logger.warning(
            "The model has no type %s. It has %s.", ", ".join(unknown_types), ", ".join(model_types)
        )
    predictions = []
    with show_progress(len(examples)) as update_progress:
        for entities in tagger.stream(example.text for example in examples):
            predictions.append(entities)
            update_progress(len(predictions), "texts")
    return predictions
