import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dashboard.charts.thinning import MOST_MARKERS, thinned, within


def test_thinning_keeps_outliers_and_a_rare_group():
    points = np.random.default_rng(0).normal(size=(100_000, 2))
    drawn = thinned(points, {"common": np.arange(99_900), "rare": np.arange(99_900, 100_000)})
    assert (len(drawn["common"]), len(drawn["rare"])) == (MOST_MARKERS - 100, 100)
    assert set(np.argsort(-np.hypot(*points[:99_900].T))[:30]) <= set(drawn["common"])


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=3, max_size=9))
def test_a_lasso_holds_what_opencv_says(corners):
    points, outline = np.random.default_rng(0).uniform(0, 20, (60, 2)), np.array(corners, np.float32)
    expected = [cv2.pointPolygonTest(outline, point, False) > 0 for point in points.tolist()]
    assert within(points, {"x": outline[:, 0].tolist(), "y": outline[:, 1].tolist()}).tolist() == expected


def test_a_box_is_given_by_two_corners():
    assert within(np.array([[1.5, 3], [0, 3], [1.5, 5]]), {"x": [1, 2], "y": [4, 2]}).tolist() == [
        True,
        False,
        False,
    ]
