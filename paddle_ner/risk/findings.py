"""Extraction of findings (hazards linked to a fruit, store and platform) and of the rates' denominators."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from paddle_ner.risk.columns import ReviewColumns
from paddle_ner.risk.links import PROBLEM_TYPES, EntityLinker
from paddle_ner.risk.taxonomy import Taxonomy, fold_name
from paddle_ner.tables.table import Row
from paddle_ner.text.spans import Entity

type Names = tuple[str, ...]

_NON_WORD_CHARACTERS = re.compile(r"[\W_]+")


class Complaint(NamedTuple):
    """A review with at least one hazard or symptom."""

    row_number: int
    text: str
    entities: list[Entity]
    day: date | None
    duplicate_rows: list[int]  # later rows with the same text and the same store
    is_copy: bool  # another store has the same text, so it counts for this store but not again for its fruit


class Finding(NamedTuple):
    """One mention of a hazard or symptom, with its class and its links."""

    complaint: Complaint
    mention: Entity
    hazard: str
    stores: Names
    fruits: Names
    platforms: Names


class Exposure(NamedTuple):
    """A review's subjects and date, which determine the denominators that include it."""

    stores: Names
    fruits: Names
    day: date | None


@dataclass
class ExtractionResult:
    """The findings of a file. `exposures` counts each review once, except for duplicate and empty ones."""

    findings: list[Finding] = field(default_factory=list)
    exposures: Counter[Exposure] = field(default_factory=Counter)
    duplicate_count: int = 0
    empty_count: int = 0

    @property
    def review_count(self) -> int:
        return self.exposures.total()


class FindingExtractor:
    """Accumulates tagged rows in `result`. `tag_product` returns the entities of a product name."""

    def __init__(
        self, columns: ReviewColumns, taxonomy: Taxonomy, tag_product: Callable[[str], list[Entity]]
    ) -> None:
        self.result = ExtractionResult()
        self._columns = columns
        self._taxonomy = taxonomy
        self._store_spellings: dict[str, str] = {}
        self._complaints: dict[int, Complaint] = {}
        self._seen_keys: set[int] = set()
        self._get_product_fruits = lru_cache(maxsize=1 << 16)(
            lambda product: (
                self._get_names(entity for entity in tag_product(product) if entity.type == "FRU")
                if product
                else ()
            )
        )

    def add_row(self, row: Row, entities: list[Entity]) -> None:
        """Add the findings and the exposure of `row`, unless it is empty or a duplicate."""
        if not row.text or row.text.isspace():
            self.result.empty_count += 1
            return
        store = self._get_store_name(self._columns.get_text(row, "store"))
        normalized_text = _normalize_text(row.text)
        if self._add_key(key := hash((store, normalized_text))):
            if complaint := self._add_review(row, entities, store, normalized_text):
                self._complaints[key] = complaint
        else:
            self.result.duplicate_count += 1
            if original := self._complaints.get(key):
                original.duplicate_rows.append(row.number)

    def _add_review(
        self, row: Row, entities: list[Entity], store: str, normalized_text: str
    ) -> Complaint | None:
        columns, linker = self._columns, EntityLinker(row.text, entities, self._taxonomy.resolve_mention)
        day, product_fruits = (
            columns.parse_date(row),
            self._get_product_fruits(columns.get_text(row, "product")),
        )
        is_copy = not self._add_key(hash((product_fruits, normalized_text)))
        platform = columns.get_text(row, "platform")
        platforms = (self._taxonomy.resolve_name("ECP", platform),) if platform else ()
        stores: Names = (store,)
        if not store:
            stores = self._get_store_names(
                linker.find_subjects("MER"), platforms or self._get_names(linker.find_subjects("ECP"))
            )
        fruits = product_fruits or self._get_names(linker.find_subjects("FRU"))
        complaint = None
        if problems := [entity for entity in entities if entity.type in PROBLEM_TYPES]:
            complaint = Complaint(row.number, row.text, entities, day, [], is_copy)
            findings = [
                self._create_finding(complaint, linker, problem, store, product_fruits, platforms)
                for problem in problems
            ]
            self.result.findings += findings
            stores = _merge_names(stores, *(finding.stores for finding in findings))
            fruits = _merge_names(fruits, *(finding.fruits for finding in findings))
        self.result.exposures[Exposure(stores, () if is_copy else fruits, day)] += 1
        return complaint

    def _add_key(self, key: int) -> bool:
        """Record `key`, and return whether it is new."""
        is_new = key not in self._seen_keys
        self._seen_keys.add(key)
        return is_new

    def _create_finding(
        self,
        complaint: Complaint,
        linker: EntityLinker,
        problem: Entity,
        store: str,
        product_fruits: Names,
        platforms: Names,
    ) -> Finding:
        """Link `problem`. The file's columns take precedence, unless the text explicitly contradicts them."""
        if (store or platforms) and linker.is_about_other_seller(problem):
            store, product_fruits, platforms = "", (), ()
        platforms = platforms or self._get_names(linker.find_links(problem, "ECP"))
        stores = (store,) if store else self._get_store_names(linker.find_links(problem, "MER"), platforms)
        fruit_mentions = linker.find_links(problem, "FRU")
        is_explicit = fruit_mentions and linker.is_same_clause(problem, fruit_mentions[0])
        uses_product = len(product_fruits) == 1 and not is_explicit
        fruits = product_fruits if uses_product else self._get_names(fruit_mentions)
        return Finding(complaint, problem, self._taxonomy.resolve_mention(problem), stores, fruits, platforms)

    def _get_names(self, mentions: Iterable[Entity]) -> Names:
        return _merge_names(map(self._taxonomy.resolve_mention, mentions))

    def _get_store_names(self, mentions: Sequence[Entity], platforms: Names) -> Names:
        if not mentions:
            return ()
        own_store = f"{platforms[0]}自营" if len(platforms) == 1 else ""
        names = (
            own_store if self._taxonomy.is_own_store(mention.text) else mention.text for mention in mentions
        )
        return _merge_names(self._get_store_name(name) for name in names if name)

    def _get_store_name(self, name: str) -> str:
        """Return the file's first spelling of the store `name`."""
        if not name:
            return ""
        name = self._taxonomy.resolve_name("MER", name)
        return self._store_spellings.setdefault(fold_name(name), name)


def _merge_names(*groups: Iterable[str]) -> Names:
    return tuple({name: None for group in groups for name in group})


def _normalize_text(text: str) -> str:
    """Return the deduplication key. Punctuation is removed first, since full-width forms slow down NFKC."""
    return unicodedata.normalize("NFKC", _NON_WORD_CHARACTERS.sub("", text)).casefold()
