"""A track is one face: it ends where another takes its place, and goes on through a flash."""

from functools import cache

import cv2
import numpy as np
import pytest

from tests.support.clips import steady, write_clip
from tests.support.tracking import scene, seen, tracks_of
from vvad.faces.flashes import without_flashes
from vvad.faces.linking import Linker
from vvad.faces.scanning import ChunkScan, index_video, scan_chunk
from vvad.synthetic.dataset import PEOPLE
from vvad.tracked import TrackedVideo
from vvad.video.pictures import Picture
from vvad.video.source import probe

WHOLE = 1000


@cache
def still(person):
    return scene((person, 240))[30:222, 144:336].copy()


def extents(images, model=None, chunk=WHOLE):
    return [seen(boxes)[:2] for boxes in tracks_of(images, model, chunk)]


@pytest.mark.parametrize("chunk", [WHOLE, 17])
def test_a_tile_whose_person_changes_is_two_tracks(face_model, chunk):
    slides = [np.full((270, 480, 3), 200, np.uint8) for _ in range(2)]
    for slide, person in zip(slides, (0, 3), strict=True):
        slide[:96, :96] = cv2.resize(still(person), (96, 96), interpolation=cv2.INTER_AREA)
    assert extents([slides[0]] * 17 + [slides[1]] * 17, face_model, chunk) == [(0, 17), (17, 34)]


@pytest.mark.parametrize(("length", "chunk"), [(4, WHOLE), (12, WHOLE), (30, WHOLE), (24, 32)])
def test_a_dissolve_is_two_tracks(length, chunk):
    mixed = [cv2.addWeighted(still(0), 1 - n / length, still(1), n / length, 0) for n in range(length)]
    (start, leaves), (comes, stop) = extents([still(0)] * 20 + mixed + [still(1)] * 20, chunk=chunk)
    assert (start, stop) == (0, 40 + length)
    assert 20 <= leaves <= 21 + length / 2
    assert 20 + length / 2 <= comes <= 25 + length


@pytest.mark.parametrize(("length", "chunk"), [(1, WHOLE), (4, WHOLE), (1, 20), (1, 21), (3, 21)])
def test_a_flash_splits_no_track(length, chunk):
    flash = cv2.add(still(0), (220, 220, 220, 0))
    (boxes,) = tracks_of([still(0)] * 20 + [flash] * length + [still(0)] * (20 - length), None, chunk)
    assert seen(boxes) == (0, 40, 40)


def test_a_picture_that_shakes_is_no_flash():
    near = cv2.resize(still(0)[50:200, 30:150], (192, 240))
    pictures = [Picture.from_bgr(np.roll(near, 24 * (n % 3 == 1), axis=1)) for n in range(9)]
    shown = without_flashes((n / 25, picture) for n, picture in enumerate(pictures))
    assert [moment.picture for moment in shown] == pictures


def test_the_back_of_a_head_is_no_part_of_a_track(face_model):
    turning = [still(1).copy() for _ in range(10)]
    for n, image in enumerate(turning):
        image[30:150, 50 : 60 + 10 * n] = PEOPLE[1].hair
    ((start, stop),) = extents([still(1)] * 20 + turning + turning[-1:] * 30, face_model)
    assert start == 0
    assert 20 <= stop <= 30


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("look-alike-cuts.mp4", [(0, 75), (75, 150), (150, 225), (150, 225)]),
        ("flash.mp4", [(0, 75)]),
        ("tight-crop.mp4", [(0, 37)]),
        ("phone-turned.webm", [(0, 75)]),
    ],
)
def test_real_faces_are_one_track_each(shared, face_model, name, expected):
    tracks = TrackedVideo.track(shared / "faults" / name, face_model).tracks.values()
    assert [[(span.start, span.stop) for span in spans] for spans in tracks] == [[e] for e in expected]


def test_a_chunk_and_a_linker_that_the_first_release_stored_go_on(tmp_path):
    source = probe(write_clip(tmp_path / "clip.mp4", [still(0)] * 15, steady(15)))
    scan_chunk(source, 0, None).save(tmp_path / "new.npz")
    new = ChunkScan.load(tmp_path / "new.npz")
    assert new.faces.tracklets[0].exit.glimpse.patch.shape == (32, 32)
    assert new.faces.tracklets[0].portrayal.portraits == 1
    with np.load(tmp_path / "new.npz") as saved:
        released = ("arr_0", "starts", "looks", "thumbnails", "unrest", "cuts", "stamps", "detector")
        np.savez(tmp_path / "old.npz", **{name: saved[name] for name in released})
    old = ChunkScan.load(tmp_path / "old.npz")
    clock = index_video(source, [new.stamps + n * (new.stamps[-1] + new.stamps[1]) for n in range(3)]).clock
    linker = Linker()
    first = linker.link_chunks([(old.faces, 0)], clock)
    linker = Linker.from_json({key: linker.to_json()[key] for key in ("people", "count", "scene")})
    rest = linker.link_chunks([(new.faces, 15), (old.faces, 30)], clock)
    assert [
        (t, s.start, s.stop) for part in (first, rest) for t, spans in part.spans.items() for s in spans
    ] == [
        (0, 0, 15),
        (0, 15, 45),
    ]
