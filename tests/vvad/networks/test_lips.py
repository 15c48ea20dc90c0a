"""The shipped detector, on real faces, and the means to train it again."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.support.clips import face_clip, steady, write_clip
from tests.support.running import complaints, table, vvad
from vvad.features.clips import cut_clips
from vvad.features.lips import LipMotion
from vvad.methods.method import Sample
from vvad.methods.registry import create
from vvad.networks import batches, motion, steadying
from vvad.networks.calibration import platt
from vvad.networks.encoders import MANIFEST, SHIPPED, Encoders, file_name
from vvad.networks.examples import Example, TargetSource, divide
from vvad.networks.spectrum import BANDS, SLICES, sound_planes
from vvad.people.recognising import who_may_recur
from vvad.tracked import TrackedVideo
from vvad.video.fingerprint import fingerprint

GRID_CLIP = "data/grid/s1/bbaf2n.mpg"


@pytest.fixture
def grid(shared):
    """75 frames, in which the words last from frame 24 to 52."""
    with av.open(shared / GRID_CLIP) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


@pytest.fixture
def scores_of(shared, tmp_path):
    """Scores pictures made from `grid` with one encoder alone: the one that was trained without their speaker."""
    shipped = Encoders.read(SHIPPED)
    fold = shipped.fold_of[fingerprint(shared / GRID_CLIP)]
    manifest = json.loads(shipped.files[MANIFEST]) | {"folds": 1, "videos": {}}
    files = {file_name(0, part): shipped.files[file_name(fold, part)] for part in ("frames", "time")}
    method = create("lips")
    method.encoders = Encoders(files | {MANIFEST: json.dumps(manifest).encode()})

    def score(images, rate=25, model=None):
        options = {"crf": "16", "preset": "ultrafast"}
        clip = write_clip(
            tmp_path / "clip.mp4", images, steady(len(images), rate), rate=rate, options=options
        )
        (curve,) = TrackedVideo.track(clip, model).score(method).values()
        assert (curve.start, curve.stop) == (0, len(images))
        return curve.values

    return score


def texture(side):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((side, side), np.float32), (0, 0), 2)
    return cv2.normalize(noise, None, 20, 235, cv2.NORM_MINMAX)


def moved(picture, across, down, turn=0):
    matrix = cv2.getRotationMatrix2D((len(picture) / 2,) * 2, turn, 1) + np.array(
        [[0, 0, across], [0, 0, down]]
    )
    return cv2.warpAffine(
        picture, matrix, picture.shape, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def test_the_flow_is_the_jaws_motion_less_the_heads():
    before = texture(motion.SIDE)
    after = np.vstack([moved(before, 0.4, 0.2)[:24], moved(before, 0.4, 0.7)[24:]])
    (flow,) = motion.lip_flow(np.array([before, after]).astype(np.uint8))
    assert np.median(flow[:, 2:8, 3:-3], axis=(1, 2)) == pytest.approx([0, 0], abs=0.06)
    assert np.median(flow[:, 15:21, 3:-3], axis=(1, 2)) == pytest.approx([0, 0.5], abs=0.1)


def test_steadying_takes_out_a_shake():
    shakes = np.random.default_rng(0).normal(0, 1.2, (30, 3))
    clip = np.array([moved(texture(steadying.SIDE), *shake) for shake in shakes]).astype(np.uint8)
    before, after = (
        np.abs(np.diff(steadying.lower_face(c).astype(float), axis=0)).mean()
        for c in (clip, steadying.steadied(clip))
    )
    assert after < before / 5


def test_the_weights_are_small_and_know_their_training_clips(shared):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    folds = {
        path: create("lips").encoders.fold_of[fingerprint(path)] for path in shared.glob("data/grid/*/*.*")
    }
    assert len({(path.parent, fold) for path, fold in folds.items()}) == 17, "a speaker is in one fold"


def test_a_known_video_is_judged_by_the_encoder_that_never_saw_it():
    method, logits = create("lips"), np.arange(10, dtype=np.float32).reshape(2, 5) - 5
    sample = Sample({"lips": {"logits": logits}}, np.zeros(2), np.zeros(2, np.int8))
    known, fold = next(iter(method.encoders.fold_of.items()))
    assert method.score(sample) == pytest.approx(expit(logits.mean(axis=1)))
    assert method.score(replace(sample, fingerprint=known)) == pytest.approx(expit(logits[:, fold]))


def test_the_same_speech_scores_the_same_anywhere_in_a_video(grid, scores_of):
    quiet = (grid[:12] + grid[12:0:-1]) * 3
    places = [(grid + quiet + quiet, 0), (quiet + grid + quiet, 72), (quiet + quiet + grid, 144)]
    curves = [(scores_of(images), start) for images, start in places]
    own = np.array([curve[start : start + 75] for curve, start in curves])
    assert np.ptp(own, axis=0).mean() < 0.05
    assert own[:, 27:50].min() > 0.5
    assert curves[0][0][100:].max() < 0.5
    assert scores_of(grid[26:51]).min() > 0.5, "speech right up to both ends"


@pytest.mark.parametrize(("rate", "scale"), [(12, 1), (120, 1), (25, 1 / 3)])
def test_other_rates_and_a_face_of_48_pixels(grid, scores_of, face_model, rate, scale):
    frames = [int(Fraction(25 * n, rate)) for n in range(3 * rate)]
    images = [cv2.resize(grid[n], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for n in frames]
    scores, truth = scores_of(images, rate, face_model), [24 <= n < 53 for n in frames]
    assert roc_auc_score(truth, scores) > 0.95
    assert np.mean((scores >= 0.5) == truth) > 0.8


def test_a_photograph_that_is_waved_about_is_silent(grid, scores_of):
    noise = np.random.default_rng(0).normal(0, 2, (60, *grid[0].shape[:2], 1))
    matrices = (
        cv2.getRotationMatrix2D((180, 144), 5 * np.sin(n / 3), 1 + 0.03 * np.sin(n / 2)) for n in range(60)
    )
    images = [
        (cv2.warpAffine(grid[36], m, (360, 288)) + grain).clip(0, 255).astype(np.uint8)
        for m, grain in zip(matrices, noise, strict=True)
    ]
    assert scores_of(images).max() < 0.3


def test_opencv_runs_what_pytorch_trained():
    torch = pytest.importorskip("torch", reason="needs the torch extra")
    from vvad.networks.architecture import CONTEXT, Network

    torch.manual_seed(0)
    network, pictures = Network(), torch.randn(1, 70, motion.CHANNELS, 24, 24)
    network(pictures)  # So that batch normalisation has statistics.
    files = {file_name(0, part): data for part, data in network.to_onnx().items()}
    encoders = Encoders(files | {MANIFEST: json.dumps({"folds": 1, "context": CONTEXT}).encode()})
    codes, power = encoders.encode_steps(pictures[0].numpy()), torch.rand(70, SLICES, BANDS).numpy()
    ours = encoders.read_in_context(codes)[:, 0, 0]
    again = Network()
    again.start_from(encoders.files_of(0))
    for theirs in (network, again.eval()):
        logits, mouths = (output[0].detach().numpy() for output in theirs(pictures))
        sounds = theirs.sound(torch.from_numpy(sound_planes(power))[None])[0, :, 0].detach().numpy()
        assert ours == pytest.approx(logits, abs=0.002)
        assert encoders.mouth_vectors(codes)[:, 0] == pytest.approx(mouths.T, abs=0.002)
        assert encoders.sound_vectors(power)[:, 0] == pytest.approx(sounds.T, abs=0.002)
    assert ours.std() > 0.004


def test_folds_keep_people_whole_and_spread_each_kind():
    kinds = [(TargetSource.SILENT_CLIP, 0), (TargetSource.SPEAKING_CLIP, 1), (TargetSource.TEACHER, 0.5)] * 10
    examples = [
        Example(np.zeros(0), np.full(20, target), source, n % 15) for n, (source, target) in enumerate(kinds)
    ]
    folds = divide(examples, 5, 0)
    assert folds[:15].tolist() == folds[15:].tolist()
    assert all(sorted(folds[kind:15:3]) == [0, 1, 2, 3, 4] for kind in range(3))


def test_calibration_finds_the_true_odds_unless_one_class_is_scarce():
    """Speech is nine times as common as silence here, and the logits are twice too large and 1 too high."""
    random = np.random.default_rng(0)
    targets = np.float32(random.random(40_000) < 0.9)
    logits = 2 * random.normal(4 * targets - 2, 2) + 1
    examples = [Example(np.zeros(0), part, TargetSource.SOUND, 0) for part in (targets, targets[:5000])]
    assert platt(examples[:1], [logits]) == pytest.approx((0.5, -0.5), abs=0.05)
    assert platt(examples[1:], [logits[:5000]]) == (1, 0)


def test_a_face_that_recurs_without_a_name_is_one_person():
    turns = np.radians([0, 50, 100, 200, 290])
    likenesses = np.float32([np.cos(turns), np.sin(turns)]).T
    assert who_may_recur(likenesses).tolist() == [0, 0, 0, 1, 2]


@pytest.fixture
def training_here(monkeypatch):
    pytest.importorskip("torch", reason="needs the torch extra")
    from vvad.networks import training

    def run_here(train_fold, calls):
        """In this process, which has loaded PyTorch. Results are pickled as a worker's are."""
        return (pickle.loads(pickle.dumps(train_fold(*call))) for call in calls)

    pretrain = training.pretrain
    monkeypatch.setattr(
        training, "pretrain", lambda *given, run, **options: pretrain(*given, run=run_here, **options)
    )
    monkeypatch.setattr(batches, "_CLIPS", 2)
    monkeypatch.setattr(batches, "_KEPT", 10)
    monkeypatch.setattr(batches, "_FRESH", 1)


