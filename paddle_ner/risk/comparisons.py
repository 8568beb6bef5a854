"""The compared rates: each store and fruit against the rest of the file, and against its own history."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from paddle_ner.risk.findings import Exposure, ExtractionResult, Finding
from paddle_ner.risk.signals import MIN_CASES, ComparisonCounts

RECENT_DAYS = (7, 30)
_MIN_PEER_REVIEWS = 30
_MIN_RISE_CASES = 5

type Cases = dict[int, list[Finding]]  # by row number, so that a review counts once per hazard


class Subject(NamedTuple):
    """The group of reviews whose rate is computed."""

    type: str  # store, fruit, or file for all reviews
    name: str = ""


class Comparison(NamedTuple):
    """One hypothesis to test: that `subject` has an elevated rate of `hazard`."""

    subject: Subject
    hazard: str
    counts: ComparisonCounts
    since: date | None = None  # for a rise: the first day of the recent period


def _list_subjects(item: Finding | Exposure) -> Iterator[Subject]:
    yield from (Subject("store", name) for name in item.stores)
    yield from (Subject("fruit", name) for name in item.fruits)
    yield Subject("file")


class HazardCounts:
    """The cases of each subject and hazard, and each subject's review count per day."""

    def __init__(self, extraction: ExtractionResult) -> None:
        self.cases: dict[tuple[Subject, str], Cases] = defaultdict(lambda: defaultdict(list))
        self.daily_counts: dict[Subject, Counter[date | None]] = defaultdict(Counter)
        # By subject type: the reviews, and the cases, for which a subject of that type is known.
        self._known_review_counts: Counter[str] = Counter()
        self._known_cases: dict[tuple[str, str], set[int]] = defaultdict(set)
        for exposure, count in extraction.exposures.items():
            self._known_review_counts["store"] += count * bool(exposure.stores)
            self._known_review_counts["fruit"] += count * bool(exposure.fruits)
            for subject in _list_subjects(exposure):
                self.daily_counts[subject][exposure.day] += count
        for finding in extraction.findings:
            complaint = finding.complaint
            for subject in _list_subjects(finding._replace(fruits=()) if complaint.is_copy else finding):
                self.cases[subject, finding.hazard][complaint.row_number].append(finding)
                self._known_cases[subject.type, finding.hazard].add(complaint.row_number)
        self._review_count = extraction.review_count
        self._hazards = sorted({finding.hazard for finding in extraction.findings})
        self.last_day = max(filter(None, self.daily_counts[Subject("file")]), default=None)

    def generate_comparisons(self) -> Iterator[Comparison]:
        """Yield the rate and rise comparisons of every subject with at least MIN_CASES reviews."""
        for subject, daily_counts in self.daily_counts.items():
            if (review_count := daily_counts.total()) >= MIN_CASES:
                for hazard in self._hazards:
                    cases = self.cases.get((subject, hazard), {})
                    if subject.type != "file":
                        counts = self._compare_with_peers(subject, hazard, len(cases), review_count)
                        yield Comparison(subject, hazard, counts)
                    if self.last_day and len(cases) >= _MIN_RISE_CASES:
                        yield from self._compare_with_history(subject, hazard, cases, self.last_day)

    def _compare_with_peers(
        self, subject: Subject, hazard: str, case_count: int, review_count: int
    ) -> ComparisonCounts:
        """Compare with reviews whose subject is known, because complaints name a store more often."""
        peer_type, total_count = subject.type, self._known_review_counts[subject.type]
        if total_count - review_count < _MIN_PEER_REVIEWS:
            peer_type, total_count = "file", self._review_count
        other_review_count = total_count - review_count
        other_case_count = min(len(self._known_cases[peer_type, hazard]) - case_count, other_review_count)
        return ComparisonCounts(case_count, review_count, other_case_count, other_review_count)

    def _compare_with_history(
        self, subject: Subject, hazard: str, cases: Cases, last_day: date
    ) -> Iterator[Comparison]:
        case_days = [day for finding, *_ in cases.values() if (day := finding.complaint.day)]
        daily_counts = {day: count for day, count in self.daily_counts[subject].items() if day}
        for day_count in RECENT_DAYS:
            since = last_day - timedelta(days=day_count - 1)
            review_count = sum(count for day, count in daily_counts.items() if day >= since)
            case_count = sum(day >= since for day in case_days)
            counts = ComparisonCounts(
                case_count,
                review_count,
                len(case_days) - case_count,
                sum(daily_counts.values()) - review_count,
            )
            if counts.review_count and counts.other_review_count:
                yield Comparison(subject, hazard, counts, since)
