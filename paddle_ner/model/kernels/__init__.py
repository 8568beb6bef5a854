"""The operators that the network is written in: Paddle's stock ones, and faster ones for CPUs."""

from paddle_ner.model.kernels import onednn
from paddle_ner.model.kernels.cpu import CpuKernels
from paddle_ner.model.kernels.stock import Kernels

__all__ = ["CpuKernels", "Kernels", "create_kernels"]


def create_kernels(device: str) -> Kernels:
    """Return the fastest kernels for `device`, for use by one network."""
    return CpuKernels() if device == "cpu" and onednn.is_available() else Kernels()
