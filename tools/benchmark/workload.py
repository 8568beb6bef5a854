"""Helpers for the benchmark drivers: review samples, exports and worker processes."""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

from paddle_ner.data.review_sets import read_corpus
from paddle_ner.data.sources import read_examples
from paddle_ner.runtime.model_spec import SPEC_FILE
from paddle_ner.text.spans import Example

MAX_TEXT_LENGTH = 254  # the peers do not split long texts into windows
CLI_COMMAND = (sys.executable, "-m", "paddle_ner")
DEPLOY_DIRECTORY = Path(__file__).parents[2] / "deploy"
_EXPORT_FLAGS = {"int8": ["--int8"], "onnx": ["--format", "onnx"], "paddle": []}

type Measurements = dict[str, float]


def sample_examples(example_count: int, seed: int = 7) -> list[Example]:
    """Sample real training reviews of at most MAX_TEXT_LENGTH characters, without replacement."""
    examples = read_examples("food-reviews", "train")
    short_examples = [example for example in examples if len(example.text) <= MAX_TEXT_LENGTH]
    return random.Random(seed).sample(short_examples, example_count)


def generate_review_texts(text_count: int) -> list[str]:
    """Return the corpus's 10,000 fruit reviews, shuffled and repeated with a different suffix each time."""
    corpus = read_corpus()
    texts = [" ".join(text.splitlines()) for text in corpus["review"][corpus["cat"] == "水果"]]
    random.Random(7).shuffle(texts)
    suffixes = ["", *(chr(0x3400 + index) for index in range(text_count // len(texts)))]
    return [text + suffix for suffix in suffixes for text in texts][:text_count]


def add_peers_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peers", required=True, help="the Python interpreter that has requirements-peers.txt"
    )


def add_rounds_argument(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument("--rounds", type=int, default=default, help="the median over the rounds is reported")


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --model and --exports, which `ensure_exports` reads."""
    parser.add_argument("-m", "--model", default="output/food/best", help="a model trained with food.yml")
    parser.add_argument(
        "--exports", type=Path, default=Path("output/benchmark"), help="the directory that caches its exports"
    )


def ensure_exports(options: argparse.Namespace, *export_names: str) -> dict[str, Path]:
    """Return the directory of each export, and export `options.model` to those that have no model.json."""
    directories = {name: options.exports / name for name in export_names}
    for name, directory in directories.items():
        if not (directory / SPEC_FILE).exists():
            export_model(options.model, directory, "--dev", "food-reviews", *_EXPORT_FLAGS[name])
    return directories


def export_model(model: str | Path, output_directory: Path, *flags: str) -> None:
    """Run the `export` command in a subprocess, with its output on standard error."""
    command = [*CLI_COMMAND, "export", "-m", str(model), "--out", str(output_directory), *flags]
    subprocess.run(command, stdout=sys.stderr, check=True)


def run_script(python: str | Path, script_name: str, *arguments: str | Path) -> Any:
    """Run a script of this directory, and return the JSON on the last line of its output."""
    output = subprocess.check_output([python, Path(__file__).with_name(script_name), *arguments], text=True)
    return json.loads(output.splitlines()[-1])


def run_worker(python: str | Path, script_name: str, *arguments: str | Path) -> Measurements:
    """Run a worker script and return its measurements, which are empty if the CPU cannot run it."""
    measurements = run_script(python, script_name, *arguments)
    print(script_name, arguments[-1], json.dumps(measurements), file=sys.stderr)
    return measurements


def measure_medians(
    benchmarks: Mapping[str, Callable[[], Measurements]], round_count: int
) -> dict[str, Measurements]:
    """Return median measurements. Rounds are interleaved, so that drift affects all benchmarks equally."""
    rounds = [{name: run() for name, run in benchmarks.items()} for _ in range(round_count)]
    return {
        name: {key: median(results[name][key] for results in rounds) for key in measurements}
        for name, measurements in rounds[0].items()
        if measurements
    }


def format_cell(measurements: Measurements, key: str, scale: float, decimals: int = 0) -> str:
    """Format `scale * measurements[key]` for a table, or return "" if `key` was not measured."""
    return f"{scale * measurements[key]:.{decimals}f}" if key in measurements else ""
