"""Reading the exports of labelling tools, and round trips through the writers."""

import json
import zipfile
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from paddle_ner import UserError
from paddle_ner.cli import main
from paddle_ner.data.conversion import convert_dataset
from paddle_ner.data.sources import read_examples
from paddle_ner.data.writers import write_examples
from paddle_ner.errors import ErrorCode
from paddle_ner.text.spans import Example, Span

# 蛋糕 is at 3:5 in code points, 4:6 in UTF-16 units and 2:4 in graphemes.
TEXT = "😋❤️蛋糕发霉"
CAKE = Example(TEXT, (Span(3, 5, "FOOD"),))
PLAIN = Example("蛋糕", (Span(0, 2, "FOOD"),))
OUTPUT_FORMATS = ["conll", "jsonl", "doccano", "label-studio"]


def serialize_lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def serialize_array(*rows):
    return json.dumps(rows, ensure_ascii=False, indent=2)


def create_span(start, end, text="蛋糕", entity_type="FOOD"):
    return {"start": start, "end": end, "labels": [entity_type]} | ({"text": text} if text else {})


def create_annotation(*values, **fields):
    results = [{"type": "labels", "to_name": "text", "value": span} for span in values]
    return {"result": [*results, {"type": "relation", "from_id": "a", "to_id": "b"}], **fields}


def create_task(*annotations, key="annotations", **data):
    return {"data": data or {"text": TEXT}, key: annotations}


@pytest.fixture
def read_files(tmp_path):
    """A function that writes `files`, a mapping from name to content, and reads the first."""

    def write_and_read(files, encoding="utf-8", **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode(encoding))
        return read_examples(str(tmp_path / next(iter(files))), **options)

    return write_and_read


RELATIONS = {"entities": [{"id": 7, "label": "FOOD", "start_offset": 4, "end_offset": 6}], "relations": []}
EXPORTS = {
    "doccano": {
        "a.jsonl": serialize_lines({"id": 1, "text": TEXT, "label": [[4, 6, "FOOD"]], "Comments": []})
    },
    "doccano relations": {"a.jsonl": serialize_lines({"id": 1, "text": TEXT, **RELATIONS})},
    "doccano metadata": {
        "a.jsonl": serialize_lines({"text": TEXT, "data": {}, "annotation_id": 1, **RELATIONS})
    },
    "doccano old keys": {
        "a.json": serialize_array({"data": TEXT, "labels": [[4, 6, "FOOD"]], "Comments": []})
    },
    "label studio": {"a.json": serialize_array(create_task(create_annotation(create_span(3, 5))))},
    "label studio without mentions": {
        "a.json": serialize_array(create_task(create_annotation(create_span(3, 5, None))))
    },
    "label studio old": {
        "a.json": serialize_array(create_task(create_annotation(create_span(4, 6)), key="completions"))
    },
    "label studio custom key": {
        "a.json": serialize_array(create_task(create_annotation(create_span(3, 5)), text="标题", review=TEXT))
    },
    "json-min": {
        "a.json": serialize_array({"id": 1, "评论": TEXT, "ner": [create_span(3, 5)], "created_at": "2024"})
    },
    "cluener": {"a.json": serialize_lines({"text": TEXT, "label": {"FOOD": {"蛋糕": [[3, 4]]}}})},
    "yedda": {"a.txt.ann": "😋❤️[@蛋糕#FOOD*]发霉 \n"},
    "brat": {
        "a.ann": "T1\tFOOD 3 5\t蛋糕\nN1\tReference T1 db:1\t糕\n#1\tAnnotatorNotes T1\t好\n",
        "a.txt": TEXT + "\n",
    },
    "brat from its text file": {"A.TXT": TEXT, "A.ANN": "T1\tFOOD 3 5\t蛋糕\n"},
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gb18030", "\r\n"), ("utf-16", "\r\n")]
)
def test_detects_export_format_in_any_encoding(read_files, name, encoding, newline):
    files = {file: content.replace("\n", newline) for file, content in EXPORTS[name].items()}
    assert read_files(files, encoding) == [CAKE]


