"""A user's list of words that are always, or never, entities."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from ahocorasick_rs import AhoCorasick

from paddle_ner.errors import UserError, suggest_closest
from paddle_ner.storage.text_files import read_text
from paddle_ner.text.spans import Entity
from paddle_ner.text.vocabulary import Vocabulary

type Words = str | PathLike[str] | Mapping[str, str | None]

_FORBIDDEN_LABEL = "O"
_LINE_PATTERN = re.compile(r'"?(?P<word>.+?)"?[\s,，;；:：]+"?(?P<type>[^\s,，;；:："]+)"?[\s,，;；]*')
_TYPE_HEADERS = {"type", "label", "tag", "类型", "类别", "标签"}
_SURROGATES = range(0xD800, 0xE000)


class WordList:
    """A leftmost-longest matcher. Characters with the same token id (case, width, script) are equivalent."""

    def __init__(self, words: Words, types: Sequence[str], vocabulary: Vocabulary) -> None:
        self._folding_table = _build_folding_table(vocabulary)
        types_by_label: dict[str, str | None] = {_FORBIDDEN_LABEL.casefold(): None}
        types_by_label |= {entity_type.casefold(): entity_type for entity_type in types}
        entries: dict[str, tuple[str | None, str]] = {}
        for location, word, label in _read_entries(words):
            if label.casefold() not in types_by_label:
                raise UserError(
                    f"{location}: the model has no type {label!r}.{suggest_closest(label.upper(), types)} "
                    f"After the word, write one of {', '.join(types)}, or {_FORBIDDEN_LABEL} to forbid it."
                )
            entity_type = types_by_label[label.casefold()]
            folded_word = word.translate(self._folding_table)
            first_type, first_location = entries.setdefault(folded_word, (entity_type, location))
            if first_type != entity_type:
                raise UserError(f"{location}: {word} has another type at {first_location}. Remove one entry.")
        self.entries = [(word, entity_type) for word, (entity_type, _) in entries.items()]
        self._matcher = AhoCorasick(list(entries))

    def override_entities(self, text: str, entities: list[Entity]) -> list[Entity]:
        """Replace the entities that overlap a forced word, and remove those inside a forbidden word."""
        matches = list(self._find_matches(text))
        if not matches:
            return entities
        results = []
        forced_mask = bytearray(len(text))
        forbidden_ends: dict[int, int] = {}  # by character offset, the end of the forbidden word there
        for start, end, entity_type in matches:
            if entity_type:
                results.append(Entity(start, end, entity_type, text[start:end], 1.0))
                forced_mask[start:end] = b"\1" * (end - start)
            else:
                forbidden_ends |= dict.fromkeys(range(start, end), end)
        results += [
            entity
            for entity in entities
            if not any(forced_mask[entity.start : entity.end])
            and forbidden_ends.get(entity.start, 0) < entity.end
        ]
        return sorted(results, key=lambda entity: entity.start)

    def _find_matches(self, text: str) -> Iterator[tuple[int, int, str | None]]:
        folded_text = text.translate(self._folding_table)
        candidates = self._matcher.find_matches_as_indexes(folded_text, overlapping=True)
        previous_end = 0
        for index, start, end in sorted(candidates, key=lambda match: (match[1], -match[2])):
            if start < previous_end:
                continue
            if not _is_inside_ascii_word(folded_text, start) and not _is_inside_ascii_word(folded_text, end):
                yield start, end, self.entries[index][1]
                previous_end = end


def _is_inside_ascii_word(text: str, offset: int) -> bool:
    """Return whether `offset` splits ASCII letters or digits. JD must not match JDK, nor 1号店 21号店."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit())


def _build_folding_table(vocabulary: Vocabulary) -> dict[int, str]:
    """Map the characters with the same token id to the lowest of them, which is ASCII if any is."""
    canonical_characters: dict[int, str] = {}
    table = {
        ord(character): canonical_characters.setdefault(token_id, character)
        for character, token_id in sorted(vocabulary.characters.items())
    }
    return table | dict.fromkeys(_SURROGATES, "\ufffd")  # the matcher rejects lone surrogates


def _read_entries(words: Words) -> Iterator[tuple[str, str, str]]:
    """Yield `(location, word, label)` per entry. The label is not validated."""
    if isinstance(words, Mapping):
        for word, entity_type in words.items():
            if not word.strip():
                raise UserError("words contains an empty word. Remove it.")
            yield f"words[{word!r}]", word.strip(), entity_type or _FORBIDDEN_LABEL
        return
    path = Path(words).expanduser()
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip(" \t\u3000,;") or line.startswith("#"):
            continue
        location = f"{path}, line {line_number}"
        match = _LINE_PATTERN.fullmatch(line.strip())
        if not match:
            raise UserError(
                f"{location}: expected a word and then its type, as in 果小满旗舰店 MER, "
                f"but got {line[:60]!r}. Write {_FORBIDDEN_LABEL} as the type to forbid a word."
            )
        if match["type"].casefold() not in _TYPE_HEADERS:
            yield location, match["word"], unicodedata.normalize("NFKC", match["type"])
