"""An exponential moving average of the trained parameters."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import paddle
from paddle import Tensor


class WeightAverage:
    """With a `decay` of 0 it stores nothing, and every method does nothing."""

    def __init__(self, parameters: Mapping[str, Tensor], decay: float) -> None:
        self._parameters = parameters
        self._decay = decay
        self._averages = {name: parameter.detach().clone() for name, parameter in parameters.items() if decay}

    @paddle.no_grad()
    def update(self, step: int) -> None:
        """Move the averages towards the parameters after optimizer step `step`, counted from 0."""
        decay = min(self._decay, (1 + step) / (10 + step))  # low at first, to forget the untrained weights
        for name, average in self._averages.items():
            average.subtract_(self._parameters[name]).scale_(decay).add_(self._parameters[name])

    @contextmanager
    def apply(self) -> Iterator[None]:
        """Within the block, the parameters have their averaged values."""
        self._swap_values()
        try:
            yield
        finally:
            self._swap_values()

    def state_dict(self) -> dict[str, Tensor]:
        return {f"average/{name}": average for name, average in self._averages.items()}

    @paddle.no_grad()
    def _swap_values(self) -> None:
        for name, average in self._averages.items():
            current = self._parameters[name].detach().clone()
            self._parameters[name].set_value(average)
            average.set_value(current)
