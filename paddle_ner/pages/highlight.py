"""Splitting of a text into plain and highlighted segments, which `marks.html` renders."""

from collections.abc import Iterable
from typing import NamedTuple

from paddle_ner.text.spans import Span


class Segment(NamedTuple):
    text: str
    span: Span | None = None  # None for plain text


def split_segments(text: str, spans: Iterable[Span], start: int = 0, end: int | None = None) -> list[Segment]:
    """Partition `text[start:end]`. Each span is clipped to that range and to the end of any earlier span."""
    end = len(text) if end is None else min(end, len(text))
    offset = max(start, 0)
    segments = []
    for span in sorted(spans):
        clipped_start, clipped_end = max(span.start, offset), min(span.end, end)
        if clipped_start < clipped_end:
            segments += [Segment(text[offset:clipped_start]), Segment(text[clipped_start:clipped_end], span)]
            offset = clipped_end
    segments.append(Segment(text[offset:end]))
    return [segment for segment in segments if segment.text]
