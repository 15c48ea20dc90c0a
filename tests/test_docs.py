import re
from pathlib import Path

import pytest

from dashboard.cli import build_parser

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(half_the_demo, monkeypatch):
    monkeypatch.chdir(half_the_demo)
    names = {"__name__": "__main__"}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    ):
        exec(example, names)
    assert set(names["talk"].segments["face"]) == {1, 2}
    assert len(names["scores"]) == len(names["frames"])
    assert "speaking" in set(names["mine"]["label"])
    assert not names["imported"].changed
    assert set(names["comparison"].table.index[:2]) == {"lips", "MyMethod"}
    assert names["evaluation"].table.loc["MyMethod", "roc_auc"] > 0.8
    assert names["moons"] == 1
    names["project"].close()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE
            )
            assert anchor in [heading.lower().replace(" ", "-").replace("`", "") for heading in headings]


def test_every_option_is_documented():
    commands = build_parser()._subparsers._group_actions[0].choices
    parsers = [*commands.values(), *commands["team"]._subparsers._group_actions[0].choices.values()]
    options = {option for parser in parsers for option in re.findall(r"--[a-z-]+", parser.format_usage())}
    assert options == set(
        re.findall(r"--[a-z][a-z-]+", (ROOT / "docs/commands.md").read_text(encoding="utf-8"))
    )
