"""Reports for uploaded files. Each runs in a subprocess, so that no file can crash or block the server."""

import asyncio
import io
import json
import os
import pickle
import re
import sys
import zipfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.risk.layout import PAGE_FILE, REPORT_LAYOUT
from paddle_ner.risk.options import ReportOptions
from paddle_ner.serving.batcher import QueueFullError

_TIMEOUT_SECONDS = 3600


class ReportArchive(NamedTuple):
    """A report's HTML page, and a zip of all its files."""

    page: str
    zip_bytes: bytes


class ReportRunner:
    """Generates one report at a time, in a temporary directory."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def process_upload(
        self,
        file_name: str,
        chunks: AsyncIterator[bytes],
        create_options: Callable[[str, Path], ReportOptions],
    ) -> ReportArchive:
        """Save `chunks` and generate their report. Raise QueueFullError if another report is in progress.

        `create_options` receives the input path and the output directory. Its other paths must be absolute.
        """
        if self._lock.locked():
            raise QueueFullError
        async with self._lock:
            with TemporaryDirectory() as directory:
                upload_directory, file_name = Path(directory, "upload"), _sanitize_file_name(file_name)
                upload_directory.mkdir()
                with (upload_directory / file_name).open("wb") as stream:
                    async for chunk in chunks:
                        stream.write(chunk)
                # The input path is relative to the worker's directory, so messages show only the file name.
                options = create_options(file_name, Path(directory, "report"))
                await _run_subprocess(options, upload_directory, Path(directory, "error.json"))
                return await asyncio.to_thread(_create_archive, options.output_directory)


async def _run_subprocess(options: ReportOptions, working_directory: Path, error_path: Path) -> None:
    """Run `generate_report(options)` in a new interpreter, which is killed on timeout or cancellation."""
    # multiprocessing is unsuitable: spawn re-runs the main script, and fork is unsafe with threads.
    # -P and an absolute PYTHONPATH keep the upload, which is in the working directory, from being importable.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "paddle_ner.serving.report_worker", error_path),
        cwd=working_directory,
        env=os.environ
        | {"PYTHONIOENCODING": "utf-8", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,  # a terminal's Ctrl-C would kill it before it has installed its handlers
    )
    try:
        _, stderr = await asyncio.wait_for(process.communicate(pickle.dumps(options)), _TIMEOUT_SECONDS)
    except TimeoutError:
        raise UserError(
            f"The report timed out after {_TIMEOUT_SECONDS} seconds. Use the command: paddle-ner report"
        ) from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        stderr_tail = stderr.decode(errors="replace")[-2000:]
        raise RuntimeError(f"The report subprocess exited with status {process.returncode}: {stderr_tail}")
    if error_path.exists():
        fields = json.loads(error_path.read_bytes())
        raise UserError(fields["message"], fields["code"] and ErrorCode(fields["code"]), **fields["values"])


def _sanitize_file_name(file_name: str) -> str:
    """Return a name without path components. Its suffix selects the format, and the report displays it."""
    return re.sub(r"[^\w.() -]", "_", file_name)[-60:].lstrip(".- ") or "upload"


def _create_archive(directory: Path) -> ReportArchive:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in REPORT_LAYOUT.file_names:  # excludes the manifest
            archive.write(directory / name, name)
    return ReportArchive((directory / PAGE_FILE).read_text(encoding="utf-8"), buffer.getvalue())
