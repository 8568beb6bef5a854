"""The inference pipeline from texts to entities, used by evaluation, the CLI and the Python API."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddle_ner.errors import UserError
from paddle_ner.runtime.batching import WindowBatches
from paddle_ner.runtime.decoding import Decoder
from paddle_ner.runtime.head_decoding import decode_heads
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.runtime.word_list import WordList
from paddle_ner.text.spans import MAX_TEXT_CHARACTERS, Entity

# Texts are sorted by length within a chunk, which also bounds the memory usage of a long input.
CHUNK_CHARACTERS = 100_000
CHUNK_TEXTS = 2048  # above this, the decoder's matrix products start OpenBLAS threads, which busy-wait


class Backend(ABC):
    """An inference engine that computes the network's emissions."""

    transitions: np.ndarray

    @abstractmethod
    def compute_emissions(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return [batch, length, tags + head columns] for `Vocabulary.pad_batch` inputs. Thread-safe."""

    def compute_batch_emissions(
        self, batches: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[np.ndarray]:
        """Return each batch's emissions, in order. A backend may compute them eagerly in other threads."""
        return starmap(self.compute_emissions, batches)


class Chunk(NamedTuple):
    """Consecutive input texts and their emissions."""

    texts: list[str]
    lengths: np.ndarray
    emissions: np.ndarray  # [characters, tags + head columns], with the texts concatenated


class Tagger:
    """A loaded model that predicts entities."""

    def __init__(
        self, spec: ModelSpec, backend: Backend, words: WordList | None = None, directory: Path | None = None
    ) -> None:
        self.spec = spec
        self.backend = backend
        self.words = words
        self.directory = directory
        tags = spec.tags
        self._types_by_tag = [entity_type for _, entity_type in tags.tags]
        self._tag_count = len(tags)
        self._decoder = Decoder(tags, backend.transitions)

    def predict(self, texts: Iterable[str]) -> list[list[Entity]]:
        """Return one list of entities per text, in order. Texts may be empty or very long."""
        return list(self.stream(texts))

    def stream(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Yield the results of `predict` lazily, consuming `texts` one chunk at a time."""
        for chunk in self.run_network(texts):
            yield from self.decode(chunk)

    def run_network(self, texts: Iterable[str]) -> Iterator[Chunk]:
        """Yield chunks of emissions. The next chunk is submitted first, so it overlaps the caller's work."""

        def collect_chunk(texts: list[str], batches: WindowBatches, outputs: Iterator[np.ndarray]) -> Chunk:
            return Chunk(texts, batches.lengths, batches.join_emissions(outputs))

        pending = None
        for chunk_texts in _split_chunks(texts):
            batches = WindowBatches(chunk_texts, self.spec)
            completed_chunk = collect_chunk(*pending) if pending else None
            pending = chunk_texts, batches, self.backend.compute_batch_emissions(batches.inputs)
            if completed_chunk:
                yield completed_chunk
        if pending:
            yield collect_chunk(*pending)

    def decode(self, chunk: Chunk) -> list[list[Entity]]:
        """Return one list of entities per text of `chunk`, with the word list and the heads applied."""
        texts, types = chunk.texts, self._types_by_tag
        results: list[list[Entity]] = [[] for _ in texts]
        if nonempty_indices := np.flatnonzero(chunk.lengths).tolist():
            emissions = chunk.emissions[:, : self._tag_count]
            decoded_entities = self._decoder.decode_entities(emissions, chunk.lengths[nonempty_indices])
            for row, start, end, tag, score in decoded_entities:
                index = nonempty_indices[row]
                results[index].append(Entity(start, end, types[tag], texts[index][start:end], score))
        if self.words:
            results = list(map(self.words.override_entities, texts, results))
        if self.spec.heads:
            return decode_heads(
                self.spec.heads, chunk.emissions[:, self._tag_count :], chunk.lengths, results
            )
        return results

    def compute_certainty(self, chunk: Chunk) -> list[float]:
        """Return, per text, the minimum over all its characters of the highest marginal tag probability."""
        certainties, is_nonempty = np.ones(len(chunk.texts)), chunk.lengths > 0
        if is_nonempty.any():
            marginals = self._decoder.compute_marginals(
                chunk.emissions[:, : self._tag_count], chunk.lengths[is_nonempty]
            )
            text_starts = np.cumsum(chunk.lengths) - chunk.lengths
            certainties[is_nonempty] = np.minimum.reduceat(marginals.max(axis=1), text_starts[is_nonempty])
        return certainties.tolist()


def _split_chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise TypeError("Expected a list of texts, not one string. Write predict([text]).")
    chunk: list[str] = []
    character_count = 0
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"Text {index} is {text!r}, not a string.")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"Text {index} has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}."
            )
        chunk.append(text)
        character_count += len(text)
        if character_count >= CHUNK_CHARACTERS or len(chunk) >= CHUNK_TEXTS:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk
