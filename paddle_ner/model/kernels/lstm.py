"""One direction of an LSTM on the CPU.

Only the product with the previous state runs per time step. The input's product and both weight
gradients are each taken once, over all steps, where Paddle's own kernel takes the gradients per step.
"""

from typing import Any

import numpy as np
from paddle import Tensor
from paddle.autograd import PyLayer

from paddle_ner.model.kernels.onednn import convert_dtype, matmul
from paddle_ner.model.kernels.views import as_matrix, as_tensor


class LstmFunction(PyLayer):
    """`inputs` [batch, time, 4 * hidden] is the input's term of the gates, in Paddle's order: i, f, g, o."""

    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        weight: Tensor,
        matrix: np.ndarray,
        attention_mask: np.ndarray,
        reverse: bool,
    ) -> Tensor:
        batch_size, step_count, gate_size = inputs.shape
        order = slice(None, None, -1 if reverse else 1)
        # Time-major, in processing order. State 0 is the zero state before the first step.
        gates = as_matrix(inputs).reshape(batch_size, step_count, 4, -1).transpose(1, 2, 0, 3)[order].copy()
        mask = attention_mask.T[order, :, None].astype(np.float32)
        cells = np.zeros((step_count + 1, batch_size, gate_size // 4), np.float32)
        states = np.zeros_like(cells)
        for step, step_gates in enumerate(gates):
            # The weight goes on the left, where oneDNN does not repack it on every call.
            step_gates += (
                matmul(matrix, convert_dtype(states[step], matrix.dtype).T)
                .reshape(4, -1, batch_size)
                .transpose(0, 2, 1)
            )
            input_gate, forget_gate, candidate, output_gate = step_gates
            _apply_sigmoid(step_gates[:2])
            _apply_sigmoid(output_gate)
            np.tanh(candidate, out=candidate)
            cells[step + 1] = (forget_gate * cells[step] + input_gate * candidate) * mask[step]
            states[step + 1] = output_gate * np.tanh(cells[step + 1])
        ctx.saved = gates, mask, cells, states, matrix, order
        ctx.is_frozen = weight.stop_gradient
        return as_tensor(states[1:][order].transpose(1, 0, 2))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None]:
        gates, mask, cells, states, matrix, order = ctx.saved
        step_count, _, batch_size, hidden_size = gates.shape
        output_gradients = as_matrix(grad).reshape(grad.shape).transpose(1, 0, 2)[order]
        dgates = np.empty((step_count, batch_size, 4, hidden_size), np.float32)
        dstate = dcell = np.zeros((batch_size, hidden_size), np.float32)
        for step in reversed(range(step_count)):
            input_gate, forget_gate, candidate, output_gate = gates[step]
            tanh_cell = np.tanh(cells[step + 1])
            dstate = dstate + output_gradients[step]
            dcell = (dcell + dstate * output_gate * (1 - tanh_cell * tanh_cell)) * mask[step]
            step_gradients = dgates[step]
            step_gradients[:, 0] = dcell * candidate * input_gate * (1 - input_gate)
            step_gradients[:, 1] = dcell * cells[step] * forget_gate * (1 - forget_gate)
            step_gradients[:, 2] = dcell * input_gate * (1 - candidate * candidate)
            step_gradients[:, 3] = dstate * tanh_cell * output_gate * (1 - output_gate)
            dcell = dcell * forget_gate
            dstate = matmul(convert_dtype(step_gradients.reshape(batch_size, -1), matrix.dtype), matrix)
        dinputs = dgates[order].transpose(1, 0, 2, 3).reshape(batch_size, step_count, -1)
        if ctx.is_frozen:
            return as_tensor(dinputs), None
        rows = convert_dtype(dgates.reshape(step_count * batch_size, -1), matrix.dtype)
        return as_tensor(dinputs), as_tensor(
            matmul(rows.T, convert_dtype(states[:-1].reshape(-1, hidden_size), matrix.dtype))
        )


def _apply_sigmoid(x: np.ndarray) -> None:
    """Apply the sigmoid in place, through tanh, which cannot overflow."""
    x *= 0.5
    np.tanh(x, out=x)
    x *= 0.5
    x += 0.5
