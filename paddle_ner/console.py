"""Log messages and progress, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from logging.handlers import BufferingHandler

from paddle_ner.errors import ErrorCode

logger = logging.getLogger("paddle_ner")

_PROGRESS_LOG_SECONDS = 30

type _MessageFormatter = Callable[[str, ErrorCode | None], str]


class _ConsoleHandler(logging.Handler):
    def __init__(self, format_message: _MessageFormatter) -> None:
        super().__init__()
        self._format_message = format_message

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        message = self._format_message(record.getMessage(), getattr(record, "code", None))
        # sys.stderr is looked up on each call, because a live progress bar replaces it.
        print(prefix + message, file=sys.stderr, flush=True)


def configure_logging(format_message: _MessageFormatter) -> None:
    """Print the package's log records. `format_message` receives each one's message and error code."""
    logger.handlers = [_ConsoleHandler(format_message)]
    logger.setLevel(logging.INFO)
    logger.propagate = False


@contextmanager
def capture_log_records() -> Iterator[list[logging.LogRecord]]:
    """Collect log records instead of emitting them. The caller can pass them to `logger.handle` later."""
    handler = BufferingHandler(capacity=sys.maxsize)
    previous = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [handler], False
    try:
        yield handler.buffer
    finally:
        logger.handlers, logger.propagate = previous


@contextmanager
def show_progress(total: int, initial: int = 0, quiet: bool = False) -> Iterator[Callable[[int, str], None]]:
    """Yield `update_progress(completed, description)`. Without a terminal, it logs a line periodically."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    start_time = log_time = time.monotonic()
    bar = Progress(
        BarColumn(bar_width=30),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=quiet or not sys.stderr.isatty(),
    )
    task = bar.add_task("", total=total, completed=initial)

    def update_progress(completed: int, description: str) -> None:
        nonlocal log_time
        now = time.monotonic()
        remaining_seconds = (now - start_time) / max(completed - initial, 1) * (total - completed)
        status = f"{description}, {timedelta(seconds=round(remaining_seconds))} left"
        bar.update(task, completed=completed, description=status)
        if bar.disable and not quiet and now - log_time >= _PROGRESS_LOG_SECONDS:
            logger.info("%d/%d %s", completed, total, status)
            log_time = now

    with bar:
        yield update_progress
