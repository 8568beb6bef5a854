"""Process-wide settings. Entry points apply them, and importing a module never does."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import FrameType


@cache
def get_thread_count() -> int:
    """Return the number of threads that run the network."""
    import psutil

    # Importing Paddle sets the variable to 1. After that, only the initial environment has the user's value.
    is_overwritten = "paddle" in sys.modules and os.environ.get("OMP_NUM_THREADS") == "1"
    return parse_thread_count(psutil.Process().environ() if is_overwritten else os.environ)


def parse_thread_count(environment: Mapping[str, str]) -> int:
    """Return OMP_NUM_THREADS, or else the number of physical cores that this process may use."""
    import joblib

    value = environment.get("OMP_NUM_THREADS", "")
    return int(value) if value.isdecimal() and int(value) else joblib.cpu_count(only_physical_cores=True)


def raise_gc_threshold() -> None:
    """Collect garbage less often: table rows are millions of small objects without reference cycles."""
    gc.set_threshold(200_000)


@contextmanager
def handle_signals(
    signal_numbers: Iterable[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    """Install `handler` within the block. Outside the main thread, which alone may, do nothing."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handler) for number in signal_numbers if is_main_thread}
    try:
        yield
    finally:
        for number, previous_handler in previous.items():
            signal.signal(number, previous_handler or signal.SIG_DFL)


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that temporary files and locks are cleaned up."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not nohup's
    with handle_signals(unhandled, lambda number, _: sys.exit(128 + number)):
        yield
