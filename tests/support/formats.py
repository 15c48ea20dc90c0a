"""Records and canvases for testing formats with no project and no video file."""

import re
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import numpy as np

from vvad.formats.parsing.incoming import Canvas
from vvad.formats.reading import read_file
from vvad.formats.records import FaceRecord, Target, VideoRecord, WriteOptions
from vvad.formats.registry import FORMATS
from vvad.timeline import FrameClock, Label, Segment
from vvad.tracks import Span
from vvad.video.indexed import IndexedVideo
from vvad.video.source import Source


def clock_at(rate, frames):
    return FrameClock(np.arange(frames + 1), 1 / Fraction(rate))


def face_record(number, segments, frames, speaker=None, person=None):
    boxes = np.array([[100 * number + n / 4, 50, 80, 100] for n in range(frames)], np.float32)
    return FaceRecord(
        number, "face", "yunet", speaker, segments, [(0, frames)], [Span(0, boxes)], person or number
    )


def shot_record(number, person, start, words, speaker=None, kind="face"):
    """A track from frame `start`, with a letter for each frame: # speaking, . silent, i inaudible, x ignore, - none."""
    labels = {"#": Label.SPEAKING, ".": Label.SILENT, "i": Label.INAUDIBLE, "x": Label.IGNORE}
    runs = re.finditer(r"([#.ix])\1*", words)
    segments = [Segment(start + run.start(), start + run.end(), labels[run[1]]) for run in runs]
    boxes = np.tile(np.array([100 * number, 50, 80, 100], np.float32), (len(words), 1))
    spans = [] if kind == "off-screen" else [Span(start, boxes)]
    return FaceRecord(
        number, kind, None, speaker, segments, [(s.start, s.stop) for s in spans], spans, person
    )


def video_record(clock, faces):
    source = Source(
        Path("/videos/talk.mp4"), 640, 360, False, False, False, clock.base, Fraction(25), False, False, 0, ()
    )
    return VideoRecord(
        "talk.mp4",
        "talk",
        "talk",
        "set",
        False,
        None,
        "print",
        IndexedVideo(source, clock, (0,), 0, ""),
        [],
        faces,
    )


def write(name, video, folder, **options):
    """The file that an import starts from."""
    import_module(f"vvad.formats.{FORMATS[name].module}").write(
        [video], Target(folder, WriteOptions(**options))
    )
    return next(
        path
        for path in sorted(folder.iterdir())
        if path.suffix != ".uem"
        and path.name not in {"config.xml", "README.md", "cvat-labels.json", "predictions.csv"}
    )


def contents(path, clock=None, size=(640, 360), offset=0, options=None):
    """By tier, for the file's first recording. On the usual clock a frame is a millisecond."""
    canvas = Canvas(path, "the video", clock or clock_at(1000, 1_100_000), *size, Fraction(offset))
    return {tier.name: tier.place(canvas) for tier in read_file(path, options)[1][0].tiers}


def marks(path, **given):
    return {
        name: [(m.start, m.stop, m.text) for m in own.marks] for name, own in contents(path, **given).items()
    }
