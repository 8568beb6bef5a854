"""Highlighting, and the browser fixture's URL filter."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_ner.pages.highlight import split_segments
from paddle_ner.text.spans import Span
from tests.browser import is_local_url

OFFSETS = st.integers(0, 12)


@given(st.lists(st.builds(Span, OFFSETS, OFFSETS, st.sampled_from("xy")), max_size=4), OFFSETS, OFFSETS)
def test_split_segments_assigns_each_character_to_first_covering_span(spans, start, end):
    text = "芒果😋 <b>\n烂了"
    actual = [
        (character, span) for part, span in split_segments(text, spans, start, end) for character in part
    ]
    expected_spans = [
        min((span for span in spans if span.start <= index < span.end), default=None)
        for index in range(len(text))
    ]
    assert actual == list(zip(text, expected_spans, strict=True))[start:end]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("file:///tmp/page.html", True),
        ("http://127.0.0.1:8000/v1/entities", True),
        ("https://cdn.invalid/chart.js", False),
        ("file://cdn.invalid/chart.js", False),
        ("http://localhost.invalid/", False),
    ],
)
def test_is_local_url_accepts_only_loopback_and_local_files(url, expected):
    assert is_local_url(url) == expected
