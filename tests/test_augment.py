"""Augmentation and its word lists."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opencc import OpenCC
from pypinyin import lazy_pinyin

from paddle_ner import UserError
from paddle_ner.config.schema import AugmentConfig
from paddle_ner.data.augment import UNKNOWN_CHARACTER, Augmenter, list_word_files, read_word_lists
from paddle_ner.data.sources import read_examples
from paddle_ner.text.spans import Example, Span

EXAMPLES = read_examples("food-sample:train")
ENTITY_TYPES = ["ECP", "FRU", "MER", "SIG", "SYM"]
AUGMENTER = Augmenter(AugmentConfig(mentions=0.5, words="food", spacing=0.5), EXAMPLES)
KNOWN_MENTIONS = {(entity_type, word) for entity_type, words in AUGMENTER.words.items() for word in words} | {
    (entity_type, example.text[start:end])
    for example in EXAMPLES
    for start, end, entity_type in example.spans
}


def augment_example(example, seed=0, **settings):
    return (
        Augmenter(AugmentConfig(**settings), EXAMPLES).augment_example(example, random.Random(seed)).example
    )


def list_unlabelled_characters(example):
    labelled_indices = {index for start, end, _ in example.spans for index in range(start, end)}
    return [
        character
        for index, character in enumerate(example.text)
        if index not in labelled_indices and character.isalnum()
    ]


@given(st.sampled_from(EXAMPLES), st.integers())
def test_preserves_span_types_and_unlabelled_characters(example, seed):
    augmented, origins = AUGMENTER.augment_example(example, random.Random(seed))
    assert [span.type for span in augmented.spans] == [span.type for span in example.spans]
    assert all(
        (entity_type, augmented.text[start:end]) in KNOWN_MENTIONS
        for start, end, entity_type in augmented.spans
    )
    assert all(
        index < 0 or example.text[index] == character
        for character, index in zip(augmented.text, origins, strict=True)
    )

    assert list_unlabelled_characters(augmented) == list_unlabelled_characters(example)


def test_applies_configured_augmentations():
    example = Example("买的苹果，烂了，共1,000克，亏", (Span(2, 4, "FRU"),))
    assert augment_example(example) == example
    assert augment_example(example, traditional=1) == Example(
        OpenCC("s2tw").convert(example.text), example.spans
    )
    assert augment_example(example, unknown=0.5).text.count(UNKNOWN_CHARACTER) in (8, 9)
    text_with_typos = augment_example(example, typos=0.99).text
    assert text_with_typos != example.text
    assert list(map(lazy_pinyin, text_with_typos)) == list(map(lazy_pinyin, example.text))
    noisy_texts = {augment_example(example, seed, spacing=1).text for seed in range(20)}
    assert all("1,000" in text for text in noisy_texts)
    assert any(" " in text for text in noisy_texts)
    assert len({augment_example(example, seed, mentions=1).text for seed in range(20)}) > 15


def test_word_lists_accept_gbk_crlf_and_duplicates(tmp_path):
    (tmp_path / "fru.TXT").write_bytes(" 杨桃 \r\n\r\n蛇果\r\n杨桃\r\n".encode("gbk"))
    (tmp_path / "notes.md").touch()
    assert list_word_files(str(tmp_path)) == [tmp_path / "fru.TXT"]
    assert read_word_lists(str(tmp_path), ENTITY_TYPES) == {"FRU": ["杨桃", "蛇果"]}
    with pytest.raises(UserError, match=r"PER\.txt"):
        read_word_lists(str(tmp_path), ["PER"])


def test_fictional_dev_and_test_posts_differ_from_training_data():
    train = [*EXAMPLES, *read_examples("food-posts:train")]
    stores = {example.text[start:end] for example in train for start, end, _ in example.spans}
    stores |= set(AUGMENTER.words["MER"])
    for split in ("dev", "test"):
        posts = read_examples("food-posts", split)
        assert not {post.text for post in posts} & {example.text for example in train}
        store_names = [
            post.text[start:end]
            for post in posts
            for start, end, entity_type in post.spans
            if entity_type == "MER"
        ]
        assert sum(name in stores for name in store_names) < 0.1 * len(store_names)
