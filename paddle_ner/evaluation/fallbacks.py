"""A model's record of fallbacks: the sources that training used because a download was unreachable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from paddle_ner.errors import UserError
from paddle_ner.runtime.model_spec import METRICS_FILE
from paddle_ner.storage.text_files import read_json


class _FallbackEntry(BaseModel, extra="allow"):
    asked: Any
    used: Any


class _FallbackRecord(BaseModel):
    stand_ins: dict[str, _FallbackEntry] = {}


def read_fallbacks(model_directory: Path) -> dict[str, dict[str, Any]]:
    """Return `{config_key: {"asked": ..., "used": ...}}`, or {} if the directory has no metrics file."""
    path = model_directory / METRICS_FILE
    if not path.exists():
        return {}
    try:
        return _FallbackRecord.model_validate(read_json(path)).model_dump()["stand_ins"]
    except ValidationError:
        raise UserError(f"{path} is corrupt: each entry of stand_ins must have 'asked' and 'used'.") from None


def describe_fallbacks(fallbacks: Mapping[str, Mapping[str, Any]]) -> str:
    """Return "KEY: USED instead of ASKED" for each fallback, joined by semicolons, with no final period."""
    return "; ".join(
        f"{key}: {_format_sources(entry['used'])} instead of {_format_sources(entry['asked'])}"
        for key, entry in fallbacks.items()
    )


def _format_sources(sources: object) -> str:
    return " + ".join(map(str, sources)) if isinstance(sources, list) else str(sources)
