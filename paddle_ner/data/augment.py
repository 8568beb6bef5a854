"""Label-preserving augmentation of training texts."""

import logging
import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opencc import OpenCC

from paddle_ner.config.schema import AugmentConfig
from paddle_ner.data.review_sets import FOOD_DIRECTORY
from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import read_text
from paddle_ner.text.spans import Attributes, Example, Span

logger = logging.getLogger(__name__)

UNKNOWN_CHARACTER = "\U0010ffff"  # in no vocabulary
_WORD_LIST_PROBABILITY = 0.7  # for a type with a word list; other replacements are mentions from the data
_PUNCTUATION = re.compile(r"[，。、；！？,;!?]")
_PUNCTUATION_SUBSTITUTES = (" ", " ", "", "", "", "😋", "😡", "👍", "❤️", "～", "…")
_PUNCTUATION_PROBABILITY = 0.6


class AugmentedExample(NamedTuple):
    example: Example
    origins: list[int]  # every character's index in the original text, or -1 for an inserted character


class Augmenter:
    """Samples replacement mentions from `examples` and the word lists, and homophones from `examples`."""

    def __init__(self, config: AugmentConfig, examples: Sequence[Example]) -> None:
        self._config = config
        self._examples = examples
        mentions = defaultdict(set)
        for example in examples:
            for start, end, entity_type in example.spans:
                mentions[entity_type].add(example.text[start:end])
        self._mentions = {entity_type: sorted(strings) for entity_type, strings in mentions.items()}
        self.words = read_word_lists(config.words, list(mentions)) if config.words and config.mentions else {}
        self._traditional_converter = OpenCC("s2tw")

    def augment_example(self, example: Example, rng: random.Random) -> AugmentedExample:
        """Return a random variant of `example`. Seeded runs depend on the order of the calls to `rng`."""
        config, source = self._config, example.text
        is_noisy = rng.random() < config.spacing
        text, origins = "", []
        spans: list[Span] = []
        span_attributes = list(example.span_attributes)
        cursor = 0
        for start, end, entity_type in (*example.spans, Span(len(source), len(source), "")):
            for match in _PUNCTUATION.finditer(source, cursor, start) if is_noisy else ():
                if rng.random() < _PUNCTUATION_PROBABILITY and not _is_between_digits(source, match.start()):
                    substitute = rng.choice(_PUNCTUATION_SUBSTITUTES)
                    text += source[cursor : match.start()] + substitute
                    origins += [*range(cursor, match.start()), *[-1] * len(substitute)]
                    cursor = match.end()
            text += source[cursor:start]
            origins += range(cursor, start)
            if entity_type:
                is_replaced = entity_type in self._mentions and rng.random() < config.mentions
                mention = self._sample_mention(entity_type, rng) if is_replaced else source[start:end]
                if is_replaced and span_attributes:
                    span_attributes[len(spans)] = _drop_categories(span_attributes[len(spans)])
                spans.append(Span(len(text), len(text) + len(mention), entity_type))
                text += mention
                origins += [-1] * len(mention) if is_replaced else range(start, end)
            cursor = end
        if not text:
            return AugmentedExample(example, list(range(len(source))))
        text = self._substitute_characters(text, rng)
        return AugmentedExample(
            replace(example, text=text, spans=tuple(spans), span_attributes=tuple(span_attributes)), origins
        )

    def _sample_mention(self, entity_type: str, rng: random.Random) -> str:
        is_from_word_list = entity_type in self.words and rng.random() < _WORD_LIST_PROBABILITY
        return rng.choice((self.words if is_from_word_list else self._mentions)[entity_type])

    def _substitute_characters(self, text: str, rng: random.Random) -> str:
        """Substitute characters one for one, which preserves the spans' offsets."""
        config, characters = self._config, list(text)
        for index in _sample_indices(len(text), config.typos, rng):
            characters[index] = rng.choice(self._homophones.get(text[index]) or text[index])
        for index in _sample_indices(len(text), config.unknown, rng):
            characters[index] = UNKNOWN_CHARACTER
        is_traditional = rng.random() < config.traditional
        return "".join(map(self._convert_to_traditional, characters) if is_traditional else characters)

    def _convert_to_traditional(self, character: str) -> str:
        converted = self._traditional_converter.convert(character) if _is_chinese(character) else character
        return converted if len(converted) == 1 else character

    @cached_property
    def _homophones(self) -> dict[str, str]:
        """The homophones of every character. Frequent ones are repeated, because they are likelier typos."""
        from pypinyin import lazy_pinyin

        counts = Counter(filter(_is_chinese, "".join(example.text for example in self._examples)))
        characters_by_pinyin = defaultdict(list)
        for character in counts:
            characters_by_pinyin[lazy_pinyin(character)[0]].append(character)
        return {
            character: "".join(other * int(counts[other] ** 0.5) for other in group if other != character)
            for group in characters_by_pinyin.values()
            for character in group
        }


def list_word_files(source: str) -> list[Path]:
    """Return the sorted TYPE.txt files of `source`, which is `food` or the path of a directory."""
    directory = FOOD_DIRECTORY / "words" if source == "food" else Path(source).expanduser()
    return sorted(directory.glob("*.txt", case_sensitive=False))


def read_word_lists(source: str, entity_types: Sequence[str]) -> Mapping[str, list[str]]:
    """Return the distinct words of every type in `entity_types` that has a non-empty file in `source`."""
    paths = {path.stem.casefold(): path for path in list_word_files(source)}
    word_lists = {}
    for entity_type in sorted(entity_types):
        path = paths.pop(entity_type.casefold(), None)
        lines = read_text(path).split("\n") if path else []
        if words := list(dict.fromkeys(filter(None, map(str.strip, lines)))):
            word_lists[entity_type] = words
    if not word_lists:
        raise UserError(
            f"train.augment.words: {source} has no word list for any of {', '.join(sorted(entity_types))}. "
            f"Set it to a directory of files such as {min(entity_types)}.txt, with one mention per line, "
            "or to null."
        )
    for path in paths.values():
        logger.warning("%s is not used: the data has no type %s.", path, path.stem)
    return word_lists


def _drop_categories(attributes: Attributes) -> Attributes:
    """Keep the links and booleans, which depend on the context. A category depends on the mention."""
    return {name: value for name, value in attributes.items() if not isinstance(value, str)}


def _sample_indices(length: int, fraction: float, rng: random.Random) -> list[int]:
    return rng.sample(range(length), int(length * fraction + rng.random()))


def _is_chinese(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"


def _is_between_digits(text: str, index: int) -> bool:
    return text[index - 1 : index].isdigit() and text[index + 1 : index + 2].isdigit()
