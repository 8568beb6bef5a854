"""Overlapping windows, so that the encoder can process a text of any length."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from paddle_ner.errors import UserError
from paddle_ner.text.spans import Example, Span, remap_links


class Window(NamedTuple):
    """The network's input is `start:end`, and its output is kept for `keep_start:keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def split_windows(length: int, size: int, overlap: int) -> Iterator[Window]:
    """Yield windows whose kept ranges partition the text, with boundaries at the middle of each overlap."""
    start = keep_start = 0
    while keep_start < length:
        end = min(start + size, length)
        next_start = min(end - overlap, length - size)  # the last window also has the full size
        keep_end = length if end == length else (next_start + end) // 2
        yield Window(start, end, keep_start, keep_end)
        start, keep_start = next_start, keep_end


def split_example(example: Example, size: int, overlap: int) -> Iterator[Example]:
    """Yield overlapping training windows. No window splits an entity, and each entity is in at least one."""
    text, spans = example.text, example.spans
    span_starts = [span.start for span in spans]

    def find_crossing_span(offset: int) -> Span | None:
        index = bisect_left(span_starts, offset)
        return spans[index - 1] if index and spans[index - 1].end > offset else None

    start = previous_end = 0
    while previous_end < len(text):
        end = min(start + size, len(text))
        if crossing_span := find_crossing_span(end):
            mention = text[crossing_span.start : crossing_span.end]
            if len(mention) > size:
                raise UserError(
                    f"The {crossing_span.type} entity {mention[:20]!r}... has "
                    f"{len(mention)} characters, more than model.window ({size}). "
                    "Increase model.window or shorten the label."
                )
            end = crossing_span.start
        if end <= previous_end:  # the overlap and the next entity together exceed `size`
            start = previous_end
            continue
        yield _slice_example(
            example, start, end, range(bisect_left(span_starts, start), bisect_left(span_starts, end))
        )
        previous_end, start = end, max(end - overlap, start + 1)
        if crossing_span := find_crossing_span(start):
            start = crossing_span.end


def _slice_example(example: Example, start: int, end: int, span_indices: range) -> Example:
    if end - start == len(example.text):
        return example
    indices = slice(span_indices.start, span_indices.stop)
    new_indices = {index: new_index for new_index, index in enumerate(span_indices)}
    return Example(
        example.text[start:end],
        tuple(Span(span.start - start, span.end - start, span.type) for span in example.spans[indices]),
        tuple(remap_links(attributes, new_indices) for attributes in example.span_attributes[indices]),
        # A negative verdict holds for every window. A positive one's evidence may be in another window.
        {name: probability for name, probability in example.verdicts.items() if not probability},
        example.labelled_types,
    )
