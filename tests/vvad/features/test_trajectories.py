import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from vvad import describing
from vvad.features.feature_set import gather
from vvad.features.trajectories import FaceTrajectories, TrajectorySettings, dense_trajectories

TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).random((200, 300)), (0, 0), 2),
    None,
    0,
    255,
    cv2.NORM_MINMAX,
    cv2.CV_8U,
)


def describe(frames, **settings):
    chosen = TrajectorySettings(**settings)
    return gather(dense_trajectories(frames, chosen))


@pytest.mark.parametrize("flow", ["farneback", "fast"])
def test_a_picture_that_slides_gives_straight_trajectories(flow):
    found = describe(
        [np.ascontiguousarray(TEXTURE[:96, 60 - n : 188 - n]) for n in range(20)], flow=flow, scales=1
    )
    assert len(found["points"]) > 200
    assert np.median(found["points"][:, 5]) == pytest.approx(15, rel=0.03)
    assert np.median(found["shape"], axis=0) == pytest.approx([1 / 15, 0] * 15, abs=0.004)
    # Four cells share a unit of weight, all of it in the bin for "rightwards".
    assert np.median(found["hof"], axis=0).reshape(12, 9)[:, 0] == pytest.approx(0.5, abs=0.02)


def test_a_still_picture_gives_none():
    found = describe([TEXTURE] * 20, flow="fast")
    assert {name: values.shape for name, values in found.items()} == {
        "points": (0, 7), "shape": (0, 30), "hog": (0, 96), "hof": (0, 108), "mbhx": (0, 96), "mbhy": (0, 96),
    }  # fmt: skip


@pytest.mark.parametrize("steps", [4, 40])
def test_a_moving_face_is_not_still_at_the_ends_of_a_clip(steps):
    clip = np.array([TEXTURE[n % 2 : 48 + n % 2, :64] for n in range(steps)])
    counts = np.bincount(FaceTrajectories().extract(clip)["steps"], minlength=steps)
    assert counts.min() > counts.max() / 2


def test_it_matches_the_reference_program(shared):
    folder = shared / "reference/dense-trajectories"
    found = gather(describing.describe(folder / "person01_boxing_d1_uncomp.avi", "dt", flow="farneback"))
    reference = np.loadtxt(folder / "person01_boxing_d1.gz")
    assert len(found["points"]) == pytest.approx(len(reference), rel=0.1)
    place, weights = [0, 1, 2, 6], [1, 1, 1, 20]
    _, nearest = KDTree(found["points"][:, place] * weights).query(reference[:, place] * weights)
    for name, theirs in zip(
        ("shape", "hog", "hof", "mbhx", "mbhy"),
        np.split(reference[:, 10:], [30, 126, 234, 330], axis=1),
        strict=True,
    ):
        ours = found[name][nearest]
        cosines = (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
        assert np.median(cosines) > 0.95, name
