"""Deferring SIGINT and SIGTERM to the end of a step, so that a checkpoint never holds a partial update."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from paddle_ner.process import handle_signals


@contextmanager
def defer_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that returns whether a signal has arrived. A second one raises KeyboardInterrupt."""
    is_interrupted = False

    def record_signal(*_: object) -> None:
        nonlocal is_interrupted
        if is_interrupted:
            raise KeyboardInterrupt
        is_interrupted = True

    with handle_signals((signal.SIGINT, signal.SIGTERM), record_signal):
        yield lambda: is_interrupted
