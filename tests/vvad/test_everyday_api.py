"""The names that `import vvad` gives."""

import ast
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import vvad
from tests.support import running
from vvad.errors import BadArgumentError
from vvad.evaluation.protocols import divide
from vvad.formats.grid import read_alignment
from vvad.methods.registry import METHODS, create, methods_by_name, name_of
from vvad.timeline import Segment, truth_of


@pytest.fixture(scope="module")
def clip(demo_videos):
    return demo_videos / "s1/clip-1.mp4"


@pytest.fixture(scope="module")
def detection(clip):
    return vvad.detect(str(clip))


@pytest.fixture(scope="module")
def frames(clip):
    with av.open(clip) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])


@pytest.fixture(scope="module")
def videos(demo_videos):
    def labelled(speaker):
        video = vvad.TrackedVideo.open(demo_videos / speaker / "clip-1.mp4")
        segments = read_alignment(demo_videos / speaker / "clip-1.align", video.video.clock)
        return video.with_labels([(s.start / 25, s.stop / 25, s.label) for s in segments], speaker=speaker)

    return [labelled(speaker) for speaker in ("s1", "s2", "s3")]


def test_a_file_gives_the_commands_table_and_segments_that_fit_its_labels(clip, detection, videos, tmp_path):
    running.vvad("detect", clip, "--out", tmp_path / "scores.csv").check_returncode()
    pd.testing.assert_frame_equal(detection.frames, pd.read_csv(tmp_path / "scores.csv"))
    assert list(detection.segments) == ["person", "face", "start", "end", "label"]
    called = videos[0].with_labels(detection.segments).labels[1]
    assert np.mean(truth_of(called, 0, 100) == truth_of(videos[0].labels[1], 0, 100)) > 0.85
    assert "<table" in detection._repr_html_()


def test_frames_in_memory_score_as_their_file_does(frames, detection):
    from_array = vvad.detect(frames, fps=25).frames
    assert from_array["time"].tolist() == detection.frames["time"].tolist()
    assert np.abs(from_array["score"] - detection.frames["score"]).mean() < 0.03
    odd = vvad.detect((frame[1:, 1:] for frame in frames[:30]), "luminance", fps=30000 / 1001).frames
    assert odd["time"].to_numpy() == pytest.approx(np.arange(30) * 1.001 / 30, abs=1e-4)


def test_a_video_without_a_face_gives_empty_tables():
    nobody = vvad.detect(np.zeros((3, 64, 64, 3), np.uint8), fps=25)
    assert (len(nobody.frames), len(nobody.segments)) == (0, 0)
    assert {"face", "score"} < set(nobody.frames)


