"""Tag schemes: the encoding of spans as tag ids, and the legal transitions."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from paddle_ner.text.spans import Example, Span

Scheme = Literal["BIO", "BIOES"]


class TagSet:
    """The `(role, entity_type)` tags of `types`. Tag 0 is `O`.

    Transition matrices are indexed [from, to] and have two more states, `stop` then `start`.
    """

    def __init__(self, types: Sequence[str], scheme: Scheme) -> None:
        self.types = tuple(types)
        self.scheme = scheme
        self.tags = [("O", "")] + [
            (role, entity_type) for entity_type in types for role in scheme.replace("O", "")
        ]
        self.stop = len(self.tags)
        self.start = self.stop + 1
        self._ids = {tag: index for index, tag in enumerate(self.tags)}
        # [tags]: whether the tag continues the entity of the previous character.
        self.is_continuation = np.array([role in "IE" for role, _ in self.tags])

    def __len__(self) -> int:
        return len(self.tags)

    def encode(self, spans: Iterable[Span], length: int) -> np.ndarray:
        """Return [length]: the tag id of each character."""
        ids = np.zeros(length, dtype=np.int64)
        for start, end, entity_type in spans:
            ids[start] = self._ids["B", entity_type]
            ids[start + 1 : end] = self._ids["I", entity_type]
            if self.scheme == "BIOES":
                ids[end - 1] = self._ids["S" if end - start == 1 else "E", entity_type]
        return ids

    def get_allowed_tags(self, example: Example) -> np.ndarray:
        """Return a boolean [length, tags] mask of the tags that agree with the labels of `example`."""
        ids = self.encode(example.spans, len(example.text))
        is_unlabelled = [
            role != "O" and not example.is_type_labelled(entity_type) for role, entity_type in self.tags
        ]
        allowed = (ids[:, None] == np.arange(len(self))) | ((ids == 0)[:, None] & is_unlabelled)
        for _, end, entity_type in example.spans:  # a known span must not continue into unlabelled text
            allowed[end : end + 1, self._ids["I", entity_type]] = False
        return allowed

    def get_allowed_transitions(self) -> np.ndarray:
        """Return a boolean [tags + 2, tags + 2] mask of the legal transitions."""
        states = [*self.tags, ("O", ""), ("O", "")]  # the stop and start states have the constraints of O
        allowed = np.array(
            [[self._is_transition_allowed(source, target) for target in states] for source in states]
        )
        allowed[self.stop, :] = allowed[:, self.start] = False
        return allowed

    def _is_transition_allowed(self, source: tuple[str, str], target: tuple[str, str]) -> bool:
        is_entity_open = source[0] in "BI"
        if target[0] in "IE":
            return is_entity_open and source[1] == target[1]
        return not (is_entity_open and self.scheme == "BIOES")
