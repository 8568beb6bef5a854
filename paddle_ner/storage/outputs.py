"""The owner of command outputs. Every command writes through `open_output_file` or `open_output_directory`.

- An output is locked while it is written.
- It is never an input, and never contains one.
- An existing file is replaced or deleted only if we wrote it, or if the caller asks to overwrite it.
- A replaced file keeps its mode, and a symlink or a device is written through.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.storage.atomic import (
    atomic_write,
    create_staging_directory,
    replace_file,
    resolve_path,
    sync_file,
)
from paddle_ner.storage.manifest import RESERVED_PREFIX, Manifest, find_owning_directory, get_manifest_name

type InputPath = Path | int  # an int is a file descriptor, such as standard input's
type _FileId = tuple[int, int]

STDIN, _STDOUT, _STDERR = 0, 1, 2


@dataclass(frozen=True)
class OutputFile:
    """A locked output. `path` is as the user named it."""

    path: Path
    is_stream: bool

    def get_sidecar_path(self, suffix: str) -> Path:
        """Return the path of a hidden file beside the output, which the same lock protects."""
        target = resolve_path(self.path)
        return target.with_name(f".{target.name}.{suffix}")

    @contextmanager
    def write(self) -> Iterator[Path]:
        """Yield a temporary path with the output's name. Its content becomes the output on success."""
        if not self.is_stream:
            with atomic_write(self.path) as temporary_path:
                yield temporary_path
            return
        with TemporaryDirectory() as directory:  # XLSX and Parquet writers need a seekable file
            temporary_path = Path(directory, self.path.name)
            yield temporary_path
            # Reopening a redirected standard stream would truncate it, so its descriptor is duplicated.
            descriptor = _find_standard_stream(self.path)
            with (
                temporary_path.open("rb") as source,
                open(os.dup(descriptor) if descriptor else self.path, "wb") as stream,  # noqa: PTH123
            ):
                shutil.copyfileobj(source, stream)


@contextmanager
def open_output_file(
    path: Path,
    inputs: Iterable[InputPath],
    *,
    overwrite: bool = False,
    is_replaceable: Callable[[Path], bool] = lambda _: False,
) -> Iterator[OutputFile]:
    """Validate and lock `path`. Without `overwrite`, a non-empty file there must satisfy `is_replaceable`."""
    path = path.expanduser()
    check_output_files([path], inputs)
    output = OutputFile(path, _is_stream(path))
    if output.is_stream:
        yield output
        return
    resolve_path(path).parent.mkdir(parents=True, exist_ok=True)
    with _acquire_lock(output.get_sidecar_path("lock"), path):
        if not overwrite and path.exists() and path.stat().st_size and not is_replaceable(path):
            raise UserError(f"{path} already exists, and its content would be lost.", ErrorCode.OUTPUT_EXISTS)
        yield output


def check_output_files(paths: Iterable[Path], inputs: Iterable[InputPath]) -> None:
    """Raise UserError if a path is an input, a directory, read-only or part of an output directory."""
    paths = list(paths)
    _check_replaceable(paths, inputs)
    for path in filter(Path.is_file, paths):
        if directory := find_owning_directory(resolve_path(path)):
            raise UserError(f"{path} is part of the output in {directory}.", ErrorCode.OUTPUT_CONFLICT)


@dataclass(frozen=True)
class DirectoryLayout:
    """What one type of output directory contains."""

    output_type: str  # names the manifest, and the output in messages
    file_names: Collection[str]  # the files that it may write, as far as they are known in advance
    # Lists the files of a directory without a manifest, if their content shows that we wrote them:
    # release 0.1.0.dev0 wrote no manifests, and `cp *` omits them.
    identify_files: Callable[[Path], Iterable[str]] = lambda _: ()
    is_exclusive: bool = False  # whether the directory itself is the output, and not only `file_names`


class OutputDirectory:
    """A locked directory. Files that its manifest does not list are never replaced or deleted."""

    def __init__(self, path: Path, layout: DirectoryLayout) -> None:
        self.path = path
        self._layout = layout
        self._manifest_name = get_manifest_name(layout.output_type)
        self._commit_directory = path / f"{RESERVED_PREFIX}{layout.output_type}.commit"
        self._apply_commit()  # a process was killed after its commit point
        manifest_path = path / self._manifest_name
        names = Manifest.read(manifest_path).files if manifest_path.exists() else layout.identify_files(path)
        self.file_names = {name for name in names if os.path.lexists(path / name)}

    def check_ownership(self, names: Iterable[str]) -> None:
        """Raise UserError if writing one of `names` would replace a file that the manifest does not list."""
        for name in names:
            path = self.path / name
            blocker = path.parent if path.parent.is_file() else path
            if name not in self.file_names and blocker.exists():
                raise UserError(
                    f"{blocker} exists and is not part of an earlier {self._layout.output_type}.",
                    ErrorCode.OUTPUT_CONFLICT,
                )

    @contextmanager
    def write(self, delete: Iterable[str] = ()) -> Iterator[Path]:
        """Yield a staging directory. On success, its files and the deletion of `delete` commit together."""
        with create_staging_directory(self.path / f"{RESERVED_PREFIX}partial") as staging_directory:
            yield staging_directory
            names = _list_files(staging_directory)
            self.check_ownership(names)
            deleted = self.file_names.intersection(delete) - names
            manifest = Manifest(files=sorted((self.file_names - deleted) | names), deleted=sorted(deleted))
            (staging_directory / self._manifest_name).write_bytes(manifest.model_dump_json().encode())
            for name in (*names, self._manifest_name):
                sync_file(staging_directory / name)
            try:
                staging_directory.rename(self._commit_directory)  # the commit point
                self._apply_commit()
            except (KeyboardInterrupt, SystemExit):
                self._apply_commit()
                raise
            self.file_names = set(manifest.files)

    def _apply_commit(self) -> None:
        """Move the committed files into place. Idempotent, so that it can finish an interrupted call."""
        manifest_path = self._commit_directory / self._manifest_name
        if manifest_path.exists():
            for name in sorted(_list_files(self._commit_directory) - {self._manifest_name}):
                resolve_path(self.path / name).parent.mkdir(parents=True, exist_ok=True)
                replace_file(self._commit_directory / name, self.path / name)
            for name in Manifest.read(manifest_path).deleted:
                (self.path / name).unlink(missing_ok=True)
                for parent in PurePosixPath(name).parents[:-1]:
                    _remove_if_empty(self.path / parent)
            replace_file(manifest_path, self.path / self._manifest_name)
        shutil.rmtree(self._commit_directory, ignore_errors=True)


