"""Make the landmark network's examples: `python -m benchmarks.label_landmarks FACES.npz FOLDER...`.

YuNet finds the faces. Their landmarks are model-labelled by `face_mesh.py`, which needs `uv` on the path.
"""

import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from vvad.faces.detector_loading import face_model, load_detector
from vvad.faces.landmarks import MIRRORED, MOUTH, Points, face_window, pose_of
from vvad.tracks import Boxes
from vvad.video.container import looks_like_video
from vvad.video.pictures import Display, Image
from vvad.video.source import probe

_MESH_PIXELS = 224
_FRAMES = (0, 240, 12)
"""The start, stop and step of those that are taken from each video."""
_MOST_FACES = 3
_MOST_DISAGREEMENT = 0.1
"""Between the mouth's centre in a face and in its mirror image, in distances from eyes to mouth."""


def faces_in(path: Path) -> Iterator[tuple[Image, Image]]:
    """Yield faces from the video's opening, each as our network sees it and as Face Mesh does."""
    detector, display = load_detector(face_model()), Display(probe(path, opening=True), 1280 * 720)
    boxes: list[Boxes] = []
    with av.open(path) as video:
        for picture in map(display, islice(video.decode(video=0), *_FRAMES)):
            boxes = [face.box for earlier in boxes if (face := detector.confirm(picture, earlier))]
            boxes = boxes or detector.search(picture, thorough=False)[:_MOST_FACES]
            for window in map(face_window, boxes):
                yield (
                    picture.yuv_patch(window.box, window.size),
                    picture.bgr_patch(window.box, (_MESH_PIXELS, _MESH_PIXELS)),
                )


def mesh_landmarks(images: Image) -> tuple[Points, Points]:
    """Return Face Mesh's two opinions of each face, from it and from its mirror image, in parts of the side."""
    with TemporaryDirectory() as scratch:
        pictures, points = Path(scratch, "pictures.npy"), Path(scratch, "points.npy")
        np.save(pictures, np.concatenate([images, images[:, :, ::-1]]))
        subprocess.run(["uv", "run", Path(__file__).with_name("face_mesh.py"), pictures, points], check=True)
        plain, mirrored = np.split(np.load(points), 2)
    return plain, 1 - mirrored.conj()[:, MIRRORED]


def main(out: str, *folders: str) -> None:
    """Store the faces on which the two opinions agree, each with their mean and the number of its video."""
    paths = [path for folder in folders for path in sorted(Path(folder).rglob("*")) if looks_like_video(path)]
    faces = [(number, *face) for number, path in enumerate(paths) for face in faces_in(path)]
    videos, images, larger = map(np.array, zip(*faces, strict=True))
    plain, mirrored = mesh_landmarks(larger)
    agreed = np.abs(plain - mirrored)[:, MOUTH] < _MOST_DISAGREEMENT * np.abs(pose_of(plain))
    points = images.shape[1] * (plain + mirrored) / 2
    np.savez(out, images=images[agreed], points=points[agreed], videos=videos[agreed])
    print(f"{agreed.sum():,} of {len(faces):,} faces, from {len(set(videos[agreed]))} videos")


if __name__ == "__main__":
    main(*sys.argv[1:])
