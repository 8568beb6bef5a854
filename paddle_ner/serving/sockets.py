"""Creation of a server's listening socket."""

import socket

from paddle_ner.errors import ErrorCode, UserError


def open_listener(host: str, port: int) -> socket.socket:
    """Return a TCP socket that listens on `host` and `port`. Port 0 selects a free port."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}.", ErrorCode.ADDRESS_UNAVAILABLE
        ) from None
    # Accepted connections inherit this. Without it, a response body is delayed by 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
