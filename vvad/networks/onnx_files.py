"""Writing a PyTorch module as an ONNX file, and reading the weights of such a file back into one."""

import io
import warnings
from itertools import pairwise
from typing import Any, cast

import numpy as np
import onnx
import torch
from torch import Tensor, nn


def half_precision_onnx(module: nn.Module, example: Tensor, steps_axis: int) -> bytes:
    """Return an ONNX file whose weights are stored in half precision, and cast back when they are loaded."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        axes = {name: {steps_axis: "steps"} for name in ("input", "output")}
        torch.onnx.export(
            module,
            (example,),
            cast(Any, buffer),
            input_names=["input"],
            output_names=["output"],
            dynamic_axes=axes,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for weights in model.graph.initializer:
        name, values = weights.name, onnx.numpy_helper.to_array(weights)
        weights.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
        model.graph.node.insert(
            0, onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
        )
    return model.SerializeToString()


def convolutions_in(file: bytes) -> list[tuple[Tensor, Tensor]]:
    """Return the weights and the bias of each convolution in a file of `half_precision_onnx`, in order."""
    graph = onnx.load_from_string(file).graph
    stored = {
        array.name: torch.tensor(onnx.numpy_helper.to_array(array)).float() for array in graph.initializer
    }
    for node in graph.node:
        if node.op_type in {"Cast", "Identity"} and node.input[0] in stored:  # Equal arrays are stored once.
            stored[node.output[0]] = stored[node.input[0]]
    return [(stored[node.input[1]], stored[node.input[2]]) for node in graph.node if node.op_type == "Conv"]


@torch.no_grad()
def load_onnx(module: nn.Module, file: bytes) -> None:
    """Give the module the file's weights. The file has each batch norm folded into the convolution before it.

    So the module's own become plain biases, and must be kept in evaluation mode.
    """
    layers: list[Any] = [m for m in module.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    convolutions = [pair for pair in pairwise([*layers, module]) if isinstance(pair[0], nn.Conv2d)]
    for (layer, after), (weights, bias) in zip(convolutions, convolutions_in(file), strict=True):
        layer.weight.copy_(weights)
        (after if layer.bias is None else layer).bias.copy_(bias)
