"""Scores for video with too few frames a second come with a word that says so."""

from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest

from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.project import Project
from tests.support.clips import numbered, steady, write_clip
from vvad.evaluation.captions import describe_protocol
from vvad.methods.frame_rates import has_low_rate
from vvad.methods.registry import create
from vvad.timeline import FrameClock
from vvad.tracked import TrackedVideo


@pytest.mark.parametrize(
    ("milliseconds", "low"), [([200] * 9, True), ([125], True), ([83] * 9, False), ([40] * 9 + [9000], False)]
)
def test_a_rate_is_low_if_most_frames_last_too_long(milliseconds, low):
    assert has_low_rate(FrameClock(np.cumsum([0, *milliseconds]), Fraction(1, 1000))) is low


def test_scoring_and_evaluating_say_that_five_frames_a_second_are_too_few(tmp_path, work, caplog):
    clip = tmp_path / "videos/slow.mp4"
    write_clip(clip, [numbered(0, face=True)] * 10, steady(10, 5), rate=5)
    clip.with_suffix(".align").write_text("0 25000 sil\n25000 50000 word\n")
    TrackedVideo.track(clip, None).score(create("lips"))
    assert [line[:15] for line in caplog.messages] == ["slow.mp4: under"]
    project = Project(tmp_path / "project")
    with closing(project.store):
        add(project, work, [clip], cascades=True)
        (run,) = evaluate(project, work, ["lips"], protocol="untrained")
    assert "1 tested video: under" in describe_protocol(run.protocol)
