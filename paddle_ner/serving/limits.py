"""The server's request limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Upper bounds on request sizes and on the queue."""

    max_body_bytes: int = 2_000_000  # ensures that no text exceeds MAX_TEXT_CHARACTERS
    max_upload_bytes: int = 100_000_000  # the body of a report request
    max_text_count: int = 1000  # per request
    max_pending_count: int = 256  # pending entities requests
