"""The depth of an encoder's parameters, and freezing by depth. The embeddings have depth 0."""

from paddle_ner.errors import UserError
from paddle_ner.model.network import Network


def get_layer_depth(parameter_name: str) -> int:
    """Return the depth of an encoder parameter: 4 for `encoder.layers.3.linear1.weight`."""
    index = parameter_name.split(".")[2]
    return int(index) + 1 if index.isdecimal() else 0


def freeze_layers(network: Network, layer_count: int) -> None:
    """Exclude the encoder's first `layer_count` layers from training, and its embeddings unless that is 0."""
    if layer_count > (total := len(network.encoder.layers)):
        raise UserError(f"train.frozen_layers is {layer_count}, but the encoder has only {total} layers.")
    for name, parameter in network.encoder.named_parameters("encoder") if layer_count else ():
        parameter.stop_gradient = get_layer_depth(name) <= layer_count
