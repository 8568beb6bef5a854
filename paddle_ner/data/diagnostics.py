"""Diagnostics for labelled data, collected so that `check` can list them all and other commands can fail."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from paddle_ner.errors import ErrorCode, UserError

logger = logging.getLogger(__name__)

MAX_DISPLAYED_CASES = 5


class DiagnosticType(NamedTuple):
    """A category of defect. A fatal defect would make a model or its scores incorrect."""

    name: str
    summary: str
    advice: str
    fatal: bool = False
    code: ErrorCode | None = None  # selects the remedy that an interface appends to `advice`


class Diagnostic(NamedTuple):
    type: DiagnosticType
    cases: list[str]  # every case names its location and its value

    def format_message(self) -> str:
        """Return the summary, the first `MAX_DISPLAYED_CASES` cases and the advice, on separate lines."""
        lines = [f"{self.type.summary} ({len(self.cases):,}):", *self.cases[:MAX_DISPLAYED_CASES]]
        if (omitted_count := len(self.cases) - MAX_DISPLAYED_CASES) > 0:
            lines.append(f"and {omitted_count:,} more")
        return "\n  ".join([*lines, self.type.advice])


class DiagnosticCollector:
    """Groups cases by diagnostic type. Iteration yields the fatal diagnostics first."""

    def __init__(self) -> None:
        self._cases: dict[DiagnosticType, list[str]] = {}

    def add_case(self, diagnostic_type: DiagnosticType, case: str) -> None:
        self._cases.setdefault(diagnostic_type, []).append(escape_nonprintable(case))

    def __iter__(self) -> Iterator[Diagnostic]:
        diagnostics = (Diagnostic(*item) for item in self._cases.items())
        return iter(sorted(diagnostics, key=lambda diagnostic: not diagnostic.type.fatal))

    def raise_if_fatal(self) -> None:
        """Raise one UserError for all fatal diagnostics. If there are none, log the warnings."""
        if fatal := [diagnostic for diagnostic in self if diagnostic.type.fatal]:
            # An error has one code, whose remedy is appended, so a diagnostic with a code goes last.
            fatal.sort(key=lambda diagnostic: diagnostic.type.code is not None)
            raise UserError("\n".join(map(Diagnostic.format_message, fatal)), fatal[-1].type.code)
        self.log_warnings()

    def log_warnings(self) -> None:
        """Log every diagnostic as a warning, including the fatal ones."""
        for diagnostic in self:
            logger.warning("%s", diagnostic.format_message(), extra={"code": diagnostic.type.code})


def escape_nonprintable(text: str) -> str:
    """Escape control characters, so that input data cannot inject terminal escape sequences."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def format_excerpt(value: object, max_length: int = 60) -> str:
    """Return `repr(value)`, truncated to `max_length` characters."""
    representation = repr(value)
    return representation if len(representation) <= max_length else representation[:max_length] + "…"
