"""Authentication and body size limits, applied before a request reaches its route."""

import os
import secrets

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddle_ner.serving.limits import Limits
from paddle_ner.serving.web import REPORT_PATH

# Health probes send no token, the web page prompts for it, and the OpenAPI schema is not confidential.
_PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")


class RequestValidationMiddleware:
    """Responds with 401 to a request without a required token, and with 413 to an oversized body."""

    def __init__(self, app: ASGIApp, limits: Limits, token: str | None) -> None:
        self._app = app
        self._limits = limits
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if scope["path"] not in _PUBLIC_PATHS and not self._is_authorized(headers):
            detail = "Send the server's token in the header Authorization: Bearer TOKEN."
            return await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(
                scope, receive, send
            )
        received_bytes = 0
        max_bytes = (
            self._limits.max_upload_bytes if scope["path"] == REPORT_PATH else self._limits.max_body_bytes
        )

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            _check_body_size(int(headers.get("content-length", 0)), max_bytes)
            message = await receive()
            received_bytes += len(message.get("body", b""))  # a chunked body declares no length
            _check_body_size(received_bytes, max_bytes)
            return message

        await self._app(scope, receive_within_limit, send)

    def _is_authorized(self, headers: Headers) -> bool:
        if self._token is None:
            return True
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        is_token_valid = secrets.compare_digest(
            credentials.strip().encode("latin-1"), os.fsencode(self._token)
        )
        return is_token_valid and scheme.lower() == "bearer"


def _check_body_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise HTTPException(413, f"The body exceeds {max_bytes} bytes. Send fewer texts per request.")
