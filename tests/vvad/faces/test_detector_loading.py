from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np

from vvad.faces.detector_loading import load_detector
from vvad.synthetic.dataset import PEOPLE, backdrop
from vvad.synthetic.portrait import Pose, draw_person
from vvad.video.pictures import Picture


def test_two_threads_find_the_faces_that_one_does(face_model):
    together = Barrier(2)

    def search(width, wait=lambda: None):
        image = backdrop(width, 160, 0)
        draw_person(image, PEOPLE[0], Pose(width / 2, 70, 70))
        detector = load_detector(face_model)
        assert load_detector(face_model) is detector
        wait()
        return detector, [detector.search(Picture.from_bgr(image), thorough=False) for _ in range(2)]

    with ThreadPoolExecutor(2) as pool:
        (first, narrow), (second, wide) = pool.map(search, (160, 240), [lambda: together.wait(60)] * 2)
    assert first is not second
    assert np.shape(narrow) == np.shape(wide) == (2, 1, 4)
    assert np.array_equal(narrow, search(160)[1])
    assert np.array_equal(wide, search(240)[1])
