"""Windows around each step of a sequence, and sparse samples of them."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray


def windows(steps: int, length: int) -> NDArray[np.intp]:
    """List the steps around each step of a sequence. Past either end, the sequence goes on as its mirror image.

    Parameters
    ----------
    steps : int
        The length of the sequence.
    length : int
        The length of a window.

    Returns
    -------
    int array of shape (steps, length)
        The indices of each step's window.
    """
    padded = np.pad(np.arange(steps), (length // 2, (length - 1) // 2), mode="symmetric")
    return np.lib.stride_tricks.sliding_window_view(padded, length)


def sparse_consensus(
    sequence: NDArray[Any], spans: NDArray[np.intp], segments: int, random: Generator | None = None
) -> NDArray[np.float32]:
    """Cut each window into equal segments, take one snippet of the sequence from each, and average them.

    Parameters
    ----------
    sequence : array of shape (steps, ...)
        The features of each step.
    spans : int array of shape (windows, length)
        The steps of each window, as `windows` gives them.
    segments : int
        The number of segments in a window.
    random : Generator, optional
        With this, as in training, the snippets lie anywhere in their segments. Without it they lie in the middles.

    Returns
    -------
    array of shape (windows, ...)
        The mean of each window's snippets.
    """
    length = spans.shape[1] // segments
    offsets = (
        np.full((len(spans), segments), length // 2)
        if random is None
        else random.integers(length, size=(len(spans), segments))
    )
    return sequence[np.take_along_axis(spans, offsets + length * np.arange(segments), axis=1)].mean(
        axis=1, dtype=np.float32
    )
