"""The views about learning from few labels: learning curves, pruning, and generated samples."""

import numpy as np
import streamlit as st

from dashboard import colours
from dashboard.charts import toolbar
from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.generations import generation_scatter, generation_title, sample_paths
from dashboard.charts.learning import learning_curves, pruning_curves
from dashboard.pages.widgets.dataset_choice import current_snapshot
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows import job_requests
from dashboard.workflows.evaluate.comparison import Comparison
from dashboard.workflows.evaluate.learning_curve import curve_for, curve_table, describe_curve
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.models import Run
from db.queries.runs import latest_run
from vvad.evaluation import learning_curves as curves
from vvad.evaluation.names import FIGURES
from vvad.methods.registry import CONTROLS, METHODS, title_of
from vvad.results import Pruning


def learning_curve(comparison: Comparison, jobs: Jobs) -> None:
    """Show the curves of the run that is shown, on its datasets and with its parameters."""
    project, run, level = comparison.project, comparison.runs[0], comparison.level
    curve = curve_for(project, run, level)
    names = [name for name in METHODS if name not in CONTROLS]
    drawn = [name for name in (curve["methods"] if curve else comparison.results) if name in names]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        methods = st.multiselect("Methods to draw", names, drawn, title_of)
        draws = st.number_input("Draws", 1, 1000, curve["draws"] if curve else 10, width=140)
        figure = st.selectbox("Figure", curves.FIGURES, format_func=FIGURES.__getitem__, width=200)
        if st.button("Draw the curves", disabled=not methods):
            request = job_requests.DrawCurves(
                methods=methods,
                draws=draws,
                level=level,
                seed=run.seed,
                comparison=run.comparison,
                datasets=run.protocol["datasets"],
                layer=run.protocol["layer"],
                preset=run.protocol["preset"],
            )
            jobs.submit("Learning curves", request)
    job_panel(jobs, "curve")
    if curve is None:
        st.caption(
            "Each method is trained on 1, 5, 10, … labelled segments of each class, to see whether more would help."
        )
        return
    st.plotly_chart(learning_curves(curve, figure), config=toolbar.FULL)
    notes = [
        describe_curve(curve),
        not curve["comparison"] and "They were drawn apart from this run, on the same datasets.",
        curve["snapshot"] != current_snapshot(project, curve["datasets"])
        and "The labels have changed since.",
    ]
    st.caption(escape_markdown(" ".join(note for note in notes if note)))
    for name, of_method in curve["methods"].items():
        st.markdown(f"**{escape_markdown(title_of(name))}.** {of_method['outlook']}")
    st.download_button(
        "Curves as CSV",
        curve_table(curve, figure).to_csv(index=False),
        "learning-curve.csv",
        on_click="ignore",
    )


def pruning_of(runs: list[Run]) -> dict[str, list[Pruning]]:
    """Return by method what pruning did in each fold, for the runs that pruned."""
    by_method = {
        run.method: [insight["pruning"] for insight in run.results.get("insight", []) if "pruning" in insight]
        for run in runs
    }
    return {method: folds for method, folds in by_method.items() if folds}


def pruning(runs: list[Run]) -> None:
    """Show each pruning method's accuracy against the hidden units that it keeps."""
    for method, folds in pruning_of(runs).items():
        st.plotly_chart(pruning_curves(method, folds), config=toolbar.FULL)
        kept = np.median([count for fold in folds for count in fold["kept"]])
        st.caption(
            f"{escape_markdown(title_of(method))} drops its least sensitive units and refits. "
            f"Accuracy is on speakers held out within each training fold. It kept a median of {kept:.0f} units."
        )


def generations(project: Project, jobs: Jobs, method: str, datasets: list[str]) -> None:
    """Show the samples that the method generated in its latest run, with a button to run it on these datasets."""
    with project.store.read() as session:
        run = latest_run(session, [method])
        lineage = run.results["insight"][0]["generations"] if run else []
    st.subheader("Generated samples")
    if st.button("Generate again" if run else "Train and generate", disabled=bool(jobs.active("evaluate"))):
        jobs.submit("Expanding", job_requests.Experiment([method], datasets))
    job_panel(jobs, "evaluate")
    if run is None:
        return
    left, right = st.columns([3, 2])
    left.plotly_chart(generation_scatter(lineage), config=toolbar.FULL)
    left.caption("From the first fold of the latest run. Circles are speaking, and diamonds silent.")
    shown = lineage[
        right.selectbox(
            "Samples of", range(len(lineage)), len(lineage) - 1, lambda n: generation_title(lineage[n])
        )
    ]
    right.plotly_chart(sample_paths(shown), config=toolbar.SAVING_ONLY)
    if shown["number"]:
        right.caption(
            f"The discriminator rejected {shown['rejected']}. The mean feature moved by {shown['offset']:.2f}."
        )
    colour = colours.of_methods([method])[method].colour
    matrix = confusion_matrix(shown["confusion"], f"{generation_title(shown)}, as classified", colour)
    right.plotly_chart(matrix, config=toolbar.SAVING_ONLY, width=300)
