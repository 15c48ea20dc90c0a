"""The Compare page: methods cross-validated on the project's labels, side by side."""

from datetime import UTC
from functools import partial

import streamlit as st

from dashboard import colours
from dashboard.charts import toolbar
from dashboard.charts.confusion import CLASSES, confusion_matrix
from dashboard.charts.curves import curves
from dashboard.charts.speakers import speaker_dots
from dashboard.pages import few_labels
from dashboard.pages.choosing import choose_datasets, choose_layer, current_snapshot, labelled_datasets
from dashboard.pages.literal import literal
from dashboard.pages.one_video import one_video
from dashboard.pages.playing import score_row, stretch_browser
from dashboard.pages.progress import job_panel
from dashboard.report import html_report
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.results import Comparison
from db import given_scores
from db import runs as stored
from db.catalogue import DatasetSummary, project_revision
from db.models import Run
from vvad.evaluation.names import FIGURES, PROTOCOLS
from vvad.evaluation.scoring import LEVELS
from vvad.methods.method import DECISION
from vvad.methods.registry import CONTROLS, DEFAULT_METHOD, DETECTORS, PRESETS, title_of

_VIEWS = ("Confusion matrices", "Curves", "Speakers", "Gaps", "One video", "Learning curve")
_SPEAKER_FIGURES = ("balanced_accuracy", "roc_auc", "accuracy", "f1", "miss_rate", "false_alarm_rate")


def show(project: Project, jobs: Jobs) -> None:
    top = st.container(horizontal=True, vertical_alignment="center")
    with top:
        owners, project = project, choose_layer(project)
    known, default = labelled_datasets(
        project, jobs, "Here detectors are scored against your labels, side by side."
    )
    with project.store.read() as session:
        imported = given_scores.methods(session)
    if known:
        with top:
            _new_comparison(jobs, project.layer_name, known, default, imported)
    job_panel(jobs, "evaluate")
    with project.store.read() as session:
        comparisons = stored.comparisons(session)
    if not comparisons:
        if known and not jobs.active("evaluate"):
            st.info(
                "Run a comparison to see figures here. Each method is tested only on people it was not trained on."
            )
        return
    row = st.container(horizontal=True, vertical_alignment="center")
    key = row.selectbox(
        "Stored run",
        comparisons,
        format_func=lambda key: _describe(comparisons[key]),
        label_visibility="collapsed",
    )
    level = row.segmented_control(
        "Count",
        LEVELS,
        default="frame",
        required=True,
        format_func=lambda word: f"{word.capitalize()}s",
        label_visibility="collapsed",
    )
    project = owners.on_layer(comparisons[key][0].protocol["layer"])
    with project.store.read() as session:
        videos, _ = project_revision(session)
    comparison = _load(project, key, level or "frame", videos)
    stale = comparison.runs[0].snapshot != current_snapshot(project, comparison.protocol["datasets"])
    with row.popover("Download", icon=":material/download:"):
        st.download_button("Table as CSV", comparison.to_csv, "comparison.csv", on_click="ignore")
        st.download_button("Table as LaTeX", comparison.to_latex, "comparison.tex", on_click="ignore")
        st.download_button(
            "Report as HTML",
            partial(html_report, comparison, stale=stale),
            "comparison.html",
            on_click="ignore",
        )
    with st.container():
        if stale:
            st.warning("Labels, faces or speakers have changed since this run.", icon=":material/history:")
        _leaderboard(comparison)
    _details(comparison, jobs)


def _new_comparison(
    jobs: Jobs, layer: str, known: list[DatasetSummary], default: list[str], imported: list[str]
) -> None:
    names = [dataset.name for dataset in known]
    # One video cannot be both learned from and tested on.
    alone = sum(dataset.labelled_videos for dataset in known if dataset.name in default) < 2
    methods = st.multiselect(
        "Methods",
        DETECTORS + imported,
        [DEFAULT_METHOD, "luminance", *([] if alone else ["dt-svm"]), *imported],
        title_of,
        label_visibility="collapsed",
        placeholder="Choose methods",
    )
    with st.popover("Options", icon=":material/tune:"):
        protocol = st.selectbox(
            "Protocol",
            PROTOCOLS,
            list(PROTOCOLS).index("untrained" if alone else "folds"),
            PROTOCOLS.__getitem__,
        )
        datasets = choose_datasets(names, default)
        tested = (
            st.multiselect("Test on", names, help="The other datasets are trained on.")
            if protocol == "cross-dataset"
            else []
        )
        preset = st.selectbox(
            "Parameters",
            PRESETS,
            format_func=PRESETS.__getitem__,
            help="The published ones are many times slower.",
        )
        collar = st.number_input(
            "Collar, in seconds", 0.0, 5.0, 0.0, 0.04, help="This much around each boundary is not scored."
        )
    if st.button(
        "Run comparison", type="primary", icon=":material/play_arrow:", disabled=not (methods and datasets)
    ):
        options = {"protocol": protocol, "test_datasets": tested, "preset": preset, "collar": collar}
        jobs.submit("evaluate", "Comparing", methods=methods, datasets=datasets, layer=layer, **options)


