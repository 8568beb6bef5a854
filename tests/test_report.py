"""`paddle-ner report` and the server's page, with the bundled model, in a real browser."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from datetime import date, timedelta
from unittest.mock import Mock

import networkx
import pytest

from paddle_ner.cli import main
from paddle_ner.errors import ErrorCode, UserError
from paddle_ner.risk.layout import REPORT_LAYOUT
from paddle_ner.risk.options import ReportOptions, ReportResources
from paddle_ner.risk.run import generate_report
from paddle_ner.risk.taxonomy import FOOD_MAP
from paddle_ner.storage.outputs import open_output_directory
from tests.browser import PHONE, is_within_viewport
from tests.deploy.test_http import post_report, start_cli_server
from tests.helpers import ROOT
from tests.test_tables import format_csv, write_file, write_workbook
from tools.sample_reviews import write_sample

pytest_plugins = ["tests.browser"]

INJECTION_STORE = '=cmd|"</script><script>hacked=1</script>\n<a href="x">店\x07'
MOULD_REVIEW = '芒果发霉了 <img src=x onerror="hacked=1">，第{}次'
MANIFEST = ".paddle_ner.report.json"
HEADER = ["评论时间", "店铺名称", "评价内容"]


def create_rows():
    days = [date(2024, 1, 1) + timedelta(days=number % 60) for number in range(400)]
    clean = [[days[number], f"店{number % 4}", f"苹果很甜，第{number}次买"] for number in range(400)]
    mould = [[days[7 * number], INJECTION_STORE, MOULD_REVIEW.format(number)] for number in range(8)]
    return [*clean, *mould, [days[0], "店1", "=1+1 孩子吃了苹果拉肚子"]]


def run_report(source, output_directory, *arguments):
    main(["report", "-i", str(source), "--out", str(output_directory), *arguments])
    return output_directory


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    return run_report(
        write_file(directory, format_csv([HEADER, *create_rows()])), directory / "out", "--lang", "en"
    )


def test_writes_alerts_and_findings(report_directory):
    alerts = json.loads((report_directory / "alerts.json").read_bytes())
    assert [alerts[0][key] for key in ("store", "fruit", "hazard", "count")] == [
        INJECTION_STORE,
        "芒果",
        "mould",
        8,
    ]
    assert [alerts[-1][key] for key in ("kind", "store", "rows")] == ["illness", "店1", [410]]
    findings = read_csv(report_directory / "findings.csv")
    assert [int(finding["Row"]) for finding in findings] == list(range(402, 411))
    assert (findings[0]["Store"], findings[-1]["Review"][:2]) == (f"'{INJECTION_STORE}", "'=")


def test_graphml_matches_neo4j_csv(report_directory):
    graph = networkx.read_graphml(report_directory / "graph.graphml")
    ids = {values["label"]: node for node, values in graph.nodes(data=True)}
    rows = ";".join(map(str, range(402, 410)))
    assert graph.edges[ids["芒果"], ids["Mould"]] == {"relation": "REPORTED_FOR", "count": 8, "rows": rows}
    assert graph.has_edge(ids[INJECTION_STORE.replace("\x07", "\ufffd")], ids["芒果"])
    nodes, edges = read_csv(report_directory / "nodes.csv"), read_csv(report_directory / "relationships.csv")
    assert {node["id:ID(Entity)"] for node in nodes} == set(graph)
    assert {(edge[":START_ID(Entity)"], edge[":END_ID(Entity)"]) for edge in edges} == set(graph.edges)
    assert not any("\n" in node["name"] or node["name"].startswith("=") for node in nodes)


def test_workbook_with_title_and_merged_cells_matches_csv(report_directory, tmp_path):
    import openpyxl

    cells = [[day, store.replace(INJECTION_STORE, "某店"), text] for day, store, text in create_rows()]
    workbook = openpyxl.load_workbook(
        write_workbook(tmp_path / "in.xlsx", 评论=[["一月评论"], HEADER, *cells])
    )
    workbook.active.merge_cells("B403:B410")
    workbook.save(tmp_path / "in.xlsx")
    actual, expected = (
        json.loads((directory / "alerts.json").read_bytes())
        for directory in (run_report(tmp_path / "in.xlsx", tmp_path), report_directory)
    )
    assert actual[0] == expected[0] | {"store": "某店", "hazard_name": "霉变", "rows": list(range(403, 411))}


def test_page_renders_charts_and_escapes_input(report_directory, browser):
    browser.goto((report_directory / "report.html").as_uri())
    first_alert = browser.locator("#alerts article").first
    assert "</script><script>hacked=1" in first_alert.locator("h3").inner_text()
    assert '<img src=x onerror="hacked=1">' in first_alert.inner_text()
    assert "Row 402" in first_alert.inner_text()
    assert first_alert.locator("mark[data-type=SIG]").first.inner_text() == "发霉"
    assert "not findings of fact" in browser.inner_text(".caution")
    assert "拉肚子" in browser.inner_text("#illness")
    for selector in ("#heat .hm image", "#trend .scatterlayer .point", "#graph .sankey-link"):
        browser.wait_for_selector(selector, state="attached")
    assert browser.evaluate("[window.hacked, document.querySelectorAll('svg a, section img').length]") == [
        None,
        0,
    ]
    browser.set_viewport_size(PHONE)
    browser.reload()
    assert is_within_viewport(browser)


def test_page_states_absence_of_hazards(tmp_path, browser):
    output_directory = run_report(write_file(tmp_path, "苹果很甜\n没有坏的\n", "in.txt"), tmp_path / "out")
    assert json.loads((output_directory / "alerts.json").read_bytes()) == []
    browser.goto((output_directory / "report.html").as_uri())
    assert "未发现任何风险" in browser.inner_text("#no-hazards")


def test_page_size_is_under_10_mb_for_large_input(tmp_path):
    text = "苹果发霉了，吃了拉肚子" + '<"&>' * 12
    content = format_csv(
        [["店铺", "评论"], *([f"店{number % 6000}", f"{text}{number}"] for number in range(12_000))]
    )
    output_directory = run_report(write_file(tmp_path, content), tmp_path / "out")
    assert (output_directory / "report.html").stat().st_size < 10_000_000
    listed_rows = {
        row for alert in json.loads((output_directory / "alerts.json").read_bytes()) for row in alert["rows"]
    }
    assert len(listed_rows) == 12_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "-i in.csv --out out --store-column 门店",
            "'日期', '卖家', '商家'. Select the column with --store-column.",
        ),
        ("-i in.csv --out out", "the store column is ambiguous"),
        ("-i in.csv --out out --store-column 卖家", "--date-order dmy|mdy"),
        ("-i in.csv --out .", "nodes.csv exists and is not part of an earlier report"),
        ("-i nodes.csv --out .", "nodes.csv is an input of this command"),
    ],
)
def test_user_error_writes_no_files(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("in.csv", "nodes.csv"):
        write_file(tmp_path, "日期,卖家,商家,评论\n05/06/2024,甲,乙,烂了\n", name)
    with pytest.raises(SystemExit, match="2"):
        main(["report", *arguments.split()])
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "nodes.csv"]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def extract_release_report(directory):
    """Extract what release 0.1.0.dev0 wrote for the reviews 发霉了 and 吃了拉肚子. It has no manifest."""
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "release_report.zip", directory)
    return directory


def test_replaces_report_in_input_directory_with_and_without_manifest(tmp_path):
    extract_release_report(tmp_path)
    write_file(tmp_path, "keep", "notes.txt")
    # Each report is in turn the earlier one: the release's, one with a manifest, an empty one, a full one.
    for text, hazards in [
        ("吃了拉肚子", ["illness"]),
        ("很甜", []),
        ("芒果吃了拉肚子", ["illness"]),
        ("很甜", []),
    ]:
        run_report(write_file(tmp_path, f"店铺,评论\n甲,{text}\n", "reviews.csv"), tmp_path, "--lang", "en")
        assert [alert["hazard"] for alert in json.loads((tmp_path / "alerts.json").read_bytes())] == hazards
        assert set(read_files(tmp_path)) == {*REPORT_LAYOUT.file_names, MANIFEST, "notes.txt", "reviews.csv"}
        if text != "吃了拉肚子":
            (tmp_path / MANIFEST).unlink()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("alerts.json", '[{"kind": "cpu"}]\n'),
        ("findings.csv", "\ufeffRow,Date,Store\r\n"),
        ("graph.graphml", "\n".join(networkx.generate_graphml(networkx.path_graph(2)))),
        ("nodes.csv", "id:ID(Entity),name,count:int,:LABEL\nn0,Alice,1,Person\n"),
        (
            "relationships.csv",
            ":START_ID(Entity),:END_ID(Entity),:TYPE,count:int,rows:int[]\nn0,n1,KNOWS,1,2\n",
        ),
        ("report.html", "<!doctype html>\n<title>Food-safety risk report</title>"),
    ],
    ids=lambda value: value[:15],
)
def test_keeps_foreign_file_inside_release_report(tmp_path, name, content):
    output_directory = extract_release_report(tmp_path / "out")
    write_file(output_directory, content, name)
    expected = read_files(output_directory)
    with pytest.raises(UserError, match=f"{name} exists and is not part of an earlier report"):
        generate_report(ReportOptions(write_file(tmp_path, "评论\n烂了\n"), output_directory))
    assert read_files(output_directory) == expected


def test_empty_alert_list_alone_is_not_identified_as_report(tmp_path):
    write_file(tmp_path, "[]\n", "alerts.json")
    with pytest.raises(UserError, match=r"alerts\.json exists"):
        generate_report(ReportOptions(write_file(tmp_path, "评论\n烂了\n"), tmp_path))


def test_rejects_locked_directory_before_loading_model(tmp_path):
    options = ReportOptions(
        write_file(tmp_path, "评论\n烂了\n"), tmp_path, ReportResources(tmp_path / "missing")
    )
    with open_output_directory(tmp_path, REPORT_LAYOUT), pytest.raises(UserError) as raised:
        generate_report(options)
    assert raised.value.code == ErrorCode.OUTPUT_LOCKED


@pytest.mark.parametrize("field", ["words", "map_path"])
def test_rejects_output_that_is_word_list_or_map(tmp_path, field):
    resources = ReportResources(**{field: shutil.copyfile(FOOD_MAP, tmp_path / "nodes.csv")})
    with pytest.raises(UserError, match=r"nodes\.csv is an input"):
        generate_report(ReportOptions(write_file(tmp_path, "评论\n烂了\n"), tmp_path, resources))


def test_rejects_output_that_is_standard_input(tmp_path):
    expected = read_files(extract_release_report(tmp_path))
    command = [sys.executable, "-m", "paddle_ner", "report", "-i", "-", "--out", tmp_path]
    with (tmp_path / "findings.csv").open("rb") as stream:
        result = subprocess.run(command, stdin=stream, capture_output=True, text=True)
    assert result.returncode == 2
    assert "findings.csv is an input" in result.stderr
    assert read_files(tmp_path) == expected


def test_write_failure_keeps_all_files_of_earlier_report(tmp_path, monkeypatch):
    output_directory = extract_release_report(tmp_path / "out")
    expected = read_files(output_directory)
    monkeypatch.setattr("paddle_ner.risk.run.render_report_page", Mock(side_effect=OSError("disk full")))
    with pytest.raises(OSError, match="disk full"):
        generate_report(ReportOptions(write_file(tmp_path, "评论\n烂了\n"), output_directory))
    assert read_files(output_directory) == expected


def test_sample_replaces_only_identical_file(tmp_path):
    path = tmp_path / "new" / "reviews.csv"
    write_sample(path)
    write_sample(path)
    assert list(read_csv(path)[0]) == ["日期", "店铺", "评论"]
    path.write_bytes(b"other content")
    with pytest.raises(UserError, match="already exists"):
        write_sample(path)
    assert path.read_bytes() == b"other content"


@pytest.fixture(scope="module")
def url():
    with start_cli_server("--max-upload-bytes", "100000", PADDLE_NER_TOKEN="secret") as (_, server_url):
        yield server_url


def test_web_page_tags_text_and_generates_report(url, report_directory, browser):
    browser.goto(f"{url}/?lang=en")
    browser.fill("#texts", "😋<b>京东</b>买的苹果好大一股农药味\n\n很好")
    browser.click("#tag button")
    assert "Bearer" in browser.inner_text("#tag .error")
    browser.fill("#token", "secret")
    browser.click("#tag button")
    browser.wait_for_selector("#entities mark")
    assert browser.locator("#entities .text").all_inner_texts() == [
        "😋<b>京东</b>买的苹果好大一股农药味",
        "很好",
    ]
    assert browser.locator("#entities mark").all_inner_texts()[-2:] == ["苹果", "好大一股农药味"]
    assert re.search(r"苹果 FRU [01]\.\d\d", browser.inner_text("#entities"))

    browser.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"a,<b>\n1,2\n"})
    browser.click("#upload button")
    assert browser.inner_text("#upload .error").startswith("a.csv: the text column is ambiguous")
    browser.set_input_files("#file", report_directory.parent / "in.csv")
    browser.click("#upload button")
    frame = browser.frame_locator("#report")
    assert "hacked=1" in frame.locator("#alerts h3").first.inner_text()
    frame.locator("#graph .sankey-link").first.wait_for(state="attached")
    with browser.expect_download() as download:
        browser.click("[download='report.zip']")
    assert (
        zipfile.ZipFile(download.value.path()).read("alerts.json")
        == (report_directory / "alerts.json").read_bytes()
    )
    browser.set_viewport_size(PHONE)
    assert is_within_viewport(browser)


def test_report_route_validates_requests(url):
    def get_status(body=b"fine", token="secret", **options):
        return post_report(url, body, token=token, **options).status_code

    assert get_status(token="wrong") == 401
    assert get_status(content_type="text/plain") == 415
    assert get_status(b"x" * 100_001) == 413
    assert get_status(model="other") == 422
    assert get_status(b"PK\x03\x04 is no workbook") == 422
    assert get_status(name="../../paddle_ner.py") == 200


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            "甲,乙\n1,2\n",
            "a.csv: the text column is ambiguous. The columns are '甲', '乙'. "
            "Select the column with the parameter text_column.",
        ),
        (
            "a.csv",
            "卖家,商家,评论\n甲,乙,烂了\n",
            "a.csv: the store column is ambiguous. The candidates are '卖家', '商家'. "
            "Select the column with the parameter store_column.",
        ),
        (
            "a.csv",
            "日期,评论\n05/06/2024,烂了\n",
            "a.csv, row 2: 05/06/2024 could be 2024-05-06 or 2024-06-05. "
            "Select the order with the parameter date_order=dmy|mdy.",
        ),
        (
            "a.jsonl",
            '{"\\ud83d": [1]}',
            "a.jsonl, row 1: \\ud83d is [1], which is not text. "
            "Select the column with the parameter text_column.",
        ),
    ],
    ids=["text_column", "store_column", "date_order", "lone_surrogate"],
)
def test_http_error_names_query_parameter(url, name, content, expected):
    response = post_report(url, content.encode(), token="secret", name=name)
    assert (response.status_code, response.json()["detail"]) == (422, expected)


def test_query_parameters_select_sheet_and_columns_and_zip_omits_manifest(url, tmp_path):
    sheets = {name: [["甲", "乙", "日期"], [name, "吃了拉肚子", "05/06/2024"]] for name in ("一月", "二月")}
    body = write_workbook(tmp_path / "in.xlsx", **sheets).read_bytes()
    query = {
        "token": "secret",
        "name": "a.xlsx",
        "text_column": "乙",
        "store_column": "甲",
        "date_order": "dmy",
    }
    assert post_report(url, body, sheet="", **query).json()["detail"] == (
        "a.xlsx: the sheet is ambiguous. The candidates are '一月', '二月'. "
        "Select the sheet with the parameter sheet."
    )
    archive = zipfile.ZipFile(io.BytesIO(post_report(url, body, sheet="二月", **query).content))
    assert archive.namelist() == sorted(read_files(extract_release_report(tmp_path / "release")))
    assert archive.read("findings.csv").decode().splitlines()[1].startswith("2,2024-06-05,二月,")
