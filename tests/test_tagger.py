"""Prediction with a trained model, and validation of the model directory."""

import dataclasses
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import override

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_ner
from paddle_ner import UserError
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.runtime.tagger import MAX_TEXT_CHARACTERS, Backend, Tagger
from paddle_ner.text.spans import Example, Span

REVIEWS = [example.text for example in read_examples("food-sample")]


@pytest.fixture(scope="module")
def tagger(trained):
    return paddle_ner.load(trained / "best")


def get_mentions(entities):
    return [(entity.text, entity.type) for entity in entities]


def get_spans(results):
    return [[entity.span for entity in entities] for entities in results]


@pytest.mark.parametrize(
    "text", ["好吃😋❤️但是芒果发霉了", "买的 芒果", "买的oreo500g芒果", "\u200b\ufffd℃买的芒果"]
)
def test_offsets_are_code_points_of_input_text(tagger, text):
    (entities,) = tagger.predict([text])
    assert Span(text.index("芒"), text.index("芒") + 2, "FRU") in [entity.span for entity in entities]
    assert all(text[entity.start : entity.end] == entity.text for entity in entities)


@settings(max_examples=40)
@given(st.lists(st.text(st.sampled_from("芒果发霉京东了， 😋") | st.characters(), max_size=90), max_size=4))
def test_entities_are_ordered_with_valid_scores(tagger, texts):
    for text, entities in zip(texts, tagger.predict(texts), strict=True):
        offsets = [offset for entity in entities for offset in (entity.start, entity.end)]
        assert offsets == sorted(offsets)
        assert all(
            text[entity.start : entity.end] == entity.text != "" and 0 < entity.score <= 1
            for entity in entities
        )


def test_predicts_and_evaluates_entities_at_end_of_long_text(tagger):
    example = Example("很好。" * 700 + "芒果发霉", (Span(2100, 2102, "FRU"), Span(2102, 2104, "SIG")))
    assert get_mentions(tagger.predict([example.text])[0]) == [("芒果", "FRU"), ("发霉", "SIG")]
    assert evaluate_tagger(tagger, [example])["micro"] == {"precision": 1, "recall": 1, "f1": 1, "support": 2}


def test_predicts_entities_across_window_boundaries(tagger):
    texts = [
        ("很好。" * 40)[-prefix_length:] + "芒果发霉了。" + "很好。" * 20 for prefix_length in range(1, 100)
    ]
    assert all(
        get_mentions(entities) == [("芒果", "FRU"), ("发霉", "SIG")] for entities in tagger.predict(texts)
    )


def test_joined_emissions_align_with_characters(tagger):
    class SingleCharacterBackend(Backend):
        transitions = np.where(tagger.spec.tags.get_allowed_transitions(), 0, -np.inf)

        @override
        def compute_emissions(self, ids, lengths):
            is_entity = ids[:, 1:-1] == tagger.spec.vocabulary.characters["果"]
            return 9 * np.eye(len(tagger.spec.tags))[is_entity.astype(int)]

    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(["果", "好"], length)) for length in [*range(130), 70_000, 50_000, 3]]
    for text, entities in zip(
        texts, Tagger(tagger.spec, SingleCharacterBackend()).predict(texts), strict=True
    ):
        assert [entity.start for entity in entities] == [
            index for index, character in enumerate(text) if character == "果"
        ]


def test_accepts_empty_and_single_character_inputs(tagger):
    assert tagger.predict([]) == []
    assert tagger.predict(["", ""]) == [[], []]
    assert get_spans(tagger.predict(["烂"])) == get_spans(tagger.predict(["", "烂", ""]))[1:2]


def test_predictions_are_independent_of_batch(tagger):
    batched_results = tagger.predict([*REVIEWS, "很好" * 100])[:-1]
    single_results = [tagger.predict([text])[0] for text in REVIEWS]
    assert get_spans(batched_results) == get_spans(single_results)
    assert [entity.score for entities in batched_results for entity in entities] == pytest.approx(
        [entity.score for entities in single_results for entity in entities], abs=1e-4
    )


def test_predict_is_thread_safe(tagger):
    expected = [tagger.predict([text]) for text in REVIEWS]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: tagger.predict([text]), REVIEWS)) == expected


def test_entities_are_frozen(tagger):
    with pytest.raises(dataclasses.FrozenInstanceError):
        tagger.predict(["芒果发霉了"])[0][0].start = 1


def test_rejects_invalid_input(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        tagger.predict("芒果")
    with pytest.raises(TypeError, match="Text 1 is nan"):
        tagger.predict(["芒果", float("nan")])
    with pytest.raises(UserError, match="limit"):
        tagger.predict(["好" * (MAX_TEXT_CHARACTERS + 1)])


def test_model_directory_is_self_contained_without_pickles(tagger, trained, tmp_path):
    directory = shutil.copytree(trained / "best", tmp_path / "moved")
    spec = json.loads((directory / "model.json").read_text())
    spec["model"]["encoder"] = "nonexistent"
    (directory / "model.json").write_text(json.dumps(spec))
    assert paddle_ner.load(directory).predict(REVIEWS) == tagger.predict(REVIEWS)
    assert {path.suffix for path in directory.iterdir()} == {".json", ".yml", ".safetensors"}


@pytest.mark.parametrize("name", ["model.json", "vocabulary.json", "weights.safetensors"])
@pytest.mark.parametrize("corruption", ["missing", "truncated", "foreign"])
def test_rejects_corrupt_model_directory(trained, tmp_path, name, corruption):
    path = shutil.copytree(trained / "best", tmp_path / "copy") / name
    content = path.read_bytes()
    path.unlink()
    if corruption != "missing":
        path.write_bytes(content[: len(content) // 2] if corruption == "truncated" else b'{"other": 1}')
    with pytest.raises(UserError, match="copy"):
        paddle_ner.load(path.parent)


def test_rejects_newer_format_version(tmp_path):
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="Upgrade"):
        paddle_ner.load(tmp_path)
