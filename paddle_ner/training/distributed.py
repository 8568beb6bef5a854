"""Collective operations for data-parallel training under `python -m paddle.distributed.launch`."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import paddle
import paddle.distributed as dist
from paddle import Tensor

_LOSS_NAMES = ("loss", "rdrop_kl", "adversarial_loss")


@dataclass(frozen=True)
class ProcessGroup:
    """By default a single process, for which every collective operation does nothing."""

    rank: int = 0
    world_size: int = 1

    @classmethod
    def join(cls, device: str) -> Self:
        """Return this process's group, initializing it if the launcher started several processes."""
        if int(os.environ.get("PADDLE_TRAINERS_NUM", 1)) == 1:
            return cls()
        if not dist.is_initialized():
            os.environ["PADDLE_DISTRI_BACKEND"] = "gloo" if device == "cpu" else "nccl"
            dist.init_parallel_env()
        return cls(dist.get_rank(), dist.get_world_size())

    def broadcast_object(self, value: Any = None) -> Any:
        """Return rank 0's `value` on every rank. It is sent as JSON, where Paddle's own call uses pickle."""
        if self.world_size == 1:
            return value
        data = np.frombuffer(json.dumps(value).encode(), np.uint8).astype(np.int32)
        size = paddle.to_tensor([len(data)])
        dist.broadcast(size, 0)
        message = paddle.to_tensor(np.resize(data, int(size)))
        dist.broadcast(message, 0)
        return json.loads(message.numpy().astype(np.uint8).tobytes())

    @paddle.no_grad()
    def broadcast_tensors(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite `tensors` with rank 0's values."""
        for tensor in tensors if self.world_size > 1 else ():
            copy = paddle.to_tensor(tensor.numpy())  # on a GPU, AdamW keeps some of its state on the host
            dist.broadcast(copy, 0)
            tensor.set_value(copy.numpy())

    @paddle.no_grad()
    def all_reduce_gradients(
        self, parameters: Sequence[Tensor], losses: dict[str, float]
    ) -> dict[str, float]:
        """Sum the gradients and `losses` over all ranks in one operation, and return the summed losses."""
        if self.world_size == 1:
            return losses
        # An epoch's last step can leave a rank without a batch, and so without gradients.
        gradients = [
            paddle.zeros([int(parameter.size)]) if parameter.grad is None else parameter.grad.reshape([-1])
            for parameter in parameters
        ]
        loss_values = paddle.to_tensor([losses.get(name, 0.0) for name in _LOSS_NAMES], "float32")
        buffer = paddle.concat([*gradients, loss_values])
        dist.all_reduce(buffer)
        *sums, loss_sums = buffer.split([*(int(gradient.size) for gradient in gradients), len(_LOSS_NAMES)])
        for parameter, gradient in zip(parameters, sums, strict=True):
            parameter.grad = gradient.reshape(parameter.shape)
        pairs = zip(_LOSS_NAMES, loss_sums.tolist(), strict=True)
        return {name: total for name, total in pairs if total or name in ("loss", *losses)}
