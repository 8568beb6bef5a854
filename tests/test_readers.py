"""Parsing CoNLL and span JSONL, and building splits."""

import json

import pytest

from paddle_ner import UserError
from paddle_ner.data.public_files import PublicFile
from paddle_ner.data.reading import parse_conll, parse_jsonl
from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import make_splits
from paddle_ner.errors import ErrorCode, UnreachableError
from paddle_ner.text.spans import Example, Span
from tests.helpers import write_jsonl

MANGO = Example("红芒果烂了", (Span(0, 3, "FRU"), Span(3, 4, "SIG")))
SAMPLE = read_examples("food-sample", "dev")
ENCODINGS = ["utf-8", "utf-8-sig", "gb18030", "utf-16"]


def serialize_conll(text, tags, separator=" "):
    return "".join(f"{token}{separator}{tag}\n" for token, tag in zip(text, tags.split(), strict=True))


def serialize_row(text, *spans):
    return json.dumps({"text": text, "label": spans}, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    "tags",
    [
        "B-FRU I-FRU I-FRU B-SIG O",
        "B-FRU I-FRU E-FRU S-SIG O",
        "B-FRU M-FRU E-FRU S-SIG O",
        "B-FRU I-FRU L-FRU U-SIG O",
        "I-FRU I-FRU I-FRU I-SIG O",
        "FRU-B FRU-I FRU-I SIG-B O",
        "B_FRU I_FRU I_FRU B_SIG O",
        "b-FRU i-FRU i-FRU b-SIG o",
    ],
)
@pytest.mark.parametrize("separator", [" ", "\t", "  _ _ "])
def test_tag_spellings_yield_same_spans(tags, separator):
    assert parse_conll(
        "-DOCSTART- O\n\n# a comment\n" + serialize_conll(MANGO.text, tags, separator), "source"
    ) == [MANGO]


