"""Choosing between the CPU and a GPU."""

import os
import re

import paddle

from paddle_ner.errors import UserError

_SELECTED_GPUS = "FLAGS_selected_gpus"  # how the distributed launcher gives each process its GPU


def resolve_device(name: str) -> str:
    """Return Paddle's name for `auto`, `cpu`, `gpu` or `gpu:N`."""
    gpu_count = paddle.device.cuda.device_count() if paddle.is_compiled_with_cuda() else 0
    if name == "cpu" or (name == "auto" and not gpu_count):
        return "cpu"
    match = re.fullmatch(r"auto|gpu(?::(\d+))?", name)
    if not match:
        raise UserError(f"Unknown device {name!r}. Use auto, cpu, gpu or gpu:N.")
    index = int(match[1] or os.environ.get(_SELECTED_GPUS, "0").partition(",")[0])
    if index >= gpu_count:
        raise UserError(
            f"Device {name} was requested, but Paddle detects {gpu_count} GPUs. "
            "A GPU needs paddlepaddle-gpu 3.x: see requirements-gpu.txt."
        )
    return f"gpu:{index}"
