"""Date parsing in any common format. The whole column determines whether 05/06 is in May or June."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, get_args

from dateutil import parser

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.risk.options import DateOrder

ORDERS: tuple[str, ...] = get_args(DateOrder)
_THREE_NUMBERS = re.compile(r"(\d{1,4}) ?([-/.年 ]) ?(\d{1,2}) ?[-/.月 ] ?(\d{1,4})(?!\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[ T]?\d{4,6}|[ T]\d\d?:.*)?")
_TIME = re.compile(r"[ T]\d\d?:.*")
_EXCEL_EPOCH, _EXCEL_DAYS = date(1899, 12, 30), range(30_000, 80_000)
_CHINA_TIMEZONE = timezone(timedelta(hours=8))
_MIN_DATE = date(1990, 1, 1)


class DateParser:
    """`read_cells` yields the whole column with row numbers. It is called only for an ambiguous date."""

    def __init__(
        self, read_cells: Callable[[], Iterable[tuple[int, Any]]], order: str | None, source_name: str
    ) -> None:
        self._read_cells = read_cells
        self._order = order
        self._source_name = source_name
        self._max_date = date.today() + timedelta(days=1)
        self._parse_text_cached = lru_cache(maxsize=1 << 14)(self._parse_text)

    def __call__(self, cell: Any) -> date | None:
        """Return None for an invalid or future date: one typo would otherwise shift the recent period."""
        if isinstance(cell, date) and cell == cell:  # pandas's NaT is a date that is unequal to itself
            day: date | None = cell.date() if isinstance(cell, datetime) else cell
        else:
            day = self._parse_text_cached(_TIME.sub("", str(cell).strip()))
        return day if day and _MIN_DATE <= day <= self._max_date else None

    def _parse_text(self, text: str) -> date | None:
        text = unicodedata.normalize("NFKC", text)
        candidates = _parse_numeric_date(text)
        if len(candidates) > 1 and not self._order:
            self._order = self._infer_order()
        if candidates:
            return (
                candidates.get(self._order or "") if len(candidates) > 1 else next(iter(candidates.values()))
            )
        with suppress(ValueError, OverflowError, OSError):
            return _parse_other_formats(text)
        return None

    def _infer_order(self) -> str:
        possible_orders, ambiguous_cells = set(ORDERS), []
        texts = {_TIME.sub("", str(cell).strip()): row_number for row_number, cell in self._read_cells()}
        for text, row_number in texts.items():
            candidates = _parse_numeric_date(unicodedata.normalize("NFKC", text))
            if candidates and not re.match(r"\d{4}|\d+ ?年", text):
                possible_orders &= {
                    order for order, day in candidates.items() if day <= self._max_date
                } or set(candidates)
                ambiguous_cells.append((row_number, text, candidates))
        for row_number, text, candidates in ambiguous_cells:
            if (
                len({candidates[order] for order in possible_orders}) != 1
                and len(set(candidates.values())) > 1
            ):
                raise UserError(
                    f"{self._source_name}, row {row_number}: {text} could be "
                    f"{' or '.join(sorted({str(day) for day in candidates.values()}))}.",
                    ErrorCode.DATE_ORDER_REQUIRED,
                    orders="|".join(candidates),
                )
        return min(possible_orders or ORDERS)


def _parse_numeric_date(text: str) -> dict[str, date]:
    """Return the valid interpretations of a date of three numbers, by field order."""
    match = _THREE_NUMBERS.match(text)
    if not match:
        return {}
    numbers, candidates = (match[1], match[3], match[4]), {}
    for order in ("ymd",) if match[2] == "年" else ORDERS:
        year, month, day = (numbers[order.index(part)] for part in "ymd")
        if len(year) in (2, 4) and len(month + day) <= 4:
            with suppress(ValueError):
                candidates[order] = date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    return candidates


def _parse_other_formats(text: str) -> date | None:
    if match := _COMPACT.fullmatch(text):
        return date(*map(int, match.groups()))
    if re.fullmatch(r"\d+(?:\.\d+)?", text):
        number = int(float(text))
        if number in _EXCEL_DAYS:
            return _EXCEL_EPOCH + timedelta(days=number)
        return datetime.fromtimestamp(number // (1000 if number > 10**11 else 1), _CHINA_TIMEZONE).date()
    if len(text) > 40 or not re.search("[A-Za-z]{3}", text):
        return None
    # With two different defaults, the results differ if `text` lacks a field.
    first, second = (
        parser.parse(text, default=datetime(year, year - 2000, year - 2000)) for year in (2001, 2003)
    )
    return first.date() if first == second else None
