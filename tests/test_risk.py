"""Links, names, dates and statistics. A regex supplies the entities, so model errors have no effect."""

import os
import re
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from scipy.stats.contingency import relative_risk

from paddle_ner import Entity, UserError
from paddle_ner.data.sources import read_examples
from paddle_ner.errors import ErrorCode
from paddle_ner.risk.analysis import analyze_risk
from paddle_ner.risk.columns import ReviewColumns
from paddle_ner.risk.dates import DateParser
from paddle_ner.risk.findings import FindingExtractor
from paddle_ner.risk.signals import Signal, compute_signals
from paddle_ner.risk.taxonomy import Taxonomy
from paddle_ner.tables.table import Source, Table
from paddle_ner.text.spans import AttributedEntity
from tests.link_cases import score_links

WORDS = {
    "FRU": "苹果|芒果|梨|橘子|红富士",
    "ECP": "京东|天猫|狗东",
    "MER": "[甲乙]店|自营",
    "SIG": "烂|发霉|虫",
    "SYM": "拉肚子",
}
PATTERN = re.compile("|".join(f"(?P<{entity_type}>{words})" for entity_type, words in WORDS.items()))


@cache
def load_taxonomy():
    return Taxonomy()


def tag_text(text):
    return [Entity(*match.span(), match.lastgroup, match[0], 1.0) for match in PATTERN.finditer(text)]


def extract_findings(rows):
    rows = [{"text": row} if isinstance(row, str) else row for row in rows]
    table = Table(Source(Path(os.devnull), "in.csv"), "text", list(rows[0]), lambda: enumerate(rows, 2), 0)
    extractor = FindingExtractor(ReviewColumns(table, {}), load_taxonomy(), tag_text)
    for row in table:
        extractor.add_row(row, tag_text(row.text))
    return extractor.result


def compute_alerts(rows):
    analysis = analyze_risk(extract_findings(rows), load_taxonomy())
    return [alert.to_dict(load_taxonomy(), "en") for alert in analysis.alerts + analysis.illness_alerts]


def create_reviews(store, count, text="很好", **cells):
    return [{"text": f"{text}{store}{number}", "店铺": store, **cells} for number in range(count)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("苹果很好，芒果烂了", "芒果"),
        ("还是天猫好，京东的苹果烂了", "苹果 京东"),
        ("烂了一半，以后还是去天猫买", ""),
        ("烂了一半，以后再也不在狗东买了", "京东"),
        ("比橘子还小，而且烂了", ""),
        ("红富士和梨都烂了", "苹果 梨"),
        ("甲店和乙店各买一箱。有一箱烂了", ""),
        ("京东的自营也发霉", "京东自营 京东"),
        ("自营也发霉", ""),
        (
            {"text": "烂了，不如乙店", "店铺": "甲店", "商品名称": "山东红富士5斤", "平台": "JD"},
            "甲店 苹果 京东",
        ),
        ({"text": "苹果很好，送的芒果烂了", "店铺": "甲店", "商品": "苹果"}, "甲店 芒果"),
        ({"text": "烂了", "店铺": "N/A", "商品": "苹果梨礼盒"}, ""),
        ({"text": "上次在别家买的都烂了，这家很好", "店铺": "甲店"}, ""),
        ({"text": "不如楼下买的，都烂了", "店铺": "甲店"}, "甲店"),
    ],
)
def test_links_hazard_or_abstains(row, expected):
    (finding,) = extract_findings([row]).findings
    assert [*finding.stores, *finding.fruits, *finding.platforms] == expected.split()


def test_link_scores_meet_thresholds_on_held_out_cases():
    scores = score_links("test")
    assert scores["precision"] >= 0.9
    assert scores["recall"] >= 0.75


