"""Atomic file replacement. Command outputs go through `outputs.py`, which adds locks and ownership."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


def resolve_path(path: Path) -> Path:
    """Return the absolute path with `~` and symlinks resolved, whether or not it exists."""
    return Path(os.path.realpath(path.expanduser()))


@contextmanager
def create_staging_directory(path: Path) -> Iterator[Path]:
    """Create a private directory, replacing a killed process's, and delete it on exit."""
    shutil.rmtree(path, ignore_errors=True)
    try:
        path.mkdir(mode=0o700)
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def sync_file(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())


def replace_file(source: Path, path: Path) -> None:
    """Move `source` to `path`, or to its target if it is a symlink. A replaced file keeps mode and owner."""
    target = resolve_path(path)
    with suppress(FileNotFoundError):
        status = target.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):  # an unprivileged user can at most change the group
                os.chown(source, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        shutil.copymode(target, source)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with atomic_write(target) as temporary_path:  # the symlink leads to another file system
            shutil.copyfile(source, temporary_path)
        source.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path. The file written there replaces `path` if the block succeeds.

    The caller must hold a lock that excludes other writers of `path`.
    """
    target = resolve_path(path)
    # A directory, so that temporary files that a library creates beside its output are deleted too.
    with create_staging_directory(target.with_name(f".{target.name}.partial")) as staging_directory:
        temporary_path = staging_directory / path.name
        yield temporary_path
        sync_file(temporary_path)
        replace_file(temporary_path, target)


def write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as temporary_path:
        content = json.dumps(value, ensure_ascii=False, indent=2) + "\n"
        temporary_path.write_text(content, encoding="utf-8", newline="\n")
