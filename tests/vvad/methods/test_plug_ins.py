"""Methods and feature sets that users write."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

import vvad
from tests.support import running
from tests.support.clips import SOUND_RATE, numbered, steady, write_clip
from vvad.evaluation.components import principal_components
from vvad.features.cache import FeatureCache
from vvad.methods import registry
from vvad.methods.method import Sample
from vvad.timeline import Label, Segment


class Brightness(vvad.FeatureSet):
    name = "brightness"

    def extract(self, clip):
        return {"mean": clip.mean(axis=(1, 2))}


class Everything(vvad.FeatureSet):
    name, size, uses_colour, uses_sound = "everything", (20, 30), True, True

    def extract(self, clip, sound):
        return {"clip": clip, "loudness": np.abs(sound).mean(axis=1)}


@dataclass
class Bright(vvad.Method):
    needs_labels = True
    feature_sets = (Brightness(),)

    def fit(self, samples, *, seed=0):
        self.level = 0.25
        return self

    def score(self, sample):
        return np.full(len(sample), getattr(self, "level", 0.75))


@pytest.fixture(scope="module")
def beeping(tmp_path_factory):
    """A face, with a tone in frames 25 to 29."""
    times = np.arange(2 * SOUND_RATE) / SOUND_RATE
    sound = (0.5 * np.sin(2 * np.pi * 440 * times) * ((times >= 1) & (times < 1.2))).astype(np.float32)
    path = tmp_path_factory.mktemp("beeping") / "beep.mp4"
    return vvad.TrackedVideo.open(write_clip(path, [numbered(0, face=True)] * 50, steady(50), sound=sound))


def features_of(video, kind, folder):
    method = Bright()
    method.feature_sets = (kind,)
    (sample,) = video.samples(method, {1: [Segment(0, 5, Label.SILENT)]}, FeatureCache(folder))
    return sample.features[kind.name]


def test_a_feature_set_gets_colour_and_the_sound_of_each_step(beeping, tmp_path):
    features = features_of(beeping, Everything(), tmp_path)
    assert features["clip"].shape == (50, 30, 20, 3)
    red, _, blue = features["clip"][0, 15, 10].astype(int)
    assert red > blue + 20, "skin, in the order red, green, blue"
    assert np.flatnonzero(features["loudness"] > 0.1).tolist() == [25, 26, 27, 28, 29]


def test_a_video_without_sound_is_named(tmp_path):
    mute = vvad.TrackedVideo.open(
        write_clip(tmp_path / "mute.mp4", [numbered(0, face=True)] * 20, steady(20))
    )
    with pytest.raises(vvad.WorkbenchError, match=r"mute\.mp4: it has no sound"):
        features_of(mute, Everything(), tmp_path)


def test_a_raised_version_or_edited_code_measures_again(beeping, tmp_path):
    gain = [1]

    def defined(number, *, edited=False):
        class Scaled(vvad.FeatureSet):
            name, version = "scaled", number

            def extract(self, clip):
                return {"value": np.array(gain)}

            if edited:

                def extract(self, clip):
                    return {"value": -np.array(gain)}

        return features_of(beeping, Scaled(), tmp_path)["value"].item()

    assert defined(1) == 1
    gain[0] = 5
    assert [defined(1), defined(2), defined(2, edited=True)] == [1, 5, -5]


def test_a_plug_in_with_one_feature_can_be_plotted():
    sample = Sample({"brightness": {"mean": np.sin(np.arange(30) ** 2)}}, np.zeros(30), np.zeros(30, np.int8))
    points, explained = principal_components(Bright(), [sample], [np.arange(30)])
    assert points.shape == (30, 3)
    assert (explained > 0.05).all()


def test_a_method_in_a_file_works_by_its_module_and_class(demo, tmp_path, monkeypatch):
    (tmp_path / "my_detector.py").write_text(
        "import numpy as np, vvad\n"
        "class Early(vvad.Method):\n"
        "    def score(self, sample):\n"
        "        return 1 - sample.position\n"
    )
    monkeypatch.setattr(sys, "path", sys.path.copy())
    method = ["--method", "my_detector:Early", "--project", demo]
    result = running.vvad("evaluate", *method, cwd=tmp_path)
    assert "my_detector:Early" in result.stdout, result.stderr
    assert "never imports code" in running.vvad("train", *method, "--out", "model", cwd=tmp_path).stderr
    assert (
        "cannot be loaded"
        in running.vvad("evaluate", "--method", "my_detector:Late", "--project", demo).stderr
    )
    assert not (tmp_path / "model").exists()


def test_no_model_is_written_that_could_not_be_loaded(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.METHODS, "bright", registry.Entry("Bright", f"{__name__}:Bright"))
    fitted, lips = Bright().fit([]), registry.create("lips")

    def refusal(name, method, file="model"):
        with pytest.raises(vvad.WorkbenchError) as error:
            vvad.save_model(name, method, str(tmp_path / file))
        return str(error.value)

    assert "There is no method “mine”" in refusal("mine", fitted)
    assert "is the name of Luminance, and not of Lips" in refusal("luminance", lips)
    assert "not written as a .onnx file" in refusal("lips", lips, "x.onnx")
    assert "does not define learned()" in refusal("bright", fitted)
    monkeypatch.setattr(Bright, "learned", lambda self: {"level": np.array(self.level)})
    assert "does not bring back what it learned" in refusal("bright", fitted)
    assert list(tmp_path.iterdir()) == []
