"""The network in PyTorch, and its export to the two ONNX files that `encoders` runs."""

import io
import warnings
from typing import Any, cast

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from vvad.networks.motion import CHANNELS, SIDE

DILATIONS = (1, 2, 4, 8, 12)
CONTEXT = sum(DILATIONS)
"""Steps on either side that a step's score looks at."""

_WIDTHS_AND_STRIDES = ((16, 2), (24, 1), (32, 2), (48, 2))
_VALUES = 48


def frames_network() -> nn.Sequential:
    """Build the network that maps (steps, channels, side, side) to (steps, values, 1, 1).

    The last layer knows where the mouth is.
    """
    layers: list[nn.Module] = []
    before, side = CHANNELS, SIDE // 2
    for width, stride in _WIDTHS_AND_STRIDES:
        layers += [
            nn.Conv2d(before, width, 3, stride, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        ]
        before, side = width, side // stride
    return nn.Sequential(*layers, nn.Conv2d(before, _VALUES, side))


class TimeNetwork(nn.Module):
    """The dilated convolutions that read each step in its context."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(_VALUES, _VALUES, (1, 3), padding=(0, step), dilation=(1, step), bias=False),
                nn.BatchNorm2d(_VALUES),
                nn.ReLU(),
                nn.Dropout(0.1),
            )
            for step in DILATIONS
        )
        self.head = nn.Conv2d(_VALUES, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        """Map (clips, values, 1, steps) to the same with a logit first. The outer CONTEXT steps are void."""
        for block in self.blocks:
            x = x + block(x)
        return torch.cat([self.head(x), x], dim=1)


class Network(nn.Module):
    """A whole encoder, as it is trained: `frames` encodes each step, and `time` reads along them."""

    def __init__(self) -> None:
        super().__init__()
        self.frames, self.time = frames_network(), TimeNetwork()

    def forward(self, pictures: Tensor) -> Tensor:
        """Map (clips, steps, channels, side, side) to logits, with ends mirrored as in `Encoders.read_in_context`."""
        clips, steps = pictures.shape[:2]
        quick = self.training and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        with torch.autocast("cpu", torch.bfloat16, enabled=quick):
            codes = self.frames(pictures.flatten(0, 1).contiguous(memory_format=torch.channels_last))
        mirrored = codes.float().view(clips, steps, -1)[
            :, np.pad(np.arange(steps), CONTEXT, mode="symmetric")
        ]
        return self.time(mirrored.transpose(1, 2)[:, :, None])[:, 0, 0, CONTEXT:-CONTEXT]

    @torch.no_grad()
    def calibrate(self, slope: float, shift: float) -> None:
        """Scale the last layer in place, so that each logit becomes `slope` times itself, plus `shift`."""
        assert self.time.head.bias is not None
        self.time.head.weight.mul_(slope)
        self.time.head.bias.mul_(slope).add_(shift)

    def to_onnx(self) -> dict[str, bytes]:
        """Return the ONNX files of the parts "frames" and "time", and leave the network in evaluation mode."""
        self.eval()
        return {
            "frames": half_precision_onnx(self.frames, torch.zeros(2, CHANNELS, SIDE // 2, SIDE // 2), 0),
            "time": half_precision_onnx(self.time, torch.zeros(1, _VALUES, 1, 4 * CONTEXT), 3),
        }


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
