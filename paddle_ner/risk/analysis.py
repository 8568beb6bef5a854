"""The complete result of a risk analysis, independent of any output format."""

from dataclasses import dataclass

from paddle_ner.risk.alerts import Alert, create_illness_alerts, detect_statistical_alerts
from paddle_ner.risk.comparisons import HazardCounts
from paddle_ner.risk.findings import ExtractionResult
from paddle_ner.risk.graph import KnowledgeGraph
from paddle_ner.risk.taxonomy import Taxonomy


@dataclass(frozen=True)
class RiskAnalysis:
    """`watchlist` contains the signals that are too weak for `alerts`."""

    taxonomy: Taxonomy
    extraction: ExtractionResult
    hazard_counts: HazardCounts
    alerts: list[Alert]
    watchlist: list[Alert]
    illness_alerts: list[Alert]
    graph: KnowledgeGraph


def analyze_risk(extraction: ExtractionResult, taxonomy: Taxonomy) -> RiskAnalysis:
    """Compute the hazard counts, the alerts and the graph of `extraction`."""
    hazard_counts = HazardCounts(extraction)
    alerts, watchlist = detect_statistical_alerts(hazard_counts, taxonomy)
    illness_alerts, graph = create_illness_alerts(extraction.findings), KnowledgeGraph(extraction.findings)
    return RiskAnalysis(taxonomy, extraction, hazard_counts, alerts, watchlist, illness_alerts, graph)
