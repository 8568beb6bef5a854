"""Compatibility of Paddle Serving 0.9 with Python 3.12 and current protobuf."""

import os
import sys
from pathlib import Path
from types import ModuleType


def initialize_serving() -> None:
    """Configure the process. Call this before importing `paddle_serving_server` or protobuf."""
    state_directory = Path(os.environ.setdefault("SERVING_LOG_PATH", str(Path(__file__).parent / "state")))
    os.environ.setdefault("SERVING_HOME", str(state_directory))
    state_directory.mkdir(parents=True, exist_ok=True)

    # Serving's generated messages are too old for protobuf's C implementation.
    os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"

    # The client package has no wheel for Python 3.12. The pipeline imports `Client`, for brpc backends.
    client_module = ModuleType("paddle_serving_client")
    vars(client_module)["Client"] = None
    sys.modules[client_module.__name__] = client_module
