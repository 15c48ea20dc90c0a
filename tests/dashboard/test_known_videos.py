"""Whichever way a video is scored, `lips` leaves out the encoders that were trained on it."""

import json
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from dashboard.workflows.add import add
from dashboard.workflows.detect import detect
from dashboard.workflows.export import export
from dashboard.workflows.label.review_queue import build_queue
from dashboard.workflows.label.suggestions import suggest
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from tests.support.in_process import InProcess
from vvad.features.cache import FeatureCache
from vvad.formats.records import WriteOptions
from vvad.methods.lips import Lips
from vvad.methods.registry import create
from vvad.networks.encoders import MANIFEST, Encoders, installed_encoders
from vvad.tracked import TrackedVideo
from vvad.video.fingerprint import fingerprint


def test_every_way_to_a_score_takes_the_one_encoder_that_never_saw_the_video(
    demo_videos, tmp_path, monkeypatch
):
    clip, files = demo_videos / "s1/clip-1.mp4", installed_encoders().files
    manifest = json.loads(files[MANIFEST]) | {"videos": {fingerprint(clip): 3}}
    knowing = Encoders({**files, MANIFEST: json.dumps(manifest).encode()})
    monkeypatch.setattr("vvad.methods.lips.installed_encoders", lambda: knowing)
    asked, logits = [], Lips.logits
    monkeypatch.setattr(
        Lips, "logits", lambda self, features, fold: asked.append(fold) or logits(self, features, fold)
    )

    project, work = Project(tmp_path / "project"), Work(InProcess())
    with closing(project.store):
        (video,) = add(project, work, [clip])
        tracked, method = TrackedVideo.open(clip), create("lips")
        (sample,) = tracked.samples(method, {1: []}, FeatureCache(tmp_path / "features"))
        ways = {
            "export": lambda: export(
                project, work, "ava", tmp_path / "ava", options=WriteOptions(scores="lips")
            ),
            "suggestions": lambda: suggest(project, work, video, "lips"),
            "review": lambda: build_queue(project, work, ["lips"]),
            "detect": lambda: detect(work, [clip], method, tmp_path / "scores.csv"),
            "library": lambda: tracked.score(method),
            "samples": lambda: method.score(sample),
        }
        for name, way in ways.items():
            asked.clear()
            way()
            assert asked == [3], name
    exported = pd.read_csv(tmp_path / "ava/predictions.csv", header=None)[8]
    assert np.array(exported) == pytest.approx(expit(sample.features["lips"]["logits"][:, 3]), abs=1e-3)
