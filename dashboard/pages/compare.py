"""The Compare page: methods cross-validated on the project's labels, side by side."""

from datetime import UTC
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import colours
from dashboard.charts import toolbar
from dashboard.charts.confusion import CLASSES, confusion_matrix
from dashboard.charts.curves import curves
from dashboard.charts.report import html_report
from dashboard.charts.speakers import speaker_dots
from dashboard.pages.widgets import few_labels
from dashboard.pages.widgets.comparison_form import comparison_form, first_experiment, start_comparison
from dashboard.pages.widgets.dataset_choice import choose_layer, current_snapshot, labelled_datasets
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.pages.widgets.one_video import one_video
from dashboard.pages.widgets.stretch_player import score_row, stretch_browser
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.evaluate.experiments import changed_scores, experiment_of, unrepeatable
from dashboard.workflows.evaluate.snapshots import split_snapshot
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.models import Run
from db.queries import imported_scores
from db.queries import runs as stored
from db.queries.catalogue import project_revision
from vvad.evaluation.captions import tested_on
from vvad.evaluation.names import FIGURES, LEVELS
from vvad.methods.method import DECISION
from vvad.methods.registry import METHODS, title_of
from vvad.results import Level, Measure
from vvad.wording import REFERENCE

_VIEWS = ("Confusion matrices", "Curves", "Speakers", "Gaps", "One video", "Learning curve")
_GOOD_AUC = 0.7
_SPEAKER_FIGURES: tuple[Measure, ...] = (
    "balanced_accuracy",
    "roc_auc",
    "accuracy",
    "f1",
    "miss_rate",
    "false_alarm_rate",
)


def show(project: Project, jobs: Jobs) -> None:
    """Draw the form for a new comparison, and the figures of the stored run that is chosen."""
    top, notices = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with project.store.read() as session:
        imported, comparisons = imported_scores.methods(session), stored.comparisons(session)
    row = st.container(horizontal=True, vertical_alignment="center")
    key = ""
    if comparisons:
        key = row.selectbox(
            "Stored run",
            comparisons,
            format_func=lambda key: _describe(comparisons[key]),
            key=f"run-{next(iter(comparisons))}",  # The choice lasts until there is a newer run.
            persist_state="session",
            label_visibility="collapsed",
        )
    shown = experiment_of(comparisons[key]) if key else None
    with top:
        chosen = choose_layer(project, shown.layer if shown else REFERENCE, f"layer-{key}")
    with notices:
        known, default = labelled_datasets(
            chosen, jobs, "Here detectors are scored against your labels, side by side."
        )
    if known:
        layer, names = chosen.layer_name, [dataset.name for dataset in known]
        start = shown or first_experiment(layer, known, default)
        with top:
            comparison_form(jobs, start, f"{key}-{layer}", layer=layer, names=names, imported=imported)
    with notices:
        job_panel(jobs, "evaluate")
    if shown:
        _stored_run(project.on_layer(shown.layer), jobs, key, row, imported)
    elif known and not jobs.active("evaluate"):
        st.info(
            "Run a comparison to see figures here. Each method is tested only on people it was not trained on."
        )


def _stored_run(project: Project, jobs: Jobs, key: str, row: DeltaGenerator, imported: list[str]) -> None:
    level = row.segmented_control(
        "Count",
        LEVELS,
        default="frame",
        required=True,
        format_func=lambda word: f"{word.capitalize()}s",
        key="level",
        persist_state="session",
        label_visibility="collapsed",
    )
    with project.store.read() as session:
        videos, _ = project_revision(session)
    comparison = _load(project, key, level or "frame", videos)
    stale = _changes_since(comparison)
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
            _offer_again(jobs, comparison.runs, stale, imported)
        _leaderboard(comparison)
    _details(comparison, jobs)


def _changes_since(comparison: Comparison) -> str:
    """Say what has changed since the run. The text is empty if the run still stands."""
    project, run, datasets = comparison.project, comparison.runs[0], comparison.protocol["datasets"]
    with project.store.read() as session:
        changes = [
            f"The scores of {name} have changed since this run." for name in changed_scores(session, run)
        ]
        if run.protocol.get("splits") and run.protocol["splits"] != split_snapshot(
            session, datasets, layer=project.layer
        ):
            changes.append("The videos in train/ and test/ have changed since this run.")
    if run.snapshot != current_snapshot(project, datasets):
        changes.insert(0, "Labels, faces or speakers have changed since this run.")
    return " ".join(changes)


def _offer_again(jobs: Jobs, runs: list[Run], stale: str, imported: list[str]) -> None:
    if lost := unrepeatable(runs, imported):
        stale += f" It cannot be repeated here, since {' and '.join(lost)} had other parameters or scores than now."
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.warning(escape_markdown(stale), icon=":material/history:")
        if not lost:
            st.button(
                "Run this again",
                icon=":material/replay:",
                on_click=start_comparison,
                args=(jobs, experiment_of(runs)),
            )


@st.cache_resource(max_entries=4, show_spinner=False)
def _load(_project: Project, key: str, level: Level, videos: int) -> Comparison:
    """Load a comparison, and again when the number of videos changes, since some of its own may be gone."""
    return Comparison.load(_project, key, level)


def _leaderboard(comparison: Comparison) -> None:
    st.dataframe(
        comparison.leaderboard(),
        hide_index=True,
        column_config={"Method": st.column_config.TextColumn(pinned=True)},
    )
    notes = [comparison.caption]
    notes += [
        entry.if_good
        for name, figures in comparison.results.items()
        if (entry := METHODS.get(name)) and entry.if_good and (figures["roc_auc"] or 0) > _GOOD_AUC
    ]
    st.caption(escape_markdown(" ".join(notes)))
    if len(apart := comparison.by_familiarity()):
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
        few_labels.learning_curve(comparison, jobs)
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
    grid, styles = st.grid(min_column_width=210), colours.of_methods(comparison.results)
    for name in comparison.results:
        # A new key clears a matrix's selection once another's cell is chosen.
        key = f"matrix-{name}-{cell}"
        figure = confusion_matrix(comparison.confusion(name, threshold), title_of(name), styles[name].colour)
        if cell and cell[0] == name:
            figure.update_traces(
                marker_line_width=[3 * (n == 2 * cell[1] + cell[2]) for n in range(4)],
                marker_line_color=styles[name].colour,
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
    st.markdown(
        f"**{escape_markdown(title_of(method))}**: labelled {CLASSES[truth]}, called {CLASSES[called]}"
    )
    with st.spinner("Finding them…"):
        stretches = comparison.stretches_in(method, truth, called, threshold)
    if len(stretches):
        scores = partial(score_row, comparison.project, comparison.run_of(method), threshold)
        stretch_browser(comparison.project, stretches, f"{cell}-{threshold}-{comparison.level}", [scores])
    else:
        st.info("There are none.")


def _describe(runs: list[Run]) -> str:
    made, protocol = runs[0].made.replace(tzinfo=UTC).astimezone(), runs[0].protocol
    methods = ", ".join(experiment_of(runs).methods) or "controls"
    return (
        f"Run of {made:%Y-%m-%d %H:%M:%S} · {methods} · {', '.join(tested_on(protocol))} · {protocol['name']}"
    )
