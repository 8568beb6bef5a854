"""Forced and forbidden words."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_ner
from paddle_ner import Entity, UserError
from paddle_ner.runtime.word_list import WordList
from paddle_ner.text.vocabulary import SPECIAL_TOKENS, Vocabulary

VOCABULARY = Vocabulary.from_tokens([*SPECIAL_TOKENS, "[unused1]", *"苹果店jd1"])


def apply_word_list(words, text, *mentions):
    entities = [
        Entity(text.index(word), text.index(word) + len(word), entity_type, word, 0.5)
        for word, entity_type in mentions
    ]
    result = WordList(words, ["FRU", "MER"], VOCABULARY).override_entities(text, entities)
    assert all(text[entity.start : entity.end] == entity.text for entity in result)
    return [(entity.text, entity.type, entity.score) for entity in result]


def test_forced_word_replaces_only_overlapping_entities():
    actual = apply_word_list({"苹果小铺": "MER"}, "😋苹果小铺的芒果", ("苹果", "FRU"), ("芒果", "FRU"))
    assert actual == [("苹果小铺", "MER", 1), ("芒果", "FRU", 0.5)]


def test_forbidden_word_removes_only_contained_entities():
    assert apply_word_list({"苹果手机": None, "苹果": "FRU"}, "苹果手机", ("苹果", "FRU")) == []
    assert apply_word_list({"苹果": None}, "潘苹果", ("潘苹果", "MER")) == [("潘苹果", "MER", 0.5)]


def test_matches_folded_characters_at_ascii_word_boundaries():
    actual = apply_word_list({"jd": "MER", "苹果": "FRU", "1店": "MER"}, "\ud83dＪＤ蘋果 JDK 21店 1店")
    assert [text for text, *_ in actual] == ["ＪＤ", "蘋果", "1店"]


@given(st.sets(st.text("甲乙丙", min_size=1, max_size=3), min_size=1), st.text("甲乙丙丁"))
def test_matches_are_leftmost_longest(words, text):
    pattern = "|".join(sorted(words, key=len, reverse=True))
    assert [result[0] for result in apply_word_list(dict.fromkeys(words, "MER"), text)] == re.findall(
        pattern, text
    )


@pytest.mark.parametrize("separator", [" ", "\t", ",", "，", ";", "  , "])
def test_reads_gbk_file_with_header_and_any_separator(tmp_path, separator):
    lines = [["词", "类型"], ["Sunny 果园", "ｍer"], [], ["苹果手机", "o"]]
    (tmp_path / "words.csv").write_bytes("\r\n".join(map(separator.join, lines)).encode("gbk"))
    assert apply_word_list(tmp_path / "words.csv", "Sunny 果园苹果手机", ("苹果", "FRU")) == [
        ("Sunny 果园", "MER", 1)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("甲店", "line 1: expected a word and then its type"),
        ("甲店 MRE", "Did you mean MER"),
        ("苹果 O\n蘋果 FRU", "line 1"),
    ],
)
def test_errors_include_line_number(tmp_path, content, message):
    (tmp_path / "words.txt").write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        apply_word_list(tmp_path / "words.txt", "")


def test_load_applies_word_list(trained):
    (entities,) = paddle_ner.load(trained, words={"买的": "MER", "芒果": None}).predict(["买的芒果发霉了"])
    assert [(entity.text, entity.type) for entity in entities] == [("买的", "MER"), ("发霉", "SIG")]
    assert paddle_ner.load(trained, words={}).predict(["芒果"]) == paddle_ner.load(trained).predict(["芒果"])
