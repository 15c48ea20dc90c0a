"""A command replaces only a file of the kind that it writes."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from dashboard import output_files as outputs
from tests.support.clips import tiny_clip
from tests.support.running import vvad
from vvad.errors import BadFileError
from vvad.networks.encoders import SHIPPED

LABELS = "video,face,start,end,label\nclip.mp4,1,0.0,1.0,speaking\n"
COMMANDS = {
    "detect": ["detect", "clip.mp4", "--out"],
    "describe": ["describe", "clip.mp4", "--kind", "dt", "--out"],
    "train": ["train", "--method", "luminance", "--out"],
}


@pytest.fixture(autouse=True)
def in_the_tests_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_of_labels_is_never_written_over(command):
    Path("segments.csv").write_text(LABELS)
    result = vvad(*COMMANDS[command], "segments.csv")
    assert result.returncode == 1
    assert "segments.csv: refusing to write over it" in result.stderr
    assert Path("segments.csv").read_text() == LABELS


@pytest.mark.parametrize("name", ["folds.json", "fold-0-time.onnx"])
def test_pretraining_leaves_other_peoples_files_alone(name):
    Path(name).write_text('{"folds": [[1, 2], [3]]}')
    result = vvad("pretrain", "clip.mp4", "--out", ".")
    assert result.returncode == 1
    assert f"{name}: refusing to write over" in result.stderr


def test_each_kind_of_output_is_replaced_by_its_own_kind_alone():
    tiny_clip(Path("clip.mp4"))
    written = {outputs.ENCODERS: shutil.copy(SHIPPED / "folds.json", "encoders")}
    for command, kind in (
        ("detect", outputs.SCORE_TABLE),
        ("describe", outputs.DESCRIPTORS),
        ("train", outputs.MODEL),
    ):
        Path(command).touch()
        assert vvad(*COMMANDS[command], command).returncode == 0
        written[kind] = command
    np.savez("mine.npz", points=[1], header="notes")
    for kind, name in written.items():
        outputs.check_output(Path(name), kind)
        for other in {*written.values(), "mine.npz"} - {name}:
            with pytest.raises(BadFileError, match="refusing to write over"):
                outputs.check_output(Path(other), kind)