def test_the_shipped_weights_adapt_to_a_video_by_its_sound_alone(shared, tmp_path, training_here):
    talk, own = shared / "faults/talk.mp4", tmp_path / "own"
    result = vvad("pretrain", talk, "--from", "shipped", "--batches", 10, "--out", own)
    assert "Trained on 1 video" in result.stdout, result.stderr
    shipped, adapted = Encoders.read(SHIPPED), Encoders.read(own)
    assert adapted.parts == shipped.parts
    assert adapted.fold_of == shipped.fold_of | {
        fingerprint(talk): (fold := adapted.fold_of[fingerprint(talk)])
    }
    tracked = TrackedVideo.track(talk, None)
    ((pictures, _),) = cut_clips(tracked.video, [(tracked.stretches()[0], LipMotion())])
    before, after = (LipMotion(encoders=e).extract(pictures) for e in (shipped, adapted))
    changed = np.abs(after["embeddings"] - before["embeddings"]).max(axis=(0, 2)) > 0.01
    assert changed.tolist() == [n != fold for n in range(5)], "one encoder never sees the video"
    assert all(roc_auc_score([24 <= n < 53 for n in range(75)], row) > 0.95 for row in after["logits"].T)
    refused = vvad("pretrain", face_clip(tmp_path / "mute.mp4"), "--from", own, "--out", tmp_path / "none")
    assert "needs labels, a voice in step" in complaints(refused)[-1]


