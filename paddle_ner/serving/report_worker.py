"""The report subprocess. It reads pickled `ReportOptions` from standard input, and generates the report.

A UserError is written as JSON to the path in the first argument. Any other failure gives a non-zero status.
"""

import json
import pickle
import signal
import sys
from pathlib import Path

from paddle_ner.errors import UserError
from paddle_ner.process import raise_gc_threshold


def run_report_worker(error_path: Path) -> None:
    # A service manager signals every process of the service, and a Windows console sends Ctrl-C to all of
    # its processes. The report must survive both for a graceful shutdown. The server uses SIGKILL instead.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)
    from paddle_ner.risk.run import generate_report  # slow, so it follows the signal handlers

    raise_gc_threshold()
    try:
        generate_report(pickle.load(sys.stdin.buffer))
    except UserError as error:
        fields = {"message": str(error), "code": error.code, "values": error.values}
        error_path.write_text(json.dumps(fields, default=str), encoding="ascii")


if __name__ == "__main__":
    run_report_worker(Path(sys.argv[1]))
