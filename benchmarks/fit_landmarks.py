"""Train the bundled landmark network again: `python -m benchmarks.fit_landmarks FACES.npz`.

`benchmarks.label_landmarks` makes that file.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from vvad.faces import landmarks
from vvad.faces.landmarks import CELLS, LOOK_PIXELS, LOOK_REACH, MIRRORED, Points, grid, pose_of, standardised
from vvad.networks.onnx_files import half_precision_onnx
from vvad.video.pictures import Image

_BATCHES, _LOOKS = 8000, 32
_SHRINKINGS = (1, 1, 1.7, 3)
"""Each face is also shown as if it had been filmed this many times smaller."""
_STRAY_SHARE = 0.05
_HEAT_WIDTH = 0.09


def _layer(before: int, after: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class HeatMaps(nn.Module):
    """A small U-Net, whose coarse levels see the whole face and whose fine level places the points."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 16, 2), _layer(16, 32, 2), _layer(32, 32))
        self.middle = nn.Sequential(_layer(32, 48, 2), _layer(48, 48))
        self.coarse = nn.Sequential(_layer(48, 64, 2), _layer(64, 64), _layer(64, 48), nn.Upsample(None, 2))
        self.rising = nn.Sequential(_layer(48, 32), nn.Upsample(None, 2))
        self.head = nn.Sequential(_layer(32, 32), nn.Conv2d(32, len(MIRRORED), 1))

    def forward(self, looks: Tensor) -> Tensor:
        """Map (looks, 3, side, side) to the logits of (looks, landmarks, side / 4, side / 4)."""
        fine = self.fine(looks)
        middle = self.middle(fine)
        return self.head(fine + self.rising(middle + self.coarse(middle)))


def varied_looks(images: Image, points: Points, random: Generator) -> tuple[NDArray[np.float32], Points]:
    """Return a look at each face, misplaced, bent, relit and partly hidden, and where its landmarks are in it."""

    def normal(across: float, down: float) -> NDArray[np.complex64]:
        return (random.normal(size=(len(images), 1, 2)) @ [across, 1j * down]).astype(np.complex64)

    # Some looks miss the face altogether, and teach the network to scatter its heat.
    shift, stray = normal(0.15, 0.13), random.random((len(images), 1)) < _STRAY_SHARE
    reach = LOOK_REACH * pose_of(points)[:, None] * np.exp(normal(0.14, 0.17)) * np.where(stray, 0.6, 1)
    centre = points.mean(axis=1, keepdims=True) + reach * np.where(stray, 2 * shift / np.abs(shift), shift)
    pixels, seen = grid(LOOK_PIXELS).ravel(), (points - centre) / reach
    stretch, bulge, nose = normal(0.07, 0.04), normal(0.14, 0.06), seen[:, [2]].astype(np.complex64)

    def bend(places: NDArray[np.complex64]) -> NDArray[np.complex64]:
        """Stretch the face and push its middle aside, much as a turn of the head does."""
        return stretch * places.conj() + bulge * np.exp(-1.5 * np.abs(places - nose) ** 2)

    bent = seen
    for _ in range(10):
        bent = seen - bend(bent)
    sources = (centre - 0.5 - 0.5j).astype(np.complex64) + reach.astype(np.complex64) * (
        pixels + bend(pixels)
    )
    looks = np.empty((len(images), 3, LOOK_PIXELS, LOOK_PIXELS), np.float32)
    for look, image, source in zip(looks, images, sources.reshape(-1, LOOK_PIXELS, LOOK_PIXELS), strict=True):
        cut = cv2.remap(image, source.real, source.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if random.random() < 0.4:
            x, y, width, height = random.integers([0, 0, 4, 4], [58, 58, 22, 22])
            cut[y : y + height, x : x + width] = random.integers([16, 110, 110], [235, 146, 160])
        look[:] = cut.transpose(2, 0, 1)
    light = np.exp((normal(0.25, 0.2) * pixels.conj()).real).reshape(looks[:, 0].shape)
    gamma = np.exp(normal(0.35, 0).real)[..., None]
    looks[:, 0] = np.minimum(255 * (looks[:, 0] / 255) ** gamma * light, 255)
    looks[:, 1:] *= random.uniform(-0.2, 1.6, (len(looks), 1, 1, 1)).clip(0).astype(np.float32)
    return standardised(looks), bent


def loss(logits: Tensor, points: Points) -> Tensor:
    """Return how far the heat is from a spot on each point, and its mean from the point.

    Points out of sight get even heat.
    """
    cells, wanted = torch.from_numpy(CELLS), torch.from_numpy(points.astype(np.complex64))
    squares = (cells.real - wanted.real[..., None]) ** 2 + (cells.imag - wanted.imag[..., None]) ** 2
    spots = (-squares / (2 * _HEAT_WIDTH**2)).clamp(min=-14).softmax(-1)
    heat = logits.flatten(2).log_softmax(-1)
    misses = (heat.exp() @ torch.view_as_real(cells) - torch.view_as_real(wanted)).norm(dim=-1)
    in_sight = torch.view_as_real(wanted).abs().amax(-1) < 0.95
    return (10 * misses * in_sight - (spots * heat).sum(-1)).mean()


def fit(images: Image, points: Points, videos: NDArray[np.int64], batches: int = _BATCHES) -> HeatMaps:
    """Train on the YUV pixels of face windows and the landmarks in them, and on their mirror images."""
    torch.manual_seed(0)
    random, side = np.random.default_rng(0), images.shape[1]
    images = np.concatenate([images, images[:, :, ::-1]])
    points = np.tile(np.concatenate([points, side - points.conj()[:, MIRRORED]]), (len(_SHRINKINGS), 1))
    small = (
        cv2.resize(image, (round(side / by),) * 2, interpolation=cv2.INTER_AREA)
        for by in _SHRINKINGS
        for image in images
    )
    images = np.array([cv2.resize(image, (side, side)) for image in small])
    network = HeatMaps().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, batches, pct_start=0.1)
    # A long video has many faces, but of few people.
    chances = np.resize(np.bincount(videos)[videos] ** -0.7, len(images))
    for drawn in random.choice(len(images), (batches, _LOOKS), p=chances / chances.sum()):
        looks, wanted = varied_looks(images[drawn], points[drawn], random)
        logits = network(torch.from_numpy(looks).contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        loss(logits, wanted).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def main(faces: str) -> None:
    """Train on the stored faces, and write the network over the bundled one."""
    with np.load(faces) as stored:
        network = fit(stored["images"], stored["points"], stored["videos"])
    weights = half_precision_onnx(network, torch.zeros(1, 3, LOOK_PIXELS, LOOK_PIXELS), 0)
    Path(landmarks.__file__).with_suffix(".onnx").write_bytes(weights)


if __name__ == "__main__":
    main(sys.argv[1])