def test_one_command_trains_weights_that_detect_then_uses(tmp_path, training_here):
    paths, out = [face_clip(tmp_path / f"videos/{n}.mp4", 10 * n) for n in range(5)], tmp_path / "scores.csv"
    clip, *labelled = paths
    for path in labelled:
        path.with_suffix(".align").write_text("0 5000 sil\n5000 10000 word\n")
    assert vvad("detect", clip, "--out", tmp_path / "teacher.csv").returncode == 0
    result = vvad(
        "pretrain", *paths, "--teacher", tmp_path / "teacher.csv", "--batches", 10, "--out", tmp_path / "own"
    )
    assert "Trained on" in result.stdout, result.stderr
    assert set(Encoders.read(tmp_path / "own").fold_of) == set(map(fingerprint, paths))
    assert repr(LipMotion(encoders=Encoders.read(tmp_path / "own"))) != repr(LipMotion()), (
        "so the cache is not shared"
    )
    assert vvad("detect", clip, "--out", out, env={"VVAD_LIPS_MODEL": str(tmp_path / "own")}).returncode == 0
    assert Encoders.read(tmp_path / "own").parts == ("frames", "time"), "there was no sound to learn from"
    assert [row["score"] for row in table(out)] != [row["score"] for row in table(tmp_path / "teacher.csv")]
    assert (
        "not a folder written by"
        in complaints(vvad("detect", clip, "--out", out, env={"VVAD_LIPS_MODEL": str(tmp_path)}))[0]
    )
