"""Compare the file-to-file speed of the CLI with the Python API. Run it on an idle machine."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from workload import (
    CLI_COMMAND,
    Measurements,
    add_rounds_argument,
    format_cell,
    generate_review_texts,
    measure_medians,
    run_worker,
)

from paddle_ner.runtime.loading import BUNDLED_EXPORT
from paddle_ner.tables.spreadsheets import CsvWriter

API_NAME = "Python API, one list"


def write_reviews(path: Path, texts: list[str]) -> None:
    """Write a CSV file of `texts` with synthetic order numbers, dates and stores."""
    rng = random.Random(0)
    with closing(CsvWriter(path, ["订单号", "日期", "店铺", "评论"])) as writer:
        for index, text in enumerate(texts):
            day = date(2024, 1, 1) + timedelta(days=rng.randrange(180))
            writer.write([[f"{index:018}", day, f"店{int(200 * rng.random() ** 3)}", text]])


def measure_command(text_count: int, *arguments: str | Path) -> Measurements:
    """Run a CLI command that processes `text_count` texts, and return its speed and peak memory."""
    # A minimal intermediate process spawns the command, because a child inherits its parent's ru_maxrss.
    script = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, sys.argv[1:]), 0)[1:][1][2])"
    )
    start_time = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-S", "-c", script, *CLI_COMMAND, *arguments],
        capture_output=True,
        check=True,
    )
    seconds = time.perf_counter() - start_time
    if b"error" in process.stderr.lower():
        raise RuntimeError(process.stderr.decode())
    return {
        "speed": text_count / seconds,
        "seconds": seconds,
        "peak_gb": int(process.stdout.split()[-1]) * 1024 / 1e9,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=100_000)
    add_rounds_argument(parser, default=3)
    parser.add_argument("--tables", action="store_true", help="also measure CSV, Parquet and XLSX output")
    options = parser.parse_args()
    texts = generate_review_texts(options.reviews)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        (directory / "api.json").write_text(json.dumps(texts[:100_000]))
        write_reviews(directory / "in.csv", texts)
        bind_command = partial(partial, measure_command, len(texts))
        benchmarks = {
            API_NAME: partial(
                run_worker, sys.executable, "tag_ours.py", directory / "api.json", BUNDLED_EXPORT
            ),
            "`predict TEXT`": partial(measure_command, 1, "predict", "京东买的苹果好大一股农药味"),
            "`report`, from CSV": bind_command(
                "report", "-i", directory / "in.csv", "--out", directory / "report"
            ),
        }
        for suffix in ("jsonl", "csv", "parquet", "xlsx")[: None if options.tables else 1]:
            output_path = directory / f"out.{suffix}"
            benchmarks[f"`predict`, CSV to {suffix.upper()}"] = bind_command(
                "predict", "-i", directory / "in.csv", "--out", output_path
            )
        results = measure_medians(benchmarks, options.rounds)
        page_bytes = (directory / "report" / "report.html").stat().st_size
    print(
        "| Interface | Seconds | Reviews/s | Relative to the API | Peak memory, GB |\n|---|--:|--:|--:|--:|"
    )
    for name, measurements in results.items():
        speed = measurements["speed"]
        cells = [
            name,
            format_cell(measurements, "seconds", 1, 2),
            f"{speed:,.0f}",
            f"{speed / results[API_NAME]['speed']:.0%}",
            format_cell(measurements, "peak_gb", 1, 2),
        ]
        print(f"| {' | '.join(cells)} |")
    print(f"report.html has {page_bytes / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
