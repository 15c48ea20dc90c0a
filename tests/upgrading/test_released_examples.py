"""The Python examples of each release's manual run as they were printed."""

import re
from pathlib import Path

import vvad

MANUAL = Path(__file__).parent / "0.1.0"


def run_examples(page):
    names = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", (MANUAL / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    return names


def test_the_python_api(half_the_demo, monkeypatch):
    monkeypatch.chdir(half_the_demo)
    names = run_examples("python.md")
    assert list(names["talk"].tracks) == [1, 2]
    assert names["figures"]["roc_auc"] > 0.9
    assert names["moons"] == 1
    assert names["said"].startswith("Nothing changed")
    assert names["runs"][0].results["frame"]["roc_auc"] > 0.9


def test_a_detector_of_ones_own(demo_videos):
    method = run_examples("extending.md")["MouthChange"]()
    assert vvad.detect(demo_videos / "s1/clip-1.mp4", method).frames["score"].between(0, 1).all()
