from dataclasses import replace

import av
import cv2
import numpy as np

from vvad.faces.detector import Sighting
from vvad.faces.detector_loading import load_detector
from vvad.faces.embedder_loading import load_embedder
from vvad.faces.embedding import aligned_face
from vvad.video.pictures import Picture


def test_a_face_is_aligned_as_opencv_aligns_it_and_known_again(shared, face_model):
    detector, stand_in = load_detector(face_model), shared / "models/face_embedder_stand_in.onnx"
    yunet = cv2.FaceDetectorYN.create(shared / "models/face_detection_yunet_2023mar.onnx", "", (360, 288))
    theirs, ours, expected = cv2.FaceRecognizerSF.create(stand_in, ""), [], []
    for clip in ("s1/bbaf2n.mpg", "s1/bbil2n.mpg", "s17/bbax9s.mpg"):
        with av.open(shared / "data/grid" / clip) as file:
            image = next(file.decode(video=0)).to_ndarray(format="bgr24")
        picture = Picture.from_bgr(image)
        sighting = detector.confirm(picture, detector.search(picture, thorough=False)[0])
        face = aligned_face(picture, sighting)
        ours.append(load_embedder(stand_in).embed(face.image))
        assert face.clarity == 1
        assert replace(face, image=cv2.blur(face.image, (9, 9)) // 4).clarity < 0.1
        vector = theirs.feature(theirs.alignCrop(image, yunet.detect(image)[1][0])).ravel()
        expected.append(vector / np.linalg.norm(vector))
    assert np.vecdot(ours, expected).min() > 0.85
    assert ours[0] @ ours[1] > 0.7
    assert ours[0] @ ours[2] < 0.35


def test_a_profile_is_unclear():
    picture = Picture.from_bgr(np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8))
    full = [(35, 40), (65, 40), (50, 57), (38, 74), (62, 74)]
    profile = [(62, 40), (65, 40), (78, 57), (62, 74), (65, 74)]
    box = np.array([20, 10, 60, 80], np.float32)
    faces = [aligned_face(picture, Sighting(box, True, np.float32(marks))) for marks in (full, profile)]
    assert [round(face.clarity, 1) for face in faces] == [1, 0]