@pytest.mark.parametrize(("unit", "start"), [("codepoints", 3), ("utf16", 4), ("graphemes", 2)])
def test_resolves_offset_unit_from_option_or_other_rows(read_files, caplog, unit, start):
    row = {"text": TEXT, "label": [[start, start + 2, "FOOD"]], "Comments": []}
    assert read_files({"a.jsonl": serialize_lines(row)}, offsets=unit) == [CAKE]
    assert read_files({"a.jsonl": serialize_lines(row, {"text": "蛋糕", "label": [[0, 2, "FOOD"]]})}) == [
        CAKE,
        PLAIN,
    ]
    assert not caplog.text


def test_counts_consecutive_flag_emoji_as_graphemes(read_files):
    row = {"text": "🇨🇳" * 50_000 + "蛋糕", "label": [[50_000, 50_002, "FOOD"]]}
    assert read_files({"a.jsonl": serialize_lines(row)}, offsets="graphemes")[0].spans == (
        Span(100_000, 100_002, "FOOD"),
    )


def test_doccano_unit_tie_defaults_to_utf16_with_warning(read_files, caplog):
    files = {"a.jsonl": serialize_lines({"text": "😋芒果发霉", "label": [[2, 4, "FRU"]]})}
    assert read_files(files, format="doccano")[0].spans == (Span(1, 3, "FRU"),)
    assert "['芒果'] as utf16, but ['果发'] as codepoints" in caplog.text
    assert [record.code for record in caplog.records] == [ErrorCode.OFFSET_UNIT_REQUIRED]


def test_reports_row_with_different_offset_unit(read_files, caplog):
    rows = [{"text": TEXT, "label": [[start, start + 2, "FOOD"]]} for start in (4, 4, 3)]
    read_files({"a.jsonl": serialize_lines(*rows, {"text": "蛋糕", "label": [[0, 2, "FOOD"]]})})
    assert "line 3: ['️蛋'] as utf16, but ['蛋糕'] as codepoints" in caplog.text


def test_ignores_offsets_key_in_doccano_export(read_files):
    row = {"text": TEXT, "label": [[4, 6, "FOOD"]], "offsets": "codepoints", "Comments": []}
    assert read_files({"a.jsonl": serialize_lines(row)}) == [CAKE]


def test_doccano_zip_merges_annotator_files(tmp_path, caplog):
    def serialize_annotator_file(*labels):
        return serialize_lines(
            *({"id": index, "text": "蛋糕", "label": spans} for index, spans in enumerate(labels))
        )

    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("ann.jsonl", serialize_annotator_file([[0, 2, "FOOD"]], [], [[0, 1, "FOOD"]]))
        archive.writestr("bo.jsonl", serialize_annotator_file([], [[0, 2, "FOOD"]], [[0, 2, "FOOD"]]))
        archive.writestr("__MACOSX/._bo.jsonl", b"\x00\x05\x16\x07")
    assert read_examples(str(tmp_path / "export.zip")) == [PLAIN] * 3
    assert "(1):" in caplog.text
    assert "bo.jsonl, line 3" in caplog.text


def test_label_studio_reads_only_completed_annotations(read_files, caplog):
    correct, incorrect = create_annotation(create_span(3, 5)), create_annotation(create_span(5, 7, "发霉"))
    tasks = [
        create_task(correct, incorrect | {"was_cancelled": True}),
        create_task() | {"predictions": [incorrect]},
        create_task(correct | {"ground_truth": True}, incorrect),
        create_task(create_annotation()),
        create_task(incorrect, correct),
    ]
    assert read_files({"a.json": serialize_array(*tasks)}) == [CAKE, CAKE, Example(TEXT), CAKE]
    assert "item 2: {'text'" in caplog.text
    assert "item 5: the last of 2 versions" in caplog.text


def test_json_min_omits_unannotated_rows_and_merges_annotators(read_files):
    annotated = {"id": 1, "text": TEXT, "label": [create_span(3, 5)]}
    rows = annotated, annotated, {"id": 2, "text": "好", "annotation_id": 9}, {"id": 3, "text": "没看"}
    assert read_files({"a.json": serialize_array(*rows)}) == [CAKE, Example("好")]


