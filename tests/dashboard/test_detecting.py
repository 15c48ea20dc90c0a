"""`vvad detect --render`, and detectors from other packages."""

import json
import re
from pathlib import Path

import av
import numpy as np

from dashboard.colours import LABELS
from tests.support.running import complaints, table, vvad


def test_a_rendering_has_every_frame_its_sound_and_boxes_in_the_states_colour(demo_videos, tmp_path):
    clip, out = demo_videos / "s1/clip-1.mp4", tmp_path / "shown.mp4"
    assert vvad("detect", clip, "--out", tmp_path / "s.csv", "--render", out).returncode == 0
    rows = table(tmp_path / "s.csv")
    with av.open(out) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert (len(frames), len(video.streams.audio)) == (100, 1)
    for frame, label in ((30, "speaking"), (80, "silent")):
        x, y = (round(float(rows[frame][name])) for name in "xy")
        assert (
            np.abs(
                frames[frame][y - 2, x + 2 : x + 30].mean(axis=0) - list(bytes.fromhex(LABELS[label][1:]))
            ).max()
            < 45
        )
    precious = tmp_path / "holiday.mp4"
    precious.write_bytes(clip.read_bytes())
    assert "refusing to render over" in complaints(vvad("detect", clip, "--render", precious))[0]
    assert precious.read_bytes() == clip.read_bytes()


def test_the_manuals_plug_in_joins_the_comparison(demo, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    (tmp_path / "mouth_change.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    name, target = re.search(r'^(\S+) = "(.*:.*)"$', manual, re.MULTILINE).groups()
    (installed := tmp_path / "plug-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        f"[vvad.methods]\n{name} = {target}\nbroken = nowhere:Thing\n"
    )
    command, env = (
        ("evaluate", "--project", demo, "--json", tmp_path / "r.json", "--method"),
        {"PYTHONPATH": str(tmp_path)},
    )
    assert vvad(*command, name, env=env).returncode == 0
    assert json.loads((tmp_path / "r.json").read_bytes())["methods"][name]["roc_auc"] > 0.8
    assert "cannot be loaded" in complaints(vvad(*command, "broken", env=env))[0]
