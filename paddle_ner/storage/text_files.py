"""Reading text and JSON files."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from paddle_ner.errors import UserError

MAX_LINE_CHARACTERS = 30_000_000  # fits the longest text, written with JSON escapes
_BLOCK_BYTES = 1 << 18
_SAMPLE_LINE_COUNT = 1000
_ENCODINGS = ["utf-16", "gb18030", "cp950"]


def _detect_encoding(stream: BinaryIO) -> str:
    """Return the encoding of `stream`, from its first line and its first non-ASCII lines."""
    non_ascii_lines = (line for line in stream if not line.isascii())
    sample = stream.readline() + b"".join(islice(non_ascii_lines, _SAMPLE_LINE_COUNT))
    # UTF-8 with a truncated character is often valid GBK, so mostly valid UTF-8 counts as UTF-8.
    text = sample.decode(errors="surrogateescape")
    if 2 * len(re.findall("[\udc80-\udcff]+", text)) <= len(re.findall("[\u4e00-\u9fff]", text)):
        return "utf-8"
    import chardet  # slow to import

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="gb18030")["encoding"]
    # Windows writes Big5 as its superset cp950. None means binary data, which then fails to decode.
    return "cp950" if encoding in ("Big5", "big5hkscs") else encoding or "utf-8"


def _create_decode_error(error: UnicodeDecodeError, source: object, first_line_number: int) -> UserError:
    line_number = first_line_number + error.object.count(b"\n", 0, error.start)
    return UserError(
        f"{source} was detected as {error.encoding} but has other bytes near line {line_number}: "
        "a truncated character, or text in another encoding. Fix that line, or save the file as UTF-8."
    )


def decode_text(data: bytes, source: object) -> str:
    """Decode UTF-8, UTF-16, GBK or Big5 `data`, remove its BOM and normalize line endings to `\\n`."""
    try:
        text = data.decode(_detect_encoding(BytesIO(data)))
    except UnicodeDecodeError as error:
        raise _create_decode_error(error, source, 1) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def stream_lines(path: Path, source: object) -> Iterator[str]:
    """Yield the lines of a file of any size, with their original line endings."""
    with path.open("rb") as binary_stream:
        encoding = _detect_encoding(binary_stream)
    with path.open(encoding=encoding, newline="") as stream:
        for line_number in count(1):
            try:
                line = stream.readline(MAX_LINE_CHARACTERS)
            except UnicodeDecodeError as error:
                raise _create_decode_error(error, source, line_number) from None
            if not line:
                return
            if len(line) == MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{source}, line {line_number}: exceeds the limit of {len(line):,} characters. Split it."
                )
            yield line.removeprefix("\ufeff") if line_number == 1 else line


def count_lines(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(block.count(b"\n") for block in iter(lambda: stream.read(_BLOCK_BYTES), b""))


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), path)


def is_json_lines(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*\{ *"[^"\n]*" *:', text) is not None


def parse_json_lines(text: str, source: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and the object of every non-blank line."""
    for line_number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield line_number, parse_json_object(line, source, line_number)


def parse_json_object(line: str, source: object, line_number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise UserError(
            f"{source}, line {line_number}: not JSON ({cause}): {line[:60]!r}. Write one object per line."
        ) from None
    if not isinstance(record, dict):
        raise UserError(f"{source}, line {line_number}: expected one JSON object, got {line[:60]!r}.")
    return record


def read_json(path: Path) -> dict[str, Any]:
    """Read an object that `write_json` wrote."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise UserError(f"{path} is missing or corrupt: {error}") from None
