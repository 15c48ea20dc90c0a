"""Szymonik's RBF-network tracker, which follows anything with colours of its own from one drawn box."""

import time
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from vvad.errors import WorkbenchError
from vvad.tracks import Boxes, around, centres
from vvad.video.pictures import Image, Picture

Floats = NDArray[np.floating]

_UNITS = 16
_DRAWS = 8
_BOX = 28
_RING = 8
"""The box is seen at `_BOX` pixels a side, inside a ring of background this wide."""
_EPSILON = 1e-3
_OBJECT_RATIO = 0.5
_MOST_MOVES = 12
_FORGETTING = 0.995

_SIDE = _BOX + 2 * _RING
_INSIDE = np.pad(np.ones((_BOX, _BOX), bool), _RING).ravel()
_OFFSETS = (np.indices((_BOX, _BOX))[::-1].reshape(2, -1).T + 0.5) / _BOX - 0.5
"""Of the box's pixels from its centre, in box sides."""
_TURNS = np.sqrt(np.linspace(0, 1, 60))
_SPIRAL = np.ravel_multi_index(
    (
        _SIDE / 2
        + (_SIDE / 2 - 1) * _TURNS * np.array([np.sin(9 * np.pi * _TURNS), np.cos(9 * np.pi * _TURNS)])
    ).astype(int),
    (_SIDE, _SIDE),
)
"""Pixels along an Archimedean spiral from the centre to the outside of the ring."""


@dataclass
class _Network:
    centres: Floats
    widths: Floats
    weights: Floats
    covariance: Floats
    accuracy: float

    @classmethod
    def train(cls, colours: Floats, wanted: NDArray[np.bool_], random: np.random.Generator) -> _Network:
        """Random centres and widths, least-squares output weights, and the best of several draws."""
        draws = []
        for _ in range(_DRAWS):
            middles = np.concatenate(
                [random.choice(colours[side], _UNITS // 2) for side in (wanted, ~wanted)]
            )
            network = cls(middles, random.uniform(0.08, 0.4, _UNITS), np.zeros(0), np.zeros(0), 0)
            hidden = network.hidden(colours)
            network.covariance = np.linalg.inv(hidden.T @ hidden + 1e-2 * np.eye(_UNITS + 1))
            network.weights = network.covariance @ hidden.T @ (2.0 * wanted - 1)
            network.accuracy = float(np.mean((hidden @ network.weights > 0) == wanted))
            draws.append(network)
        return max(draws, key=lambda network: network.accuracy)

    def hidden(self, colours: Floats) -> Floats:
        squares = (
            (colours**2).sum(axis=1)[:, None] - 2 * colours @ self.centres.T + (self.centres**2).sum(axis=1)
        )
        return np.column_stack([np.exp(-squares / (2 * self.widths**2)), np.ones(len(colours))])

    def posterior(self, colours: Floats) -> Floats:
        return np.clip((self.hidden(colours) @ self.weights + 1) / 2, 0, 1)

    def adapt(self, colours: Floats, wanted: NDArray[np.bool_]) -> None:
        """Recursive least squares, on a block of samples at once."""
        hidden = self.hidden(colours)
        spread = self.covariance / (_FORGETTING if np.trace(self.covariance) < 1e3 else 1)
        gain = np.linalg.solve(np.eye(len(hidden)) + hidden @ spread @ hidden.T, hidden @ spread).T
        self.weights = self.weights + gain @ (2.0 * wanted - 1 - hidden @ self.weights)
        updated = spread - gain @ hidden @ spread
        self.covariance = (updated + updated.T) / 2


class RbfTracker:
    """A tracker of whatever is in `box` of the first picture. The box keeps the size at which it was drawn.

    If it is `adaptive`, its two networks go on learning the target's colours and the background's.
    """

    def __init__(self, picture: Picture, box: Boxes, *, adaptive: bool = True, seed: int = 0) -> None:
        began = time.perf_counter()
        self.box = box
        self.match = 1.0
        """How much of the target was found in the latest frame, as a share of what the first held."""
        self._adaptive = adaptive
        pixels = _look(picture, box)
        colours, is_object = _colours(pixels), _object_pixels(pixels)
        if is_object.sum() < _UNITS:
            raise WorkbenchError(
                "What is in the box has the same colours as what is around it. Draw the box more tightly."
            )
        self._layout = is_object
        random = np.random.default_rng(seed)
        self._object, self._background = (
            _Network.train(colours, side, random) for side in (is_object, ~is_object)
        )
        posterior = self._posterior(colours[_INSIDE])
        self._model = np.where(posterior > 0.5, posterior, 0)
        weights = posterior * self._model
        self._mass = max(float(weights.sum()), 1e-9)
        self._rest = weights @ _OFFSETS / self._mass
        self.object_accuracy, self.background_accuracy = self._object.accuracy, self._background.accuracy
        self.training_seconds = time.perf_counter() - began

    def advance(self, picture: Picture) -> Boxes:
        """Move to the centroid of the posteriors weighted by the target model, for as long as that finds more.

        Returns the box in this picture.
        """
        pixels, weights = self._weigh(picture, self.box)
        for _ in range(_MOST_MOVES):
            move = weights @ _OFFSETS / np.maximum(weights.sum(), 1e-9) - self._rest
            box = around(np.clip(centres(self.box) + move * self.box[2:], 0, picture.whole[2:]), self.box[2:])
            seen, gained = self._weigh(picture, box)
            # Without this, a box on an even field of the target's colours would slide on for ever.
            if gained.sum() <= weights.sum() * 1.0005:
                break
            self.box, pixels, weights = box, seen, gained
        self.match = float(weights.sum()) / self._mass
        if self._adaptive and self.match > 0.3:
            # Only pixels that the first frame's layout agrees with teach, or the box would drift onto hair or a hand.
            is_object = _object_pixels(pixels)
            taught = _SPIRAL[(is_object == self._layout)[_SPIRAL]]
            colours, is_object = _colours(pixels[taught]), is_object[taught]
            self._object.adapt(colours, is_object)
            self._background.adapt(colours, ~is_object)
        return self.box

    def _weigh(self, picture: Picture, box: Boxes) -> tuple[Image, Floats]:
        pixels = _look(picture, box)
        return pixels, self._posterior(_colours(pixels[_INSIDE])) * self._model

    def _posterior(self, colours: Floats) -> Floats:
        return np.minimum(self._object.posterior(colours), 1 - self._background.posterior(colours))


def _look(picture: Picture, box: Boxes) -> Image:
    """The pixels of the box and its ring."""
    return picture.bgr_patch(around(centres(box), box[2:] * _SIDE / _BOX), (_SIDE, _SIDE)).reshape(-1, 3)


def _colours(pixels: Image) -> Floats:
    """RGB, and YCbCr's two colour differences, stretched to count as much."""
    chroma = cv2.cvtColor(pixels[None], cv2.COLOR_BGR2YCrCb)[0, :, 1:]
    return np.column_stack([pixels / 255, (chroma - 128.0) / 64])


def _object_pixels(pixels: Image) -> NDArray[np.bool_]:
    """Those inside the box whose log-likelihood ratio, box over ring, passes the threshold."""
    bins = np.ravel_multi_index(tuple(pixels.T >> 5), (8, 8, 8))
    inside, ring = (np.bincount(bins[part], minlength=512) / part.sum() for part in (_INSIDE, ~_INSIDE))
    return _INSIDE & (np.log(np.maximum(inside, _EPSILON) / np.maximum(ring, _EPSILON))[bins] > _OBJECT_RATIO)
