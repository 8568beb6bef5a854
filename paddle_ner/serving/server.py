"""The server's lifecycle: startup messages, graceful shutdown and forced shutdown."""

import asyncio
import ipaddress
import logging
import signal
import socket
from types import FrameType
from typing import override

import uvicorn
from fastapi import FastAPI

from paddle_ner.process import handle_signals

logger = logging.getLogger(__name__)


class _AbortableServer(uvicorn.Server):
    """Aborts its requests on SIGINT during shutdown. Uvicorn's `force_exit` still waits for connections."""

    is_aborted = False

    @override
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # The base method also records the signal, in order to raise it again after the shutdown.
        self.is_aborted |= self.should_exit and sig == signal.SIGINT
        self.should_exit = True

    @override
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if request_count := len(self.server_state.tasks):
            logger.info("Waiting for %d active request(s). Press Ctrl-C to abort them.", request_count)
        shutdown_task = asyncio.create_task(super().shutdown(sockets))
        while not (shutdown_task.done() or self.is_aborted):
            await asyncio.wait([shutdown_task], timeout=0.1)
        if self.is_aborted:
            logging.getLogger("uvicorn.error").disabled = True  # it logs a traceback for each cancellation
            for connection in list(self.server_state.connections):
                connection.transport.abort()
            for task in self.server_state.tasks:
                task.cancel()
        await shutdown_task


def run_server(app: FastAPI, listener: socket.socket, has_token: bool) -> None:
    """Serve until SIGINT or SIGTERM, then close `listener`, complete the active requests and return.

    A SIGINT during that wait cancels the requests, and raises KeyboardInterrupt after their cleanup.
    """
    host, port = listener.getsockname()[:2]
    server = _AbortableServer(uvicorn.Config(app, log_level="warning", access_log=False, ws="none"))
    # Uvicorn installs the same handler, but only after the address has been logged.
    with handle_signals((signal.SIGINT, signal.SIGTERM), server.handle_exit):
        logger.info(
            "Serving on http://%s:%d (a web page, with API docs at /docs).",
            f"[{host}]" if ":" in host else host,
            port,
        )
        if not has_token and not ipaddress.ip_address(host).is_loopback:
            logger.warning(
                "Anyone who can reach this address can use it. Set PADDLE_NER_TOKEN to require a token."
            )
        server.run([listener])
    if server.is_aborted:
        raise KeyboardInterrupt
