"""The network as a static graph, from ids and lengths to emissions, with dynamic batch size and length."""

import warnings
from pathlib import Path
from typing import override

import paddle
from paddle import Tensor, nn
from paddle.static import InputSpec

from paddle_ner.model.kernels import Kernels
from paddle_ner.model.layouts import PackedLayout
from paddle_ner.model.network import Network
from paddle_ner.runtime.model_spec import GRAPH_FILE


class PackingKernels(Kernels):
    """A packed graph is faster on a CPU, but its shapes depend on the lengths of the batch's rows."""

    @override
    def create_layout(self, attention_mask: Tensor) -> PackedLayout:
        return PackedLayout(attention_mask)


class _TracedNetwork(nn.Layer):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return _trace_network(self.network, ids, lengths)


# The network does not branch on a tensor's value, so it is traced without source rewriting.
@paddle.jit.not_to_static
def _trace_network(network: Network, ids: Tensor, lengths: Tensor) -> Tensor:
    return network(ids, lengths)


def get_graph_prefix(directory: Path) -> str:
    """Return the path without a suffix, by which Paddle names a graph and its parameters."""
    return str((directory / GRAPH_FILE).with_suffix(""))


def save_graph(network: Network, directory: Path) -> None:
    """Save `network`, whose kernels must consist of Paddle's own operators."""
    layer = _TracedNetwork(network)
    layer.eval()
    inputs = [InputSpec([None, None], "int64", "ids"), InputSpec([None], "int64", "lengths")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        paddle.jit.save(paddle.jit.to_static(layer, inputs, full_graph=True), get_graph_prefix(directory))
    Path(f"{get_graph_prefix(directory)}.pdiparams.info").unlink(
        missing_ok=True
    )  # a pickle, for training only
