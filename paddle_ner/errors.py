"""Errors that the user can fix. Interfaces report them without a traceback."""

import difflib
from collections.abc import Iterable
from enum import StrEnum, auto


class ErrorCode(StrEnum):
    """Errors whose remedy depends on the interface, such as a CLI flag or an HTTP parameter."""

    TEXT_COLUMN_REQUIRED = auto()
    COLUMN_REQUIRED = auto()  # values: role
    SHEET_REQUIRED = auto()
    DATE_ORDER_REQUIRED = auto()  # values: orders
    STORE_COLUMN_MISSING = auto()
    DATA_FORMAT_REQUIRED = auto()
    OFFSET_UNIT_REQUIRED = auto()
    SPANS_OUT_OF_RANGE = auto()
    SPANS_INVALID = auto()
    SPANS_OVERLAP = auto()
    DEV_TYPES_MISMATCH = auto()
    DATA_UNREACHABLE = auto()
    ENCODER_UNREACHABLE = auto()
    OUTPUT_CONFLICT = auto()
    OUTPUT_EXISTS = auto()
    OUTPUT_LOCKED = auto()
    RUN_UNFINISHED = auto()
    RUN_INTERRUPTED = auto()
    RUN_NOT_RESUMABLE = auto()
    TEACHER_MISSING = auto()
    EXPORT_DEV_REQUIRED = auto()
    EXPORT_FORMAT_INVALID = auto()
    ADDRESS_UNAVAILABLE = auto()


class UserError(Exception):
    """The message names the location, the value and any remedy that every interface shares.

    An interface appends its own remedy for `code`, formatted with `values`. Log records can carry a code
    too, as `extra={"code": ...}`.
    """

    def __init__(self, message: str, code: ErrorCode | None = None, **values: object) -> None:
        super().__init__(message)
        self.code = code
        self.values = values


class UnreachableError(UserError):
    """A download's host refused the connection or denied access. Only this error permits a fallback."""


def suggest_closest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean X?" for the closest match to `word`, or "" if there is none."""
    matches = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""
