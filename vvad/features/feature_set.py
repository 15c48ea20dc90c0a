"""What every kind of feature has in common."""

import hashlib
from abc import ABCMeta, abstractmethod
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, fields
from functools import cached_property
from types import CodeType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vvad.video.pictures import Image

STEP_RATE = 25
"""Features see every video at this many steps a second, so that its frame rate does not matter."""

SOUND_RATE = 16_000
SAMPLES_A_STEP = SOUND_RATE // STEP_RATE

Features = dict[str, NDArray[Any]]


class Clip(NamedTuple):
    """The crops of one stretch, and its sound if the feature set asks for that."""

    pictures: Image
    sound: NDArray[np.float32] | None = None


@dataclass(frozen=True, eq=False)
class Marks:
    """Where local descriptors were taken, for drawing: a path of one or more points each, in the crop's pixels."""

    steps: NDArray[np.int32]
    paths: NDArray[np.float32]
    """Shape (marks, points, 2)."""
    radii: NDArray[np.float32]
    strengths: NDArray[np.float32]


class _SettingsAsAttributes(ABCMeta):
    """Lets a subclass write `version = 2`. A dataclass would keep its parent's default without a word."""

    def __call__(cls: Any, *by_place: Any, **by_name: Any) -> Any:
        for setting in fields(cls)[len(by_place) :]:
            if setting.init and setting.default is not MISSING:
                by_name.setdefault(setting.name, getattr(cls, setting.name))
        return super().__call__(*by_place, **by_name)


@dataclass(frozen=True)
class FeatureSet(metaclass=_SettingsAsAttributes):
    """A crop of the face, and what to measure on it. Features are cached by its fields, so every setting is one.

    A subclass sets `name` and defines `extract`. It may give any parameter another default as a class attribute.

    Parameters
    ----------
    size : (int, int), default (96, 128)
        The crop's width and height, in pixels.
    top, bottom : float, default 0.0 and 1.05
        The crop's edges, in face heights below the hairline.
    version : int, default 1
        Raise it when the same settings start to give other numbers.
    """

    name: ClassVar[str]
    uses_colour: ClassVar[bool] = False
    """Whether `extract` gets RGB crops, in place of grey ones."""
    uses_sound: ClassVar[bool] = False
    """Whether `extract` gets a second argument: the mono sound at 16 kHz, shaped (steps, 640)."""
    sound_margin: ClassVar[int] = 0
    """The steps by which that sound starts before the pictures, and ends after them."""
    needs_company: ClassVar[bool] = False
    """Whether all the faces around a sample are measured too, labelled or not, and given as `Sample.company`."""

    size: tuple[int, int] = (96, 128)
    top: float = 0.0
    bottom: float = 1.05
    version: int = 1

    @abstractmethod
    def extract(self, clip: Image) -> Features:
        """Measure one stretch of a face.

        Parameters
        ----------
        clip : uint8 array
            The crops, 25 a second, shaped (steps, height, width), or (steps, height, width, 3) in colour.

        Returns
        -------
        dict of arrays
            The features by name, which `Method.score` then finds in `sample.features[self.name]`.
        """

    def measure(self, clip: Clip) -> Features:
        """Call `extract` with what it has asked for."""
        return self.extract(*(clip if self.uses_sound else clip[:1]))

    def noise(self, steps: int) -> Clip:
        """Return a seeded, random clip of the shape that this set takes."""
        random = np.random.default_rng(0)
        pictures = random.integers(0, 256, (steps, *self.size[::-1], *[3] * self.uses_colour), np.uint8)
        sound = random.uniform(-1, 1, (steps + 2 * self.sound_margin, SAMPLES_A_STEP))
        return Clip(pictures, sound.astype(np.float32))

    @cached_property
    def cache_key(self) -> str:
        """Return the text that features are cached by, which is the settings.

        For a plug-in it is also the code of `extract`, which its author may be changing.
        """
        kind = type(self)
        settings = repr(self).replace(kind.__qualname__, kind.__name__, 1)
        if kind.__module__.startswith("vvad."):
            return settings
        return f"{settings} {self.uses_colour} {self.uses_sound} {_digest(kind.extract.__code__)}"

    def marks(self, features: Features) -> Marks | None:
        """Return where in the crop the features were taken, for a page to draw, or None if they have no position."""
        return None

    @staticmethod
    def located(batches: Iterable[Features], steps: int, *, shift: int) -> Features:
        """Join local descriptors as a bag of words takes them: each with its step, which is its frame less `shift`."""
        parts = []
        for batch in batches:
            step = batch["points"][:, 0].astype(np.int32) - shift
            inside = (step >= 0) & (step < steps)
            halved = {
                name: values[inside].astype(np.float16) for name, values in batch.items() if name != "points"
            }
            parts.append(halved | {"points": batch["points"][inside], "steps": step[inside]})
        return gather(parts)


def gather(batches: Iterable[Features]) -> Features:
    """Join batches of local descriptors into one.

    Parameters
    ----------
    batches : iterable of dict
        What `vvad.describe`, `dense_trajectories` or `interest_points` yields.

    Returns
    -------
    dict of arrays
        The batches' arrays by name, with a row for each descriptor.
    """
    parts = list(batches)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _digest(code: object) -> str:
    """The same in every process, and wherever in its file the code stands."""
    if isinstance(code, CodeType):
        parts = [code.co_code, code.co_names, *map(_digest, code.co_consts)]
        return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
    return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code)