@pytest.mark.parametrize(
    ("entity_type", "mention", "expected"),
    [
        *[("SIG", "一股霉味", "mould"), ("SIG", "好大一股农药味", "chemicals"), ("SIG", "压烂", "damage")],
        *[("SIG", "發黴", "mould"), ("SIG", "头发", "foreign_matter"), ("SIG", "毛毛虫", "pests")],
        *[
            ("SIG", "说不清", "other"),
            ("SYM", "头晕", "illness"),
            ("ECP", "ＪＤ", "京东"),
            ("MER", "京东直采", "京东自营"),
        ],
        *[("FRU", "紅心火龍果", "火龙果"), ("FRU", "黑珍珠樱桃", "樱桃"), ("FRU", "菠萝蜜", "菠萝蜜")],
        *[("FRU", "苹果蕉", "香蕉"), ("FRU", "葡萄柚", "西柚"), ("FRU", "蛋黄果", "蛋黄果")],
    ],
)
def test_resolves_canonical_names(entity_type, mention, expected):
    assert load_taxonomy().resolve_name(entity_type, mention) == expected


def test_predicted_class_is_used_only_if_map_enables_and_lists_it(tmp_path):
    def resolve_class(taxonomy, predicted):
        return taxonomy.resolve_mention(AttributedEntity(0, 1, "SIG", "烂", 1, {"class": predicted}))

    assert [resolve_class(load_taxonomy(), name) for name in ("damage", "unlisted")] == ["damage", "rot"]
    (tmp_path / "map.yml").write_text("hazards: {soft: {severity: 2, words: 烂}, damage: {severity: 1}}")
    assert resolve_class(Taxonomy(tmp_path / "map.yml"), "damage") == "soft"


def test_default_map_lists_every_labelled_class():
    examples = read_examples("food-cases:train")
    classes = {values["class"] for example in examples for values in example.span_attributes if values}
    assert classes == load_taxonomy().hazards.keys() - {"other"}


def test_default_map_covers_test_split_hazards(public_data):
    examples = read_examples("food-reviews:test")
    classes = [
        load_taxonomy().resolve_name(entity_type, example.text[start:end])
        for example in examples
        for start, end, entity_type in example.spans
        if entity_type == "SIG"
    ]
    assert classes.count("other") <= 0.05 * len(classes)


def test_loads_and_validates_custom_map(tmp_path):
    path = tmp_path / "map.yml"
    path.write_bytes("hazards:\r\n  soft: {severity: 2, words: [软, 蔫]}\r\n".encode("gbk"))
    taxonomy = Taxonomy(path)
    assert [
        taxonomy.resolve_name("SIG", "发软"),
        taxonomy.resolve_name("SIG", "烂"),
        taxonomy.get_label("soft", "zh"),
    ] == [
        "soft",
        "other",
        "soft",
    ]
    path.write_text("hazards:\n  soft: {severity: high}")
    with pytest.raises(UserError, match=r"hazards\.soft\.severity"):
        Taxonomy(path)


def parse_dates(*cells, order=None):
    return list(map(DateParser(lambda: enumerate(cells, 2), order, "in.csv"), cells))


@pytest.mark.parametrize(
    "cell",
    [
        *[
            "2024-05-06",
            "2024/5/6 13:04",
            "2024.5.6",
            "2024年5月6日 下午3点",
            "24年5月6日",
            " ２０２４－０５－０６ ",
        ],
        *["20240506", 20240506, "2024-05-06T23:00:00+08:00", 45418, 45418.7, 1714960800, "1714960800000"],
        *["6 May 2024", "May 6, 2024 1:00 PM", "06-May-24", datetime(2024, 5, 6, 23), date(2024, 5, 6)],
    ],
)
def test_parses_date_formats(cell):
    assert parse_dates(cell) == [date(2024, 5, 6)]


def test_date_order_is_inferred_from_column_or_required():
    assert parse_dates("05/06/2024", "25/06/2024")[0] == date(2024, 6, 5)
    assert parse_dates("05/06/2024", "06/25/2024")[0] == date(2024, 5, 6)
    assert parse_dates("05/06/2024", order="dmy") == [date(2024, 6, 5)]
    with pytest.raises(UserError, match="row 2: 05/06/2024 could be") as raised:
        parse_dates("05/06/2024", "07/06/2024")
    assert (raised.value.code, raised.value.values) == (ErrorCode.DATE_ORDER_REQUIRED, {"orders": "dmy|mdy"})
    assert parse_dates("昨天", "5月6日", "May 2024", "2024-13-45", "2099-01-01", None, 3) == [None] * 7


