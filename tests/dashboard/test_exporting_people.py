"""A project's people in its exports, and on the Speaking time page."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from dashboard import Project
from dashboard.pages import speaking_time
from dashboard.workflows.export import export
from dashboard.workflows.importing import import_files
from dashboard.workflows.selection import Selection
from tests.support.editor import Editor
from tests.support.running import table, vvad
from vvad.formats.registry import READABLE, WRITABLE

TALK = "conversation.mp4"


def regroup(folder, sql):
    with closing(sqlite3.connect(folder / "workbench.sqlite")) as database, database:
        database.execute(sql)


@pytest.fixture
def editor(demo):
    """Two people change places. In frames, at 25 a second:

    Ann       track 1: 0 to 100     track 4: 95 to 300, so they share a dissolve
    Person 2  track 2: 0 to 95      track 5: off screen      track 3: 100 to 300
    nobody    track 6: off screen
    """
    editor = Editor(demo)
    editor.do("split-face", track=editor.left, frame=100)
    editor.do("split-face", track=editor.right, frame=95)
    editor.paint(0, (95, 100, "speaking"), (200, 210, "speaking"))
    ids = {lane.number: lane.id for lane in editor.lanes()}
    for person, tracks in ((1, (ids[1], ids[4])), (2, (ids[2], ids[3], ids[5]))):
        regroup(demo, f"UPDATE tracks SET person = {person}, settled = 1 WHERE id IN {tracks}")
    editor.do("speaker", track=ids[1], name="Ann")
    editor.do("speaker", track=ids[4], name="Ann")
    editor.paint(ids[1], (0, 50, "silent"), (50, 100, "speaking"))
    editor.paint(ids[4], (97, 100, "silent"), (100, 125, "speaking"), (125, 150, "silent"))
    editor.paint(ids[2], (0, 75, "silent"), (75, 95, "speaking"))
    editor.paint(ids[3], (100, 150, "speaking"), (150, 300, "silent"))
    editor.paint(0, (275, 300, "speaking"))
    return editor


def test_an_export_and_an_import_change_nothing_and_a_turn_runs_over_the_cut(
    editor, work, tmp_path, subtests
):
    before = editor.lanes()
    for name in (name for name in WRITABLE if name in READABLE):
        with subtests.test(name):
            notes = export(editor.project, work, name, tmp_path / name).notes
            assert ("different labels in 13 frames" in " ".join(notes)) == (
                name not in {"csv", "json", "frames", "ava", "cvat"}
            )
            assert import_files(editor.project, work, [tmp_path / name]).startswith("Nothing changed")
            assert editor.lanes() == before
    lines = [line.split() for line in (tmp_path / "rttm/speech.rttm").read_text().splitlines()]
    assert [(cells[7], cells[3], cells[4]) for cells in lines if cells[1] == "conversation"] == [
        ("Person_1_Ann", "2.000", "3.000"),
        ("Person_2", "3.000", "3.000"),
        ("Person_2", "8.000", "0.400"),
        ("offscreen", "11.000", "1.000"),
    ]
    rows = Project(editor.project.root).segments().query("video == @TALK")
    assert rows.groupby("face")["person"].first().fillna(0).tolist() == [1, 2, 2, 1, 2, 0]


def test_json_brings_the_people_into_a_new_project(editor, demo_template, work, tmp_path):
    (first,) = export(editor.project, work, "json", tmp_path / "first").files
    new = Project(shutil.copytree(demo_template, tmp_path / "new"))
    import_files(new, work, [first])
    (second,) = export(new, work, "json", tmp_path / "second").files
    assert json.loads(second.read_bytes()) == json.loads(first.read_bytes())


def test_the_command_and_the_page_give_the_same_speaking_time(editor, work, tmp_path):
    expected = [[3.4, 0.2, 2, 2, 11.8], [3, 0, 2, 1, 12], [1, 1, 0, 1, 0]]
    columns = ["speaking", "speaking_off_screen", "overlap", "turns", "on_screen"]
    command = (
        "export",
        "--project",
        editor.project.root,
        "--format",
        "speaking-time",
        "--out",
        tmp_path / "all",
    )
    vvad(*command).check_returncode()
    rows = pd.read_csv(tmp_path / "all/speaking-time.csv").query("video == @TALK")
    assert rows.sort_values("speaking", ascending=False)[columns].to_numpy().tolist() == expected
    export(editor.project, work, "speaking-time", tmp_path / "one", Selection(speakers=["Ann"]))
    (ann,) = table(tmp_path / "one/speaking-time.csv")
    assert (ann["speaker"], ann["overlap"], ann["labelled_share"]) == ("Ann", "2.0", "0.5")

    def script(draw):
        draw()

    page = AppTest.from_function(
        script, args=[partial(speaking_time.show, editor.project, None)], default_timeout=60
    )
    shown = page.run().dataframe[0].value
    assert shown["Person"].tolist() == ["Person 2", "Person 1 (Ann)", "Off screen"]
    assert shown[columns].to_numpy().tolist() == expected
    assert "Only **75%**" in page.markdown[0].value
    editor.paint(editor.left, (0, 50, "speaking"))
    assert page.run().dataframe[0].value["speaking"].tolist() == [5, 3.4, 1]
    shown = page.segmented_control[0].set_value("All videos").run().dataframe[0].value
    assert {"Ann": 1, "s1": 3, f"Person 2 in {TALK}": 1}.items() <= dict(
        shown[["Speaker", "Videos"]].to_numpy()
    ).items()
