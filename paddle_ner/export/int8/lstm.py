"""The BiLSTM in int8, with results that do not depend on the rest of the batch.

ONNX Runtime's only int8 LSTM takes its scales from the extremes of each batch's inputs and states.
So the extremes are pinned, by two more inputs and two more hidden units that nothing else reads:

- The inputs are clipped to a fixed range, and the extra two hold its bounds.
- After t steps no state can exceed tanh(t). The extra units have saturated gates, and so reach it.
"""

import numpy as np
from onnx import NodeProto

from paddle_ner.export.int8.graph import RUNTIME_DOMAIN, OnnxGraph, ValueRange

_SATURATING_BIAS = 30.0
_CELL_GATE = 3  # ONNX's order is input, output, forget, cell


def quantize_lstm(graph: OnnxGraph, lstm: NodeProto, input_range: ValueRange) -> None:
    """Replace `lstm` with a DynamicQuantizeLSTM whose scales are constant."""
    x, input_weight, state_weight, bias, lengths = lstm.input[:5]
    result = lstm.output[0]
    hidden_size = graph.get_constant_value(state_weight).shape[2]

    def add_padded_weight(name: str) -> tuple[str, str]:
        by_gate = graph.get_constant_value(name).reshape(2, 4, hidden_size, -1)
        rows = np.pad(by_gate, [(0, 0), (0, 0), (0, 2), (0, 2)]).reshape(2, 4 * (hidden_size + 2), -1)
        return graph.add_int8_weight(name, rows.transpose(0, 2, 1))

    (w, w_scale), (r, r_scale) = add_padded_weight(input_weight), add_padded_weight(state_weight)
    zero_point = graph.ensure_constant(f"{result}.zero", np.zeros((2, 4 * (hidden_size + 2)), np.int8))
    biases = np.pad(graph.get_constant_value(bias).reshape(2, 8, hidden_size), [(0, 0), (0, 0), (0, 2)])
    biases[:, :4, hidden_size:] = _SATURATING_BIAS
    biases[:, _CELL_GATE, -1] = -_SATURATING_BIAS
    bias = graph.ensure_constant(f"{bias}.widened", biases.reshape(2, -1))

    bounds = [
        graph.ensure_constant(f"{x}.{name}", np.float32(bound))
        for name, bound in input_range._asdict().items()
    ]
    x = graph.ensure_node(f"{x}.clipped", "Clip", x, *bounds)
    for bound in bounds:
        x = graph.ensure_node(
            f"{bound}.added", "Pad", x, graph.ensure_constant("one_more", np.array([0, 0, 0, 0, 0, 1])), bound
        )
    graph.remove_node(lstm)
    states = graph.ensure_node(
        f"{result}.widened",
        "DynamicQuantizeLSTM",
        *(x, w, r, bias, lengths, "", "", "", w_scale, zero_point, r_scale, zero_point),
        domain=RUNTIME_DOMAIN,
        direction="bidirectional",
        hidden_size=hidden_size + 2,
    )
    slice_inputs = {"from": 0, "to": hidden_size, "axis": 3}
    graph.ensure_node(
        result,
        "Slice",
        states,
        *(graph.ensure_constant(f"{result}.{key}", np.array([value])) for key, value in slice_inputs.items()),
    )
