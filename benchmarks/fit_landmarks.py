"""Fit the bundled landmark model again: `python -m benchmarks.fit_landmarks FOLDER...`.

The targets are model-labelled, by MediaPipe's Face Mesh, which `pip install mediapipe==0.10.14` brings.
The faces are found by YuNet.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np

from vvad.faces import landmarks
from vvad.faces.detector_loading import face_model, load_detector
from vvad.faces.landmark_fitting import fit_landmarks, save_landmarks
from vvad.faces.windows import Window
from vvad.tracks import Boxes
from vvad.video.container import looks_like_video
from vvad.video.pictures import Display, Image, Picture
from vvad.video.source import probe

_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87]
_MESH_POINTS = ([33, 133], [362, 263], [2], [61], [291], _LIPS)
"""For each of our landmarks, the points of the mesh whose mean it is."""
_PIXELS = 224
_FRAMES = (0, 56, 11)
"""The start, stop and step of those that are taken from each video."""
_MOST_FACES = 3

Teacher = Callable[[Image], landmarks.Points | None]


def face_mesh() -> Teacher:
    """Return a function that gives the landmarks of a square BGR picture of a face."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(static_image_mode=True, refine_landmarks=True)

    def label(image: Image) -> landmarks.Points | None:
        if not (faces := mesh.process(np.ascontiguousarray(image[..., ::-1])).multi_face_landmarks):
            return None
        points = len(image) * np.array([complex(point.x, point.y) for point in faces[0].landmark])
        return np.array([points[group].mean() for group in _MESH_POINTS])

    return label


def examples(path: Path, teacher: Teacher) -> Iterator[tuple[Picture, Boxes, landmarks.Points]]:
    """Yield a few faces from the video's opening, each cut out and with its box and landmarks."""
    detector, display = load_detector(face_model()), Display(probe(path, opening=True), 1280 * 720)
    boxes: list[Boxes] = []
    with av.open(path) as video:
        for picture in map(display, islice(video.decode(video=0), *_FRAMES)):
            boxes = [box for earlier in boxes if (box := detector.confirm(picture, earlier)) is not None]
            boxes = boxes or detector.search(picture, thorough=False)[:_MOST_FACES]
            for box in boxes:
                window = Window.near(box, heights=1.9, pixels=_PIXELS)
                image = picture.bgr_patch(window.box, window.size)
                if (points := teacher(image)) is not None:
                    yield Picture.from_bgr(image), (box - [*window.box[:2], 0, 0]) / window.step, points


def main(folders: list[str]) -> None:
    """Fit the model to the faces in the folders' videos, and write it over the bundled one."""
    teacher = face_mesh()
    paths = [path for folder in folders for path in sorted(Path(folder).rglob("*")) if looks_like_video(path)]
    by_video = [list(examples(path, teacher)) for path in paths]
    faces = [face for video in by_video for face in video]
    print(f"{len(faces):,} faces from {sum(map(bool, by_video))} videos", flush=True)
    save_landmarks(fit_landmarks(faces), Path(landmarks.__file__).with_suffix(".npz"))


if __name__ == "__main__":
    main(sys.argv[1:])
