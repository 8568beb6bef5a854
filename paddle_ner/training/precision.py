"""Mixed precision. Weights, gradients and the optimizer's state are always float32."""

from contextlib import AbstractContextManager
from typing import Any

import paddle

from paddle_ner.config.schema import Precision
from paddle_ner.errors import UserError
from paddle_ner.model.kernels.onednn import has_bfloat16

_GROWTH_INTERVAL = 1000


class MixedPrecision:
    """The device, its compute dtype and the dynamic loss scale."""

    def __init__(self, requested: Precision, device: str) -> None:
        self.device = device
        if device == "cpu":
            available = ["bfloat16"] if has_bfloat16() else []
        else:
            available = ["bfloat16", "float16"] if paddle.amp.is_bfloat16_supported(device) else ["float16"]
        available.append("float32")
        self.dtype = available[0] if requested == "auto" else requested
        if self.dtype not in available:
            raise UserError(
                f"train.precision is {requested}, but this {device} has only {' and '.join(available)}."
            )
        # Small gradients underflow in float16, so its loss is scaled up until they would overflow.
        self.loss_scale = 2.0**15 if self.dtype == "float16" else 1.0

    def autocast(self) -> AbstractContextManager[Any]:
        """Return Paddle's autocast context on a GPU. On the CPU it is disabled, as the kernels convert."""
        enable = self.device != "cpu" and self.dtype != "float32"
        return paddle.amp.auto_cast(
            enable, custom_black_list=["rnn"], dtype=self.dtype if enable else "float16"
        )

    def reduce_loss_scale(self) -> bool:
        """Halve the scale after an overflow. Return False if it is already 1, and so not the cause."""
        if self.loss_scale <= 1:
            return False
        self.loss_scale /= 2
        return True

    def grow_loss_scale(self, completed_steps: int) -> None:
        """Double float16's scale at regular intervals."""
        if self.dtype == "float16" and completed_steps % _GROWTH_INTERVAL == 0:
            self.loss_scale *= 2
