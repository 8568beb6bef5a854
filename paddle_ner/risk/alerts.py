"""Ranked alerts: elevated rates, recent rises, and every report of illness."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_ner.risk.comparisons import Cases, Comparison, HazardCounts, Subject
from paddle_ner.risk.findings import Finding
from paddle_ner.risk.signals import Signal, compute_signals
from paddle_ner.risk.taxonomy import ILLNESS, Taxonomy

_WATCHLIST_MAX_P, _WATCHLIST_SIZE = 0.01, 10
_SUBJECT_ORDER = ("store", "fruit", "file")

type _TestResults = list[tuple[Comparison, Signal]]


@dataclass(frozen=True)
class Alert:
    """One subject and hazard. An illness alert has no `comparison` or `signal`."""

    type: str  # rate, rise or illness
    subject: Subject
    hazard: str
    cases: Cases
    comparison: Comparison | None = None
    signal: Signal | None = None
    is_rising: bool = False

    @property
    def findings(self) -> Iterable[Finding]:
        return (finding for findings in self.cases.values() for finding in findings)

    def count_names(self, attribute: str) -> list[tuple[str, int]]:
        """Return the cases' `stores`, `fruits` or `platforms` with their review counts, largest first."""
        names_by_review = (
            {name: 1 for finding in findings for name in getattr(finding, attribute)}
            for findings in self.cases.values()
        )
        return Counter(name for names in names_by_review for name in names).most_common()

    def to_dict(self, taxonomy: Taxonomy, language: str) -> dict[str, Any]:
        """Return this alert's object in `alerts.json`."""

        def get_name(role: str) -> str | None:
            """Return the subject's name, or else the fruit or platform of the majority of the cases."""
            if self.subject.type == role:
                return self.subject.name
            top = self.count_names(f"{role}s")[:1] if role != "store" else []
            return top[0][0] if top and 2 * top[0][1] > len(self.cases) else None

        values: dict[str, Any] = {
            "kind": self.type,
            "subject": self.subject.type,
            **{role: get_name(role) for role in ("store", "fruit", "platform")},
            "hazard": self.hazard,
            "hazard_name": taxonomy.get_label(self.hazard, language),
            "severity": taxonomy.hazards[self.hazard].severity,
            "count": len(self.cases),
        }
        if self.comparison and self.signal:
            counts, since, signal = self.comparison.counts, self.comparison.since, self.signal
            values |= {
                "reviews": counts.review_count,
                "other_cases": counts.other_case_count,
                "other_reviews": counts.other_review_count,
                "ratio": signal.ratio,
                "interval": [signal.low, signal.high],
                "p": signal.p,
                "q": signal.q,
            }
            values |= {"rising": self.is_rising, "since": since and since.isoformat()}
        mentions = Counter(finding.mention.text for finding in self.findings)
        return values | {"mentions": dict(mentions.most_common(10)), "rows": list(self.cases)}


def detect_statistical_alerts(
    hazard_counts: HazardCounts, taxonomy: Taxonomy
) -> tuple[list[Alert], list[Alert]]:
    """Return the alerts in priority order, and a watchlist of the strongest non-significant signals."""
    comparisons = list(hazard_counts.generate_comparisons())
    if not comparisons:
        return [], []
    counts = np.array([comparison.counts for comparison in comparisons], dtype=np.int64)
    signals = compute_signals(counts, np.array([bool(comparison.since) for comparison in comparisons]))
    p_values, q_values = (signals[:, Signal._fields.index(name)] for name in "pq")
    significant: dict[tuple[Subject, str], _TestResults] = defaultdict(list)
    borderline: dict[tuple[Subject, str], _TestResults] = defaultdict(list)
    for index in np.flatnonzero((p_values <= _WATCHLIST_MAX_P) | (q_values < 1)):
        comparison, signal = comparisons[index], Signal(*signals[index].tolist())
        if signal.is_significant(comparison.counts):
            significant[comparison.subject, comparison.hazard].append((comparison, signal))
        elif signal.p <= _WATCHLIST_MAX_P:
            borderline[comparison.subject, comparison.hazard].append((comparison, signal))

    def get_sort_key(alert: Alert) -> tuple[int, float]:
        """Rank stores first, because a store can be inspected, and then by evidence scaled by severity."""
        evidence = -np.log10(max(alert.signal.p if alert.signal else 1, 1e-300))
        severity = taxonomy.hazards[alert.hazard].severity
        return _SUBJECT_ORDER.index(alert.subject.type), -evidence * (10 + severity)

    alerts = sorted(
        (_create_alert(hazard_counts, results) for results in significant.values()), key=get_sort_key
    )
    alerts = [alert for alert in alerts if alert.subject.type != "file" or not _is_redundant(alert, alerts)]
    watchlist = (
        _create_alert(hazard_counts, results) for key, results in borderline.items() if key not in significant
    )
    return alerts, sorted(watchlist, key=get_sort_key)[:_WATCHLIST_SIZE]


def _is_redundant(rise: Alert, alerts: list[Alert]) -> bool:
    """Return whether one store's alert covers most cases of `rise`, a rise in the whole file."""
    store_alerts = (
        alert for alert in alerts if alert.subject.type == "store" and alert.hazard == rise.hazard
    )
    return any(2 * len(rise.cases.keys() & alert.cases.keys()) > len(rise.cases) for alert in store_alerts)


def _create_alert(hazard_counts: HazardCounts, results: _TestResults) -> Alert:
    """Return the alert for one subject and hazard, based on the comparison with the lowest p-value."""
    comparison, signal = min(results, key=lambda result: result[1].p)
    subject, hazard, _, since = comparison
    cases = {
        row_number: findings
        for row_number, findings in hazard_counts.cases[subject, hazard].items()
        if not since or ((day := findings[0].complaint.day) and day >= since)
    }
    is_rising = any(candidate.since for candidate, _ in results)
    return Alert("rise" if since else "rate", subject, hazard, cases, comparison, signal, is_rising)


def create_illness_alerts(findings: Iterable[Finding]) -> list[Alert]:
    """Group all illness findings by store, by descending case count. Those without a store come last."""
    cases_by_store: dict[Subject, Cases] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        if finding.hazard == ILLNESS:
            for subject in [Subject("store", name) for name in finding.stores] or [Subject("file")]:
                cases_by_store[subject][finding.complaint.row_number].append(finding)
    alerts = (Alert("illness", subject, ILLNESS, cases) for subject, cases in cases_by_store.items())
    return sorted(alerts, key=lambda alert: (alert.subject.type != "store", -len(alert.cases)))
