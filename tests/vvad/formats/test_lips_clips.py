"""Clips of the lips: aligned however the head moves, at 25 frames a second, with sound of just their length."""

import wave
from dataclasses import replace
from itertools import islice

import av
import cv2
import numpy as np
import pandas as pd
import pytest

from tests.support.clips import numbered, steady, write_clip
from tests.support.formats import video_record
from vvad.faces.cascades import Cascades
from vvad.faces.scanning import index_video
from vvad.formats import clips
from vvad.formats.records import FaceRecord, Target, WriteOptions
from vvad.timeline import Label, Segment
from vvad.tracks import Span
from vvad.video.decoding import decode_chunk
from vvad.video.pictures import Picture
from vvad.video.source import probe


def export_lips(folder, images, boxes, rate=25):
    write_clip(folder / "in.mp4", images, steady(len(boxes), rate), rate=rate)
    source, frames = probe(folder / "in.mp4"), len(boxes)
    indexed = index_video(source, [np.array([frame.pts for frame in decode_chunk(source, 0)], float)])
    speech, span = Segment(0, frames, Label.SPEAKING), Span(0, np.array(boxes, np.float32))
    face = FaceRecord(1, "face", "yunet", None, [speech], [(0, frames)], [span], 1)
    target = Target(folder / "out", WriteOptions(region="lips"))
    clips.write([replace(video_record(indexed.clock, [face]), indexed=indexed)], target)
    return target


@pytest.fixture
def portrait(shared):
    """Someone whom the landmarks did not learn from, and the box of their face."""
    with av.open(shared / "data/voiced/aligndit-JSSc7hYKstI_00010.mp4") as video:
        (frame,) = islice(video.decode(video=0), 1)
    image = cv2.copyMakeBorder(
        frame.to_ndarray(format="bgr24", width=224, height=224), *[48] * 4, cv2.BORDER_REPLICATE
    )
    return image, Cascades().search(Picture.from_bgr(image), thorough=True)[0]


def test_a_still_face_that_is_moved_turned_and_enlarged_gives_a_still_clip(portrait, tmp_path):
    image, box = portrait
    moves = [
        cv2.getRotationMatrix2D((160, 160), 14 * t, 1 + 0.12 * t) + np.array([[0, 0, 20 * t], [0, 0, 0]])
        for t in np.linspace(-1, 1, 60)
    ]
    # The box follows the face's middle, but neither grows nor turns, and the camera runs at 30 frames a second.
    boxes = [[*(move @ [*(box[:2] + box[2:] / 2), 1] - box[2:] / 2), *box[2:]] for move in moves]
    target = export_lips(tmp_path, (cv2.warpAffine(image, move, (320, 320)) for move in moves), boxes, 30)
    path = target.folder / pd.read_csv(target.folder / "manifest.csv").file_name.item()
    with av.open(path) as clip:
        assert clip.streams.video[0].average_rate == 25
        frames = [frame.to_ndarray(format="gray") for frame in clip.decode(video=0)]
    assert np.shape(frames) == (50, 96, 96)
    with wave.open(str(path.with_suffix(".wav"))) as sound:
        assert sound.getnframes() == 2 * sound.getframerate()
    for frame in (frames[5], frames[-5]):
        _, move = cv2.findTransformECC(frames[25], frame, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE)
        assert move @ [48, 48, 1] == pytest.approx([48, 48], abs=2)
        assert move[:, :2] == pytest.approx(np.eye(2), abs=0.06)


def test_a_box_without_a_face_gives_no_clip_and_is_counted(tmp_path):
    target = export_lips(tmp_path, (numbered(n) for n in range(5)), [[100, 80, 90, 110]] * 5)
    assert (list(target.folder.rglob("*.mp4")), target.left_out.total()) == ([], 5)
