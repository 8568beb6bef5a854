"""Measure a food model's F1, its recall on unseen mentions, and its false alarms on texts without hazards."""

import argparse

import paddle_ner
from paddle_ner.data.review_sets import read_corpus
from paddle_ner.data.sources import read_examples
from paddle_ner.evaluation.scores import evaluate_tagger
from paddle_ner.evaluation.seen import TrainingMentionSet
from paddle_ner.risk.links import PROBLEM_TYPES
from paddle_ner.runtime.loading import resolve_model_directory

# In a text with no hazard span, these words are negated or hypothetical, which makes it a hard negative.
HAZARD_WORDS = ("坏", "烂", "霉", "虫", "药", "蜡", "伤", "异味", "拉肚子", "过敏")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    options = parser.parse_args()
    tagger = paddle_ner.load(options.model)
    training_mentions = TrainingMentionSet.read(resolve_model_directory(options.model))
    datasets = {name: read_examples(name, options.split) for name in ("food-reviews", "food-posts")}
    for name, examples in datasets.items():
        scores = evaluate_tagger(tagger, examples, training_mentions)
        f1_by_type = (
            f"{entity_type} {100 * score['f1']:.1f}" for entity_type, score in scores["types"].items()
        )
        print(f"{name}: F1 {100 * scores['micro']['f1']:.2f} ({', '.join(f1_by_type)})")
        if unseen := scores.get("unseen"):
            print(f"  recall on {unseen['support']} unseen mentions: {100 * unseen['recall']:.1f}")

    corpus = read_corpus()
    positive_reviews = set(corpus["review"][corpus["label"] == "1"])
    hazard_free_texts = {
        name: [
            example.text
            for example in examples
            if not any(span.type in PROBLEM_TYPES for span in example.spans)
        ]
        for name, examples in datasets.items()
    }
    groups = {
        "positive real reviews": [
            text for text in hazard_free_texts["food-reviews"] if text in positive_reviews
        ]
    }
    for name, texts in hazard_free_texts.items():
        groups[f"{name} without a hazard"] = texts
        groups[f"{name} without a hazard, but with a hazard word"] = [
            text for text in texts if any(word in text for word in HAZARD_WORDS)
        ]
    for name, texts in groups.items():
        predictions = tagger.predict(texts)
        alarm_count = sum(
            any(entity.type in PROBLEM_TYPES for entity in entities) for entities in predictions
        )
        print(f"False alarms, {name}: {alarm_count} of {len(texts)}")


if __name__ == "__main__":
    main()
