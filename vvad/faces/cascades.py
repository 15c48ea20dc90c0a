"""The offline face detector: OpenCV's bundled Viola-Jones cascades, frontal, tilted and in profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import cv2
import numpy as np

from vvad.faces.detector import Sighting
from vvad.faces.windows import Window, same_face
from vvad.tracks import Boxes, around, centres
from vvad.video.pictures import Image, Picture

_SEARCH_PIXELS = 640 * 360
_PROFILE_PIXELS = 480 * 270
_COARSE_PIXELS = 160 * 90
_CLOSE_PIXELS = 72
_FACE_PIXELS = 40
"""A closer look scales the face to this height, in a square of `_CLOSE_PIXELS`."""
_CLOSE_SHRINK = 0.965
"""OpenCV tries squares of over 40 pixels four times as densely, so they get more votes, and a box would swell."""


@dataclass(frozen=True)
class _Pose:
    """One way to ask. Votes are overlapping hits; the framing turns a cascade's square into a face box."""

    cascade: str
    votes_to_start: int
    shift: tuple[float, float]
    size: tuple[float, float]
    mirrored: bool = False
    tilt: float = 0


# In sides of the square, fitted so that a track's boxes match those that YuNet gives.
_FRONTAL = ("frontalface_alt2", 8, (0.0, 0.0), (0.69, 0.94))
_PROFILE = ("profileface", 8, (-0.125, 0.02), (0.65, 0.88))
_POSES = (
    _Pose(*_FRONTAL),
    _Pose(*_PROFILE),
    _Pose(*_PROFILE, mirrored=True),
    _Pose(*_FRONTAL, tilt=22),
    _Pose(*_FRONTAL, tilt=-22),
)


class Cascades:
    """A face detector that needs no download."""

    name = "cascades"
    patience = 20.0

    def __init__(self) -> None:
        self._cascades = {}
        for name in {pose.cascade for pose in _POSES}:
            # From memory, since OpenCV cannot open every path on Windows.
            text = (files("cv2") / "data" / f"haarcascade_{name}.xml").read_text(encoding="utf-8")
            storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            self._cascades[name] = cv2.CascadeClassifier()
            self._cascades[name].read(storage.getFirstTopLevelNode())

    def search(self, picture: Picture, *, thorough: bool, known: Sequence[Boxes] = ()) -> list[Boxes]:
        """Return the faces in the whole picture, but for the `known` ones."""
        faces: list[Boxes] = []
        for pose in _POSES:
            # Most faces are frontal now and then, so the other poses mostly look only for large ones.
            finest = _PROFILE_PIXELS if thorough and not pose.tilt else _COARSE_PIXELS
            fine = min(max(picture.gray.size // 4, _COARSE_PIXELS), finest)
            window = Window.whole(picture, _SEARCH_PIXELS if pose == _POSES[0] else fine)
            image = picture.gray_patch(window.box, window.size)
            for face in known:  # A cascade spends longest on faces, and no time on what is flat.
                corners = np.round((np.array([face[:2], face[:2] + face[2:]]) - window.box[:2]) / window.step)
                (left, top), (right, bottom) = corners.clip(0).astype(int).tolist()
                image[top:bottom, left:right] = 128
            for candidate, _ in self._detect(pose, image, 1.2, 1, 0, 0):
                box = window.to_picture(candidate)
                if any(same_face(box, face) for face in faces) or not _could_be_skin(picture, box):
                    continue
                confirmed = self._look_closer(picture, box, starting=True)
                if confirmed is not None:
                    faces.append(confirmed.box)
        return faces

    def confirm(self, picture: Picture, box: Boxes) -> Sighting | None:
        """Return the face at about this place and of about this size, if there is one."""
        return self._look_closer(picture, box, starting=False)

    def _look_closer(self, picture: Picture, box: Boxes, *, starting: bool) -> Sighting | None:
        window = Window.near(box, heights=_CLOSE_PIXELS / _FACE_PIXELS, pixels=_CLOSE_PIXELS)
        image = picture.gray_patch(window.box, window.size)
        for pose in _POSES:
            for candidate, votes in self._detect(pose, image, 1.1, 2, 31, 60):
                face = window.to_picture(around(centres(candidate), _CLOSE_SHRINK * candidate[2:]))
                plain = votes >= pose.votes_to_start
                if same_face(face, box) and (plain or not starting):
                    return Sighting(face, plain)
        return None

    def _detect(
        self, pose: _Pose, image: Image, factor: float, neighbours: int, smallest: int, largest: int
    ) -> list[tuple[Boxes, int]]:
        height, width = image.shape
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), pose.tilt, 1)
        view = (
            cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
            if pose.tilt
            else image
        )
        squares, votes = self._cascades[pose.cascade].detectMultiScale2(
            cv2.flip(view, 1) if pose.mirrored else view,
            factor,
            neighbours,
            0,
            (smallest,) * 2,
            (largest,) * 2,
        )
        hits = []
        for (x, y, side, _), count in zip(squares, votes, strict=True):
            across, down = x + side * (0.5 + pose.shift[0]), y + side * (0.5 + pose.shift[1])
            centre = cv2.invertAffineTransform(turn) @ np.array(
                [width - across if pose.mirrored else across, down, 1]
            )
            hits.append((around(centre, side * np.array(pose.size)), int(count)))
        return sorted(hits, key=lambda face: -face[1])


def _could_be_skin(picture: Picture, box: Boxes) -> bool:
    """Skin of any shade is redder than it is blue, or in tinted film at least as red as its surroundings."""
    face, scene = (
        np.diff(picture.yuv_patch(region, (12, 12))[..., 1:].astype(np.float32))[..., 0]
        for region in (box, picture.whole)
    )
    redness = np.median(face[3:10, 3:9])
    return bool(redness > 3 or redness >= np.percentile(scene, 90) - 3)
