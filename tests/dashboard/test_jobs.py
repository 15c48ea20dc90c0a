import shutil

from dashboard.workflows.add import add, open_videos
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from tests.support.editor import Editor
from tests.support.running import eventually, query


def test_trying_again_clears_what_went_wrong_the_last_time(tmp_path, workers):
    jobs = Jobs(Project(tmp_path / "project"), workers)
    for name in ("first", "second", "first"):
        latest = jobs.submit("add", f"Adding {name}", paths=[str(tmp_path / name)])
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
        job = jobs.submit("evaluate", "Comparing", methods=["luminance"], protocol="untrained")
        eventually(lambda: not jobs.active("evaluate"))
        return job

    first = compare()
    assert compare() == first
    editor = Editor(demo)
    editor.paint(editor.left, (0, 10, "silent"))
    assert compare() == first + 1
