"""Rendering of an error analysis as a self-contained HTML page."""

from collections.abc import Mapping
from typing import Any

from paddle_ner.evaluation.analysis import ErrorAnalysis
from paddle_ner.evaluation.bootstrap import CONFIDENCE_LEVEL, RESAMPLE_COUNT
from paddle_ner.evaluation.fallbacks import describe_fallbacks
from paddle_ner.pages import render_template
from paddle_ner.pages.highlight import split_segments
from paddle_ner.runtime.model_spec import SEEN_FILE


def render_analysis_page(
    analysis: ErrorAnalysis,
    data_name: str,
    model_name: str,
    word_list_name: str | None = None,
    fallbacks: Mapping[str, Mapping[str, Any]] | None = None,
) -> bytes:
    """Return the page as UTF-8. Its header shows the three names and the model's `fallbacks`."""
    return render_template(
        "evaluation/page.html",
        analysis=analysis,
        data_name=data_name,
        model_name=model_name,
        word_list_name=word_list_name,
        fallback_description=describe_fallbacks(fallbacks or {}),
        entity_types=list(analysis.overall.scores["types"]),
        confidence_level=CONFIDENCE_LEVEL,
        resample_count=RESAMPLE_COUNT,
        seen_file_name=SEEN_FILE,
        split_segments=split_segments,
    )
