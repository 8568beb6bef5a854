"""The mentions in a model's training data. Recall on all other mentions measures generalisation."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from paddle_ner.runtime.model_spec import SEEN_FILE
from paddle_ner.storage.atomic import write_json
from paddle_ner.storage.text_files import read_json
from paddle_ner.text.spans import Example


def collect_mentions(examples: Iterable[Example]) -> set[str]:
    """Return the distinct strings that the gold spans of `examples` cover."""
    return {example.text[start:end] for example in examples for start, end, _ in example.spans}


@dataclass(frozen=True)
class TrainingMentionSet:
    """A set of mentions, stored as CRC-32 checksums so that a model directory contains no training text."""

    checksums: frozenset[int]

    @classmethod
    def from_mentions(cls, mentions: Iterable[str]) -> Self:
        """Create the set that contains `mentions`."""
        return cls(frozenset(map(_compute_checksum, mentions)))

    @classmethod
    def read(cls, model_directory: Path) -> Self | None:
        """Read the set, or return None if `model_directory` has no `seen.json`, as for an export."""
        path = model_directory / SEEN_FILE
        return cls(frozenset(read_json(path).get("crc32", ()))) if path.exists() else None

    def write(self, model_directory: Path) -> None:
        """Write the set to `seen.json` in `model_directory`."""
        write_json(model_directory / SEEN_FILE, {"crc32": sorted(self.checksums)})

    def __contains__(self, mention: str) -> bool:
        return _compute_checksum(mention) in self.checksums


def _compute_checksum(mention: str) -> int:
    return zlib.crc32(mention.encode(errors="surrogatepass"))
