import numpy as np
import pytest

from tests.support.tracking import scene, seen, tracks_of
from vvad.faces.follower import Trail
from vvad.faces.linking import Linker
from vvad.faces.scanning import index_video, scan_chunk
from vvad.faces.tracking import _facing
from vvad.tracks import centres
from vvad.video.source import probe


@pytest.mark.parametrize("chunk", [1000, 30])
def test_the_box_moves_with_the_head_and_not_with_the_mouth(face_model, chunk):
    xs = 240 + 50 * np.sin(np.arange(90) / 12)
    (boxes,) = tracks_of([scene((1, x, 0, abs(np.sin(n)))) for n, x in enumerate(xs)], face_model, chunk)
    slip = centres(boxes) - np.column_stack([xs, np.full(90, 120)])
    assert np.abs(slip).max() < 10
    assert np.median(np.abs(np.diff(slip, axis=0))) < 0.15
    assert boxes[:, 3] == pytest.approx(100, rel=0.2)


@pytest.mark.parametrize("chunk", [1000, 40])
def test_tracks_end_at_a_cut_even_if_another_face_takes_the_same_place(face_model, chunk):
    images = [scene((0, 240))] * 40 + [scene((1, 245), wall=5)] * 40
    assert [seen(boxes) for boxes in tracks_of(images, face_model, chunk)] == [(0, 40, 40), (40, 80, 40)]


def test_a_caption_that_appears_is_no_cut(face_model):
    images = [scene((0, 240)) for _ in range(60)]
    for image in images[30:]:
        image[215:, :300] = 255
    assert [seen(boxes) for boxes in tracks_of(images, face_model)] == [(0, 60, 60)]


def test_a_short_loss_is_bridged(face_model):
    images = [scene((0, 240)) for _ in range(100)]
    for n, image in enumerate(images):
        left = round(-170 + 16 * (n - 25))
        image[50:190, max(left, 0) : max(left + 170, 0)] = (60, 130, 60)
    assert [seen(boxes) for boxes in tracks_of(images, face_model)] == [(0, 100, 100)]


@pytest.mark.parametrize("pair", [(0, 1), (2, 3), (3, 0)])
def test_two_people_who_cross_keep_their_tracks(face_model, pair):
    xs = np.linspace(90, 390, 100)
    rightwards, leftwards = tracks_of([scene((pair[0], x), (pair[1], 480 - x)) for x in xs], face_model)
    clear = np.r_[0:30, 72:100]
    assert centres(rightwards)[clear, 0] == pytest.approx(xs[clear], abs=15)
    assert centres(leftwards)[clear, 0] == pytest.approx(480 - xs[clear], abs=15)


def test_a_face_that_enters_is_tracked_from_when_it_is_in_view(face_model):
    images = [scene((0, 360), (2, min(-60 + 6 * n, 120))) for n in range(75)]
    first, second = tracks_of(images, face_model)
    assert seen(first) == (0, 75, 75)
    assert 8 <= seen(second)[0] <= 18


def test_an_empty_room_has_no_faces(face_model):
    assert tracks_of([scene()] * 30, face_model) == []


@pytest.mark.parametrize(
    ("name", "faces", "shot"),
    [("clearervoice-studio-002.avi", 2, 147), ("vovit-comedy.mp4", 2, 225), ("avobjects-demo.mp4", 5, 375)],
)
def test_each_real_face_is_one_track_for_its_whole_shot(shared, face_model, name, faces, shot):
    source = probe(shared / "data/unlabelled/several-faces" / name)
    scan = scan_chunk(source, 0, face_model)
    tracks = Linker().link_chunks([(scan.faces, 0)], index_video(source, [scan.stamps]).clock).spans
    assert [[(span.start, span.stop) for span in spans] for spans in tracks.values()] == [[(0, shot)]] * faces


@pytest.mark.parametrize(
    ("frames", "mouths", "kept"), [(80, {10}, False), (80, {10, 40}, True), (16, {10}, True)]
)
def test_what_lasts_over_a_second_must_show_a_mouth_twice(frames, mouths, kept):
    """The first case is a jacket in real footage, which the cascades took for a face three times."""
    trail = Trail(dict.fromkeys(range(frames)), dict.fromkeys([5, 10, 15]), mouths=mouths)
    assert list(_facing(trail, np.arange(frames) / 25, 20)) == [(0, frames)] * kept
