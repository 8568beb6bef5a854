"""Table readers and writers, on realistic files."""

import csv
import datetime
import io
import json
import subprocess
import sys
from contextlib import closing

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_ner import UserError
from paddle_ner.errors import ErrorCode
from paddle_ner.tables.reading import open_table
from paddle_ner.tables.spreadsheets import CsvWriter
from paddle_ner.text.spans import MAX_TEXT_CHARACTERS

HEADER = ["订单号", "评论内容", "店铺"]
ROWS = [
    ["00123", "京东买的苹果,烂了;太差，不买了", "甲店"],
    ["123456789012345678", '他说"芒果\r\n发霉"了😋', ""],
    ["7", "", "乙店"],
    ["8", "=1+1", "丙店"],
]


def read_rows(path, column=None, sheet=None):
    with open_table(path, column, sheet) as table:
        return list(table)


def read_texts(path, *arguments):
    return [row.text for row in read_rows(path, *arguments)]


def write_file(directory, content, name="in.csv", encoding="utf-8"):
    (directory / name).write_bytes(content.encode(encoding))
    return directory / name


def format_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    workbook.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "preamble", [[], [["评论"], [], ["导出时间", "2024"]], [["十月评论导出", "", ""], ["", "", ""]]]
)
def test_csv_rows_are_independent_of_encoding_delimiter_and_preamble(tmp_path, encoding, delimiter, preamble):
    content = format_csv([*preamble, HEADER, ROWS[0], [], ["", " ", ""], *ROWS[1:], []], delimiter=delimiter)
    rows = read_rows(write_file(tmp_path, content, encoding=encoding))
    assert [row.cells for row in rows] == [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    assert [row.number - len(preamble) for row in rows] == [2, 5, 6, 7]


CELLS = st.text(st.sampled_from('苹果烂,;|"\t\r\n， a1=😋'), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(",;\t"), st.sampled_from([0, 1]))
def test_csv_cells_round_trip(tmp_path_factory, rows, delimiter, quoting):
    rows = [(f"{number}", *row) for number, row in enumerate(rows)]
    content = format_csv([HEADER, *rows], delimiter=delimiter, quoting=quoting)
    assert [
        tuple(row.cells.values()) for row in read_rows(write_file(tmp_path_factory.getbasetemp(), content))
    ] == rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("评论\n苹果,烂了\n好吃,很甜\n", ["苹果,烂了", "好吃,很甜"]),
        ("评论\n好吃，很甜\n评价，差，不买了\n烂了\n", ["好吃，很甜", "评价，差，不买了", "烂了"]),
        ("评论\n好吃\n评价,差,不买了\n烂了\n", ["好吃", "评价,差,不买了", "烂了"]),
        ("好吃\n内容,不符\n", ["好吃", "内容,不符"]),
        ("买家留言\n苹果烂了\n", ["苹果烂了"]),
        ("苹果烂了\n芒果，发霉\n", ["苹果烂了", "芒果，发霉"]),
        ("sep=;\nid;Review \n1;烂了\n", ["烂了"]),
        ("id,评价,评价内容\n1,差评,烂了\n", ["烂了"]),
        ("id，评论\n1，烂了\n", ["烂了"]),
        ("id,text,note\n1,烂了\n2,坏了,,,\n", ["烂了", "坏了"]),
        ('id\ttext\n1\t"新鲜"的苹果\n2\t"烂了\n3\t坏了\n', ['"新鲜"的苹果', '"烂了', "坏了"]),
        ("id,text\r1,烂了\r2,坏了\r", ["烂了", "坏了"]),
        ("id,text\n", []),
        ("", []),
    ],
)
def test_detects_delimiter_and_header_in_irregular_csv(tmp_path, content, expected):
    assert read_texts(write_file(tmp_path, content)) == expected


@pytest.mark.parametrize(
    ("content", "message", "code"),
    [
        ("编号,正面,反面\n1,好,坏\n", "'编号', '正面', '反面'", ErrorCode.TEXT_COLUMN_REQUIRED),
        ("text,review\n好,坏\n", "is ambiguous", ErrorCode.TEXT_COLUMN_REQUIRED),
        ("id,评论,评论\n1,好,坏\n", "2 columns named 评论", None),
        ("id,评论,店\n1,好吃,甲\n2,苹果,烂了,乙\n", "row 3", None),
        ("kind,说明\n投诉,坏了\n评论,烂了\n", "'说明'", ErrorCode.TEXT_COLUMN_REQUIRED),
        ("id,kind,说明\n1,评论,烂了\n", "'说明'", ErrorCode.TEXT_COLUMN_REQUIRED),
    ],
)
def test_rejects_ambiguous_table(tmp_path, content, message, code):
    with pytest.raises(UserError, match=message) as raised:
        read_rows(write_file(tmp_path, content))
    assert raised.value.code == code


