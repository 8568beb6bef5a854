"""Rendering of `report.html`. Its size is bounded for any number of reviews."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from paddle_ner.pages import render_template
from paddle_ner.pages.highlight import Segment, split_segments
from paddle_ner.risk.alerts import Alert
from paddle_ner.risk.analysis import RiskAnalysis
from paddle_ner.risk.charts import create_figures, read_plotly_script
from paddle_ner.risk.columns import ReviewColumns
from paddle_ner.risk.comparisons import Subject
from paddle_ner.risk.findings import Complaint, Finding
from paddle_ner.risk.taxonomy import OTHER
from paddle_ner.risk.translations import load_translations
from paddle_ner.tables.table import Table
from paddle_ner.text.spans import Entity

ENTITY_TYPES = ["ECP", "FRU", "MER", "SIG", "SYM", "FOOD"]
_MAX_ALERTS, _MAX_QUOTES_PER_ALERT = 100, 30
_CONTEXT_CHARACTERS = 120
MIN_CONFIDENT_SCORE = 0.8  # a finding with a lower score is labelled as doubtful
# plotly.js uses 4.8 MB of the page's 10 MB budget.
_ALERT_BYTES, _ILLNESS_BYTES = 1_500_000, 3_000_000
_HEADING_BYTES, _MARKUP_BYTES = 600, 60


class Quote(NamedTuple):
    """An excerpt of a review, with the score of its finding."""

    complaint: Complaint
    segments: list[Segment]
    score: float


class QuotedAlert(NamedTuple):
    alert: Alert
    quotes: list[Quote]


def render_report_page(analysis: RiskAnalysis, table: Table, columns: ReviewColumns, language: str) -> bytes:
    """Return the self-contained page, as UTF-8."""
    extraction, hazard_counts, whole_file = analysis.extraction, analysis.hazard_counts, Subject("file")
    charts = create_figures(analysis, language)
    days = [day for day in hazard_counts.daily_counts[whole_file] if day]
    alerts = _attach_quotes(
        [*analysis.alerts[:_MAX_ALERTS], *analysis.watchlist], _MAX_QUOTES_PER_ALERT, _ALERT_BYTES
    )
    illness = [
        quoted for quoted in _attach_quotes(analysis.illness_alerts, None, _ILLNESS_BYTES) if quoted.quotes
    ]
    return render_template(
        "report/page.html",
        language=language,
        strings=load_translations(language),
        types=ENTITY_TYPES,
        min_confident_score=MIN_CONFIDENT_SCORE,
        analysis=analysis,
        source=Path(table.source.name).name,
        columns={"text": table.text_column} | columns.names,
        invalid_dates=columns.invalid_dates,
        period=days and (min(days), max(days)),
        complaint_count=len({finding.complaint.row_number for finding in extraction.findings}),
        store_count=sum(subject.type == "store" for subject in hazard_counts.daily_counts),
        unknown_store_count=len(
            {finding.complaint.row_number for finding in extraction.findings if not finding.stores}
        ),
        alerts=alerts[: min(len(analysis.alerts), _MAX_ALERTS)],
        watchlist=alerts[min(len(analysis.alerts), _MAX_ALERTS) :],
        illness=illness,
        omitted_illness_count=sum(len(alert.cases) for alert in analysis.illness_alerts)
        - sum(len(quoted.quotes) for quoted in illness),
        classes={
            key: _summarize_cases(hazard_counts.cases.get((whole_file, key), {}), key)
            for key in analysis.taxonomy.hazards
        },
        charts=charts,
        plotly=read_plotly_script() if charts else "",
    )


def get_excerpt_range(text: str, mention: Entity) -> tuple[int, int]:
    """Return `(start, end)`: all of a short `text`, or the context of `mention` in a long one."""
    start = 0 if len(text) <= 3 * _CONTEXT_CHARACTERS else max(mention.start - _CONTEXT_CHARACTERS, 0)
    return start, min(start + 3 * _CONTEXT_CHARACTERS, len(text))


def _summarize_cases(cases: dict[int, list[Finding]], hazard: str) -> tuple[int, list[tuple[str, int]]]:
    mentions = Counter(finding.mention.text for findings in cases.values() for finding in findings)
    return len(cases), mentions.most_common(40 if hazard == OTHER else 6)


def _attach_quotes(
    alerts: Iterable[Alert], max_quote_count: int | None, byte_budget: int
) -> list[QuotedAlert]:
    """Select quotes for entity alert in order. Once `byte_budget` is exhausted, alerts get none."""
    quoted_alerts = []
    for alert in alerts:
        quotes = []
        byte_budget -= _HEADING_BYTES
        for findings in nlargest(
            max_quote_count or len(alert.cases), alert.cases.values(), key=_get_quote_priority
        ):
            if byte_budget <= 0:
                break
            quotes.append(_create_quote(max(findings, key=lambda finding: finding.mention.score)))
            byte_budget -= _estimate_max_bytes(quotes[-1])
        quoted_alerts.append(QuotedAlert(alert, quotes))
    return quoted_alerts


def _estimate_max_bytes(quote: Quote) -> int:
    """Return an upper bound on the size of `quote`. An escaped character takes up to 6 bytes."""
    return _MARKUP_BYTES * (3 + len(quote.segments)) + 6 * sum(len(text) for text, _ in quote.segments)


def _get_quote_priority(findings: list[Finding]) -> tuple[bool, int]:
    """Rank confident findings first, and then the most recent."""
    day = findings[0].complaint.day
    return max(
        finding.mention.score for finding in findings
    ) >= MIN_CONFIDENT_SCORE, day.toordinal() if day else 0


def _create_quote(finding: Finding) -> Quote:
    text, entities = finding.complaint.text, finding.complaint.entities
    start, end = get_excerpt_range(text, finding.mention)
    spans = (
        entity.span for entity in entities if start <= entity.start < end and entity.type in ENTITY_TYPES
    )
    segments = [
        Segment("…" * (start > 0)),
        *split_segments(text, spans, start, end),
        Segment("…" * (end < len(text))),
    ]
    return Quote(finding.complaint, [segment for segment in segments if segment.text], finding.mention.score)
