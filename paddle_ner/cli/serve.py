"""Serve a model over HTTP, with a web page at /. Set PADDLE_NER_TOKEN to require a bearer token."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import paddle_ner
from paddle_ner.cli.options import (
    add_map_argument,
    add_tagger_arguments,
    parse_positive_int,
)
from paddle_ner.risk.options import ReportResources
from paddle_ner.serving.limits import Limits


def add_arguments(parser: ArgumentParser) -> None:
    add_tagger_arguments(parser)
    add_map_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    parser.add_argument(
        "--port", type=int, default=8000, help="the port to listen on (8000); 0 selects a free port"
    )
    for flag, default, description in (
        ("--max-body-bytes", Limits.max_body_bytes, "a larger request gets 413"),
        ("--max-upload-bytes", Limits.max_upload_bytes, "a larger file for a report gets 413"),
        ("--max-texts", Limits.max_text_count, "a request with more texts gets 422"),
        ("--max-queue", Limits.max_pending_count, "with this many requests pending, the next gets 503"),
    ):
        parser.add_argument(
            flag, type=parse_positive_int, default=default, metavar="N", help=f"{description} ({default})"
        )


def run_command(options: Namespace) -> None:
    from paddle_ner.risk.taxonomy import Taxonomy
    from paddle_ner.serving.app import create_app
    from paddle_ner.serving.server import run_server
    from paddle_ner.serving.sockets import open_listener

    token = os.environ.get("PADDLE_NER_TOKEN")  # not a flag, which `ps` would expose to every user
    if token is not None and not token.strip():
        raise paddle_ner.UserError(
            "PADDLE_NER_TOKEN is empty. Set it to a token, or unset it to disable authentication."
        )
    if options.map:
        Taxonomy(options.map.expanduser())  # validates the map at startup, not at the first upload
    limits = Limits(options.max_body_bytes, options.max_upload_bytes, options.max_texts, options.max_queue)
    tagger = paddle_ner.load(options.model, device=options.device, words=options.words)
    model, words, map_path = (
        Path(path).expanduser().resolve() if path else None
        for path in (options.model, options.words, options.map)
    )
    resources = ReportResources(model, options.device, words, map_path)
    app = create_app(tagger, limits, token and token.strip(), resources)
    with open_listener(options.host, options.port) as listener:
        try:
            run_server(app, listener, has_token=bool(token))
        except KeyboardInterrupt:
            os._exit(130)  # a normal exit would join the inference thread, which cannot be cancelled
