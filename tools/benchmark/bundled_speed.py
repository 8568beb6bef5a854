"""Compare the tagging speed of the bundled model, its teacher and spaCy. Run it on an idle machine."""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tag_speed import measure_process, quantize_with_defaults
from workload import (
    DEPLOY_DIRECTORY,
    add_export_arguments,
    add_peers_argument,
    add_rounds_argument,
    ensure_exports,
    export_model,
    format_cell,
    generate_review_texts,
    measure_medians,
    run_worker,
)

from paddle_ner.runtime.loading import BUNDLED_EXPORT, BUNDLED_MODEL

BUNDLED_NAME = "Bundled model"
SPACY_NAME = "Peer: spaCy, a process on each core"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_export_arguments(parser)
    add_peers_argument(parser)
    parser.add_argument("--cpp", action="store_true", help="also measure the C++ client, which must be built")
    parser.add_argument("--spacy-epochs", default="6")
    add_rounds_argument(parser, default=3)
    options = parser.parse_args()
    teacher_exports = ensure_exports(options, "int8", "onnx")
    default_int8_path = quantize_with_defaults(teacher_exports["onnx"], options.exports / "plain-int8.onnx")
    spacy_data_path = options.exports / "spacy.json"
    if not spacy_data_path.exists():
        script = Path(__file__).with_name("spacy_data.py")
        subprocess.run(
            [sys.executable, script, options.model, spacy_data_path, options.spacy_epochs], check=True
        )
    texts = generate_review_texts(20_000)
    with tempfile.TemporaryDirectory() as directory:
        large_workload_path = Path(directory, "large.json")
        small_workload_path = Path(directory, "small.json")
        large_workload_path.write_text(json.dumps(texts))
        small_workload_path.write_text(json.dumps(texts[:600]))
        bind_our_worker = partial(partial, run_worker, sys.executable, "tag_ours.py")
        benchmarks = {
            BUNDLED_NAME: bind_our_worker(large_workload_path, BUNDLED_EXPORT),
            "Teacher, our int8 export": bind_our_worker(small_workload_path, teacher_exports["int8"]),
            "Peer: the teacher on ONNX Runtime, plain int8": bind_our_worker(
                small_workload_path, teacher_exports["onnx"], default_int8_path
            ),
            SPACY_NAME: partial(
                run_worker,
                options.peers,
                "spacy_peer.py",
                large_workload_path,
                options.exports / "spacy",
                spacy_data_path,
            ),
        }
        if options.cpp:
            export_model(BUNDLED_MODEL, paddle_export := Path(directory, "paddle"))
            command: list[str | Path] = [DEPLOY_DIRECTORY / "cpp/run.sh", paddle_export]
            benchmarks["Bundled model in C++, with start-up"] = partial(measure_process, command, texts)
        results = measure_medians(benchmarks, options.rounds)
    print("| Tagger | Reviews/s | Bundled / this | One review, ms |\n|---|--:|--:|--:|")
    for name, measurements in results.items():
        ratio = results[BUNDLED_NAME]["speed"] / measurements["speed"]
        latency_cell = format_cell(measurements, "latency", 1000, 1)
        print(f"| {name} | {measurements['speed']:,.0f} | {ratio:.1f} | {latency_cell} |")
    for name in ("food-reviews", "food-posts"):
        print(f"spaCy's test F1 on {name}: {format_cell(results[SPACY_NAME], name, 100, 2)}")


if __name__ == "__main__":
    main()
