"""Tag schemes, the vocabulary, windows and batching."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from paddle_ner import UserError
from paddle_ner.data.sources import read_examples
from paddle_ner.text.batches import create_shuffled_batches, group_by_length
from paddle_ner.text.spans import Example, Span
from paddle_ner.text.tags import TagSet
from paddle_ner.text.vocabulary import Vocabulary
from paddle_ner.text.windows import split_example, split_windows
from tests.helpers import enumerate_legal_paths

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[unused1]", "苹", "蘋", "j", "1", "，", ",", "！", "c", "##果"]
VOCABULARY = Vocabulary.from_tokens(TOKENS)


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_encodes_spans_as_their_legal_path(scheme):
    tags = TagSet(["x", "y"], scheme)
    for path, spans in enumerate_legal_paths(tags, 4):
        assert tuple(tags.encode(spans, 4)) == path


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("蘋苹", ["苹", "苹"]),
        ("JjＪｊ１①Ç", ["j", "j", "j", "j", "1", "1", "c"]),
        ("，,!！", ["，", ",", "！", "！"]),
        (" \u3000\n", ["[unused1]"] * 3),
        ("℃㎏😋\ufffd\u200b\ud83d果", ["[UNK]"] * 7),
    ],
)
def test_folds_case_width_and_script(text, tokens):
    assert [TOKENS[index] for index in VOCABULARY.encode(text)] == tokens


@given(st.text(st.characters()))
def test_encodes_one_token_per_character(text):
    assert len(VOCABULARY.encode(text)) == len(text)


def test_pad_batch_adds_special_tokens_and_padding():
    ids, lengths = VOCABULARY.pad_batch([VOCABULARY.encode("苹j"), VOCABULARY.encode("1")])
    assert ids.tolist() == [[2, 5, 7, 3], [2, 8, 3, 0]]
    assert lengths.tolist() == [2, 1]


@pytest.mark.parametrize("source", ["multiconer2-zh", "weibo"])
def test_folding_minimizes_ernie_unknown_token_rate(public_data, source):
    tokens = (public_data / "ernie-1.0-vocab.txt").read_text(encoding="utf-8").split("\n")
    vocabulary = Vocabulary.from_tokens(tokens)
    text = "".join(filter(str.isalnum, "".join(example.text for example in read_examples(source, "train"))))
    assert np.mean(vocabulary.encode(text) == vocabulary.unknown) < 0.002


@given(st.integers(0, 300), st.integers(4, 40), st.integers(0, 20))
def test_windows_partition_text_with_context(length, size, overlap):
    assume(overlap <= size // 2)
    windows = list(split_windows(length, size, overlap))
    assert [index for window in windows for index in range(window.keep_start, window.keep_end)] == list(
        range(length)
    )
    for start, end, keep_start, keep_end in windows:
        assert start >= 0
        assert end - start == min(size, length)
        assert start == 0 or keep_start - start >= overlap // 2
        assert end == length or end - keep_end >= overlap // 2


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(1, 12)), max_size=12), st.integers(0, 6))
def test_training_windows_cover_text_without_splitting_entities(layout, overlap):
    spans, length = [], 0
    for gap, span_length in layout:
        spans.append(Span(length + gap, length + gap + span_length, "x"))
        length += gap + span_length
    text = "".join(chr(0x4E00 + index) for index in range(length + 3))
    windows = list(split_example(Example(text, tuple(spans)), 12, overlap))
    assert set("".join(window.text for window in windows)) == set(text)
    for window in windows:
        offset = text.index(window.text)
        expected_spans = [
            span for span in spans if span.end > offset and span.start < offset + len(window.text)
        ]
        assert [
            (start + offset, end + offset, entity_type) for start, end, entity_type in window.spans
        ] == expected_spans
        assert len(window.text) <= 12
        assert all(span.end <= len(window.text) for span in window.spans)


def test_rejects_entity_longer_than_window():
    with pytest.raises(UserError, match=r"model\.window"):
        list(split_example(Example("好" * 30, (Span(2, 20, "x"),)), 10, 2))


@given(st.lists(st.integers(1, 300), max_size=60))
def test_groups_partition_indices_within_max_tokens(lengths):
    groups = list(group_by_length(lengths, 200, 50))
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    assert all(
        len(group) == 1 or len(group) * (max(lengths[index] for index in group) + 2) <= 200
        for group in groups
    )


def test_shuffled_batches_are_deterministic_complete_and_length_sorted():
    lengths = [len(example.text) for example in read_examples("food-sample", "train")]
    batches = create_shuffled_batches(lengths, 16, (1, 0))
    assert (
        batches
        == create_shuffled_batches(lengths, 16, (1, 0))
        != create_shuffled_batches(lengths, 16, (1, 1))
    )
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert sum(len(batch) * max(lengths[index] for index in batch) for batch in batches) < 1.1 * sum(lengths)
