"""Process settings that Paddle's CPU speed depends on. The user's environment variables take precedence."""

import ctypes
import importlib.util
import os
import platform
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from paddle_ner.errors import UserError
from paddle_ner.process import get_thread_count

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's mallopt parameters


@cache
def initialize_paddle() -> None:
    """Tune the process and import Paddle. Call it before importing a module that imports Paddle."""
    if importlib.util.find_spec("paddle") is None:
        raise UserError(
            "Training, exporting and models other than ONNX exports require PaddlePaddle, which is "
            f"installed with paddle_ner on Python 3.12 only. This is Python {platform.python_version()}."
        )
    get_thread_count()  # cached before Paddle's import changes OMP_NUM_THREADS
    cpuinfo = Path("/proc/cpuinfo")
    os.environ.update(get_environment_overrides(cpuinfo.read_text() if cpuinfo.exists() else "", os.environ))
    _configure_allocator()
    # Paddle sets this variable to 1, which child processes would read as the user's setting.
    requested_threads = os.environ.pop("OMP_NUM_THREADS", None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about tools, such as ccache, that only C++ extensions need
        import paddle
    os.environ.pop("OMP_NUM_THREADS", None)
    if requested_threads is not None:
        os.environ["OMP_NUM_THREADS"] = requested_threads
    # PaddleNLP's import emits the first. It and its dependencies emit the second unless they are precompiled.
    warnings.filterwarnings("ignore", "Setuptools is replacing distutils")
    warnings.filterwarnings("ignore", "invalid escape sequence", SyntaxWarning)
    # A strided transpose is copied later by a scalar loop, many times slower than an eager transpose.
    if not paddle.is_compiled_with_cuda():
        paddle.set_flags({"FLAGS_use_stride_kernel": False})
    set_thread_count()


def get_environment_overrides(cpuinfo: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to add to `environment`, given the text of /proc/cpuinfo."""
    overrides = {"GLOG_minloglevel": "2"}  # Paddle's C++ code logs errors only
    # Paddle's MKL takes a slow path on AMD. This forces its AVX2 path, so the processor must have AVX2.
    if {"AuthenticAMD", "avx2"} <= set(cpuinfo.split()):
        overrides["MKL_DEBUG_CPU_TYPE"] = "5"
    return {name: value for name, value in overrides.items() if name not in environment}


def set_thread_count() -> None:
    """Set OpenMP's thread count. It is thread-local, so each thread that runs the network calls this."""
    import paddle

    paddle.base.core.set_num_threads(get_thread_count())


def _configure_allocator() -> None:
    """Keep freed memory. Paddle mallocs every result, and unmapping each one makes page faults dominate."""
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 1 << 28)
        mallopt(_M_TRIM_THRESHOLD, -1)
