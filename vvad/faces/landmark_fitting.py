"""Training a `LandmarkModel` from faces whose landmarks are known."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from vvad.faces.landmarks import (
    MOUTH,
    REACHES,
    LandmarkModel,
    Points,
    face_image,
    face_window,
    features,
    pose_of,
)
from vvad.tracks import Boxes
from vvad.video.pictures import Picture

_MIRRORED = [1, 0, 2, 4, 3, 5]
_RIDGE = 2e-3
_STRAY_SHARE = 0.25
_ON_THE_MOUTH = 0.2
"""In distances from eyes to mouth."""


def fit_landmarks(
    examples: Sequence[tuple[Picture, Boxes, Points]], *, guesses: int = 5, seed: int = 0
) -> LandmarkModel:
    """Fit each stage to what those before it got wrong, from shaken `guesses` on each face and its mirror image."""
    random, images, known = np.random.default_rng(seed), [], []
    for picture, box, points in examples:
        window = face_window(box)
        image, placed = face_image(picture, window), (points - complex(*window.box[:2])) / window.step
        images += [image, image[:, ::-1].copy()]
        known += [placed, window.size[0] - placed.conj()[_MIRRORED]]
    first_guess, mouths = np.mean(known, axis=0), np.array(known)[:, [MOUTH]]
    mean_face = np.mean(
        (known - mouths) / (mouths - np.array(known)[:, :2].mean(axis=1, keepdims=True)) * 1j, axis=0
    )

    # Some starts are far from the face. They teach no move, only the judge what a failure looks like.
    faces = np.arange(len(images)).repeat(guesses)
    strays = random.choice(len(images), round(_STRAY_SHARE * len(faces)))
    faces, near = np.concatenate([faces, strays]), slice(len(faces))
    shift = np.array([1, 1j]) @ random.normal(0, 0.15, (2, len(faces)))
    shift[near.stop :] *= 1.2 / np.abs(shift[near.stop :])
    shake = np.exp(np.array([0.13, 0.14j]) @ random.normal(size=(2, len(faces))))
    truth, centre = np.array(known)[faces], first_guess.mean()
    guess = (
        centre + (first_guess - centre) * shake[:, None] + (shift * pose_of(first_guess, mean_face))[:, None]
    )

    stages = []
    for reach in REACHES:
        poses = pose_of(guess, mean_face)[:, None]
        seen = np.array(
            [features(images[n], *at) for n, *at in zip(faces, guess, reach * poses[:, 0], strict=True)]
        )
        moves = ((truth - guess) / poses).astype(np.complex64).view(np.float32)
        stages.append(_ridge(seen[near], moves[near]))
        guess = guess + poses * (seen @ stages[-1]).view(np.complex64)
    on_target = np.abs((truth - guess) / pose_of(truth, mean_face)[:, None])[:, MOUTH] < _ON_THE_MOUTH
    return LandmarkModel(
        mean_face, first_guess, np.array(stages), _ridge(seen, 2 * on_target.astype(np.float32) - 1)
    )


def save_landmarks(model: LandmarkModel, path: Path) -> None:
    """Write the model as `bundled_model` reads it."""
    stages, judge = model.stages.astype(np.float16), model.judge.astype(np.float16)
    np.savez(path, mean_face=model.mean_face, first_guess=model.first_guess, stages=stages, judge=judge)


def _ridge(seen: NDArray[np.float32], wanted: NDArray[np.float32]) -> NDArray[np.float32]:
    gram = (seen.T @ seen).astype(np.float64) / len(seen) + _RIDGE * np.eye(seen.shape[1])
    return np.ascontiguousarray(solve(gram, seen.T @ wanted / len(seen), assume_a="pos"), np.float32)
