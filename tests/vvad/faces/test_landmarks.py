"""The bundled landmark network, on drawn faces whose features lie at known places."""

import numpy as np
import pytest

from vvad.faces.landmarks import MOUTH, LandmarkFinder, pose_of
from vvad.synthetic.portrait import Person, Pose, draw_person
from vvad.video.pictures import Picture

PERSON = Person("", (130, 160, 210), (30, 40, 60), (120, 80, 40), (40, 60, 90), long_hair=False, pitch=120)


@pytest.mark.parametrize("height", [48, 160])
@pytest.mark.parametrize("tilt", [-25, 0, 15])
@pytest.mark.parametrize("box_error", [0, 0.1 - 0.1j, -0.1 + 0.1j])
def test_the_mouth_and_the_tilt_are_found_though_the_box_is_off(height, tilt, box_error):
    scene = np.full((320, 320, 3), 150, np.uint8)
    draw_person(scene, PERSON, Pose(160, 150, height, tilt))
    centre = 160 + 150j + height * box_error
    box = np.array([centre.real - 0.4 * height, centre.imag - 0.5 * height, 0.8 * height, height])
    points = LandmarkFinder().find(Picture.from_bgr(scene), box)
    # In a drawing 250 high, the mouth is 67 below the face's centre and 92 below the eyes.
    turn = np.exp(-1j * np.radians(tilt))
    mouth, crop_side = 160.5 + 150.5j + 67j * turn * height / 250, 1.5 * 92 * height / 250
    assert abs(points[MOUTH] - mouth) < 0.05 * crop_side
    assert np.angle(pose_of(points) / turn, deg=True) == pytest.approx(0, abs=4)


@pytest.mark.parametrize("contrast", [0, 100])
def test_a_blank_or_noisy_picture_has_no_landmarks(contrast):
    scene = np.random.default_rng(0).integers(100, 101 + contrast, (200, 200, 3), np.uint8)
    assert LandmarkFinder().find(Picture.from_bgr(scene), np.array([60.0, 50, 80, 100])) is None
