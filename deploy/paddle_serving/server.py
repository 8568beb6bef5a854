"""Serve an exported paddle_ner model with Paddle Serving."""

import argparse
import contextlib
import os
import signal
import sys
import threading

from compat import initialize_serving

import paddle_ner
from paddle_ner import UserError
from paddle_ner.cli.options import add_tagger_arguments
from paddle_ner.cli.remedies import append_remedy
from paddle_ner.runtime.loading import BUNDLED_EXPORT, resolve_model_directory
from paddle_ner.runtime.model_spec import ModelSpec
from paddle_ner.serving.sockets import open_listener

SHUTDOWN_TIMEOUT_SECONDS = 60


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="start.sh", description=__doc__)
    add_tagger_arguments(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address for gRPC (127.0.0.1)")
    parser.add_argument("--port", type=int, default=9090, help="the port for gRPC (9090)")
    parser.add_argument(
        "--public-http-port",
        type=int,
        metavar="PORT",
        help="also start the HTTP gateway, which listens on EVERY interface and has no authentication",
    )
    return parser.parse_args()


def run_server(options: argparse.Namespace) -> None:
    """Serve until SIGINT or SIGTERM, then wait for in-flight requests."""
    model_directory = resolve_model_directory(options.model) if options.model else BUNDLED_EXPORT
    if not ModelSpec.read(model_directory).export:
        raise UserError(
            f"{model_directory} is not an export. "
            f"Create one with: paddle-ner export -m {model_directory} --out DIR"
        )
    open_listener(options.host, options.port).close()

    initialize_serving()
    import pipeline

    if options.public_http_port:
        if options.host not in ("127.0.0.1", "localhost", "0.0.0.0", "::"):
            raise UserError("The HTTP gateway calls gRPC on localhost. Omit --host, or pass 0.0.0.0.")
        open_listener("0.0.0.0", options.public_http_port).close()
        # The gateway forks, so it must start before any thread does.
        pipeline.start_gateway(options.port, options.public_http_port)
    tagger = paddle_ner.load(model_directory, device=options.device, words=options.words)
    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    server = pipeline.NerPipelineServer(tagger, options.port).start_grpc_server(options.host)
    print(f"Serving gRPC on {options.host}:{options.port}.", file=sys.stderr, flush=True)
    stop_event.wait()
    server.stop(SHUTDOWN_TIMEOUT_SECONDS).wait()


def main() -> None:
    options = parse_arguments()
    # On a start-up error Paddle Serving kills its whole process group, which must not contain the caller.
    # Under an interactive shell the server is already a group leader, and Ctrl-C reaches it as usual.
    with contextlib.suppress(PermissionError):
        os.setsid()
    try:
        run_server(options)
    except UserError as error:
        message = append_remedy(str(error), error.code, "serve", error.values)
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