def test_label_studio_accepts_trimmed_and_escaped_mentions(read_files):
    content = serialize_array(create_task(create_annotation(create_span(0, 4, "蛋\\n糕")), text="蛋\n糕 "))
    assert read_files({"a.json": content})[0].spans == (Span(0, 4, "FOOD"),)


def test_yedda_keeps_outer_and_suggested_spans_with_warnings(read_files, caplog):
    (actual,) = read_files({"a.ann": "\n[@小王]：[@[@山楂#ING*]#1糕#FOOD*]有[$虫#HAZARD*]\n"})
    assert actual == Example("[@小王]：山楂#1糕有虫", (Span(6, 11, "FOOD"), Span(12, 13, "HAZARD")))
    for case in ("line 2: '山楂' as ING", "line 2: '虫' as HAZARD", "line 2: '[@小王]"):
        assert case in caplog.text


@pytest.mark.parametrize(
    ("document", "start"),
    [
        ("好\n\n蛋糕", 3),
        ("好\r\n\r\n蛋糕", 5),
        ("好\r\n\n蛋糕", 4),
        ("好\r\n\r\n蛋糕", 3),
        ("好\n\n蛋糕", 5),
        ("\ufeff好\n\n蛋糕", 4),
    ],
)
def test_brat_infers_line_endings_from_mentions(read_files, document, start):
    files = {"a.ann": f"T1\tFOOD {start} {start + 2}\t蛋糕\n", "a.txt": document}
    assert read_files(files) == [Example("好"), PLAIN]


def test_reads_brat_directory(read_files, tmp_path, caplog):
    files = {
        "a.ann": "T1\tFOOD 0 1;2 3\t蛋 糕\n",
        "a.txt": "蛋\n糕\n好",
        "b.ann": "",
        "b.txt": "行",
        "c.txt": "没看",
    }
    read_files(files | {"annotation.conf": "[entities]\nFOOD\n"})
    expected = [Example("蛋\n糕", (Span(0, 3, "FOOD"),)), Example("好"), Example("行")]
    assert read_examples(str(tmp_path)) == expected
    assert "c.txt" in caplog.text


