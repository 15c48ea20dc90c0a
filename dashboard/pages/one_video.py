"""The Compare page's view of one face: the truth, every method's lane, and what a method saw."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from dashboard.labeller.component import viewer
from dashboard.pages.places import go_to
from dashboard.pages.playing import Row, curve_row, label_row, score_row
from dashboard.pages.progress import computed_by_job
from dashboard.workflows.corpus import Item
from dashboard.workflows.inspection import cached_features, marks_in_video, stretches_of
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.results import Comparison
from vvad.features.feature_set import Features
from vvad.features.luminance import dark_share
from vvad.methods import registry
from vvad.methods.luminance import Luminance

_MOST_LISTED = 500
_OVERLAYS = {"Mouth luminance": "luminance", "STIP points": "stip-svm", "Trajectories": "dt-svm"}


def one_video(comparison: Comparison, jobs: Jobs, threshold: float) -> None:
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
    items = stretches_of(project, video, track)
    if not items:
        st.info("This face has been removed or merged since the run.")
        return
    item = items[0]
    if len(items) > 1:
        item = items[
            choices.selectbox(
                "Part",
                range(len(items)),
                format_func=lambda n: f"from {items[n].indexed.clock.edges[items[n].stretch.start]:.0f} s",
                width=140,
            )
        ]
    overlay = choices.segmented_control("Show what a method sees", _OVERLAYS)
    start, stop = item.stretch.start, item.stretch.stop
    if choices.button("Open in the labeller", icon=":material/edit:"):
        go_to("label", video=video, face=item.lane.number, frame=start)

    rows = [label_row(project, track, start, stop)]
    rows += [score_row(project, run, threshold, track, start, stop) for run in comparison.runs]
    extras: dict[str, Any] = {}
    with st.container():
        if overlay:
            more, extras = _overlay(comparison, jobs, item, _OVERLAYS[overlay])
            rows[1:1] = more
    viewer("one-video", video, track, start, stop, rows, **extras)


def _overlay(comparison: Comparison, jobs: Jobs, item: Item, name: str) -> tuple[list[Row], dict[str, Any]]:
    preset = comparison.protocol["preset"]
    method = registry.create(name, preset)
    (kind,) = method.feature_sets
    features = cached_features(comparison.project, item, kind)
    place = {"video": item.video.id, "track": item.lane.id, "start": item.stretch.start}
    computed_by_job(
        jobs, "measure", "Measuring", done=features is not None, method=name, preset=preset, **place
    )
    if features is None:
        return [], {}
    if isinstance(method, Luminance):
        method = _tuned(method)
        mouth = {"top": kind.top, "bottom": kind.bottom, "size": kind.size, "darkness": method.darkness}
        return _luminance_rows(method, item, features), {"mouth": mouth}
    marks = marks_in_video(item, kind, features)
    return [], {
        "marks": marks
        and {key: values.astype(np.float64).round(1).tolist() for key, values in vars(marks).items()}
    }


def _tuned(method: Luminance) -> Luminance:
    columns = st.columns(4)
    rates = [1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.1, 0.2]
    return replace(
        method,
        darkness=columns[0].slider("Dark below this share of the median", 0.05, 1.0, method.darkness, 0.05),
        window=columns[1].slider("Window N, in 25ths of a second", 3, 51, method.window, 2),
        false_alarm_rate=columns[2].select_slider("False-alarm rate", rates, method.false_alarm_rate),
        drift=columns[3].slider("Silent level follows changes slower than (0: never)", 0, 51, method.drift),
    )


def _luminance_rows(method: Luminance, item: Item, features: Features) -> list[Row]:
    x = dark_share(features, method.darkness)
    found, stretch = method.statistics(x), item.stretch

    def row(title: str, values: np.ndarray, threshold: float | None) -> Row:
        top = max(float(values.max()), 2 * (threshold or 0), 1e-6)
        return curve_row(title, stretch.start, stretch.to_frames(values), threshold, top)

    return [
        row("x[n]: share of dark pixels", x, None),
        row("T1: averager, and its threshold", found.averager, found.averager_threshold),
        row("T2: energy, and its threshold", found.energy, found.energy_threshold),
        row("Score with these parameters", found.scores, 0.5),
    ]
