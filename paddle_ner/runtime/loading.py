"""Opening a model directory as a `Tagger`."""

from os import PathLike
from pathlib import Path

from paddle_ner.model.startup import initialize_paddle
from paddle_ner.runtime.model_spec import MODEL_FILES, SPEC_FILE, ModelSpec
from paddle_ner.runtime.tagger import Backend, Tagger
from paddle_ner.runtime.word_list import WordList, Words

BUNDLED_MODEL = Path(__file__).parent.parent / "bundled"
BUNDLED_EXPORT = BUNDLED_MODEL / "int8"


def resolve_model_directory(path: str | PathLike[str] | None) -> Path:
    """Return the model directory for `path`: itself, a run's `best`, or the bundled model for None."""
    if path is None:
        return BUNDLED_MODEL
    directory = Path(path).expanduser()
    return directory / "best" if (directory / "best" / SPEC_FILE).is_file() else directory


def list_tagger_inputs(
    path: str | PathLike[str] | None, words: str | PathLike[str] | None = None
) -> list[Path]:
    """Return the paths that belong to the model at `path`, and the word list's. Some may not exist."""
    directories = [BUNDLED_MODEL, BUNDLED_EXPORT] if path is None else [resolve_model_directory(path)]
    model_files = [directory / name for directory in directories for name in MODEL_FILES]
    return [*model_files, Path(words)] if words else model_files


def load_tagger(path: str | PathLike[str] | None, device: str = "auto", words: Words | None = None) -> Tagger:
    """Implement `paddle_ner.load`."""
    # The bundled model's export starts without Paddle, and a GPU does not speed up so small a model.
    directory = (
        BUNDLED_EXPORT if path is None and device in ("auto", "cpu") else resolve_model_directory(path)
    )
    spec = ModelSpec.read(directory)
    word_list = None if words is None else WordList(words, spec.types, spec.vocabulary)
    return Tagger(spec, _open_backend(directory, spec, device), word_list, directory)


def _open_backend(directory: Path, spec: ModelSpec, device: str) -> Backend:
    """Import only the backend that is needed: ONNX needs no Paddle, and no export needs PaddleNLP."""
    if spec.export and spec.export.format == "onnx":
        from paddle_ner.runtime.backends.onnx import OnnxBackend

        return OnnxBackend(directory, spec.export, device)

    initialize_paddle()
    if spec.export:
        from paddle_ner.runtime.backends.inference import InferenceBackend

        return InferenceBackend(directory, spec.export, device)

    from paddle_ner.runtime.backends.dynamic import DynamicBackend

    return DynamicBackend.open(directory, spec, device)
