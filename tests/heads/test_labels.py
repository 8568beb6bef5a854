"""Reading, writing and checking attributes, links, verdicts and partial labels."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddle_ner import UserError
from paddle_ner.data.checks import check_data
from paddle_ner.data.review_sets import MEALS_DIRECTORY, read_unlabelled_reviews
from paddle_ner.data.sources import read_examples
from paddle_ner.data.splits import SPLITS, make_splits
from paddle_ner.data.writers import write_examples
from paddle_ner.text.spans import Example, Span
from paddle_ner.text.vocabulary import Vocabulary
from tests.heads.toy_task import generate_examples, write_labels

REAL_DATASETS = ["meal-reviews", "grocery-reviews", "fruit-reviews", "o2o-safety"]
SPANS = Span(0, 1, "FOOD"), Span(1, 2, "SIG")


@pytest.fixture
def read_rows(tmp_path):
    def write_and_read(*rows):
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return read_examples(str(tmp_path / "a.jsonl"))

    return write_and_read


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), has_spans=st.booleans())
def test_jsonl_round_trips(tmp_path_factory, seed, has_spans):
    path, expected = tmp_path_factory.mktemp("labels") / "a.jsonl", generate_examples(3, seed, has_spans)
    actual = read_examples(str(write_labels(path, expected)))
    assert actual == expected
    assert [example.labelled_types for example in actual] == [example.labelled_types for example in expected]


def test_links_follow_spans_that_are_out_of_order(read_rows):
    (example,) = read_rows(
        {"text": "饭馊", "label": [[1, 2, "SIG", {"about": [1], "class": None}], [0, 1, "FOOD"]]}
    )
    assert example == Example("饭馊", SPANS, ({}, {"about": (0,)}))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": [[1, 2, "SIG", {"about": [1]}]]}, "other spans' indices"),
        ({"label": [[1, 2, "SIG", {"about": [0]}]]}, "other spans' indices"),
        ({"label": [[1, 2, "SIG", {"class": 3}]]}, "Expected a string"),
        ({"verdicts": {"risk": 2}}, "from 0 to 1"),
        ({"labelled_types": "SIG"}, "list of type names"),
    ],
)
def test_rejects_invalid_labels(read_rows, fields, message):
    with pytest.raises(UserError, match=f"line 1: .*{message}"):
        read_rows({"text": "饭馊", "label": []} | fields)


def test_reads_doccano_relations(read_rows):
    entities = [
        {"id": 8 - start, "label": name, "start_offset": start, "end_offset": end}
        for start, end, name in SPANS
    ]
    relation = {"id": 1, "from_id": 7, "to_id": 8, "type": "about"}
    examples = read_rows(
        *({"text": "饭馊", "entities": entities, "relations": items} for items in ([relation], []))
    )
    assert [example.span_attributes for example in examples] == [({}, {"about": (0,)}), ({}, {"about": ()})]


@pytest.mark.parametrize(
    ("source", "target", "direction"), [("SIG", "FOOD", "right"), ("FOOD", "SIG", "left")]
)
def test_reads_label_studio_relations_and_region_choices(read_rows, source, target, direction):
    results = [
        {"type": "relation", "from_id": source, "to_id": target, "direction": direction, "labels": ["about"]},
        {
            "id": "SIG",
            "type": "choices",
            "from_name": "class",
            "value": {"start": 1, "end": 2, "choices": ["rot"]},
        },
        {"id": "text", "type": "choices", "from_name": "mood", "value": {"choices": ["bad"]}},
        *(
            {"id": name, "type": "labels", "value": {"start": start, "end": end, "labels": [name]}}
            for start, end, name in SPANS
        ),
    ]
    (example,) = read_rows({"data": {"text": "饭馊"}, "annotations": [{"result": results}]})
    assert example == Example("饭馊", SPANS, ({}, {"class": "rot", "about": (0,)}))


def test_reads_brat_attributes_and_relations(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("汤臭\n饭馊\n")
    lines = ["T4\tSIG 4 5\t馊", "T1\tFOOD 0 1\t汤", "T2\tSIG 1 2\t臭", "T3\tFOOD 3 4\t饭"]
    lines += [
        "A1\tclass T4 rot",
        "A2\telsewhere T2",
        "R1\tabout Arg1:T4 Arg2:T3\t",
        "R2\tabout Arg1:T4 Arg2:T1",
    ]
    (tmp_path / "a.ann").write_text("\n".join(lines))
    assert read_examples(str(tmp_path / "a.ann")) == [
        Example("汤臭", SPANS, ({}, {"elsewhere": True, "about": ()})),
        Example("饭馊", SPANS, ({}, {"class": "rot", "elsewhere": False, "about": (0,)})),
    ]
    assert "different lines" in caplog.text


@pytest.mark.parametrize("format", ["conll", "doccano", "label-studio"])
def test_span_only_format_warns_about_heads_and_rejects_partial_labels(tmp_path, caplog, format):
    write_examples(generate_examples(5, seed=0), format, tmp_path / "a")
    assert "verdicts are omitted" in caplog.text
    with pytest.raises(UserError, match="Text 1 is partially labelled"):
        write_examples(generate_examples(5, seed=0, has_spans=False), format, tmp_path / "b")


def test_check_does_not_count_unlabelled_types_as_negatives(tmp_path):
    examples = generate_examples(30, seed=0) + generate_examples(200, seed=0, has_spans=False)
    result = check_data([str(write_labels(tmp_path / "train.jsonl", examples))], Vocabulary(0, 1, 2, 3, {}))
    assert {diagnostic.type.name for diagnostic in result.diagnostics} == {
        "duplicate",
        "rare-type",
        "unknown-character",
    }


def test_keeps_test_set_that_has_only_verdicts():
    test = generate_examples(5, seed=2, has_spans=False)
    assert make_splits(generate_examples(5, seed=0), generate_examples(5, seed=1), test, seed=0).test == test


def test_named_sets_have_documented_sizes(public_data):
    sizes = [[len(read_examples(name, split)) for split in SPLITS] for name in [*REAL_DATASETS, "food-cases"]]
    assert sizes == [
        [3280, 380, 509],
        [840, 130, 180],
        [2000, 300, 400],
        [6500, 1000, 1000],
        [1200, 200, 200],
    ]


def test_training_texts_exclude_dev_test_and_reserved_texts(public_data):
    held_out = {
        example.text.strip()
        for name in REAL_DATASETS
        for split in SPLITS[1:]
        for example in read_examples(name, split)
    }
    o2o_lines = (public_data / "o2o-train.csv").read_text(encoding="utf-8").split("\n")[1:]
    reserved_rows = json.loads((MEALS_DIRECTORY / "o2o_split.json").read_bytes())["reserved"]
    held_out |= {o2o_lines[row].partition("\t")[2].strip() for row in reserved_rows}
    texts = [text for name in ("meal-reviews", "fruit-reviews") for text in read_unlabelled_reviews(name)]
    assert len(texts) > 20_000
    texts += [
        example.text for name in [*REAL_DATASETS, "food-cases"] for example in read_examples(name, "train")
    ]
    assert not held_out.intersection(map(str.strip, texts))