@pytest.mark.parametrize("token", [" ", "\u3000", "#", "\u2028", "\x85", "😋", "\ufffd"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_special_tokens_preserve_offsets(token, separator):
    text = f"{token}芒{token}果"
    assert parse_conll(serialize_conll(text, "O B-x I-x I-x", separator), "source") == [
        Example(text, (Span(1, 4, "x"),))
    ]


def test_joins_latin_words_with_spaces_except_single_letters():
    (example,) = parse_conll(
        serialize_conll(["买", "red", "delicious", "和", "J", "D"], "O B-x I-x O B-y I-y"), "source"
    )
    assert example == Example("买red delicious和JD", (Span(1, 14, "x"), Span(15, 17, "y")))


@pytest.mark.parametrize("layout", ["{number} {token} {tag}", "  {token} {tag}", "\t{token}\t{tag} "])
def test_parses_numbered_and_indented_rows(layout):
    rows = enumerate(zip(MANGO.text, ["B-FRU", "I-FRU", "I-FRU", "B-SIG", "O"], strict=True), 1)
    content = "\n".join(layout.format(number=number, token=token, tag=tag) for number, (token, tag) in rows)
    assert parse_conll("# sent_id = train-b\n" + content, "source") == [MANGO]


def test_reports_row_with_extra_column(caplog):
    parse_conll("在\tO\nNew York\tB-LOC\n买\tO\n", "source")
    assert "line 2: 'New York" in caplog.text


def test_reports_inside_tag_without_begin_tag(caplog):
    (example,) = parse_conll(serialize_conll("芒果很烂", "B-FRU I-FRU O I-SIG"), "source")
    assert example.spans == (Span(0, 2, "FRU"),)
    assert "line 4" in caplog.text


@pytest.mark.parametrize("row", ["果", "果 FRU", "果 0", "果,I-FRU", "果 I-"])
def test_rejects_malformed_conll_row(row):
    with pytest.raises(UserError, match="source, line 2"):
        parse_conll(f"芒 B-FRU\n{row}\n", "source")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_reads_any_encoding_and_line_ending(tmp_path, encoding, newline):
    as_jsonl = write_jsonl(tmp_path / "clean", SAMPLE).read_text(encoding="utf-8")
    as_conll = serialize_conll(MANGO.text, "B-FRU I-FRU I-FRU B-SIG O")
    for content, expected in ((as_jsonl, SAMPLE), (as_conll, [MANGO])):
        (tmp_path / "saved.txt").write_bytes(f"\n{content}\n \n".replace("\n", newline).encode(encoding))
        assert read_examples(str(tmp_path / "saved.txt")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (serialize_row("芒果", [0, 3, "FRU"]), "text of 2 characters"),
        (serialize_row("芒果烂", [0, 2, "FRU"], [1, 3, "SIG"]), "overlap"),
        (serialize_row("芒果", [1, 1, "FRU"]), "at least one whole character"),
        (serialize_row("芒果", [-1, 1, "FRU"]), "not a span"),
        (serialize_row("芒果", [0, 1]), "not a span"),
        (serialize_row("芒果", {"start": 0, "end": 1, "type": "FRU", "text": "芒果"}), "Fix the offsets"),
        ('{"text": "芒果"}', '"label"'),
        ('{"text": "芒果", ', "not JSON"),
        ("[1]", "one JSON object"),
    ],
)
def test_rejects_invalid_jsonl_with_line_number(content, message):
    with pytest.raises(UserError, match=f"(?s)source, line 2: .*{message}"):
        parse_jsonl(serialize_row("好") + content, "source")


def test_infers_offset_unit_or_rejects_ambiguity():
    doccano_row = serialize_row("😋芒果发霉", [2, 4, "FRU"])
    expected = Example("😋芒果发霉", (Span(1, 3, "FRU"),))
    with pytest.raises(UserError, match=r"line 1.*果发.*芒果") as caught:
        parse_jsonl(doccano_row, "source")
    assert caught.value.code == ErrorCode.OFFSET_UNIT_REQUIRED
    assert parse_jsonl(doccano_row, "source", "utf16") == [expected]
    unambiguous_row = serialize_row("芒果", [0, 2, "FRU"])
    assert parse_jsonl(doccano_row + unambiguous_row, "source")[0] == expected
    assert parse_jsonl(serialize_row("😋芒果发霉", [1, 3, "FRU"]) + unambiguous_row, "source")[0] == expected
    assert parse_jsonl(serialize_row("😋芒果", [2, 4, "FRU"]), "source")[0].spans == expected.spans


def test_rejects_splits_with_zero_attainable_f1():
    with pytest.raises(UserError, match="every tag is O"):
        make_splits(parse_conll(serialize_conll("很好", "O O"), "source"), [MANGO], [], 0)
    with pytest.raises(UserError, match="none of the entity types") as caught:
        make_splits([MANGO], [Example("张三", (Span(0, 2, "PER"),))], [], 0)
    assert caught.value.code == ErrorCode.DEV_TYPES_MISMATCH


@pytest.mark.parametrize("entity_type", ["fru", "ＦＲＵ", "FRU."])
def test_rejects_inconsistent_type_spelling(entity_type):
    with pytest.raises(UserError, match=f"both FRU and {entity_type}"):
        make_splits([MANGO], [Example("苹果", (Span(0, 2, entity_type),))], [], 0)


def test_holds_out_tenth_without_separating_duplicates():
    splits = make_splits(SAMPLE * 2, [], [], 1)
    assert splits == make_splits(SAMPLE * 2, [], [], 1) != make_splits(SAMPLE * 2, [], [], 2)
    assert (len(splits.train), len(splits.dev)) == (180, 20)
    assert not set(splits.train) & set(splits.dev)


def test_real_bmes_entity_count_matches_opening_tags(public_data):
    path = public_data / "resume-dev.char.bmes"
    content = path.read_text(encoding="utf-8")
    assert sum(len(example.spans) for example in read_examples(str(path))) == content.count(
        " B-"
    ) + content.count(" S-")


@pytest.mark.parametrize("error_class", [UserError, UnreachableError])
def test_fetch_preserves_error_class_and_code(monkeypatch, error_class):
    def fail_download(url, sha256):
        raise error_class("The download failed.", ErrorCode.DATA_UNREACHABLE)

    monkeypatch.delenv("PADDLE_NER_DATA", raising=False)
    monkeypatch.setattr("paddle_ner.data.public_files.download_file", fail_download)
    with pytest.raises(UserError, match=r"download failed.*PADDLE_NER_DATA") as caught:
        PublicFile("https://example.invalid/data.txt", "0" * 64).fetch_file()
    assert (type(caught.value), caught.value.code) == (error_class, ErrorCode.DATA_UNREACHABLE)
