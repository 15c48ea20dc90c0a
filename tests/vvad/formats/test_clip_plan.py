"""Which frames become clips, on timelines that are drawn with a character for each frame of 0.1 s."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.formats import clock_at, video_record
from vvad.errors import WorkbenchError
from vvad.formats.records import NOT_IN_VIEW, FaceRecord, WriteOptions
from vvad.formats.writing.clip_plan import plan_clips
from vvad.timeline import Label, Segment, length, runs

LABELS = {"s": Label.SPEAKING, "-": Label.SILENT, "i": Label.INAUDIBLE, "x": Label.IGNORE}


def lane(drawing, number=1, kind="face"):
    """A dot is unlabelled. The face is out of view under a space, and under a capital, which is labelled."""
    segments, start = [], 0
    for sign, same in groupby(drawing.lower()):
        stop = start + len(list(same))
        segments += [Segment(start, stop, LABELS[sign])] if sign in LABELS else []
        start = stop
    present = runs(np.array([sign != " " and not sign.isupper() for sign in drawing]))
    return FaceRecord(number, kind, None, None, segments, present, [], number)


def planned(*faces, frames=20, **options):
    left_out = Counter()
    clips = list(
        plan_clips(video_record(clock_at(10, frames), list(faces)), WriteOptions(**options), left_out)
    )
    return clips, +left_out


def speech_of_first(clips):
    return [(c.start, c.stop) for c in clips if c.face.number == 1 and c.core.label == Label.SPEAKING]


def test_padding_stops_at_other_speech_at_ignore_and_where_the_face_leaves():
    #                        01234567890123456789
    clips, _ = planned(lane("-ss..s---ssx .ss---."), padding=0.3)
    assert speech_of_first(clips) == [(0, 5), (3, 9), (6, 11), (13, 19)]
    assert [(c.start, c.stop) for c in clips if c.core.label == Label.SILENT] == [(0, 1), (6, 9), (16, 19)]


def test_the_least_length_counts_labelled_time_and_no_padding():
    clips, left_out = planned(lane("..sss....ss.---.-..."), min_length=0.3, padding=0.1)
    assert [(c.start, c.stop) for c in clips] == [(1, 6), (12, 15)]
    assert left_out == {"their clip would be too short": 3}


def test_overlap_is_flagged_or_cut_out_even_if_the_other_voice_was_not_chosen():
    first = lane("..ssssssssss....----")
    other = lane("      SS      SSSS  ", 2, "off-screen")
    other = replace(other, segments=[], unchosen=other.segments)
    mime = lane("iiiiiiiiiiiiiiiiiiii", 3)
    assert [c.overlap for c in planned(first, other, mime)[0]][:2] == [0.2, 0.5]
    clips, left_out = planned(first, other, skip_overlap=True, padding=0.3)
    assert speech_of_first(clips) == [(0, 6), (8, 14)]
    assert left_out == {"someone else is heard in them": 2}


def test_a_label_on_the_whole_frame_is_not_another_person():
    clips, _ = planned(lane("ssssssssssssssssssss"), lane("ssssssssssssssssssss", 2, "whole-frame"))
    assert [clip.overlap for clip in clips] == [0, 0]


def test_each_reason_for_leaving_frames_out_is_counted_apart():
    clips, left_out = planned(lane("SSSsssiixx-----....."), window=0.2)
    assert [(c.start, c.stop) for c in clips] == [(3, 5), (5, 7), (10, 12), (12, 14)]
    assert left_out == {NOT_IN_VIEW: 3, "their label is ignore": 2, "they do not fill a window": 2}
    with pytest.raises(WorkbenchError, match="--padding cannot be used with --window"):
        WriteOptions(window=1, padding=0.2)


@given(st.lists(st.text("ss-ix. S", min_size=20, max_size=20), min_size=2, max_size=2), st.booleans())
def test_clips_agree_with_the_drawing_frame_by_frame(drawings, alone):
    faces = [lane(drawing, number) for number, drawing in enumerate(drawings)]
    clips, left_out = planned(*faces, padding=0.2, min_length=0.2, skip_overlap=alone)
    assert length(c.core for c in clips) + left_out.total() == sum(length(f.segments) for f in faces)
    for clip in clips:
        own, other = drawings[clip.face.number], drawings[1 - clip.face.number].lower()
        speaking = clip.core.label == Label.SPEAKING
        assert set(own[clip.core.start : clip.core.stop]) <= set("si" if speaking else "-")
        assert set(own[clip.start : clip.core.start] + own[clip.core.stop : clip.stop]) <= set(".-")
        assert clip.overlap == other[clip.start : clip.stop].count("s") / (clip.stop - clip.start)
        assert not (alone and speaking and clip.overlap)
