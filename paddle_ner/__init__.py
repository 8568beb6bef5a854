"""Chinese named-entity recognition, native to PaddlePaddle."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from paddle_ner.errors import UserError
from paddle_ner.text.spans import Entity

if TYPE_CHECKING:
    from paddle_ner.runtime.tagger import Tagger
    from paddle_ner.runtime.word_list import Words

__all__ = ["Entity", "UserError", "load"]


def load(
    path: str | PathLike[str] | None = None, *, device: str = "auto", words: Words | None = None
) -> Tagger:
    """Open a model directory, or the bundled food model. `.predict(texts)` returns entities for each text.

    `words` forces or forbids entities: a word list's file, or a mapping from word to type or to None.
    """
    from paddle_ner.runtime.loading import load_tagger

    return load_tagger(path, device, words)