@contextmanager
def open_output_directory(
    path: Path, layout: DirectoryLayout, inputs: Iterable[InputPath] = ()
) -> Iterator[OutputDirectory]:
    """Create, validate and lock `path`. A new directory is removed again if nothing is written to it."""
    path = path.expanduser()
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} exists and is not a directory.", ErrorCode.OUTPUT_CONFLICT)
    check_output_directory(path, layout, inputs)
    is_new = not path.exists()
    resolve_path(path).mkdir(parents=True, exist_ok=True)
    try:
        with _acquire_lock(path / f"{RESERVED_PREFIX}lock", path):
            output = OutputDirectory(path, layout)
            has_entries = any(not entry.name.startswith(RESERVED_PREFIX) for entry in path.iterdir())
            if layout.is_exclusive and has_entries and not output.file_names:
                raise UserError(
                    f"{path} is not empty, and is not an earlier {layout.output_type}.",
                    ErrorCode.OUTPUT_CONFLICT,
                )
            output.check_ownership(layout.file_names)
            yield output
    finally:
        if is_new:
            _remove_if_empty(resolve_path(path))


def check_output_directory(path: Path, layout: DirectoryLayout, inputs: Iterable[InputPath]) -> None:
    """Raise UserError if a file of `layout` is an input, or if one of its directories contains an input."""
    inputs = list(inputs)
    paths = [path / name for name in layout.file_names]
    _check_replaceable(paths, inputs)
    if special_file := next((file for file in paths if file.exists() and not file.is_file()), None):
        raise UserError(f"{special_file} is not a regular file.", ErrorCode.OUTPUT_CONFLICT)
    directories = {path} if layout.is_exclusive else {file.parent for file in paths} - {path}
    directory_ids = {_get_file_id(directory): directory for directory in directories if directory.exists()}
    for input_path in (item for item in inputs if isinstance(item, Path)):
        resolved = resolve_path(input_path)
        for ancestor in (resolved, *resolved.parents):
            if directory := directory_ids.get(_get_file_id(ancestor)):
                raise UserError(
                    f"The output {directory} contains the input {input_path}.", ErrorCode.OUTPUT_CONFLICT
                )


def _check_replaceable(paths: Iterable[Path], inputs: Iterable[InputPath]) -> None:
    # Compared by inode, which covers symlinks, hard links and case-insensitive file systems.
    input_ids = set(map(_get_file_id, inputs))
    for path in paths:
        if path.is_dir():
            raise UserError(f"{path} is a directory, not a file.", ErrorCode.OUTPUT_CONFLICT)
        if path.is_file() and _get_file_id(path) in input_ids:
            raise UserError(f"{path} is an input of this command.", ErrorCode.OUTPUT_CONFLICT)
        if path.is_file() and not os.access(path, os.W_OK):  # a rename would ignore the file's mode
            raise UserError(f"{path} is read-only.", ErrorCode.OUTPUT_CONFLICT)


@contextmanager
def _acquire_lock(lock_path: Path, output_path: Path) -> Iterator[None]:
    lock = FileLock(lock_path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another process is writing {output_path}.", ErrorCode.OUTPUT_LOCKED) from None
    try:
        yield
    finally:
        # Unlinked while it is held: filelock rejects a lock on an unlinked file, and tries again.
        with suppress(OSError):  # Windows cannot unlink an open file, and filelock deletes it there
            lock_path.unlink()
        lock.release()


def _get_file_id(path: InputPath) -> _FileId | None:
    try:
        status = os.stat(path.expanduser() if isinstance(path, Path) else path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _find_standard_stream(path: Path) -> int | None:
    """Return the descriptor of standard output or standard error if `path` is the same file."""
    file_id = _get_file_id(path)
    return next(
        (number for number in (_STDOUT, _STDERR) if file_id and _get_file_id(number) == file_id), None
    )


def _is_stream(path: Path) -> bool:
    return path.exists() and (not path.is_file() or _find_standard_stream(path) is not None)


def _list_files(directory: Path) -> set[str]:
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