def test_detecting_loads_nothing_that_it_does_not_need(clip):
    script = f"""
import sys, vvad
assert not {{"numpy", "pandas", "cv2"}} & set(sys.modules)
assert len(vvad.detect({str(clip)!r}).segments)
print(sorted({{"streamlit", "sqlalchemy", "numba", "sklearn", "dashboard", "db"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_cross_validation_needs_no_project_and_agrees_with_scikit_learn(videos):
    method = create("luminance")
    evaluation = vvad.evaluation.cross_validate({"dark": method}, videos)
    truth = np.concatenate([truth_of(video.labels[1], 0, 100) for video in videos])
    scores = np.concatenate([video.score(method)[1].values for video in videos])
    assert evaluation.table.loc["dark", "roc_auc"] == pytest.approx(roc_auc_score(truth, scores))
    assert evaluation.table.loc["majority", ["tn", "fp", "fn", "tp"]].sum() == 300
    assert evaluation.caption.startswith(
        "Speaker-independent, 3 folds: 3 videos, 3 speakers, 300 frames. Counted"
    )
    assert (evaluation.table.dtypes != "object").all()


def test_nothing_learned_reaches_the_next_fold_or_the_callers_method(videos):
    @dataclass
    class Counting(vvad.Method):
        needs_labels = True
        fits: int = 0

        def fit(self, samples, *, seed=0):
            self.fits += 1
            return self

        def score(self, sample):
            assert self.fits == 1
            assert (sample.truth == -1).all()
            return np.zeros(len(sample))

    method = Counting()
    vvad.evaluation.cross_validate([method], videos)
    assert (vvad.train(method, videos).fits, method.fits) == (1, 0)


def test_objects_are_listed_by_their_class():
    first, second = create("luminance"), create("luminance")
    assert list(methods_by_name(["lips", first, second, "lips", first])) == [
        "lips",
        "Luminance",
        "Luminance 2",
    ]


def test_a_method_object_is_saved_under_its_own_name():
    pytest.importorskip("torch", reason="needs the torch extra")
    assert [name_of(create(name)) for name in METHODS] == list(METHODS)
    assert name_of(replace(create("dt-kelm"), words=9)) == "dt-kelm"


BLANK = np.zeros((32, 32, 3), np.uint8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: vvad.describe("x.mp4", "STIP"), "no kind “STIP”. The kinds are dt, stip."),
        (lambda v: vvad.describe("x.mp4", "dt", flow="slow"), "The flows are fast, farneback."),
        (lambda v: vvad.detect("x.mp4", "lip"), "The methods are lips, "),
        (lambda v: vvad.detect("x.mp4", "dt-svm"), "learns from labels"),
        (lambda v: vvad.detect("x.mp4", type(create("lips"))), r"not its class: Lips\(\)"),
        (lambda v: vvad.detect("x.mp4", fps=25), "frames only"),
        (lambda v: vvad.detect(5), "a path or RGB frames"),
        (lambda v: vvad.detect([BLANK]), "such as fps=25"),
        (lambda v: vvad.detect([], fps=25), "no frames"),
        (lambda v: vvad.detect(BLANK, fps=25), r"shape \(32, 3\)"),
        (lambda v: vvad.detect([BLANK / 255], fps=25), "float64.*must be uint8"),
        (lambda v: vvad.detect([BLANK, BLANK[:20]], fps=25), "Frame 1 has shape"),
        (lambda v: vvad.evaluation.cross_validate("lips", v, protocol="fold"), "The protocols are folds, "),
        (lambda v: vvad.evaluation.cross_validate("lips", v, level="frames"), "The levels are frame, clip"),
        (lambda v: vvad.evaluation.cross_validate("lips", v, collar=-1), "from 0 to 10"),
        (lambda v: vvad.evaluation.cross_validate("lips", v, seed=0.5), "whole number"),
        (lambda v: vvad.evaluation.cross_validate([], v), "at least one method"),
        (lambda v: vvad.evaluation.cross_validate("lips", ["x.mp4"]), "TrackedVideo.open"),
        (lambda v: divide("fold", []), "The protocols are folds, "),
        (lambda v: Segment(0, 1, "talking"), "The labels are speaking, silent, inaudible, ignore"),
        (lambda v: v[0].with_labels([(0, 1, "talking")]), "The labels are speaking, "),
        (lambda v: v[0].with_labels([(24, 53, "speaking")]), "within its 4 seconds"),
        (lambda v: v[0].with_labels([(0, 1, "speaking", 2)]), "faces, which are: 1"),
        (lambda v: v[0].with_labels([(0, 2, "speaking"), (1, 3, "silent")]), "overlap at 1 s"),
        (lambda v: v[0].with_labels(pd.DataFrame({"start": [0], "stop": [1]})), "no column “end”"),
    ],
)
def test_a_bad_argument_is_named_with_the_choices(videos, call, message):
    with pytest.raises(BadArgumentError, match=message):
        call(videos)


def test_a_method_that_was_never_fitted_says_so(videos):
    with pytest.raises(vvad.WorkbenchError, match="has not been fitted"):
        videos[0].score(create("lips-kelm"))


def test_whatever_opens_a_users_file_is_watched_for_hanging():
    functions = (
        node
        for path in Path(vvad.__path__[0]).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.FunctionDef) and "with open_container(" in ast.unparse(node)
    )
    watched = {node.name: "may_hang" in map(ast.unparse, node.decorator_list) for node in functions}
    assert watched["probe"]
    assert all(watched.values()), watched
