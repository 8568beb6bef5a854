"""A real local Ray, in its own network namespace."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from paddle_ner import UserError
from paddle_ner.bulk.cluster import ClusterOptions, plan_outputs
from paddle_ner.cli import main
from tests.helpers import get_isolation_command
from tests.test_bulk import REVIEWS
from tests.test_tables import format_csv, write_file


def kill_worker(journal, process):
    """Kill the process that has the journal open, once it has written to it."""
    while not (journal.exists() and journal.read_bytes().count(b"\n") > 1):
        assert process.poll() is None
        time.sleep(0.01)
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if str(journal) in [file.path for file in child.open_files()]:
                child.kill()
                return
    pytest.fail("the file was finished before its worker could be killed")


def test_ray_output_matches_single_process_after_worker_is_killed(tmp_path):
    pytest.importorskip("ray")
    (tmp_path / "more").mkdir()
    large = write_file(tmp_path, format_csv([["id", "评论"], *enumerate(REVIEWS * 40)]), "a.csv")
    small = write_file(tmp_path / "more", "\n".join(REVIEWS), "a.txt", "gb18030")
    ambiguous = write_file(tmp_path, "x,y\n1,2\n", "unclear.csv")
    command = [
        *get_isolation_command(),
        sys.executable,
        "-m",
        "paddle_ner",
        "cluster",
        large,
        small,
        ambiguous,
        "--out",
        tmp_path / "out",
    ]
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stderr=log) as process,
    ):
        kill_worker(tmp_path / "out" / ".a.jsonl.journal", process)
        assert process.wait(300) == 2
    assert "--text-column" in (tmp_path / "log").read_text()
    assert f"1 of 3 files were not tagged: {ambiguous}" in (tmp_path / "log").read_text()
    for source, name in ((large, "a.jsonl"), (small, "more/a.jsonl")):
        main(["predict", "-i", str(source), "--out", str(tmp_path / "expected.jsonl")])
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "expected.jsonl").read_bytes()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.jsonl", "more"]


def test_rejects_colliding_outputs(tmp_path):
    files = [write_file(tmp_path, "", name) for name in ("a.csv", "a.txt")]
    with pytest.raises(UserError, match="of another input"):
        plan_outputs(files, tmp_path / "out", ".jsonl", ClusterOptions())
    with pytest.raises(UserError, match="is an input"):
        plan_outputs(files[:1], tmp_path, ".csv", ClusterOptions())
