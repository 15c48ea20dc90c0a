# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["mediapipe==0.10.14"]
# ///
"""Label square BGR pictures of faces with MediaPipe's Face Mesh: `uv run face_mesh.py PICTURES.npy POINTS.npy`.

This release of MediaPipe has the model in its wheel, but needs an older Python than the package does.
"""

import sys

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
from numpy.typing import NDArray

_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87]
_MESH_POINTS = ([33, 133], [362, 263], [2], [61], [291], _LIPS)
"""For each of our landmarks, the points of the mesh whose mean it is."""


def label(mesh: FaceMesh, image: NDArray[np.uint8]) -> NDArray[np.complex128]:
    """Return the landmarks as x + iy, in parts of the picture's side, or NaN if no face is found."""
    if not (faces := mesh.process(np.ascontiguousarray(image[..., ::-1])).multi_face_landmarks):
        return np.full(len(_MESH_POINTS), np.nan, complex)
    points = np.array([complex(point.x, point.y) for point in faces[0].landmark])
    return np.array([points[group].mean() for group in _MESH_POINTS])


if __name__ == "__main__":
    with FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
        np.save(sys.argv[2], [label(mesh, image) for image in np.load(sys.argv[1], mmap_mode="r")])
