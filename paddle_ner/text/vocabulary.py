"""Character-level tokenization: one token per character, so token indices equal text offsets."""

import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_SPACE_TOKEN = "[unused1]"  # encoders have no whitespace token, and [UNK] would conflate it with emoji
_FOLDING_LIMIT = 0x32400  # no higher code point has another case, width or simplified form
_FULL_WIDTH_OFFSET = 0xFEE0


@dataclass(frozen=True)
class Vocabulary:
    """Token ids by character, with case, width and traditional forms already folded."""

    pad: int
    unknown: int
    cls: int
    sep: int
    characters: dict[str, int]

    @classmethod
    def from_tokens(cls, tokens: Sequence[str]) -> Self:
        """Build a vocabulary from an encoder's tokens, listed in id order."""
        from opencc import OpenCC

        convert_to_simplified = OpenCC("t2s").convert
        ids = {token: index for index, token in enumerate(tokens)}
        characters = {}
        for character in map(chr, range(_FOLDING_LIMIT)):
            candidates = _generate_candidate_tokens(character, convert_to_simplified)
            token_id = next((ids[token] for token in candidates if token in ids), None)
            if token_id is not None:
                characters[character] = token_id
        pad_id, unknown_id, cls_id, sep_id = (ids[token] for token in SPECIAL_TOKENS)
        return cls(pad_id, unknown_id, cls_id, sep_id, characters)

    @cached_property
    def _lookup_table(self) -> np.ndarray:
        table = np.full(sys.maxunicode + 1, self.unknown, dtype=np.int32)
        table[[ord(character) for character in self.characters]] = list(self.characters.values())
        return table

    def encode(self, text: str) -> np.ndarray:
        """Return [len(text)]: the token id of each character."""
        return self._lookup_table[np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")]

    def pad_batch(self, rows: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return padded `[CLS] row [SEP]` ids as [batch, max_length + 2], and the lengths as [batch]."""
        lengths = np.array([len(row) for row in rows], dtype=np.int64)
        ids = np.full((len(rows), lengths.max() + 2), self.pad, dtype=np.int64)
        ids[:, 0] = self.cls
        ids[:, 1:-1][np.arange(ids.shape[1] - 2) < lengths[:, None]] = np.concatenate(rows)
        ids[np.arange(len(rows)), lengths + 1] = self.sep
        return ids, lengths


def _generate_candidate_tokens(character: str, convert_to_simplified: Callable[[str], str]) -> Iterator[str]:
    """Yield the tokens that can represent `character`, in order of preference."""
    if character.isspace():
        yield _SPACE_TOKEN
        return
    normalized = unicodedata.normalize("NFKC", character)
    if len(normalized) != 1:  # ℃ and ㎏ would become two characters
        normalized = character
    # Letters are folded even if the vocabulary has both forms, so that 蘋果 has the embeddings of 苹果.
    # Punctuation is not folded: the encoder was pretrained with ， and , as distinct tokens.
    if character.isalnum():
        folded = convert_to_simplified(normalized) if unicodedata.category(normalized) == "Lo" else normalized
        yield from (folded, folded.lower())
    yield from (character, normalized, normalized.lower())
    if unicodedata.category(normalized) in ("Ll", "Lu"):
        yield unicodedata.normalize("NFD", normalized.lower())[0]  # without its accent
    if "!" <= normalized <= "~":
        yield chr(ord(normalized) + _FULL_WIDTH_OFFSET)
