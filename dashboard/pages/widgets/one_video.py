"""The Compare page's view of one face: the truth, every method's lane, and what a method saw."""

from dataclasses import replace

import numpy as np
import streamlit as st

from dashboard.pages.widgets.browser_modules import viewer
from dashboard.pages.widgets.job_progress import computed_by_job
from dashboard.pages.widgets.links import go_to
from dashboard.pages.widgets.stretch_player import score_row, stored_labels_row
from dashboard.pages.widgets.viewer_rows import Overlays, Row, curve_row
from dashboard.workflows import job_requests
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.evaluate.inspection import cached_features, marks_in_video, stretches_of_track
from dashboard.workflows.jobs import Jobs
from vvad.methods import registry
from vvad.methods.method import Method, Trace
from vvad.samples import LabelledStretch

_MOST_LISTED = 500
_OVERLAYS = {entry.overlay: name for name, entry in registry.METHODS.items() if entry.overlay}


def one_video(comparison: Comparison, jobs: Jobs, threshold: float) -> None:
    """Let the user choose a scored face, and play it above its labels and every method's scores."""
    project, faces = comparison.project, comparison.faces()
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    words = choices.text_input("Search", width=200).casefold().split() if len(faces) > _MOST_LISTED else []
    listed = [key for key, (name, _) in faces.items() if all(word in name.casefold() for word in words)]
    if not listed:
        st.info(
            "No video of this run matches." if words else "This run's videos are no longer in the project."
        )
        return
    video, track = choices.selectbox(
        "Video and face", listed[:_MOST_LISTED], format_func=lambda key: "{}, face {}".format(*faces[key])
    )
    if not (stretches := stretches_of_track(project, video, track)):
        st.info("This face has been removed or merged since the run.")
        return
    stretch = stretches[0]
    if len(stretches) > 1:
        starts = [f"from {stretch.edges[0]:.0f} s" for stretch in stretches]
        stretch = stretches[
            choices.selectbox("Part", range(len(starts)), format_func=starts.__getitem__, width=140)
        ]
    overlay = choices.segmented_control("Show what a method sees", _OVERLAYS)
    start, stop = stretch.start, stretch.stop
    if choices.button("Open in the labeller", icon=":material/edit:"):
        go_to("label", video=video, face=stretch.face, frame=start)

    rows = [stored_labels_row(project, track, start, stop)]
    rows += [score_row(project, run, threshold, track, start, stop) for run in comparison.runs]
    extras: Overlays = {"marks": None, "mouth": None}
    with st.container():
        if overlay:
            rows[1:1], extras = _overlay(jobs, stretch, _OVERLAYS[overlay], comparison.protocol["preset"])
    viewer("one-video", video, track, start, stop, rows, overlays=extras)


def _overlay(jobs: Jobs, stretch: LabelledStretch, name: str, preset: str) -> tuple[list[Row], Overlays]:
    method = registry.create(name, preset)
    (kind,) = method.feature_sets
    features = cached_features(stretch, kind)
    request = job_requests.MeasureStretch(stretch.listing.id, stretch.track, stretch.start, name, preset)
    computed_by_job(jobs, "Measuring", request, done=features is not None)
    if features is None:
        return [], {"marks": None, "mouth": None}
    method, marks = _turn_dials(method), marks_in_video(stretch, kind, features)
    darkness = method.dark_level()
    return [_trace_row(stretch, trace) for trace in method.traces({kind.name: features})], {
        "mouth": {"top": kind.top, "bottom": kind.bottom, "size": kind.size, "darkness": darkness}
        if darkness
        else None,
        "marks": {key: values.astype(np.float64).round(1).tolist() for key, values in vars(marks).items()}
        if marks
        else None,
    }


def _turn_dials(method: Method) -> Method:
    for dial, column in zip(method.dials, st.columns(len(method.dials)) if method.dials else (), strict=True):
        value = column.select_slider(dial.title, dial.values, getattr(method, dial.field))
        method = replace(method, **{dial.field: value})
    return method


def _trace_row(stretch: LabelledStretch, trace: Trace) -> Row:
    top = max(float(trace.values.max()), 2 * (trace.threshold or 0), 1e-6)
    return curve_row(trace.title, stretch.start, stretch.to_frames(trace.values), trace.threshold, top)
