"""The Compare page: methods cross-validated on the project's labels, side by side."""

from datetime import UTC

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import colours
from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.timelines import timelines
from dashboard.pages.literal import literal
from dashboard.pages.widgets import choose_datasets, current_snapshot, go_to, job_panel, labelled_datasets
from dashboard.workflows.evaluate import describe_protocol
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project, clock_of
from db import runs as stored
from db.models import Run, Video
from vvad.methods.registry import CONTROLS, DETECTORS, METHODS
from vvad.timeline import UNSCORED

_FIGURES = {
    "roc_auc": "ROC AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_STILL = {"displayModeBar": False}


def show(project: Project, jobs: Jobs) -> None:
    names, default = labelled_datasets(project)
    if names:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            methods = st.multiselect("Methods", DETECTORS, ["luminance", "dt-svm"], _title)
            datasets = choose_datasets(names, default)
            if st.button(
                "Run comparison",
                type="primary",
                icon=":material/play_arrow:",
                disabled=not (methods and datasets),
            ):
                jobs.submit("evaluate", "Comparing", methods=methods, datasets=datasets)
    job_panel(jobs, "evaluate")
    with project.store.read() as session:
        comparisons = {runs[0].id: runs for runs in stored.comparisons(session)}
    if not comparisons:
        if names and not jobs.active("evaluate"):
            st.info(
                "Run a comparison to see figures here. Each method is tested only on people it was not trained on."
            )
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        runs = comparisons[
            st.selectbox("Stored run", comparisons, format_func=lambda key: _describe(comparisons[key]))
        ]
        level = st.segmented_control(
            "Count",
            ("frame", "clip"),
            default="frame",
            required=True,
            format_func=lambda word: f"{word.capitalize()}s",
        )
    if runs[0].snapshot != current_snapshot(project, runs[0].protocol["datasets"]):
        st.warning("Labels, faces or speakers have changed since this run.", icon=":material/history:")
    _figures(runs, level or "frame")
    _one_video(project, runs)


def _figures(runs: list[Run], level: str) -> None:
    ranked = sorted(runs, key=lambda run: -(run.results[level]["roc_auc"] or 0))
    table = pd.DataFrame(
        {"Method": _title(run.method)} | {title: run.results[level][key] for key, title in _FIGURES.items()}
        for run in ranked
    )
    formats = {title: st.column_config.NumberColumn(format="%.3f") for title in _FIGURES.values()}
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="–")
    st.caption(literal(describe_protocol(runs[0].protocol)))
    if any(run.method == "position" and (run.results[level]["roc_auc"] or 0) > 0.7 for run in runs):
        st.caption(
            ":material/info: The place-in-the-clip control scores well without looking, so speech comes at "
            "much the same time in each of these clips. It would fail on other recordings."
        )
    grid = st.grid(min_column_width=230)
    for run in runs:
        figure = confusion_matrix(
            run.results[level]["confusion"], _title(run.method), colours.of_method(run.method)
        )
        grid.plotly_chart(figure, key=f"confusion-{run.method}", config=_STILL)


@st.fragment
def _one_video(project: Project, runs: list[Run]) -> None:
    st.subheader("One video")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with project.store.read() as session:
        videos = stored.scored_videos(session, runs[0].id)
        video = row.selectbox("Video", videos, format_func=videos.__getitem__)
        clock = clock_of(session.get_one(Video, video))
        scored = {run.method: stored.video_scores(session, run.id, video) for run in runs}
    faces = sorted({number for number, _ in scored[runs[0].method]})
    face = row.selectbox("Face", faces, width=120) if len(faces) > 1 else faces[0]
    if row.button("Open in the labeller", icon=":material/edit:"):
        go_to("label", video=video, face=face)
    truth, curves = np.full(len(clock), UNSCORED, np.int8), {}
    for method, parts in scored.items():
        values = curves[_title(method)] = np.full(len(clock), np.nan, np.float32)
        for part in (part for number, part in parts if number == face):
            frames = slice(part.start, part.start + len(part.scores))
            truth[frames], values[frames] = part.truth, part.scores
    st.plotly_chart(timelines(clock.edges, truth, curves), key="timelines", config={"displaylogo": False})


def _title(method: str) -> str:
    return METHODS[method].title if method in METHODS else method


def _describe(runs: list[Run]) -> str:
    made = runs[0].made.replace(tzinfo=UTC).astimezone()
    methods = ", ".join(run.method for run in runs if run.method not in CONTROLS) or "controls"
    return f"{made:%Y-%m-%d %H:%M:%S} · {methods} · {', '.join(runs[0].protocol['datasets'])}"
