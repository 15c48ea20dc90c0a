"""The networks in PyTorch, and their export to the ONNX files that `encoders` runs."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vvad.networks.motion import CHANNELS, SIDE
from vvad.networks.onnx_files import half_precision_onnx, load_onnx
from vvad.networks.spectrum import BANDS, SLICES

DILATIONS = (1, 2, 4, 8, 12)
CONTEXT = sum(DILATIONS)
"""Steps on either side that a step's score looks at."""

_WIDTHS_AND_STRIDES = ((16, 2), (24, 1), (32, 2), (48, 2))
_VALUES = 48
_SOUND_VALUES = 64
_SHARED_VALUES = 32
"""The length of the vectors in which a mouth and a sound are compared."""


def layer(before: int, after: int, size: tuple[int, int], **options: tuple[int, int]) -> list[nn.Module]:
    """Return a convolution with its batch norm and its rectifier."""
    return [
        nn.Conv2d(before, after, size, bias=False, **options),
        nn.BatchNorm2d(after),
        nn.ReLU(inplace=True),
    ]


class AlongTime(nn.Module):
    """Residual, dilated convolutions that read each step of (clips, values, 1, steps) in its context."""

    def __init__(self, values: int, dilations: Sequence[int]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(
                *layer(values, values, (1, 3), padding=(0, step), dilation=(1, step)), nn.Dropout(0.1)
            )
            for step in dilations
        )

    def forward(self, x: Tensor) -> Tensor:
        """Return values of the same shape."""
        for block in self.blocks:
            x = x + block(x)
        return x


def frames_network() -> nn.Sequential:
    """Build the network that maps (steps, channels, side, side) to (steps, values, 1, 1).

    The last layer knows where the mouth is.
    """
    layers: list[nn.Module] = []
    before, side = CHANNELS, SIDE // 2
    for width, stride in _WIDTHS_AND_STRIDES:
        layers += layer(before, width, (3, 3), stride=(stride, stride), padding=(1, 1))
        before, side = width, side // stride
    return nn.Sequential(*layers, nn.Conv2d(before, _VALUES, side))


class TimeNetwork(nn.Module):
    """The part that says, from the steps' codes, whether the face speaks."""

    def __init__(self) -> None:
        super().__init__()
        self.body, self.head = AlongTime(_VALUES, DILATIONS), nn.Conv2d(_VALUES, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        """Map (clips, values, 1, steps) to the same with a logit first. The outer CONTEXT steps are void."""
        x = self.body(x)
        return torch.cat([self.head(x), x], dim=1)


class Network(nn.Module):
    """A whole encoder, as it is trained. `frames` encodes each step, and `time` reads speech along the codes.

    `mouth` turns the same codes, and `sound` the sound, into vectors that agree where the two belong together.
    """

    def __init__(self) -> None:
        super().__init__()
        self.frames, self.time = frames_network(), TimeNetwork()
        self.mouth = nn.Sequential(AlongTime(_VALUES, (1, 2, 1)), nn.Conv2d(_VALUES, _SHARED_VALUES, 1))
        self.sound = nn.Sequential(
            *layer(1, _SOUND_VALUES, (BANDS, SLICES), stride=(1, SLICES)),
            AlongTime(_SOUND_VALUES, (1, 2, 1)),
            nn.Conv2d(_SOUND_VALUES, _SHARED_VALUES, 1),
        )

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Map (clips, steps, channels, side, side) to logits, and to the mouth's vectors, (clips, values, steps).

        The ends are mirrored, as in `Encoders.read_in_context`.
        """
        clips, steps = pictures.shape[:2]
        quick = self.training and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        with torch.autocast("cpu", torch.bfloat16, enabled=quick):
            codes = self.frames(pictures.flatten(0, 1).contiguous(memory_format=torch.channels_last))
        codes = codes.float().view(clips, steps, -1).transpose(1, 2)[:, :, None]
        mirrored = codes[..., np.pad(np.arange(steps), CONTEXT, mode="symmetric")]
        return self.time(mirrored)[:, 0, 0, CONTEXT:-CONTEXT], self.mouth(codes)[:, :, 0]

    def start_from(self, files: Mapping[str, bytes]) -> None:
        """Take over the weights of ONNX files, by part. The batch norms of those parts then stay as they are."""
        for part, file in files.items():
            module = self.get_submodule(part)
            load_onnx(module, file)
            for norm in module.modules():
                if isinstance(norm, nn.BatchNorm2d):
                    norm.eval()

    @torch.no_grad()
    def calibrate(self, slope: float, shift: float) -> None:
        """Scale the last layer in place, so that each logit becomes `slope` times itself, plus `shift`."""
        assert self.time.head.bias is not None
        self.time.head.weight.mul_(slope)
        self.time.head.bias.mul_(slope).add_(shift)

    def to_onnx(self) -> dict[str, bytes]:
        """Return the ONNX file of each part, and leave the network in evaluation mode."""
        self.eval()
        codes = torch.zeros(1, _VALUES, 1, 4 * CONTEXT)
        return {
            "frames": half_precision_onnx(self.frames, torch.zeros(2, CHANNELS, SIDE // 2, SIDE // 2), 0),
            "time": half_precision_onnx(self.time, codes, 3),
            "mouth": half_precision_onnx(self.mouth, codes, 3),
            "sound": half_precision_onnx(self.sound, torch.zeros(1, 1, BANDS, 8 * SLICES), 3),
        }
