"""The README's headline: the accuracy of `lips` on people whom the encoder that scores them never saw."""

import re
import shutil
from pathlib import Path

import pytest

from dashboard.workflows.add import add
from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.project import Project

README = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")


def test_held_out_auc_on_grid_is_the_readmes(grid_project, work, tmp_path):
    """On a clip or two of each speaker. Encoders that had seen them would be above the bound."""
    (claim,) = re.findall(r"(0\.\d+) on GRID", README)
    lips, *controls = evaluate(Project(shutil.copytree(grid_project, tmp_path / "project")), work, ["lips"])
    figures = lips.results["frame"]
    assert figures["roc_auc"] == pytest.approx(float(claim), abs=0.012)
    assert figures["balanced_accuracy"] > 0.91
    # GRID's speech is always mid-clip, so guessing by the time alone is already good.
    assert figures["roc_auc"] > 0.015 + max(control.results["frame"]["roc_auc"] for control in controls)


def test_held_out_auc_on_every_third_clip_of_vvad_lrs3(shared, work, tmp_path):
    project = Project(tmp_path)
    for clip in sorted(shared.glob("data/vvad-lrs3/*/*"))[::3]:
        (tmp_path / "clips" / clip.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, tmp_path / "clips" / clip.parent.name)
    add(project, work, [tmp_path / "clips"])
    lips, *_ = evaluate(project, work, ["lips"])
    assert 0.88 < lips.results["clip"]["roc_auc"] < 0.99
