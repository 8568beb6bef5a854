"""Compare the wall time and dev F1 of food_fast.yml with BERT-BiLSTM-CRF with FGM in PyTorch.

PyTorch uses food.yml's data, learning rates and length-bucketed batches, and bfloat16 if it is supported.
Its time is measured to the end of its best epoch, and ours to process exit. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path
from typing import Any

from seqeval.metrics import f1_score
from seqeval.scheme import IOB2
from timing import ENCODER, ENTITY_TYPES
from workload import CLI_COMMAND, add_peers_argument, run_script

from paddle_ner.config.loading import load_config
from paddle_ner.text.batches import create_shuffled_batches
from paddle_ner.text.spans import Example
from paddle_ner.text.tags import TagSet
from paddle_ner.text.windows import split_example
from paddle_ner.training.inputs import TrainingInputs, resolve_inputs

TAG_SET = TagSet(ENTITY_TYPES, "BIO")


def encode_tags(example: Example) -> list[int]:
    """Return the BIO tag ids, with O for [CLS] and [SEP]."""
    return [0, *TAG_SET.encode(example.spans, len(example.text)).tolist(), 0]


def create_workload(inputs: TrainingInputs, dev_examples: list[Example]) -> dict[str, Any]:
    """Return the settings and the encoded batches that recipe_pytorch.py reads."""
    model, settings, vocabulary = inputs.config.model, inputs.config.train, inputs.encoder.vocabulary
    train_windows = [
        window
        for example in inputs.splits.train
        for window in split_example(example, model.window, model.overlap)
    ]
    lengths = [len(example.text) for example in train_windows]

    def encode_ids(example: Example) -> list[int]:
        return [vocabulary.cls, *vocabulary.encode(example.text).tolist(), vocabulary.sep]

    epochs = [
        [
            [
                [encode_ids(train_windows[index]) for index in batch],
                [encode_tags(train_windows[index]) for index in batch],
            ]
            for batch in create_shuffled_batches(lengths, settings.batch_size, (settings.seed, epoch))
        ]
        for epoch in range(settings.epochs)
    ]
    dev_batches = list(batched(map(encode_ids, dev_examples), settings.batch_size))
    return {"settings": settings.model_dump(), "epochs": epochs, "dev": dev_batches}


def train_with_pytorch(options: argparse.Namespace, directory: Path) -> tuple[list[float], float]:
    """Return the dev F1 of each epoch, and the seconds until the end of the best epoch."""
    overrides = [f"model.encoder={ENCODER}", f"train.epochs={options.epochs}", f"train.seed={options.seed}"]
    inputs = resolve_inputs(load_config("food", overrides))
    dev_examples = sorted(inputs.splits.dev, key=lambda example: len(example.text))
    (path := directory / "workload.json").write_text(json.dumps(create_workload(inputs, dev_examples)))
    start_time = time.time()
    worker_output = run_script(options.peers, "recipe_pytorch.py", path)

    def convert_to_tag_names(rows: list[list[int]]) -> list[list[str]]:
        return [["-".join(TAG_SET.tags[tag]).rstrip("-") for tag in row[1:-1]] for row in rows]

    gold = convert_to_tag_names([encode_tags(example) for example in dev_examples])
    f1_by_epoch = [
        f1_score(gold, convert_to_tag_names(tags), mode="strict", scheme=IOB2)
        for tags in worker_output["tags"]
    ]
    return f1_by_epoch, worker_output["end_times"][f1_by_epoch.index(max(f1_by_epoch))] - start_time


def train_with_paddle_ner(options: argparse.Namespace, directory: Path) -> tuple[list[float], float]:
    """Return the dev F1 of each epoch, and the seconds until process exit."""
    overrides = [f"output_dir={directory}", "data.test=null", f"train.seed={options.seed}"]
    start_time = time.time()
    command = [*CLI_COMMAND, "train", "-c", "food_fast", "-o", *overrides]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return json.loads((directory / "metrics.json").read_bytes())["dev_f1_by_epoch"], time.time() - start_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_peers_argument(parser)
    parser.add_argument("--epochs", type=int, default=3, help="the number of PyTorch epochs")
    parser.add_argument("--seed", type=int, default=42)
    options = parser.parse_args()
    print("| Run | Dev F1 by epoch | Best | Seconds |\n|---|---|--:|--:|")
    trainers = {"`food_fast.yml`": train_with_paddle_ner, "PyTorch": train_with_pytorch}
    for name, run_training in trainers.items():
        with tempfile.TemporaryDirectory() as directory:
            f1_by_epoch, seconds = run_training(options, Path(directory))
        formatted_scores = ", ".join(f"{100 * f1:.2f}" for f1 in f1_by_epoch)
        print(f"| {name} | {formatted_scores} | {100 * max(f1_by_epoch):.2f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
