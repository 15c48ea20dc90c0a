from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clips import steady, write_clip
from vvad.faces.scanning import index_video, scan_chunk
from vvad.features.clips import cut_clips
from vvad.features.luminance import MouthLuminance
from vvad.features.stretches import PIECE_SECONDS, pieces
from vvad.timeline import FrameClock
from vvad.tracks import Span
from vvad.video.indexed import IndexedVideo
from vvad.video.source import probe


@given(st.lists(st.integers(0, 9000), min_size=2, max_size=8, unique=True), st.integers(50, 5000))
def test_every_frame_of_a_track_is_in_exactly_one_short_stretch(edges, chunk):
    video = IndexedVideo(
        None, FrameClock(np.arange(9001), Fraction(1, 30)), tuple(range(0, 9000, chunk)), 0, ""
    )
    edges.sort()
    spans = [Span(a, np.ones((b - a, 4), np.float32)) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    stretches = [stretch for group in pieces(video, {1: spans}) for stretch in group]
    assert [n for s in stretches for n in range(s.start, s.stop)] == [
        n for s in spans for n in range(s.start, s.stop)
    ]
    assert all(s.seen.start <= s.start < s.stop <= s.seen.stop for s in stretches)
    assert max(len(s.seen.boxes) for s in stretches) < 1.4 * 30 * PIECE_SECONDS


@pytest.mark.parametrize("rate", [12, 25, 30, 120])
def test_clips_run_at_the_step_rate_whatever_the_frame_rate(tmp_path, rate):
    images = [np.full((64, 64, 3), round(20 + 100 * n / rate), np.uint8) for n in range(2 * rate + 1)]
    source = probe(
        write_clip(tmp_path / "fade.mp4", images, steady(len(images), rate), rate=rate, options={"crf": "0"})
    )
    video = index_video(source, [scan_chunk(source, 0, None).stamps])
    ((stretch,),) = pieces(video, {1: [Span(0, np.tile(np.float32([8, 8, 40, 40]), (len(images), 1)))]})
    ((clip, _),) = cut_clips(video, [(stretch, MouthLuminance())])
    assert (clip.mean(axis=(1, 2)) - 16) * 255 / 219 == pytest.approx(20 + 4 * np.arange(51), abs=2.5)
