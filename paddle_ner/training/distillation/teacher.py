"""A teacher's labels for unlabelled texts. Its emissions are cached, so later runs skip its network."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from filelock import FileLock

from paddle_ner.console import show_progress
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.runtime.backends.dynamic import DynamicBackend
from paddle_ner.runtime.decoding import Decoder
from paddle_ner.runtime.loading import resolve_model_directory
from paddle_ner.runtime.model_spec import SPEC_FILE, VOCABULARY_FILE, WEIGHTS_FILE, ModelSpec
from paddle_ner.runtime.tagger import Chunk, Tagger
from paddle_ner.storage.atomic import atomic_write
from paddle_ner.storage.checksums import hash_files
from paddle_ner.storage.downloads import get_cache_directory
from paddle_ner.text.spans import convert_to_example
from paddle_ner.training.dataset import TrainingInstance
from paddle_ner.training.precision import MixedPrecision

_TEXTS_PER_CACHE_FILE = 1000  # the most work that an interrupted run loses


class Teacher:
    def __init__(self, path: str, device: str) -> None:
        self.directory = resolve_model_directory(path)
        try:
            self.spec = ModelSpec.read(self.directory)
        except UserError as error:
            raise UserError(f"distill.teacher: {error}", ErrorCode.TEACHER_MISSING) from None
        if self.spec.export:
            raise UserError(f"distill.teacher: {path} is an export. Give the trained model, OUTPUT_DIR/best.")
        self._network = DynamicBackend.open(self.directory, self.spec, device).network
        self.fingerprint = hash_files(
            self.directory / name for name in (SPEC_FILE, VOCABULARY_FILE, WEIGHTS_FILE)
        )

    def check_types(self, entity_types: Sequence[str]) -> None:
        """Raise UserError unless the teacher predicts all of the training data's `entity_types`."""
        if unknown := [entity_type for entity_type in entity_types if entity_type not in self.spec.types]:
            raise UserError(
                f"data.train has the types {', '.join(unknown)}, but the teacher has only "
                f"{', '.join(self.spec.types)}. Give the teacher's training data, or another distill.teacher."
            )

    def get_embeddings(self) -> np.ndarray:
        """Return the [vocab_size, hidden_size] token embeddings."""
        return self._network.encoder.token_embeddings.weight.numpy()

    def label_texts(
        self, texts: Sequence[str], temperature: float | None, precision: MixedPrecision
    ) -> Iterator[TrainingInstance]:
        """Yield each text with the teacher's labels and, given a `temperature`, its soft targets."""
        tagger = Tagger(
            self.spec, DynamicBackend(self._network, precision.device, precision.dtype == "bfloat16")
        )
        completed_count = 0
        with show_progress(len(texts)) as update_progress:
            for block in map(list, batched(texts, _TEXTS_PER_CACHE_FILE)):
                lengths = np.array([len(text) for text in block])
                chunk = Chunk(block, lengths, self._load_emissions(tagger, block, precision.dtype))
                targets = (
                    _compute_soft_targets(tagger, chunk, temperature) if temperature else [None] * len(block)
                )
                for text, entities, soft_targets in zip(block, tagger.decode(chunk), targets, strict=True):
                    yield TrainingInstance(convert_to_example(text, entities), soft_targets)
                completed_count += len(block)
                update_progress(completed_count, "texts labelled by the teacher")

    def _load_emissions(self, tagger: Tagger, texts: list[str], dtype: str) -> np.ndarray:
        """Return [characters, tags] from the cache, computing them first if they are missing."""
        directory = get_cache_directory() / "teachers" / f"{self.fingerprint[:16]}-{dtype}"
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / f"{hashlib.sha256(ascii(texts).encode()).hexdigest()[:32]}.npy"
        with FileLock(directory / ".lock"):  # concurrent runs compute each file once
            if not path.exists():
                emissions = np.concatenate([chunk.emissions for chunk in tagger.run_network(texts)])
                with atomic_write(path) as temporary_path:
                    np.save(temporary_path, emissions)
        try:
            return np.load(path)
        except (ValueError, EOFError):
            raise UserError(f"{path} is corrupt. Delete it, and the teacher will write it again.") from None


def _compute_soft_targets(tagger: Tagger, chunk: Chunk, temperature: float) -> list[np.ndarray]:
    """Return each text's [characters, tags] marginal probabilities at `temperature`."""
    decoder = Decoder(tagger.spec.tags, tagger.backend.transitions / temperature)
    marginals = decoder.compute_marginals(
        chunk.emissions[:, : len(tagger.spec.tags)] / temperature, chunk.lengths
    ).astype(np.float16)
    return np.split(marginals, np.cumsum(chunk.lengths)[:-1])
