"""The browser's modules that need no page, run by Node.js."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from dashboard.server.api.video_state import video_state
from db.models import Video
from tests.support.editor import Editor
from vvad.timeline import spells

HERE = Path(__file__).parent


@pytest.fixture
def node():
    return shutil.which("node") or pytest.skip("needs Node.js")


def test_the_modules_own_tests(node):
    run = subprocess.run([node, "--test", *HERE.glob("*.test.js")], capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("seed", range(3))
def test_waiting_edits_are_drawn_just_as_the_server_then_stores_them(node, demo, seed):
    editor, draw = Editor(demo), random.Random(seed)
    editor.do("split-face", track=editor.left, frame=40)
    floor = 1  # The split can be undone only by the server.

    def state():
        with editor.project.store.read() as session:
            return video_state(
                session,
                session.get_one(Video, editor.video),
                None,
                editor.project.author,
                layer=editor.project.layer,
            )

    def next_edit():
        track, start = draw.choice((editor.left, editor.right)), draw.randrange(50)
        stroke = (start, start + draw.randrange(1, 15), draw.choice(("speaking", "silent")))
        history = state()["history"]
        steps = [{"type": "undo", "target": step["key"]} for step in history["undo"][:-floor][:1]]
        steps += [{"type": "redo", "target": step["key"]} for step in history["redo"][:1]]
        on_track = [
            {"type": "paint", "strokes": [stroke], "keep": draw.random() < 0.2},
            {"type": "paint", "strokes": [(*stroke[:2], None)]},
            {"type": "paint", "strokes": [stroke], "accepted_from": "lips", "suggested": draw.choice((None, (start + 1, 60)))},
            {"type": "split-segment", "frame": start, "instead_of": draw.choice((None, start + 1))},
            {"type": "speaker", "name": draw.choice(("One", "Two", ""))},
        ]  # fmt: skip
        return draw.choice([edit | {"track": track} for edit in on_track] + 2 * steps)

    for n in range(15):
        editor.send(key=f"saved-{n}", **next_edit())
    before, edits, expected = state(), [], []
    for n in range(40):
        edit, earlier = next_edit() | {"key": f"waiting-{n}"}, state()
        editor.send(**edit)
        now = state()
        if now["history"] != earlier["history"]:  # An edit that changes nothing is no step of the server's.
            edits.append(edit)
            expected.append(
                [
                    [
                        shown["speaker"],
                        shown["pieces"],
                        [(s.start, s.stop, s.label) for s in spells(lane.segments)],
                    ]
                    for shown, lane in zip(now["tracks"], editor.lanes(), strict=True)
                ]
            )
    sent = json.dumps({"state": before, "edits": edits})
    drawn = subprocess.run(
        [node, HERE / "replay.js"], input=sent, stdout=subprocess.PIPE, text=True, check=True
    )
    assert len(edits) > 20
    assert json.loads(drawn.stdout) == json.loads(json.dumps(expected))