EMPTY_TASK = create_task(create_annotation())
WRONG_MENTION_TASK = create_task(create_annotation(create_span(0, 1)))
BEEF = {"a.txt": "好\n牛、羊肉发霉"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.ann": "T1\tX 4 6\t羊肉\nT2\tX 2 3;5 6\t牛 肉", **BEEF}, "fragments.*a.ann, line 2: '牛 肉'"),
        (
            {"a.ann": "T1\tX 4 6\t羊肉\nT2\tY 5 6\t肉", **BEEF},
            r"a.ann, line 2: '羊肉' \[4, 6, 'X'\] and '肉'",
        ),
        ({"a.ann": "T1\tX 4 6\t牛肉", **BEEF}, "a.ann, line 1: .* is '羊肉', not '牛肉'"),
        ({"a.ann": "T1\tX 4 60\t羊肉", **BEEF}, r"out of range.*a.ann, line 1: \[4, 60"),
        ({"a.ann": "T1\tX 4 6\t羊肉\nT2\tX 4\t羊", **BEEF}, "a.ann, line 2: expected T1"),
        ({"a.ann": "T1\tX 4 6\t羊肉"}, "a.txt is missing"),
        ({"a.ann": "好\n[@蛋糕＃FOOD*]"}, "a.ann, line 2: .*ASCII #"),
        (
            {"a.json": serialize_lines({"text": "蛋糕坏", "label": {"X": {"蛋糕": [[0, 2]]}}})},
            "line 1.*'蛋糕坏', not '蛋糕'",
        ),
        ({"a.json": serialize_lines({"text": "蛋糕", "label": {"X": ["蛋糕"]}})}, "line 1: expected CLUENER"),
        (
            {"a.json": f"[\n{serialize_lines(EMPTY_TASK)},{serialize_lines(WRONG_MENTION_TASK)}]"},
            "line 3, item 2",
        ),
        (
            {
                "a.json": serialize_array(
                    create_task(create_annotation(create_span(3, 5)), text="https://example.com/1.txt")
                )
            },
            "is a URL",
        ),
        (
            {"a.json": serialize_array(create_task(create_annotation(), title="好", body="行"))},
            "no text field",
        ),
        ({"a.json": serialize_array(EMPTY_TASK)[:-1]}, "ends before its closing"),
        ({"a.json": '[\n{"text": "好", "label": []},\n{"text": 好}]'}, "line 3: not JSON"),
        ({"a.json": serialize_array(create_task())}, "no annotated text"),
        ({"a.jsonl": serialize_lines({"text": "好", "label": [[0, 1, "\x1b[2J"]]})}, "not a span"),
        ({"a.zip": "PK"}, "cannot be extracted"),
        ({"a.csv": "text,label\n好,1\n"}, "line 1.*may not be CoNLL"),
    ],
)
def test_error_names_location_and_cause(read_files, files, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        read_files(files)


def test_explicit_format_overrides_detection(read_files):
    assert read_files({"a.txt": "很好\n"}, format="yedda") == [Example("很好")]
    assert read_files({"a.json": serialize_lines({"id": 0, "text": "很好"})}, format="cluener") == [
        Example("很好")
    ]


def test_real_cluener_file_yields_its_listed_mentions(public_data):
    path = public_data / "cluener-dev.json"
    for row, actual in zip(path.read_bytes().splitlines(), read_examples(str(path)), strict=True):
        label = json.loads(row)["label"]
        expected = [
            (entity_type, word)
            for entity_type in label
            for word, pairs in label[entity_type].items()
            for _ in pairs
        ]
        assert sorted(
            (entity_type, actual.text[start:end]) for start, end, entity_type in actual.spans
        ) == sorted(expected)


SPECIAL_STRINGS = [
    "😋",
    "❤️",
    "👨‍👩‍👧",
    "e\u0301",
    "芒",
    "果",
    "\r\n",
    "\\n",
    "[@",
    "*]",
    "<U+000A>",
    "\ud83d",
]
TEXT_FRAGMENTS = st.sampled_from([*SPECIAL_STRINGS, *' \t\n\r\u3000\u2028\x85\x00\ufeff#{["a1O'])


@st.composite
def generate_example(draw):
    text = "".join(draw(st.lists(TEXT_FRAGMENTS, max_size=8)))
    boundaries = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    entity_types = st.sampled_from([None, "FRU", "水果", "B-x", "O", "a#b"])
    spans = (Span(start, end, draw(entity_types)) for start, end in pairwise(boundaries))
    return Example(text, tuple(span for span in spans if span.type))


@pytest.mark.parametrize("format", OUTPUT_FORMATS)
@settings(max_examples=80)
@given(expected=st.lists(generate_example(), min_size=1, max_size=3), suggested=st.booleans())
@example(expected=[Example("😋芒果发霉", (Span(1, 3, "FRU"),)), CAKE, CAKE, Example("")], suggested=True)
def test_written_examples_round_trip(tmp_path_factory, format, expected, suggested):
    path = tmp_path_factory.getbasetemp() / f"{format}.txt"
    write_examples(iter(expected), format, path, overwrite=True, suggested=suggested)
    assert read_examples(str(path)) == expected


def test_written_formats_match_tool_schemas(tmp_path):
    def write_and_read(format, **options):
        write_examples([CAKE, PLAIN], format, tmp_path / "out", overwrite=True, **options)
        return (tmp_path / "out").read_text(encoding="utf-8")

    assert json.loads(write_and_read("jsonl").splitlines()[1]) == {"text": "蛋糕", "label": [[0, 2, "FOOD"]]}
    assert json.loads(write_and_read("doccano").splitlines()[0])["label"] == [[4, 6, "FOOD"]]
    task = json.loads(write_and_read("label-studio"))[0]
    assert task["annotations"][0]["result"][0]["value"] == create_span(3, 5)
    assert list(json.loads(write_and_read("label-studio", suggested=True))[0]) == ["data", "predictions"]
    tags = [row.split("\t")[1] for row in write_and_read("conll").split("\n\n")[0].split("\n")]
    assert get_entities(tags) == [("FOOD", 3, 4)]


def test_serialization_error_preserves_existing_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    with pytest.raises(UserError, match="space in 'Food Item'"):
        write_examples(
            [PLAIN, Example("糕", (Span(0, 1, "Food Item"),))], "conll", tmp_path / "out", overwrite=True
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_rejects_overwriting_brat_document(read_files, tmp_path):
    examples = read_files(EXPORTS["brat"])
    with pytest.raises(UserError, match="belongs to the brat"):
        write_examples(examples, "conll", tmp_path / "a.txt", overwrite=True)


def test_convert_drops_invalid_spans_only_on_request(tmp_path, capsys):
    source, output_path = tmp_path / "a.jsonl", tmp_path / "new" / "a.conll"
    source.write_text(
        serialize_lines({"text": "蛋糕", "label": [[1, 2, "X"], [0, 2, "FOOD"], [2, 3, "X"]]}), "utf-8"
    )
    command = ["convert", str(source), "--to", "conll", "--out", str(output_path)]
    with pytest.raises(SystemExit, match="2"):
        main(command)
    assert not output_path.exists()
    capsys.readouterr()
    main([*command, "--drop-bad-spans"])
    assert output_path.read_text(encoding="utf-8") == "蛋\tB-FOOD\n糕\tI-FOOD\n\n"
    assert capsys.readouterr().err.count("a.jsonl, line 1") == 2
    with pytest.raises(SystemExit, match="2"):
        main([*command[:-1], str(source), "--drop-bad-spans"])


def test_replaces_existing_file_only_if_identical_or_with_overwrite(tmp_path, capsys):
    output_path = tmp_path / "labels.jsonl"
    command = ["convert", "food-sample:dev", "--to", "jsonl", "--out", str(output_path)]
    write_examples([PLAIN], "jsonl", output_path)
    write_examples([PLAIN], "jsonl", output_path)
    with pytest.raises(SystemExit, match="2"):
        main(command)
    assert "Pass --overwrite" in capsys.readouterr().err
    assert read_examples(str(output_path)) == [PLAIN]
    main([*command, "--overwrite"])
    assert read_examples(str(output_path)) == read_examples("food-sample:dev")


def test_convert_never_overwrites_its_input(tmp_path):
    path = tmp_path / "labels.jsonl"
    write_examples([PLAIN], "jsonl", path)
    with pytest.raises(UserError, match="is an input"):
        convert_dataset(str(path), "conll", path, overwrite=True)
    assert read_examples(str(path), format="jsonl") == [PLAIN]


def test_writes_through_symlink(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_examples([PLAIN], "jsonl", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert read_examples(str(tmp_path / "target")) == [PLAIN]


def test_writes_through_symlink_to_standard_output(tmp_path, capfd):
    # The link keeps a regression from replacing /dev/stdout itself.
    (tmp_path / "stdout").symlink_to("/dev/fd/1")
    write_examples([PLAIN], "conll", tmp_path / "stdout")
    assert capfd.readouterr().out == "蛋\tB-FOOD\n糕\tI-FOOD\n\n"


PREDICTED_SPAN = {"start": 5, "end": 7, "type": "SIG", "text": "发霉", "score": 0.9}
PREDICTED_ROW = {"text": TEXT, "entities": [PREDICTED_SPAN]}
EMPTY_PREDICTION_ROW = {"text": "没看", "entities": []}
PREDICTED_EXAMPLE = Example(TEXT, (Span(5, 7, "SIG"),))
LABEL_FIELDS = {
    "jsonl": {"label": [[3, 5, "FOOD"]], "offsets": "codepoints"},
    "doccano": {"label": [[4, 6, "FOOD"]], "Comments": []},
    "doccano relations": {"entities (input)": RELATIONS["entities"], "relations": []},
    "predicted twice": {
        "entities (input)": RELATIONS["entities"],
        "entities (input) (2)": [PREDICTED_SPAN],
        "relations": [],
    },
    "json-min": {"ner": [create_span(3, 5)], "annotation_id": 1},
    "json-min with scores": {"entities (input)": [create_span(3, 5) | {"score": 0.5}], "annotation_id": 1},
    "cluener": {"label": {"FOOD": {"蛋糕": [[3, 4]]}}},
}


@pytest.mark.parametrize("name", LABEL_FIELDS)
def test_ignores_predictions_beside_labels(read_files, name):
    assert read_files({"a.jsonl": serialize_lines(PREDICTED_ROW | LABEL_FIELDS[name])}) == [CAKE]


@pytest.mark.parametrize(
    "fields", [{"label": []}, {"label": {}}, {"entities (input)": [], "relations": []}], ids=str
)
def test_ignores_predictions_beside_empty_labels(read_files, fields):
    assert read_files({"a.jsonl": serialize_lines(PREDICTED_ROW | fields)}) == [Example(TEXT)]


@pytest.mark.parametrize("name", [name for name in LABEL_FIELDS if name != "cluener"])
@pytest.mark.parametrize("entities", [[PREDICTED_SPAN], []], ids=["predictions", "no predictions"])
def test_omits_unlabelled_rows_of_partly_labelled_file(read_files, caplog, name, entities):
    row = {"text": TEXT, "entities": entities}
    content = serialize_lines(row, row | LABEL_FIELDS[name], EMPTY_PREDICTION_ROW | {"label": None})
    assert read_files({"a.jsonl": content}) == [CAKE]
    assert "a.jsonl, line 1" in caplog.text
    assert "a.jsonl, line 3" in caplog.text


def test_cluener_row_without_label_ignores_predictions(read_files):
    content = serialize_lines(PREDICTED_ROW | LABEL_FIELDS["cluener"], PREDICTED_ROW)
    assert read_files({"a.jsonl": content}) == [CAKE, Example(TEXT)]


def test_omits_predictions_concatenated_with_labelled_entities(read_files):
    assert read_files({"a.jsonl": serialize_lines({"text": TEXT, **RELATIONS}, PREDICTED_ROW)}) == [CAKE]


def test_empty_entities_in_doccano_export_are_labels(read_files):
    content = serialize_lines({"text": TEXT, **RELATIONS}, {"text": "好", "entities": [], "relations": []})
    assert read_files({"a.jsonl": content}) == [CAKE, Example("好")]


def test_labels_apply_to_input_text_if_another_column_was_predicted(read_files):
    row = PREDICTED_ROW | {"text (input)": "蛋糕", "label": [[0, 2, "FOOD"]]}
    assert read_files({"a.jsonl": serialize_lines(row)}) == [PLAIN]


@pytest.mark.parametrize("fields", [{"label": '[[3, 5, "FOOD"]]'}, {"annotation_id": 1}], ids=str)
def test_predictions_do_not_replace_unparsable_labels(read_files, fields):
    with pytest.raises(UserError, match="line 1: expected"):
        read_files({"a.jsonl": serialize_lines(PREDICTED_ROW | fields)})


@pytest.mark.parametrize(
    "fields",
    [{}, {"label": "1"}, {"label": None}, {"entities (input)": [PREDICTED_SPAN | {"type": "OLD"}]}],
    ids=["plain", "sentiment", "null", "predicted twice"],
)
def test_reads_predictions_with_warning_if_file_has_no_labels(read_files, caplog, fields):
    content = serialize_lines(PREDICTED_ROW | fields, EMPTY_PREDICTION_ROW)
    assert read_files({"a.jsonl": content}) == [PREDICTED_EXAMPLE, Example("没看")]
    assert "a model's predictions (2)" in caplog.text


def test_label_studio_omits_predicted_tasks_beside_annotated_tasks(read_files, caplog):
    annotated = create_task(create_annotation(create_span(3, 5))) | {"id": 1}
    predicted = create_task(create_annotation(create_span(5, 7, "发霉", "SIG")), key="predictions") | {
        "id": 1
    }
    assert read_files({"a.json": serialize_array(annotated, predicted)}) == [CAKE]
    assert "item 2" in caplog.text
    assert read_files({"a.json": serialize_array(predicted)}) == [PREDICTED_EXAMPLE]


def test_reads_only_labels_from_output_of_predict(tmp_path):
    expected = [Example("荔枝到手就发霉了。", (Span(0, 2, "FRU"),)), Example("草莓烂了")]
    labels_path, output_path = tmp_path / "labels.jsonl", tmp_path / "predictions.jsonl"
    write_examples(expected, "jsonl", labels_path)
    main(["predict", "-i", str(labels_path), "--out", str(output_path), "--device", "cpu"])
    assert '"type": "SIG"' in output_path.read_text(encoding="utf-8")
    assert read_examples(str(output_path)) == expected
