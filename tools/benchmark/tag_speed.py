"""Compare the tagging speed, from text to entities, of each export, each interface and the peers.

Every benchmark tags the same real reviews in its own process. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from workload import (
    CLI_COMMAND,
    DEPLOY_DIRECTORY,
    Measurements,
    add_export_arguments,
    add_peers_argument,
    add_rounds_argument,
    ensure_exports,
    format_cell,
    measure_medians,
    run_worker,
    sample_examples,
)

from paddle_ner.runtime.model_spec import ONNX_FILE


def quantize_with_defaults(export_directory: Path, output_path: Path) -> Path:
    """Write `output_path` with ONNX Runtime's default `quantize_dynamic`, unless it exists, and return it."""
    from onnxruntime.quantization import quant_pre_process, quantize_dynamic

    if not output_path.exists():
        quant_pre_process(export_directory / ONNX_FILE, output_path, skip_symbolic_shape=True)
        quantize_dynamic(output_path, output_path)
    return output_path


def measure_process(command: list[str | Path], texts: list[str]) -> Measurements:
    """Measure a command that reads text lines and writes JSON lines, including its start-up time."""
    start_time = time.perf_counter()
    output = subprocess.check_output(command, input="".join(f"{text}\n" for text in texts).encode())
    if output.count(b"\n") != len(texts):
        raise RuntimeError(f"{command} did not print one line for each of the {len(texts)} texts.")
    return {"speed": len(texts) / (time.perf_counter() - start_time)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_export_arguments(parser)
    add_peers_argument(parser)
    parser.add_argument("--cpp", action="store_true", help="also measure the C++ client, which must be built")
    parser.add_argument("--reviews", type=int, default=600)
    add_rounds_argument(parser, default=1)
    options = parser.parse_args()
    export_directories = ensure_exports(options, "int8", "onnx", "paddle")
    default_int8_path = quantize_with_defaults(
        export_directories["onnx"], options.exports / "plain-int8.onnx"
    )
    texts = [example.text for example in sample_examples(options.reviews)]
    with tempfile.TemporaryDirectory() as directory:
        workload_path = Path(directory, "workload.json")
        workload_path.write_text(json.dumps(texts))
        bind_our_worker = partial(partial, run_worker, sys.executable, "tag_ours.py", workload_path)
        bind_pytorch_worker = partial(partial, run_worker, options.peers, "tag_pytorch.py", workload_path)
        predict_command: list[str | Path] = [*CLI_COMMAND, "predict", "-m", export_directories["int8"]]
        benchmarks = {
            "Python, int8 export": bind_our_worker(export_directories["int8"]),
            "Python, ONNX export": bind_our_worker(export_directories["onnx"]),
            "Python, Paddle export": bind_our_worker(export_directories["paddle"]),
            "Python, trained model directory": bind_our_worker(options.model),
            "Command line, int8 export, with start-up": partial(measure_process, predict_command, texts),
            "Peer: ONNX Runtime, plain dynamic int8": bind_our_worker(
                export_directories["onnx"], default_int8_path
            ),
            "Peer: PyTorch, sorted, float32": bind_pytorch_worker("float32"),
            "Peer: PyTorch, sorted, bfloat16": bind_pytorch_worker("bfloat16"),
        }
        if options.cpp:
            command: list[str | Path] = [DEPLOY_DIRECTORY / "cpp/run.sh", export_directories["paddle"]]
            benchmarks["C++, Paddle export, with start-up"] = partial(measure_process, command, texts)
        results = measure_medians(benchmarks, options.rounds)
    int8_speed = results["Python, int8 export"]["speed"]
    print("| Tagger | Reviews/s | int8 / this | One review, ms | Dev F1 |\n|---|--:|--:|--:|--:|")
    for name, measurements in results.items():
        speed = measurements["speed"]
        latency, f1 = format_cell(measurements, "latency", 1000), format_cell(measurements, "f1", 100, 2)
        print(f"| {name} | {speed:.0f} | {int8_speed / speed:.2f} | {latency} | {f1} |")


if __name__ == "__main__":
    main()
