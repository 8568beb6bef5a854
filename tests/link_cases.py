"""Linker scores on fictional, model-labelled cases. `python -m tests.link_cases dev` lists the errors."""

import json
import sys
from collections import Counter

from paddle_ner import Entity
from paddle_ner.risk.links import EntityLinker
from tests.helpers import ROOT


def score_links(split, report_error=lambda *_: None):
    """Return the link precision, recall and counts on `split`."""
    counts = Counter()
    for line in (ROOT / "tests" / "fixtures" / f"links-{split}.jsonl").read_bytes().splitlines():
        case = json.loads(line)
        text, links = case["text"], dict(case["links"])
        entities = [
            Entity(start, end, entity_type, text[start:end], 1)
            for start, end, entity_type in sorted(case["label"])
        ]
        linker = EntityLinker(text, entities, lambda mention: mention.text)
        for problem in (entity for entity in entities if entity.start in links):
            gold = set(links[problem.start])
            predicted = {
                mention.text
                for entity_type in ("FRU", "MER", "ECP")
                for mention in linker.find_links(problem, entity_type)
            }
            counts.update(correct=len(predicted & gold), predicted=len(predicted), gold=len(gold))
            if predicted != gold:
                report_error(
                    text, problem.text, "wrong:", *(predicted - gold), "missed:", *(gold - predicted)
                )
    return {
        "precision": counts["correct"] / counts["predicted"],
        "recall": counts["correct"] / counts["gold"],
        **counts,
    }


if __name__ == "__main__":
    print(score_links(sys.argv[1], print))
