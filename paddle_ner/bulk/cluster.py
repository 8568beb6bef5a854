"""Tagging many files on Ray Data. A file is one task, so a retried task resumes its own output."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ner.bulk.run import tag_to_file
from paddle_ner.errors import UserError
from paddle_ner.runtime.loading import list_tagger_inputs, load_tagger
from paddle_ner.storage.atomic import resolve_path
from paddle_ner.storage.outputs import check_output_files
from paddle_ner.tables.reading import open_table


@dataclass(frozen=True)
class ClusterOptions:
    """Every path is absolute, and must name the same file on every node."""

    model: Path | None = None
    words: Path | None = None
    text_column: str | None = None
    sheet: str | None = None
    overwrite: bool = False


class FileResult(NamedTuple):
    input: str
    output: str
    error: str = ""  # empty if the file was tagged
    error_code: str = ""  # an `ErrorCode`, as a string for Ray


def plan_outputs(
    inputs: Sequence[Path], output_directory: Path, suffix: str, options: ClusterOptions
) -> dict[Path, Path]:
    """Return each input's output path, largest input first so that no long file starts last."""
    inputs = list(dict.fromkeys(map(resolve_path, inputs)))
    if missing := [path for path in inputs if not path.is_file()]:
        raise UserError(f"{missing[0]} is not a file.")
    common_directory = Path(os.path.commonpath([path.parent for path in inputs]))
    output_directory = resolve_path(output_directory)
    outputs = {
        path: output_directory / path.relative_to(common_directory).with_suffix(suffix) for path in inputs
    }
    check_output_files(outputs.values(), [*inputs, *list_tagger_inputs(options.model, options.words)])
    input_counts = Counter(map(resolve_path, outputs.values()))
    for input_path, output_path in outputs.items():
        if input_counts[resolve_path(output_path)] > 1:
            raise UserError(
                f"{output_path} would be the output of {input_path} and of another input. Rename one."
            )
    return dict(sorted(outputs.items(), key=lambda item: -item[0].stat().st_size))


def tag_files(
    outputs: dict[Path, Path],
    options: ClusterOptions,
    address: str | None = None,
    worker_count: int | None = None,
) -> Iterator[FileResult]:
    """Yield each file's result as it finishes. An error in one file does not stop the others."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise UserError("This needs Ray. Install paddle_ner with its extra: pip install '.[ray]'") from None
    load_tagger(options.model, "cpu", options.words)  # reports an invalid model before Ray starts
    if not ray.is_initialized():
        try:
            ray.init(
                address or "local", include_dashboard=None if address else False, logging_level=logging.ERROR
            )
        except ConnectionError as error:
            raise UserError(f"Cannot connect to a Ray cluster at {address}: {error}") from None
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    pool_size = min(worker_count or int(ray.cluster_resources()["CPU"]), len(outputs))
    tasks = [
        {"input": str(input_path), "output": str(output_path)} for input_path, output_path in outputs.items()
    ]
    results = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(
        _TaggingActor,  # type: ignore[arg-type]
        fn_constructor_args=[options],
        compute=ray.data.ActorPoolStrategy(size=pool_size, max_tasks_in_flight_per_actor=1),
        num_cpus=1,
    )
    for row in results.iter_rows():
        yield FileResult(**row)


class _TaggingActor:
    def __init__(self, options: ClusterOptions) -> None:
        self._options = options
        self._tagger = load_tagger(options.model, "cpu", options.words)

    def __call__(self, task: dict[str, Any]) -> dict[str, Any]:
        options = self._options
        input_path, output_path = Path(task["input"]), Path(task["output"])
        try:
            with open_table(input_path, options.text_column, options.sheet) as table:
                tag_to_file(
                    self._tagger,
                    table,
                    output_path,
                    [input_path],
                    sheet=options.sheet,
                    overwrite=options.overwrite,
                )
        except (UserError, OSError) as error:
            return FileResult(
                **task, error=str(error), error_code=str(getattr(error, "code", None) or "")
            )._asdict()
        return FileResult(**task)._asdict()
