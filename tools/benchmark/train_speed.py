"""Compare the training speed of 12 layers, a BiLSTM-768 and a CRF, on real reviews.

Each benchmark runs in its own process, sequentially, and measures complete optimizer steps: forward,
backward, clipping and AdamW. Speed counts characters without padding. Run it on an idle machine.
"""

import argparse
import json
import random
import sys
import tempfile
from functools import partial
from itertools import batched
from pathlib import Path

from workload import (
    add_peers_argument,
    add_rounds_argument,
    measure_medians,
    run_worker,
    sample_examples,
)

BATCH_SIZE = 16


def create_workload(step_count: int, seed: int) -> dict[str, object]:
    """Return the same reviews in random batches and in length-sorted batches, and the warmup batches."""
    examples = sample_examples(step_count * BATCH_SIZE, seed)
    rows = [{"text": example.text, "spans": example.spans} for example in examples]

    def split_batches(rows: list[dict]) -> list[list[dict]]:
        return list(map(list, batched(rows, BATCH_SIZE)))

    sorted_batches = split_batches(sorted(rows, key=lambda row: len(row["text"])))
    # The longest batches, so that memory usage reaches its steady state before the measurement.
    warmup_batches = sorted_batches[-2:]
    random.Random(seed).shuffle(sorted_batches)
    return {"warmup": warmup_batches, "random": split_batches(rows), "sorted": sorted_batches}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peers_argument(parser)
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--stock-steps", type=int, default=3, help="fewer, because stock Paddle is slow")
    add_rounds_argument(parser, default=1)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        workload_path = Path(directory, "workload.json")
        workload_path.write_text(json.dumps(create_workload(options.steps, options.seed)))
        bind_our_worker = partial(partial, run_worker, sys.executable, "train_ours.py", workload_path)
        bind_pytorch_worker = partial(partial, run_worker, options.peers, "train_pytorch.py", workload_path)
        run_stock_paddle = partial(
            run_worker, sys.executable, "train_stock_paddle.py", workload_path, str(options.stock_steps)
        )
        benchmarks = {
            "paddle_ner, default settings": bind_our_worker("auto"),
            "paddle_ner, float32": bind_our_worker("float32"),
            "PyTorch, sorted, float32": bind_pytorch_worker("float32"),
            "PyTorch, sorted, bfloat16 autocast": bind_pytorch_worker("bfloat16"),
            f"Stock Paddle: one thread, random batches, {options.stock_steps} steps": run_stock_paddle,
        }
        results = measure_medians(benchmarks, options.rounds)
    default_speed = results["paddle_ner, default settings"]["speed"]
    print("| Trainer | Characters/s per pass | Default / this | Peak memory, GB |\n|---|--:|--:|--:|")
    for name, measurements in results.items():
        speed = measurements["speed"]
        print(f"| {name} | {speed:.0f} | {default_speed / speed:.2f} | {measurements['peak_gb']:.1f} |")


if __name__ == "__main__":
    main()