@given(st.integers(3, 40), st.integers(0, 100), st.integers(1, 50), st.integers(2000, 9000))
def test_signal_matches_scipy_fisher_test_and_relative_risk(cases, non_cases, other_cases, other_non_cases):
    counts = cases, cases + non_cases, other_cases, other_cases + other_non_cases
    signal = Signal(*compute_signals(np.array([counts]), np.array([False]))[0])
    risk = relative_risk(*counts)
    assert signal[:3] == pytest.approx([risk.relative_risk, *risk.confidence_interval()], rel=1e-5)
    assert signal.p == pytest.approx(
        fisher_exact([[cases, non_cases], [other_cases, other_non_cases]], "greater").pvalue
    )


def test_false_alerts_are_rare_among_many_unequal_stores():
    rng, false_alert_count = np.random.default_rng(0), 0
    for _ in range(100):
        sizes = np.repeat(rng.lognormal(4.5, 1.5, 200).astype(int)[:, None] + 3, 4, axis=1)
        cases = rng.binomial(sizes, [0.15, 0.02, 0.005, 0.001])
        table = np.stack([cases, sizes, cases.sum(0) - cases, sizes.sum(0) - sizes], axis=-1).reshape(-1, 4)
        false_alert_count += compute_signals(table, np.zeros(len(table), bool))[:, -1].min() <= 0.1
    assert false_alert_count <= 10


def test_ranks_stores_by_rate_not_case_count():
    rows = (
        create_reviews("大", 2000)
        + create_reviews("大", 40, "发霉")
        + create_reviews("中", 1000)
        + create_reviews("中", 20, "发霉")
    )
    alert, by_fruit = compute_alerts(
        rows + create_reviews("小", 20) + create_reviews("小", 10, "芒果发霉了，又发霉")
    )
    assert [alert[key] for key in ("store", "fruit", "hazard", "count", "reviews")] == [
        "小",
        "芒果",
        "mould",
        10,
        30,
    ]
    assert alert["rows"] == list(range(3082, 3092))
    assert (by_fruit["store"], by_fruit["fruit"]) == (None, "芒果")


def test_duplicate_reviews_count_once():
    duplicates = [
        {"text": text, "店铺": store} for text in ("芒果发霉了", "芒果 发霉了！") for store in ("Ab", "ＡB ")
    ] * 20
    rows = create_reviews("Ab", 50) + create_reviews("乙", 500, "苹果") + duplicates
    assert compute_alerts(rows) == []
    assert len(extract_findings(rows).findings[0].complaint.duplicate_rows) == 79
    assert (
        compute_alerts(rows + [{"text": "芒果发霉了", "店铺": f"店{number}"} for number in range(30)]) == []
    )


def test_detects_recent_rise_with_normal_overall_rate():
    days = [date(2024, 1, 1) + timedelta(days=number) for number in range(120)]
    rows = [row for day in days for store in "甲乙" for row in create_reviews(store, 5, f"好{day}", 日期=day)]
    rows += [row for day in days[::10] for row in create_reviews("乙", 1, f"有虫{day}", 日期=day)]
    (alert,) = compute_alerts(rows + create_reviews("甲", 12, "有虫", 日期=days[-2]))
    assert [alert[key] for key in ("kind", "store", "count", "since")] == ["rise", "甲", 12, "2024-04-23"]


def test_lists_single_illness_with_and_without_store():
    alerts = compute_alerts(
        [
            *create_reviews("甲", 99),
            *create_reviews("甲", 1, "拉肚子"),
            *create_reviews("", 1, "吃了梨拉肚子"),
        ]
    )
    assert [(alert["kind"], alert["store"], alert["fruit"], alert["rows"]) for alert in alerts] == [
        ("illness", "甲", None, [101]),
        ("illness", None, "梨", [102]),
    ]
