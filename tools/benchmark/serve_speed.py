"""Compare the servers, under 32 clients that send one review per request, with the Python API on one list.

The clients run on the same cores as the server. Run it on an idle machine.
"""

import argparse
import json
import socket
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
    add_rounds_argument,
    format_cell,
    generate_review_texts,
    measure_medians,
    run_worker,
)

from paddle_ner.runtime.loading import BUNDLED_EXPORT

SERVING_DIRECTORY = DEPLOY_DIRECTORY / "paddle_serving"


def measure_server(
    server_command: list[str | Path], python: str | Path, protocol: str, workload_path: Path
) -> Measurements:
    """Start a server on a free loopback port, and return the measurements of serve_clients.py."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with subprocess.Popen([*server_command, "--port", str(address[1])], stdout=sys.stderr) as process:
        try:
            while process.poll() is None:
                with socket.socket() as connection:
                    if connection.connect_ex(address) == 0:
                        break
                time.sleep(0.2)
            time.sleep(1)  # Paddle Serving opens the port once as a probe before it starts listening
            return run_worker(python, "serve_clients.py", workload_path, f"127.0.0.1:{address[1]}", protocol)
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default=BUNDLED_EXPORT, help="an export (default: the bundled one)")
    parser.add_argument("--reviews", type=int, default=10_000)
    add_rounds_argument(parser, default=3)
    options = parser.parse_args()
    model = options.model
    with tempfile.TemporaryDirectory() as directory:
        workload_path = Path(directory, "workload.json")
        workload_path.write_text(json.dumps(generate_review_texts(options.reviews)))
        http_command = [*CLI_COMMAND, "serve", "-m", model]
        benchmarks = {
            "Python API, one list": partial(run_worker, sys.executable, "tag_ours.py", workload_path, model),
            "HTTP": partial(measure_server, http_command, sys.executable, "http", workload_path),
        }
        if (python := SERVING_DIRECTORY / ".venv/bin/python").exists():
            grpc_command: list[str | Path] = [SERVING_DIRECTORY / "start.sh", "-m", model]
            benchmarks["Paddle Serving, gRPC"] = partial(
                measure_server, grpc_command, python, "grpc", workload_path
            )
        results = measure_medians(benchmarks, options.rounds)
    api_speed = results["Python API, one list"]["speed"]
    print("| Interface | Reviews/s | Relative to the API | p50, ms | p99, ms |\n|---|--:|--:|--:|--:|")
    for name, measurements in results.items():
        speed = measurements["speed"]
        latencies = " | ".join(format_cell(measurements, key, 1000) for key in ("p50", "p99"))
        print(f"| {name} | {speed:.0f} | {speed / api_speed:.0%} | {latencies} |")


if __name__ == "__main__":
    main()
