import inspect
import shutil
from dataclasses import fields
from pkgutil import resolve_name
from typing import get_args

import pytest

from dashboard.workflows.add import add, open_videos
from dashboard.workflows.export import download_of
from dashboard.workflows.job_requests import REQUESTS, Add, Experiment, JobKind
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.models import Job
from tests.support.editor import Editor
from tests.support.running import eventually, query


def test_trying_again_clears_what_went_wrong_the_last_time(tmp_path, workers):
    jobs = Jobs(Project(tmp_path / "project"), workers)
    for name in ("first", "second", "first"):
        latest = jobs.submit(f"Adding {name}", Add([str(tmp_path / name)]))
        eventually(lambda: not jobs.active("add"))
    assert [job.id for job in jobs.troubled("add")] == [latest - 1, latest]
    jobs.dismiss(latest - 1, latest)
    assert jobs.troubled("add") == []


def test_a_file_that_is_found_again_is_no_longer_a_problem(demo, work, tmp_path):
    project, folder = Project(demo), demo / "media/demo"
    folder.rename(tmp_path / "away")
    shutil.rmtree(project.cache)
    open_videos(project, work, [1])
    problems = "SELECT substr(problem, 1, 16) FROM videos WHERE problem NOTNULL"
    assert query(demo, problems) == [("the file is gone",)]
    add(project, work, [tmp_path / "away"])
    assert query(demo, problems) == []


def test_a_comparison_that_has_just_ended_is_repeated_only_after_an_edit(demo, workers):
    jobs = Jobs(Project(demo), workers)

    def compare():
        job = jobs.submit("Comparing", Experiment(["luminance"], protocol="untrained"))
        eventually(lambda: not jobs.active("evaluate"))
        return job

    first = compare()
    assert compare() == first
    editor = Editor(demo)
    editor.paint(editor.left, (0, 10, "silent"))
    assert compare() == first + 1


@pytest.mark.parametrize("kind", get_args(JobKind))
def test_each_request_fits_the_workflow_that_it_names(kind):
    workflow = resolve_name(f"dashboard.workflows.{REQUESTS[kind].workflow}")
    passed = [field.name for field in fields(REQUESTS[kind]) if field.name != "layer"]
    inspect.signature(workflow).bind("project", "work", **dict.fromkeys(passed))


def test_jobs_that_version_0_1_left_unfinished_are_resumed_and_a_damaged_one_fails_alone(
    demo, workers, tmp_path
):
    (tmp_path / "talk.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nspeaking\n")
    choices = {"video": "conversation.mp4", "face": "1", "existing": "replace", "tiers": {}, "offset": 0.0}
    selection = {"datasets": ["demo"], "speakers": [], "annotators": [], "origins": [], "labels": []}
    untrained = {"protocol": "untrained", "test_datasets": [], "preset": "fast", "collar": 0.0}
    stored = [
        ("open", {"videos": "none"}),
        ("import", {"paths": [str(tmp_path / "talk.srt")], "choices": choices}),
        ("export", {"key": "k", "name": "csv", "selection": selection, "options": {}, "layer": "reference"}),
        ("evaluate", {"methods": ["luminance"], "datasets": ["demo"], "layer": "reference", **untrained}),
    ]
    project = Project(demo)
    with project.store.write() as session:
        session.add_all(Job(kind=kind, title=kind, arguments=arguments) for kind, arguments in stored)
    jobs = Jobs(project, workers)
    jobs.resume()
    eventually(lambda: not jobs.active(*REQUESTS))
    assert query(demo, "SELECT state FROM jobs ORDER BY id") == [("failed",), ("done",), ("done",), ("done",)]
    assert [job.messages for job in jobs.troubled("open")] == [
        ["open could not be resumed. Ask for it again."]
    ]
    assert download_of(project, "k").suffix == ".csv"
