"""Drawn scenes, and the tracks that are found in them."""

import json
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache

import numpy as np

from vvad.faces.detector_loading import load_detector
from vvad.faces.linking import Linker
from vvad.faces.tracking import track_faces
from vvad.synthetic.dataset import PEOPLE, backdrop
from vvad.synthetic.portrait import Pose, draw_person
from vvad.timeline import FrameClock
from vvad.tracks import rasterise
from vvad.video.pictures import Picture


def scene(*people, wall=0):
    return _drawn(people, wall).copy()


@lru_cache(320)  # Each detector is shown the same scenes.
def _drawn(people, wall):
    image = scene(wall=wall) if people else backdrop(480, 270, wall)
    for person, x, *rest in people:
        draw_person(image, PEOPLE[person], Pose(x, 120, 100, *rest))
    return image


def tracks_of(images, model, chunk=1000):
    """Boxes by frame for each track, with the linker stored and restored between chunks."""
    clock, linker, tracks = (
        FrameClock(np.arange(len(images) + 1), Fraction(1, 25)),
        Linker(),
        defaultdict(list),
    )
    for first in range(0, len(images), chunk):
        pictures = (
            (n / 25, Picture.from_bgr(image)) for n, image in enumerate(images[first : first + chunk])
        )
        faces = track_faces(pictures, load_detector(model))
        for track, spans in linker.link_chunks([(faces, first)], clock).spans.items():
            tracks[track] += spans
        linker = Linker.from_json(json.loads(json.dumps(linker.to_json())))
    return [rasterise(spans, 0, len(images)) for spans in tracks.values()]


def seen(boxes):
    frames = np.flatnonzero(~np.isnan(boxes[:, 0]))
    return frames[0], frames[-1] + 1, len(frames)
