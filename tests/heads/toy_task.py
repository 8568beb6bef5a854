"""A generated task in which every head has one right answer, and whose head names are not the food task's."""

import random

from paddle_ner.data.writers import write_examples
from paddle_ner.text.spans import Example, Span

HEAD_OVERRIDES = ["heads.attributes=[kind, past]", "heads.links=of", "heads.verdicts=alarm"]
KINDS = {"烂": "decay", "坏": "decay", "发霉": "fungus", "有虫": "insect"}


def generate_example(rng):
    text, spans, attributes = "", [], []
    for _ in range(rng.randint(1, 3)):
        is_past, item, defect = (
            rng.random() < 0.3,
            rng.choice(["芒果", "苹果", "橙子"]),
            rng.choice([*KINDS, "", ""]),
        )
        text += "上次" * is_past
        spans.append(Span(len(text), len(text) + 2, "ITEM"))
        attributes.append({})
        text += item
        if defect:
            attributes.append({"kind": KINDS[defect], "past": is_past, "of": (len(spans) - 1,)})
            spans.append(Span(len(text), len(text) + len(defect), "DEFECT"))
        text += (defect or "很甜") + "，"
    has_alarm = any(values and not values["past"] for values in attributes)
    return Example(text, tuple(spans), tuple(attributes), {"alarm": float(has_alarm)})


def generate_examples(count, seed, has_spans=True):
    rng = random.Random(seed)
    examples = [generate_example(rng) for _ in range(count)]
    if has_spans:
        return examples
    return [
        Example(example.text, verdicts=example.verdicts, labelled_types=frozenset()) for example in examples
    ]


def write_labels(path, examples):
    write_examples(examples, "jsonl", path)
    return path
