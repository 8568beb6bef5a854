"""Train spaCy's default CPU pipeline for NER, unless it is cached, and measure its F1 and tagging speed."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import spacy
from spacy.training import Example
from timing import benchmark_tagging

BATCH_SIZE = 32


def convert_to_examples(nlp: Any, rows: list[dict[str, Any]]) -> list[Example]:
    examples = []
    for row in rows:
        gold = nlp.make_doc(row["text"])
        spans = (gold.char_span(*span, alignment_mode="contract") for span in row["spans"])
        gold.ents = [span for span in spans if span]
        examples.append(Example(nlp.make_doc(row["text"]), gold))
    return examples


def train_pipeline(data: dict[str, Any], model_directory: Path) -> None:
    """Train, and save the epoch with the best dev F1 to `model_directory`."""
    spacy.util.fix_random_seed(42)
    nlp = spacy.blank("zh")  # tokenizes by character
    nlp.add_pipe("ner")
    optimizer = nlp.initialize(lambda: convert_to_examples(nlp, data["epochs"][0][:2000]))
    best_f1 = -1.0
    for rows in data["epochs"]:
        for batch in spacy.util.minibatch(convert_to_examples(nlp, rows), BATCH_SIZE):
            nlp.update(batch, drop=0.1, sgd=optimizer)
        f1 = nlp.evaluate(convert_to_examples(nlp, data["dev"]))["ents_f"]
        print(f"spaCy: dev F1 {100 * f1:.2f}", file=sys.stderr)
        if f1 > best_f1:
            best_f1 = f1
            nlp.to_disk(model_directory)


def main() -> None:
    model_directory, data = Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_text())
    if not model_directory.exists():
        train_pipeline(data, model_directory)
    nlp = spacy.load(model_directory)

    def predict_spans(texts: list[str]) -> list[list[tuple[int, int, str]]]:
        process_count = (os.cpu_count() or 1) if len(texts) > 1000 else 1
        docs = nlp.pipe(texts, batch_size=256, n_process=process_count)
        return [[(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents] for doc in docs]

    scores = {}
    for name, rows in data["test"].items():
        predictions = predict_spans([row["text"] for row in rows])
        correct_count = sum(
            len(set(spans) & set(map(tuple, row["spans"])))
            for spans, row in zip(predictions, rows, strict=True)
        )
        scores[name] = (
            2 * correct_count / (sum(map(len, predictions)) + sum(len(row["spans"]) for row in rows))
        )
    benchmark_tagging(predict_spans, **scores)


if __name__ == "__main__":
    main()
