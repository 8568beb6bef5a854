"""Resolving a config's sources, with its declared fallbacks for downloads that are unreachable."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from paddle_ner.config.schema import DataConfig
from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import Splits, make_splits
from paddle_ner.errors import ErrorCode, UnreachableError
from paddle_ner.model.hubs import EncoderFiles, find_encoder
from paddle_ner.text.spans import Example

logger = logging.getLogger(__name__)


class ResourceResolver:
    """`fallbacks` maps a dotted key, and then a source name, to the name to use if that is unreachable."""

    def __init__(self, fallbacks: Mapping[str, Mapping[str, str]]) -> None:
        self._fallbacks = fallbacks
        self._errors: dict[str, UnreachableError] = {}  # so that each timeout is waited for once
        self.substitutions: dict[
            str, Any
        ] = {}  # the values used instead of the requested ones, by dotted key

    def resolve_splits(self, config: DataConfig, seed: int) -> Splits:
        """Read and validate the labelled data. `seed` selects a held-out dev set, if one is needed."""
        train, dev, test = (self._resolve_split(config, split) for split in ("train", "dev", "test"))
        return make_splits(train, dev, test, seed)

    def resolve_encoder(self, name: str) -> EncoderFiles:
        resolved_name, files = self._resolve(
            "model.encoder", name, find_encoder, ErrorCode.ENCODER_UNREACHABLE
        )
        if resolved_name != name:
            self.substitutions["model.encoder"] = resolved_name
        return files

    def _resolve_split(self, config: DataConfig, split: str) -> list[Example]:
        key, requested = f"data.{split}", getattr(config, split)

        def read_source(source: str) -> list[Example]:
            return read_examples(source, split, config.offsets, config.format)

        # A dict, so that a fallback which is also requested is read into the split once.
        sources = dict(
            self._resolve(key, name, read_source, ErrorCode.DATA_UNREACHABLE) for name in requested
        )
        if any(name in self._errors for name in requested):
            self.substitutions[key] = list(sources)
        return [example for examples in sources.values() for example in examples]

    def _resolve[T](self, key: str, name: str, read: Callable[[str], T], code: ErrorCode) -> tuple[str, T]:
        """Return `(resolved_name, read(resolved_name))`. If `name` is unreachable, use its fallback."""
        if name not in self._errors:
            try:
                return name, read(name)
            except UnreachableError as error:
                self._errors[name] = error
                logger.warning("%s is not used. %s", name, error)
        fallback = self._fallbacks.get(key, {}).get(name)
        if fallback is None:
            raise UnreachableError(f"{key}: {name} could not be downloaded. {self._errors[name]}", code)
        return fallback, read(fallback)
