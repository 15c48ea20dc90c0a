import numpy as np
import pytest

from vvad.describing import describe
from vvad.features.feature_set import gather
from vvad.features.interest_points import InterestPointSettings, interest_points


def square_at(x):
    image = np.zeros((96, 128), np.uint8)
    image[38:58, x : x + 20] = 255
    return image


def test_a_square_is_interesting_where_it_turns_back_and_not_where_it_glides():
    found = gather(
        interest_points([square_at(70 - 2 * abs(n - 25)) for n in range(50)], InterestPointSettings(levels=1))
    )
    points = found["points"]
    strongest = points[np.argsort(-points[:, 5])[:4]]
    assert strongest[:, 0] == pytest.approx(25, abs=4)
    assert np.abs(strongest[:, 2] - 47.5) == pytest.approx(9, abs=4)
    assert not np.any((points[:, 0] > 10) & (points[:, 0] < 16))
    ways = found["hof"][points[:, 5].argmax()].reshape(2, 9, 5).sum(axis=1)
    assert ways[0, 0] > ways[0, 2]  # Rightwards before the turn,
    assert ways[1, 2] > ways[1, 0]  # and leftwards after it.
    assert found["hof"].reshape(-1, 18, 5).sum(axis=2).max() == pytest.approx(1)


@pytest.mark.parametrize("frames", [[square_at(30)] * 30, [square_at(30)], [np.zeros((4, 4), np.uint8)] * 5])
def test_a_still_short_or_tiny_clip_has_none(frames):
    assert gather(interest_points(frames, InterestPointSettings()))["hog"].shape == (0, 72)


@pytest.mark.parametrize("name", ["walk-simple", "walk-complex"])
def test_it_finds_the_reference_programs_points(shared, name):
    folder = shared / "reference/stip"
    lines = (
        (folder / "walk-samples-stip.txt")
        .read_text()
        .split(f"# {name}")[1]
        .split("#")[0]
        .strip()
        .splitlines()
    )
    y, x, frame, sigma2, tau2 = np.array([line.split()[4:9] for line in lines], float).T[..., None]
    ours = gather(describe(folder / f"{name}.avi", "stip"))["points"]
    same_scale = (ours[:, 3] == sigma2) & (ours[:, 4] == tau2)
    near = (np.hypot(ours[:, 1] - (x - 1), ours[:, 2] - (y - 1)) <= np.sqrt(sigma2)) & (
        abs(ours[:, 0] - frame) <= np.sqrt(tau2)
    )
    assert (same_scale & near).any(axis=1).mean() >= 0.8
    assert len(ours) <= 1.5 * len(lines)
