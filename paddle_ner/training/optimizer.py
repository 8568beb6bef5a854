"""AdamW with separate learning rates for encoder, head and CRF, a linear schedule and gradient clipping."""

import math

import paddle
from paddle import Tensor

from paddle_ner.config.schema import TrainConfig
from paddle_ner.model.network import Network
from paddle_ner.training.freezing import get_layer_depth


def get_schedule_factor(step: int, warmup_steps: int, total_steps: int) -> float:
    """Return the fraction of the peak learning rate at `step`, from 0: linear warm-up, then linear decay."""
    warmup_steps = min(warmup_steps, total_steps // 2)  # a short run would otherwise end during warm-up
    if step < warmup_steps:
        return (step + 1) / warmup_steps
    return (total_steps - step) / (total_steps - warmup_steps)


class Optimizer:
    """Updates the parameters that are not frozen."""

    def __init__(self, network: Network, config: TrainConfig, total_steps: int) -> None:
        self._config = config
        self._total_steps = total_steps
        self.parameters: dict[str, Tensor] = {
            name: parameter for name, parameter in network.named_parameters() if not parameter.stop_gradient
        }
        self._peak_learning_rates = {
            "encoder": config.encoder_lr,
            "head": config.head_lr,
            "crf": config.crf_lr,
        }
        groups: dict[tuple[float, bool], list[Tensor]] = {}
        for name, parameter in self.parameters.items():
            component = {"encoder": "encoder", "decoder": "crf", "link_bias": "crf"}.get(
                name.partition(".")[0], "head"
            )
            learning_rate = self._peak_learning_rates[component]
            if component == "encoder":
                learning_rate *= config.layer_decay ** (len(network.encoder.layers) - get_layer_depth(name))
            has_decay = parameter.ndim > 1 and component != "crf"  # not biases, norms or transitions
            groups.setdefault((learning_rate, has_decay), []).append(parameter)
        self._adamw = paddle.optimizer.AdamW(
            learning_rate=1.0,
            parameters=[
                {
                    "params": group,
                    "learning_rate": learning_rate,
                    "weight_decay": config.weight_decay * has_decay,
                }
                for (learning_rate, has_decay), group in groups.items()
            ],
        )
        self._adamw.helper = paddle.base.layer_helper.LayerHelper("AdamW")
        # Created now instead of on the first step, so that a checkpoint can be loaded into them.
        block = paddle.base.framework.default_main_program().global_block()
        self._adamw._create_accumulators(block, list(self.parameters.values()))

    def get_learning_rates(self, step: int) -> dict[str, float]:
        """Return the learning rates of `encoder`, `head` and `crf` at `step`, counted from 0."""
        factor = get_schedule_factor(step, self._config.warmup_steps, self._total_steps)
        return {component: peak * factor for component, peak in self._peak_learning_rates.items()}

    @paddle.no_grad()
    def step(self, step: int, loss_scale: float = 1.0) -> float:
        """Apply and clear the gradients, and return their norm. If it is not finite, nothing is applied."""
        parameters = self.parameters.values()
        gradients = [parameter.grad.detach() for parameter in parameters if parameter.grad is not None]
        squared_norm = paddle.add_n([paddle._C_ops.squared_l2_norm(gradient) for gradient in gradients])
        norm = math.sqrt(squared_norm.item()) / loss_scale
        if math.isfinite(norm):
            max_norm = self._config.clip_norm or math.inf
            factor = (max_norm / norm if norm > max_norm else 1) / loss_scale
            if factor != 1:
                for gradient in gradients:
                    gradient.scale_(factor)
            self._adamw.set_lr(get_schedule_factor(step, self._config.warmup_steps, self._total_steps))
            self._adamw.step()
        self._adamw.clear_grad(set_to_zero=False)
        return norm

    def state_dict(self) -> dict[str, Tensor]:
        """Return AdamW's accumulators by parameter name. Paddle's own names differ between processes."""
        return {
            f"{accumulator}/{name}": tensors[parameter.name]
            for accumulator, tensors in self._adamw._accumulators.items()
            for name, parameter in self.parameters.items()
        }
