"""Encoding detection, for whole-file and streamed reads."""

import json
import random
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from opencc import OpenCC

from paddle_ner import UserError
from paddle_ner.data.sources import read_examples
from paddle_ner.storage.text_files import decode_text, read_text, stream_lines

LAYOUTS = {
    "lines": lambda review: f"{review}\n",
    "jsonl": lambda review: json.dumps({"text": review, "label": []}, ensure_ascii=False) + "\n",
    "conll": lambda review: "".join(f"{character} O\n" for character in review) + "\n",
    "wide csv": lambda review: f"https://example.com/{'0a1b' * 200}.jpg,{review},5\n",
}


@cache
def load_reviews(script):
    reviews = [review.text for review in read_examples("food-sample:train")]
    return list(map(OpenCC("s2tw").convert, reviews)) if script == "traditional" else reviews


def generate_documents(script, review_count):
    """Yield seeded samples of the fictional reviews in every layout."""
    rng = random.Random(review_count)
    for format_review in LAYOUTS.values():
        for _ in range(10):
            yield "".join(map(format_review, rng.sample(load_reviews(script), review_count)))


@pytest.fixture(params=["whole", "streamed"])
def read_bytes(request, tmp_path):
    def write_and_read(data):
        path = tmp_path / "reviews.txt"
        path.write_bytes(data)
        return read_text(path) if request.param == "whole" else "".join(stream_lines(path, path))

    return write_and_read


@pytest.mark.parametrize("review_count", [1, 2, 50])
@pytest.mark.parametrize(
    ("script", "encoding"),
    [
        ("simplified", "utf-8"),
        ("simplified", "utf-8-sig"),
        ("simplified", "utf-16"),
        ("simplified", "gb18030"),
        ("traditional", "gb18030"),
        ("traditional", "cp950"),
    ],
)
def test_decodes_reviews_in_supported_encodings(read_bytes, script, encoding, review_count):
    for document in generate_documents(script, review_count):
        data = document.encode(encoding, errors="ignore")  # Big5 has no emoji
        assert read_bytes(data) == data.decode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_decodes_single_short_review(encoding):
    for review in read_examples("food-sample:dev"):
        assert decode_text(review.text.encode(encoding), "source") == review.text


@pytest.mark.parametrize(
    "text", ["杨桃\n蛇果\n", "痢疾\n痉挛\n", "難聞\n餿味\n", "GOGO摘 MER\n桂味 FRU\n", "烂了"]
)
def test_decodes_short_gbk_word_list(read_bytes, text):
    assert read_bytes(text.encode("gbk")) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
@example("+/v8 begins with the signature of UTF-7")
@example("\x00a\x00b\ufffd\ufffd锟斤拷")
def test_valid_utf8_always_decodes_as_utf8(text):
    assert decode_text(text.encode(), "source") == text


def test_detects_big5_after_long_ascii_prefix(read_bytes):
    text = "ok\n" * 100_000 + "吃完就拉肚子，蘋果已經發霉了。\n"
    assert read_bytes(text.encode("cp950")) == text


def test_rejects_utf8_truncated_in_last_character(read_bytes):
    for review in load_reviews("simplified")[:100]:
        for removed_byte_count in (1, 2):
            with pytest.raises(UserError, match=r"utf-8 .* line 1: a truncated character"):
                read_bytes(f"{review}烂".encode()[:-removed_byte_count])


@pytest.mark.parametrize("line_count", [1, 3, 5000])
def test_rejects_utf8_with_truncated_cell_at_its_line(read_bytes, line_count):
    line = "苹果烂了,1\n".encode()
    with pytest.raises(UserError, match=rf"utf-8 .* line {line_count + 1}: a truncated character"):
        read_bytes(line * line_count + "芒果坏".encode()[:-1] + b",1\n" + line)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_rejects_other_truncated_encodings(read_bytes, encoding):
    with pytest.raises(UserError, match="a truncated character"):
        read_bytes("苹果烂了，吃完就拉肚子".encode(encoding)[:-1])


@pytest.mark.parametrize("text", ["Le café était périmé à la livraison.\n", "café"])
def test_rejects_latin_1(read_bytes, text):
    with pytest.raises(UserError, match="save the file as UTF-8"):
        read_bytes(text.encode("latin-1"))


def test_rejects_utf16_appended_to_ascii(read_bytes):
    with pytest.raises(UserError, match="save the file as UTF-8"):
        read_bytes(b"ok\n\n" + "苹果烂了\n".encode("utf-16"))


@given(st.binary())
def test_arbitrary_bytes_raise_only_user_errors(data):
    with suppress(UserError):
        decode_text(data, "source")
