import cv2
import numpy as np
import pytest

from vvad.errors import WorkbenchError
from vvad.faces.rbf_tracker import RbfTracker, _Network
from vvad.synthetic.dataset import backdrop
from vvad.tracks import centres
from vvad.video.pictures import Picture


def puppet(x, y, colour=(40, 60, 200)):
    image = backdrop(320, 240, 2)
    cv2.ellipse(image, ((x, y), (50, 64), 0), colour, -1, cv2.LINE_AA)
    return Picture.from_bgr(image)


def box_at(x, y):
    return np.array([x - 25, y - 32, 50, 64], np.float32)


@pytest.mark.parametrize("adaptive", [False, True])
def test_it_follows_a_puppet(adaptive):
    path = np.column_stack([160 + 80 * np.sin(np.arange(60) / 10), 120 + 40 * np.sin(np.arange(60) / 7)])
    tracker = RbfTracker(puppet(*path[0]), box_at(*path[0]), adaptive=adaptive)
    assert min(tracker.object_accuracy, tracker.background_accuracy) > 0.95
    assert centres(np.array([tracker.advance(puppet(x, y)) for x, y in path])) == pytest.approx(path, abs=3)


def test_only_the_adaptive_tracker_keeps_a_target_whose_colour_drifts():
    def ends_at(adaptive):
        tracker = RbfTracker(puppet(60, 120), box_at(60, 120), adaptive=adaptive)
        for n, colour in enumerate(np.linspace((40, 60, 200), (40, 220, 20), 100)):
            box = tracker.advance(puppet(60 + 2 * n, 120, colour.tolist()))
        return centres(box)[0], tracker.match

    place, match = ends_at(adaptive=True)
    assert place == pytest.approx(258, abs=3)
    assert match > 0.8 > ends_at(adaptive=False)[1]


def test_adaptation_reaches_the_least_squares_answer(monkeypatch):
    monkeypatch.setattr("vvad.faces.rbf_tracker._FORGETTING", 1.0)
    random = np.random.default_rng(0)
    colours = random.uniform(0, 1, (300, 5))
    wanted = colours[:, 0] > 0.5
    network = _Network.train(colours[:200], wanted[:200], random)
    network.adapt(colours[200:], wanted[200:])
    hidden = network.hidden(colours)
    ridge = np.linalg.solve(hidden.T @ hidden + 1e-2 * np.eye(17), hidden.T @ (2.0 * wanted - 1))
    assert network.weights == pytest.approx(ridge, abs=1e-6)


def test_a_box_on_a_plain_wall_is_refused():
    with pytest.raises(WorkbenchError, match="same colours"):
        RbfTracker(Picture.from_bgr(np.full((240, 320, 3), 100, np.uint8)), box_at(160, 120))