@st.cache_resource(max_entries=4, show_spinner=False)
def _load(_project: Project, key: str, level: str, videos: int) -> Comparison:
    """Loaded again when the number of videos changes, since some of its own may be gone."""
    return Comparison.load(_project, key, level)


def _leaderboard(comparison: Comparison) -> None:
    st.dataframe(
        comparison.leaderboard(),
        hide_index=True,
        column_config={"Method": st.column_config.TextColumn(pinned=True)},
    )
    notes = [comparison.caption]
    if (comparison.results.get("position", {}).get("roc_auc") or 0) > 0.7:
        notes.append(
            "The place-in-the-clip control does well without looking: speech comes at much the same time in each clip."
        )
    st.caption(literal(" ".join(notes)))
    if len(apart := comparison.apart()):
        with st.expander(
            "Videos that a method helped to label, or was developed on, flatter it. Their figures apart"
        ):
            st.dataframe(apart, hide_index=True)


def _details(comparison: Comparison, jobs: Jobs) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        view = st.segmented_control(
            "View",
            _VIEWS + ("Pruning",) * bool(few_labels.pruning_of(comparison.runs)),
            default=_VIEWS[0],
            required=True,
            label_visibility="collapsed",
        )
        threshold = st.slider(
            "Threshold",
            0.0,
            1.0,
            DECISION,
            0.01,
            disabled=view in {"Speakers", "Gaps", "Learning curve", "Pruning"},
            help="For exploring. The table stays at 0.5, because a threshold picked on test data flatters.",
        )
    methods = list(comparison.results)
    if view == "Curves":
        sweeps = {name: comparison.sweep(name) for name in methods}
        chosen = {name: comparison.confusion(name, threshold) for name in methods}
        st.plotly_chart(curves(sweeps, chosen), config=toolbar.FULL)
    elif view == "Speakers":
        figure = st.selectbox("Figure", _SPEAKER_FIGURES, format_func=FIGURES.__getitem__, width=260)
        if len(table := comparison.by_speaker(figure)):
            st.plotly_chart(speaker_dots(table, FIGURES[figure]), config=toolbar.FULL)
        else:
            st.info("Name the speakers in the Library, and run the comparison again.")
    elif view == "Gaps":
        st.dataframe(
            comparison.gaps(st.selectbox("How far ahead is", methods, format_func=title_of, width=340)),
            hide_index=True,
        )
        if comparison.has_intervals:
            st.caption("Paired 95% intervals. A gap whose interval holds 0 may be chance.")
    elif view == "Learning curve":
        few_labels.learning_curve(
            comparison.project, jobs, comparison.protocol["datasets"], methods, comparison.level
        )
    elif view == "Pruning":
        few_labels.pruning(comparison.runs)
    elif view == "One video":
        one_video(comparison, jobs, threshold)
    else:
        _matrices(comparison, threshold)


def _matrices(comparison: Comparison, threshold: float) -> None:
    def clicked(method: str, key: str) -> None:
        points = st.session_state[key]["selection"]["point_indices"]
        st.session_state["cell"] = (method, *divmod(points[0], 2)) if points else None

    cell = st.session_state.get("cell")
    grid = st.grid(min_column_width=210)
    for name in comparison.results:
        # A new key clears a matrix's selection once another's cell is chosen.
        key = f"matrix-{name}-{cell}"
        figure = confusion_matrix(
            comparison.confusion(name, threshold), title_of(name), colours.of_method(name)
        )
        if cell and cell[0] == name:
            figure.update_traces(
                marker_line_width=[3 * (n == 2 * cell[1] + cell[2]) for n in range(4)],
                marker_line_color=colours.of_method(name),
            )
        grid.plotly_chart(
            figure,
            key=key,
            on_select=partial(clicked, name, key),
            selection_mode="points",
            config=toolbar.SAVING_ONLY,
        )
    if not cell or cell[0] not in comparison.results:
        st.caption("Click a cell to see and play the stretches behind it.")
        return
    method, truth, called = cell
    st.markdown(f"**{literal(title_of(method))}**: labelled {CLASSES[truth]}, called {CLASSES[called]}")
    with st.spinner("Finding them…"):
        stretches = comparison.stretches_in(method, truth, called, threshold)
    if len(stretches):
        scores = partial(score_row, comparison.project, comparison.run_of(method), threshold)
        stretch_browser(comparison.project, stretches, f"{cell}-{threshold}-{comparison.level}", [scores])
    else:
        st.info("There are none.")


def _describe(runs: list[Run]) -> str:
    made, protocol = runs[0].made.replace(tzinfo=UTC).astimezone(), runs[0].protocol
    methods = ", ".join(run.method for run in runs if run.method not in CONTROLS) or "controls"
    return f"Run of {made:%Y-%m-%d %H:%M:%S} · {methods} · {', '.join(protocol['datasets'])} · {protocol['name']}"
