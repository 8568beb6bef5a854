"""Selecting the texts with the least certain predictions, which are the most useful to label next."""

import heapq

from paddle_ner.bulk.tagging import run_network
from paddle_ner.runtime.tagger import Tagger
from paddle_ner.tables.table import Table
from paddle_ner.text.spans import Example


def select_least_certain(tagger: Tagger, table: Table, text_count: int) -> list[Example]:
    """Return up to `text_count` distinct texts, least certain first, with the predicted spans."""
    candidates: dict[str, tuple[float, Example]] = {}
    for _, chunk in run_network(tagger, table, table.last_number):
        results = zip(chunk.texts, tagger.decode(chunk), tagger.compute_certainty(chunk), strict=True)
        for text, entities, certainty in results:
            if text.strip():
                candidates.setdefault(
                    text, (certainty, Example(text, tuple(entity.span for entity in entities)))
                )
        candidates = dict(heapq.nsmallest(text_count, candidates.items(), key=lambda item: item[1][0]))
    return [example for _, example in candidates.values()]
