"""Cached downloads with retries. The type of an error determines whether a caller may use a fallback.

- `UnreachableError`: the host sent no response, or HTTP 403. Only this error permits a fallback.
- `NotFoundError`: HTTP 401 or 404, so the name is wrong.
- `UserError`: a server error, an incomplete transfer or a checksum mismatch.
"""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, override
from urllib.parse import urlsplit

import pooch
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import ReadTimeoutError, ResponseError

from paddle_ner.errors import UnreachableError, UserError

TIMEOUT_SECONDS = 10
RETRY_COUNT = 3
BACKOFF_SECONDS = 0.5  # urllib3's backoff factor: the retries wait for 0, 2 and 4 times this value
_RETRY_STATUS_CODES = (408, 429, *range(500, 600))
_CHUNK_BYTES = 1 << 20


class NotFoundError(UserError):
    """The server responded that a file does not exist or is private."""


class _DownloadRetry(Retry):
    """A policy that never retries a timeout, and never reports a host that responded as unreachable."""

    @override
    def increment(self, *args: Any, **kwargs: Any) -> Self:
        error = kwargs.get("error")
        status_codes = [attempt.status for attempt in self.history if attempt.status]
        if error and status_codes:
            raise ResponseError(f"HTTP {status_codes[-1]}, then {type(error).__name__}")
        if isinstance(error, ReadTimeoutError):
            raise error
        return super().increment(*args, **kwargs)


def get_cache_directory() -> Path:
    return Path(os.environ.get("PADDLE_NER_CACHE") or pooch.os_cache("paddle_ner")).expanduser()


def download_file(url: str, sha256: str | None = None) -> Path:
    """Return the cached copy of `url`, downloading it if necessary. An invalid file is never cached."""

    def write_body(url: str, temporary_path: str, _: object) -> None:
        with open_url("GET", url) as response, Path(temporary_path).open("wb") as stream:
            byte_count = response.raw.length_remaining  # urllib3 raises an error if the body is shorter
            if sha256 is None and byte_count is None and not response.raw.chunked:
                raise create_download_error(url, "no Content-Length, so truncation cannot be detected")
            with tqdm(total=byte_count, unit="B", unit_scale=True, disable=not sys.stderr.isatty()) as bar:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    bar.update(stream.write(chunk))

    directory = get_cache_directory() / hashlib.sha256(url.encode()).hexdigest()[:12]
    file_name = url.rpartition("/")[2]
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return Path(pooch.retrieve(url, sha256, fname=file_name, path=directory, downloader=write_body))
    except ValueError:
        raise create_download_error(url, f"the file's SHA-256 is not {sha256}") from None


@contextmanager
def open_url(method: str, url: str, headers: Mapping[str, str] | None = None) -> Iterator[requests.Response]:
    """Yield a successful response with an unread body. Retry server errors and connection resets."""
    retry = _DownloadRetry(
        total=RETRY_COUNT,
        connect=0,  # a DNS lookup or a connection attempt can take the whole timeout
        other=0,
        status_forcelist=_RETRY_STATUS_CODES,
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
        respect_retry_after_header=False,  # a rate limit can specify hours
    )
    with requests.Session() as session:
        for prefix in ("http://", "https://"):
            session.mount(prefix, HTTPAdapter(max_retries=retry))
        try:
            response = session.request(method, url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True)
        except (requests.ConnectionError, requests.Timeout) as error:
            raise _create_unreachable_error(url, type(error).__name__) from None
        except (requests.RequestException, ResponseError) as error:
            raise create_download_error(url, str(error)) from None
        with response:
            if not response.ok:
                raise create_status_error(url, response.status_code)
            try:
                yield response
            except requests.RequestException as error:
                raise create_download_error(url, f"incomplete transfer: {type(error).__name__}") from None


def create_status_error(url: str, status_code: int) -> UserError:
    """Return the error to raise for an HTTP `status_code` of 400 or above."""
    if status_code in (401, 404):  # Hugging Face returns 401 for a repository that does not exist
        message = f"{url} does not exist or is private (HTTP {status_code}). Check the name."
        return NotFoundError(message, status_code=status_code)
    if status_code == 403:
        return _create_unreachable_error(url, "HTTP 403")
    return create_download_error(url, f"HTTP {status_code}")


def create_download_error(url: str, cause: str) -> UserError:
    """Return the error for a failed download from a reachable host. It never permits a fallback."""
    return UserError(f"The download of {url} failed ({cause}). Try again later.")


def _create_unreachable_error(url: str, cause: str) -> UnreachableError:
    return UnreachableError(f"{urlsplit(url).netloc} cannot be reached ({cause}).")
