import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.workflows.evaluate import evaluate
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from tests.support.plots import click_point, draw_lasso, place_of_a_point, place_within
from tests.support.reruns import Reruns
from tests.support.running import Server, eventually, query

NAME = "<b>$x$ & 50%"
GREEN_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, i) => i % 4 === 1 && value > 170 && value > data[i - 1] + 60).length;
}"""


@pytest.fixture(scope="module")
def server(demo_template, tmp_path_factory, workers):
    project = Project(shutil.copytree(demo_template, tmp_path_factory.mktemp("comparing") / "project"))
    video, track = query(project.root, "SELECT video_id, id FROM tracks WHERE speaker_id NOTNULL LIMIT 1")[0]
    edits = [
        {"type": "speaker", "name": NAME},
        {"type": "paint", "strokes": [(0, 2, "ignore")], "in_view": "luminance"},
    ]
    apply_edits(project, [edit | {"key": edit["type"], "video": video, "track": track} for edit in edits])
    evaluate(project, Work(workers), ["luminance"], protocol="untrained", collar=0.2)
    runs = evaluate(project, Work(workers), ["luminance", "lips-kelm"])
    with Server(project.root) as running:
        running.comparison = Comparison(project, runs, "frame")
        yield running


@pytest.fixture
def page(page, server):
    page.set_viewport_size({"width": 1366, "height": 1400})
    return page


@pytest.fixture
def reruns(page):
    return Reruns(page)


@pytest.mark.parametrize("level", ["frame", "clip"])
def test_the_stretches_behind_each_cell_add_up_to_it(server, level):
    comparison = Comparison(server.comparison.project, server.comparison.runs, level)
    for method, found in comparison.results.items():
        listed = [
            [comparison.stretches_in(method, truth, called, 0.5) for called in (0, 1)] for truth in (0, 1)
        ]
        counts = [
            [(s["stop"] - s["start"]).sum() if level == "frame" else len(s) for s in row] for row in listed
        ]
        assert counts == found["confusion"]


def test_a_stored_run_is_explored_downloaded_and_returned_to(server, page, reruns, tmp_path):
    """In one visit, since loading the page costs more than any of its parts."""
    page.goto(f"{server.url}/compare")
    page.get_by_text("Their figures apart").wait_for()
    a_matrix_cell_plays_its_stretches_and_leads_to_the_labeller(server, page, reruns)
    each_view_shows_and_overlays_follow_their_parameters(page, reruns)
    the_table_and_the_report_download(server, page, tmp_path)
    the_run_and_its_form_are_as_they_were_after_a_visit_to_the_labeller(page, reruns)


def a_matrix_cell_plays_its_stretches_and_leads_to_the_labeller(server, page, reruns):
    matrix = page.locator(".js-plotly-plot").filter(has_text="Mouth luminance").first
    matrix.wait_for()
    expect(matrix).to_contain_text(str(server.comparison.results["luminance"]["confusion"][0][1]))
    reruns.wait()
    click_point(page, matrix, lambda: place_within(matrix, 0.85, 0.25))
    page.get_by_text("labelled silent, called speaking").wait_for()
    expect(page.locator("#viewer #play")).to_have_text("Pause")
    first = server.comparison.stretches_in("luminance", 0, 1, 0.5).iloc[0]
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open in the labeller").click()
    expect(opened.value.locator("#frame")).to_have_text(f"frame {first['start']}")
    expect(opened.value.locator("#search")).to_have_attribute("placeholder", first["video"])
    opened.value.close()

    page.get_by_role("slider", name="Threshold").press("Home")
    expect(matrix).to_contain_text(re.compile(r"00%\d+100%00%\d+100%"))


def each_view_shows_and_overlays_follow_their_parameters(page, reruns):
    for view, text in (("Curves", "Precision-recall"), ("Speakers", NAME)):
        page.get_by_role("radio", name=view).click()
        page.locator(".js-plotly-plot").first.filter(has_text=text).wait_for()
    page.get_by_role("radio", name="Gaps").click()
    page.get_by_text("Paired 95% intervals").wait_for()
    page.get_by_role("radio", name="One video").click()
    reruns.wait()
    expect(page.locator("#viewer #frame")).to_have_text("frame 0")
    area, face = page.locator("#rows").bounding_box(), page.locator("#face")
    page.mouse.click(area["x"] + 210 + 0.305 * (area["width"] - 210), area["y"] + 10)
    expect(page.locator("#viewer #frame")).to_have_text("frame 30")
    for overlay in ("STIP points", "Trajectories", "Mouth luminance"):
        assert eventually(lambda: face.evaluate(GREEN_PIXELS) == 0)
        page.get_by_role("radio", name=overlay).click()
        drawn = eventually(lambda: face.evaluate(GREEN_PIXELS))
        if overlay != "Mouth luminance":
            page.get_by_role("radio", name=overlay).click()
    page.get_by_role("slider", name="Dark below").press("End")
    eventually(lambda: face.evaluate(GREEN_PIXELS) > 1.3 * drawn)
    expect(page.locator("#viewer #frame")).to_have_text("frame 30")


def the_table_and_the_report_download(server, page, tmp_path):
    page.get_by_role("button", name="Download").first.click()
    for button in ("Table as CSV", "Table as LaTeX", "Report as HTML"):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    page.keyboard.press("Escape")
    table, results = pd.read_csv(tmp_path / "comparison.csv", index_col="method"), server.comparison.results
    assert table["roc_auc"].to_dict() == pytest.approx(
        {name: found["roc_auc"] for name, found in results.items()}
    )
    low, high = results["lips-kelm"]["intervals"]["roc_auc"]
    assert f"({low:.3f}--{high:.3f})" in (tmp_path / "comparison.tex").read_text(encoding="utf-8")
    with page.context.new_page() as report:
        report.set_content((tmp_path / "comparison.html").read_text(encoding="utf-8"))
        expect(report.locator(".js-plotly-plot")).to_have_count(6)
        expect(report.locator(".js-plotly-plot").last).to_contain_text(NAME)


def the_run_and_its_form_are_as_they_were_after_a_visit_to_the_labeller(page, reruns):
    page.get_by_role("radio", name="Gaps").click()
    reruns.wait()
    page.get_by_role("combobox", name="Stored run").click()
    page.get_by_role("option", name="untrained").click()
    caption = page.get_by_text(re.compile(r"Nothing is trained.*collar of 0\.2 s"))
    caption.wait_for()
    page.get_by_role("link", name="Label", exact=False).first.click()
    page.locator("#labeller #frame").wait_for()
    page.get_by_role("link", name="Compare").click()
    caption.wait_for()
    expect(page.get_by_role("button", name=re.compile("^Remove "))).to_have_count(1)
    page.get_by_role("button", name="Options").click()
    expect(page.get_by_role("spinbutton", name="Collar")).to_have_value("0.20")


def test_points_are_coloured_lassoed_labelled_and_unlabelled_again(server, page, reruns):
    def labels():
        return query(server.project, "SELECT track_id, start, stop, label FROM segments ORDER BY 1, 2")

    page.goto(f"{server.url}/features")
    charts, before = page.locator(".js-plotly-plot"), labels()
    expect(charts).to_have_count(2, timeout=90_000)
    wrong = np.array(server.comparison.results["luminance"]["confusion"])[0, 1]
    expect(charts.first).to_contain_text("ignore (2)")
    reruns.wait()
    # The script that turns a click into a choice arrives after the page is drawn, and then it is mounted.
    page.evaluate("import('/api/web/widgets/clickable-points.js').then(() => {})")
    page.wait_for_timeout(500)
    click_point(page, charts.first, lambda: place_of_a_point(charts.first))
    page.get_by_text("1 chosen").wait_for()
    # A choice does not outlive the plot in which it was made.
    for colouring, text in (
        ("Speaker", NAME),
        ("Prediction", "silent ("),
        ("Error", f"false alarm ({wrong})"),
        ("Label", "ignore (2)"),
    ):
        page.get_by_role("radio", name=colouring).click()
        charts.last.filter(has_text=text).wait_for()
        expect(page.get_by_role("button", name="Inaudible")).to_have_count(0)
    reruns.wait()
    chosen = draw_lasso(page, charts.first)
    expect(page.locator("#viewer #play")).to_have_text("Pause")
    page.get_by_text("Replace existing labels").click()
    page.get_by_role("button", name="Inaudible").click()
    expect(charts.first).to_contain_text(f"inaudible ({chosen})")
    assert sum(stop - start for _, start, stop, label in labels() if label == "inaudible") == chosen

    page.get_by_role("button", name="Undo the last labelling").click()
    eventually(lambda: labels() == before)
    reruns.wait()
    page.get_by_role("radio", name="3-D").click()
    expect(charts.first.locator(".gl-container canvas").first).to_be_attached()
