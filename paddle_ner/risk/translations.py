"""The strings of the report and of the server's page, in Chinese and English."""

from functools import cache
from pathlib import Path

import yaml


@cache
def load_translations(language: str) -> dict[str, str]:
    """Return the strings of `language`, by key."""
    entries = yaml.safe_load(Path(__file__).with_name("translations.yml").read_text(encoding="utf-8"))
    return {key: translations[language] for key, translations in entries.items()}
