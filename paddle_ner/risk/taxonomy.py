"""Canonical names and hazard classes, from one YAML file that users can replace."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from opencc import OpenCC
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from paddle_ner.errors import UserError
from paddle_ner.storage.text_files import read_text
from paddle_ner.text.spans import Entity

FOOD_MAP = Path(__file__).with_name("food.yml")
ILLNESS, OTHER = "illness", "other"


def _split_words(value: Any) -> Any:
    return (
        value.replace("，", " ").replace(",", " ").replace("、", " ").split()
        if isinstance(value, str)
        else value or []
    )


_Words = Annotated[list[str], BeforeValidator(_split_words)]


class _MapModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Hazard(_MapModel):
    """A hazard class: its severity, its label in each language, and the words that select it."""

    severity: int
    zh: str = ""
    en: str = ""
    words: _Words = []


class _MapDefinition(_MapModel):
    use_predicted_classes: bool = False
    hazards: dict[str, Hazard]
    fruits: dict[str, _Words] = {}
    platforms: dict[str, _Words] = {}
    stores: dict[str, _Words] = {}
    own_stores: _Words = []


@cache
def _load_script_converter() -> OpenCC:
    return OpenCC("t2s")


@lru_cache(maxsize=1 << 16)
def fold_name(name: str) -> str:
    """Return `name` normalized for case, character width, whitespace and traditional script."""
    normalized = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _load_script_converter().convert(normalized.encode(errors="replace").decode().replace("\0", ""))


class Taxonomy:
    """The lookup tables of a map file. `hazards` is in descending order of severity."""

    def __init__(self, path: Path = FOOD_MAP) -> None:
        definition = _read_map(path)
        built_in = definition if path == FOOD_MAP else _read_map(FOOD_MAP)
        hazards = {key: built_in.hazards[key] for key in (ILLNESS, OTHER)} | definition.hazards
        self.hazards = dict(sorted(hazards.items(), key=lambda item: -item[1].severity))
        cues = [(fold_name(word), key) for key, hazard in self.hazards.items() for word in hazard.words]
        self._cues = sorted(cues, key=lambda cue: -len(cue[0]))
        self._use_predicted_classes = definition.use_predicted_classes
        self._names = {"FRU": _index_aliases(definition.fruits), "ECP": _index_aliases(definition.platforms)}
        self._stores = _index_aliases(definition.stores)
        self._own_stores = set(map(fold_name, definition.own_stores))
        self._resolve_cached = lru_cache(maxsize=1 << 16)(self._resolve_uncached)

    def resolve_mention(self, mention: Entity) -> str:
        """Return the class of a hazard or symptom, or the canonical name of any other mention."""
        if self._use_predicted_classes and (predicted := mention.attributes.get("class")) in self.hazards:
            return str(predicted)
        return self._resolve_cached(mention.type, mention.text)

    def resolve_name(self, entity_type: str, text: str) -> str:
        """Return what `resolve_mention` returns for a mention that has no predicted class."""
        return self._resolve_cached(entity_type, text)

    def is_own_store(self, name: str) -> bool:
        """Return whether `name` denotes a store that a platform operates itself, such as 自营."""
        return fold_name(name) in self._own_stores

    def get_label(self, hazard: str, language: str) -> str:
        """Return the display name of `hazard` in `language`, or its key if it has none."""
        return getattr(self.hazards[hazard], language) or hazard

    def _resolve_uncached(self, entity_type: str, text: str) -> str:
        folded = fold_name(text)
        if entity_type == "SYM":
            return ILLNESS
        if entity_type == "SIG":
            return next((key for word, key in self._cues if word in folded), OTHER)
        if entity_type == "MER":
            return self._stores.get(folded, text.strip())
        names = self._names.get(entity_type, {})
        matches = [(folded.rindex(word) + len(word), len(word), word) for word in names if word in folded]
        return names[max(matches)[2]] if matches else text.strip()


def _index_aliases(names: dict[str, list[str]]) -> dict[str, str]:
    return {fold_name(word): name for name, words in names.items() for word in (name, *words) if word.strip()}


def _read_map(path: Path) -> _MapDefinition:
    try:
        return _MapDefinition.model_validate(yaml.safe_load(read_text(path)))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the file"
        raise UserError(
            f"{path}: {location}: {first_error['msg']}. Follow the format of {FOOD_MAP}."
        ) from None
