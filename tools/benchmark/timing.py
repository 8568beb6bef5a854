"""Helpers for the benchmark workers. Only the standard library is imported, because the peers run it too."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

ENCODER = "google-bert/bert-base-chinese"
ENTITY_TYPES = ["ECP", "FRU", "MER", "SIG", "SYM"]
TAG_COUNT = 1 + 2 * len(ENTITY_TYPES)

type Rows = list[dict[str, Any]]  # each row has "text" and "spans"


def read_workload() -> Any:
    """Read the JSON file that the first command-line argument names."""
    return json.loads(Path(sys.argv[1]).read_text())


def encode_batch(rows: Rows) -> tuple[list[list[int]], list[list[int]], list[int]]:
    """Return padded ids and BIO tags [rows, max_length], and lengths [rows], including [CLS] and [SEP].

    The ids are arbitrary, because speed does not depend on their values.
    """
    lengths = [len(row["text"]) + 2 for row in rows]
    ids, tags = [], []
    for row, length in zip(rows, lengths, strict=True):
        character_ids = [106 + ord(character) % 7000 for character in row["text"]]
        ids.append([101, *character_ids, 102] + [0] * (max(lengths) - length))
        tags.append([0] * max(lengths))
        for start, end, entity_type in row["spans"]:
            begin_tag = 1 + 2 * ENTITY_TYPES.index(entity_type)
            tags[-1][start + 1 : end + 1] = [begin_tag] + [begin_tag + 1] * (end - start - 1)
    return ids, tags, lengths


def benchmark_training(
    run_step: Callable[[Rows], object], warmup_batches: list[Rows], batches: list[Rows]
) -> None:
    """Print the characters per second over `batches`, and the peak memory, as JSON."""
    for rows in warmup_batches:
        run_step(rows)
    start_time = time.perf_counter()
    for rows in batches:
        run_step(rows)
    seconds = time.perf_counter() - start_time
    character_count = sum(len(row["text"]) for rows in batches for row in rows)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(json.dumps({"speed": character_count / seconds, "peak_gb": peak_bytes / 1e9}))


def benchmark_tagging(predict: Callable[[list[str]], object], **extra_metrics: float) -> None:
    """Print the workload's texts per second, the median latency of one text and `extra_metrics`, as JSON."""
    texts = read_workload()

    def measure_seconds(texts: list[str]) -> float:
        start_time = time.perf_counter()
        predict(texts)
        return time.perf_counter() - start_time

    predict(texts[-50:])  # warmup
    latency = median(measure_seconds([text]) for text in texts[:30])
    print(json.dumps({"speed": len(texts) / measure_seconds(texts), "latency": latency, **extra_metrics}))
