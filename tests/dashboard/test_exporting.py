"""`vvad export`, from labels that were drawn or lay beside the videos."""

import json
import os
import shutil
import subprocess

import pytest

from dashboard.pages.widgets.export_command import export_command
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection
from tests.support.running import complaints, query, table, video_id, vvad


def test_exports_keep_edge_frames_leave_gaps_and_keep_names_as_text(demo, tmp_path):
    video = video_id(demo, "conversation.mp4")
    track = {
        "video": video,
        "track": query(demo, "SELECT id FROM tracks WHERE video_id = ? AND number = 2", video)[0][0],
    }
    edits = [
        {"type": "paint", "strokes": [(0, 1, "speaking"), (299, 300, "ignore")]},
        {"type": "speaker", "name": '=1+1,"x"'},
    ]
    apply_edits(Project(demo), [edit | track | {"key": edit["type"]} for edit in edits])
    for name in ("csv", "json"):
        assert vvad("export", "--project", demo, "--format", name, "--out", tmp_path / "out").returncode == 0
    rows = [row for row in table(tmp_path / "out/segments.csv") if row["video"] == "conversation.mp4"]
    assert [list(row.values())[:8] for row in rows] == [
        ["conversation.mp4", "2", "0.0", "0.04", "speaking", "0", "1", '\'=1+1,"x"'],
        ["conversation.mp4", "2", "11.96", "12.0", "ignore", "299", "300", '\'=1+1,"x"'],
    ]
    exported = json.loads((tmp_path / "out/dataset.json").read_text(encoding="utf-8"))["videos"][0]
    face = exported["faces"][1]
    assert (exported["synthetic"], face["speaker"], len(face["spans"][0]["boxes"])) == (True, '=1+1,"x"', 300)
    assert [(s["start_frame"], s["end_frame"]) for s in face["segments"]] == [(0, 1), (299, 300)]

    (tmp_path / "out/segments.csv").write_text("my own notes")
    export = ("export", "--project", demo, "--format", "csv", "--out", tmp_path / "out")
    assert "exists already" in complaints(vvad(*export))[0]
    assert (tmp_path / "out/segments.csv").read_text() == "my own notes"
    assert vvad(*export, "--overwrite").returncode == 0


def test_exported_grid_segments_equal_the_alignments_to_the_frame(grid_project, tmp_path):
    shutil.copytree(grid_project, tmp_path / "vvad-project")
    vvad("export", "--format", "csv", "--out", ".", cwd=tmp_path)
    exported = {}
    for row in table(tmp_path / "segments.csv"):
        assert (row["face"], row["speaker"]) == ("1", row["video"].split("/")[0])
        frames = range(round(25 * float(row["start"])), round(25 * float(row["end"])))
        exported.setdefault(row["video"].split(".")[0], {}).update(dict.fromkeys(frames, row["label"]))
    expected = {}
    for clip in (grid_project / "media/grid").glob("*/*.*"):
        path = clip.parent / "align" / f"{clip.stem}.align"
        words = [line.split() for line in path.read_text().splitlines()]
        said = [[word for start, _, word in words if int(start) <= 1000 * n + 500][-1] for n in range(75)]
        expected[f"{path.parents[1].name}/{path.stem}"] = {
            n: "silent" if word in ("sil", "sp") else "speaking" for n, word in enumerate(said)
        }
    assert len(expected) == 20
    assert exported == expected


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_command_that_the_page_shows_exports_what_was_chosen(demo, tmp_path):
    name, video = "-o'x; touch $(echo ran)", video_id(demo, "s1/clip-1.mp4")
    track = query(demo, "SELECT id FROM tracks WHERE video_id = ?", video)[0][0]
    apply_edits(
        Project(demo), [{"type": "speaker", "key": "k", "video": video, "track": track, "name": name}]
    )
    chosen = Selection(speakers=[name], labels=["speaking"])
    command = export_command(
        Project(demo), "clips", chosen, {"region": "mouth", "size": [32, 24], "window": None}
    )
    subprocess.run(f"PATH= {command}", shell=True, cwd=tmp_path, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["project"]
    out = demo / "exports/clips"
    assert {(row["source_video"], row["label"]) for row in table(out / "manifest.csv")} == {
        ("s1/clip-1.mp4", "speaking")
    }
    assert "mouth clips of 32×24" in (out / "README.md").read_text(encoding="utf-8")
