"""The parameters of a report. This module has no slow imports, so interfaces can import it at startup."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Language = Literal["zh", "en"]
DateOrder = Literal["ymd", "dmy", "mdy"]

COLUMN_ROLES = ("store", "product", "platform", "date")


@dataclass(frozen=True)
class ReportResources:
    """The arguments of `paddle_ner.load`, and the taxonomy's file. None selects the bundled default."""

    model: str | Path | None = None
    device: str = "auto"
    words: str | Path | None = None
    map_path: Path | None = None


@dataclass(frozen=True)
class ReportOptions:
    """The input and output of one report. A column, sheet or date order that is None is detected."""

    input_path: str | Path  # the string "-" is standard input
    output_directory: Path
    resources: ReportResources = ReportResources()
    language: Language = "zh"
    text_column: str | None = None
    sheet: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict)  # by role; "none" ignores the role
    date_order: DateOrder | None = None