def test_renames_duplicate_and_unnamed_columns(tmp_path):
    (row,) = read_rows(write_file(tmp_path, ",备注,评论,备注,\n0,a,烂了,b,\n"))
    assert row.cells == {"column 1": "0", "备注": "a", "评论": "烂了", "备注 (2)": "b"}


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_detects_encoding_after_long_ascii_prefix(tmp_path, encoding):
    lines = ["ok"] * 150_000 + ["上架的苹果烂了"] * 50_000
    assert read_texts(write_file(tmp_path, "\r\n".join(lines), "in.txt", encoding)) == lines


def test_rejects_mixed_encodings(tmp_path):
    (tmp_path / "in.txt").write_bytes("苹果烂了\n".encode() * 50_000 + "苹果烂了\n".encode("gbk"))
    with pytest.raises(UserError, match="other bytes near line"):
        read_rows(tmp_path / "in.txt")


def test_txt_file_is_delimited_only_with_header(tmp_path):
    assert read_texts(write_file(tmp_path, "id\t评论\r\n1\t烂了\r\n", "in.txt", "utf-16")) == ["烂了"]
    assert read_texts(write_file(tmp_path, "好,很好\n\n烂了", "in.txt")) == ["好,很好", "", "烂了"]


def test_reads_workbook_with_title_offset_and_extra_sheet(tmp_path):
    day = datetime.date(2024, 5, 6)
    rows = [[], [None, "十月评论"], [None, *HEADER], [None, "00123", "烂了", day], [], [None, 12, 666, 0.5]]
    path = write_workbook(tmp_path / "in.xlsx", 说明=[["内部使用"]], 数据=rows)
    assert read_rows(path) == [
        (4, "烂了", {"订单号": "00123", "评论内容": "烂了", "店铺": day}),
        (6, "666", {"订单号": 12, "评论内容": 666, "店铺": 0.5}),
    ]


def test_multiple_text_sheets_require_sheet_name(tmp_path):
    path = write_workbook(tmp_path / "in.xlsx", 一月=[["评论"], ["烂了"]], 二月=[["评论"], ["坏了"]])
    with pytest.raises(UserError, match="'一月', '二月'") as raised:
        read_rows(path)
    assert raised.value.code == ErrorCode.SHEET_REQUIRED
    assert read_texts(path, None, "二月") == ["坏了"]


def test_reads_json_and_parquet(tmp_path):
    records = [{"id": 1, "Review": "烂了"}, {"id": 2, "Review": None}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    lines = write_file(tmp_path, "\n\n".join(map(json.dumps, records)), "in.jsonl")
    for path in (
        tmp_path / "in.parquet",
        lines,
        write_file(tmp_path, json.dumps(records, indent=1), "in.json"),
    ):
        assert [(row.text, row.cells) for row in read_rows(path)] == [("烂了", records[0]), ("", records[1])]


def test_rejects_first_json_object_without_text_key(tmp_path):
    with pytest.raises(UserError, match="row 1: no 'text' key"):
        read_rows(write_file(tmp_path, '{"id": 1}\n{"id": 2, "text": "烂了"}', "in.jsonl"))


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet"])
def test_rejects_truncated_file(tmp_path, name):
    write_workbook(tmp_path / "in.xlsx", 数据=[HEADER, *ROWS])
    pq.write_table(pa.table({"text": ["烂了"]}), tmp_path / "in.parquet")
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(UserError, match="cannot be read"):
        read_rows(tmp_path / name)


def test_enforces_max_text_length(tmp_path):
    assert read_texts(write_file(tmp_path, f"id,text\n1,{'好' * 1_000_000}\n")) == ["好" * 1_000_000]
    with pytest.raises(UserError, match="row 2: the text has 2,000,001 characters"):
        read_rows(write_file(tmp_path, f"id,text\n1,{'好' * (MAX_TEXT_CHARACTERS + 1)}\n"))


def test_csv_writer_replaces_lone_surrogates(tmp_path):
    with closing(CsvWriter(tmp_path / "out.csv", ["text"])) as writer:
        writer.write([["烂\ud83d\ud83d了"]])
    assert read_texts(tmp_path / "out.csv") == ["烂\ufffd\ufffd了"]


def test_import_changes_no_global_setting_and_reads_no_data_file():
    script = """
import codecs, csv, sys
import opencc

side_effects = []
codecs.register_error = csv.field_size_limit = opencc.OpenCC.__init__ = lambda *_: side_effects.append(_)
sys.addaudithook(lambda event, args: event == "open" and ".yml" in str(args[0]) and side_effects.append(args))
import paddle_ner.risk.run
assert not side_effects, side_effects
"""
    subprocess.run([sys.executable, "-c", script], check=True)
