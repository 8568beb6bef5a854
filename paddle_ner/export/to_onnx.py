"""A saved Paddle graph as ONNX."""

import subprocess
import sys
from pathlib import Path

import onnx
from onnx import helper

from paddle_ner.errors import UserError
from paddle_ner.runtime.model_spec import GRAPH_FILE, PARAMETERS_FILE

_SEQUENCE_LENGTHS_INDEX = 4  # among the inputs of ONNX's LSTM


def convert_to_onnx(graph_directory: Path, target: Path) -> None:
    """Run paddle2onnx in a subprocess, because it aborts on what it cannot convert."""
    options = {
        "model_dir": graph_directory,
        "model_filename": GRAPH_FILE,
        "params_filename": PARAMETERS_FILE,
        "save_file": target,
        "opset_version": 17,
        "optimize_tool": None,  # its default optimizer runs pip
    }
    command = [sys.executable, "-c", "from paddle2onnx.command import main; main()"]
    command += [f"--{name}={value}" for name, value in options.items()]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if process.returncode or not target.exists():
        raise UserError(
            f"paddle2onnx could not convert the model: {(process.stdout + process.stderr)[-1000:]}"
        )
    model = onnx.load(target)
    restore_lstm_lengths(model.graph)
    onnx.save(model, target)


def restore_lstm_lengths(graph: onnx.GraphProto) -> None:
    """Reconnect the lengths, which paddle2onnx drops. The backward direction would read the padding first."""
    lstms = [node for node in graph.node if node.op_type == "LSTM"]
    if lstms:
        graph.node.insert(0, helper.make_node("Cast", ["lengths"], ["lengths32"], to=onnx.TensorProto.INT32))
    for node in lstms:
        node.input[_SEQUENCE_LENGTHS_INDEX] = "lengths32"
