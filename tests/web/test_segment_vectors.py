"""The vectors in segments.json, which segments.test.js gives to the browser's code."""

import json
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from vvad.timeline import FrameClock, Label, Origin, Segment, crop, erase, gaps, intersect, paint, spells

VECTORS = json.loads(Path(__file__).with_name("segments.json").read_bytes())
LETTERS = {
    "S": (Label.SPEAKING,),
    "n": (Label.SILENT,),
    "x": (Label.IGNORE,),
    "A": (Label.SPEAKING, "", Origin.ACCEPTED, "lips"),
}


def segments(drawing):
    drawn, frame = [], 0
    for run, letter in re.findall(r"(([^|])\2*)", drawing):
        frame += len(run)
        drawn += [] if letter == "." else [Segment(frame - len(run), frame, *LETTERS[letter])]
    return drawn


OPERATIONS = {
    "crop": lambda under, vector: crop(under, *vector["range"]),
    "erase": lambda under, vector: erase(under, *vector["range"]),
    "gaps": lambda under, vector: [Segment(*gap, Label.IGNORE) for gap in gaps(under, *vector["range"])],
    "paint": lambda under, vector: paint(under, segments(vector["strokes"])),
    "fill": lambda under, vector: paint(under, intersect(segments(vector["strokes"]), gaps(under, 0, 10))),
    "spells": lambda under, vector: [Segment(s.start, s.stop, s.label) for s in spells(under)],
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_gives_the_shared_answers(name):
    for vector in VECTORS[name]:
        assert OPERATIONS[name](segments(vector["of"]), vector) == segments(vector["is"]), vector


def test_the_clock_names_frames_and_edges_where_frames_differ_in_length():
    vectors = VECTORS["clock"]
    clock = FrameClock(np.array(vectors["milliseconds"]), Fraction(1, 1000))
    times, frames = np.array(vectors["frameAt"]).T
    assert clock.frames_at(times / 1000).tolist() == frames.tolist()
    for time, edge in vectors["edgeNear"]:
        assert clock.frames_between(Fraction(0), Fraction(time, 1000)) == (0, edge)
