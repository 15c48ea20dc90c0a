"""The Compare page's form. It starts out as the run that is shown, so running it unchanged repeats that run."""

from collections.abc import Sequence

import streamlit as st

from dashboard.pages.widgets.dataset_choice import choose_datasets
from dashboard.workflows.job_requests import Experiment
from dashboard.workflows.jobs import Jobs
from db.queries.catalogue import DatasetSummary
from vvad.evaluation.names import PROTOCOLS
from vvad.methods.registry import DETECTORS, METHODS, PRESETS, title_of


def first_experiment(layer: str, known: list[DatasetSummary], datasets: list[str]) -> Experiment:
    """Return the experiment to offer before any run.

    Imported scores are not in it, since they narrow the test to their videos.
    """
    methods = [name for name, entry in METHODS.items() if entry.first_choice]
    if sum(dataset.labelled_videos for dataset in known if dataset.name in datasets) < 2:
        # One video cannot be both learned from and tested on.
        return Experiment(
            [name for name in methods if not METHODS[name].learns], datasets, layer, "untrained"
        )
    return Experiment(methods, datasets, layer)


def comparison_form(
    jobs: Jobs, start: Experiment, key: str, *, layer: str, names: list[str], imported: list[str]
) -> None:
    """Draw the form, and start a comparison if its button is pressed.

    Another `key` puts every field back to `start`. `names` are the datasets that have labels in the layer.
    """
    offered = DETECTORS + imported
    methods = st.multiselect(
        "Methods",
        offered,
        _among(start.methods, offered),
        title_of,
        key=f"methods-{key}",
        label_visibility="collapsed",
        placeholder="Choose methods",
    )
    with st.popover("Options", icon=":material/tune:"):
        protocol = st.selectbox(
            "Protocol",
            PROTOCOLS,
            list(PROTOCOLS).index(start.protocol),
            PROTOCOLS.__getitem__,
            f"protocol-{key}",
        )
        datasets = choose_datasets(names, _among(start.datasets, names), f"datasets-{key}")
        tested = []
        if protocol == "cross-dataset":
            tested = st.multiselect(
                "Test on",
                names,
                _among(start.test_datasets, names),
                key=f"tested-{key}",
                help="The other datasets are trained on.",
            )
        preset = st.selectbox(
            "Parameters",
            PRESETS,
            list(PRESETS).index(start.preset),
            PRESETS.__getitem__,
            f"preset-{key}",
            help="The published ones are many times slower.",
        )
        collar = st.number_input(
            "Collar, in seconds",
            0.0,
            max(5.0, float(start.collar)),
            float(start.collar),
            0.04,
            key=f"collar-{key}",
            help="This much around each boundary is left out when frames are counted.",
        )
        seed = st.number_input(
            "Seed", 0, 2**31 - 2000, start.seed, key=f"seed-{key}", help="For folds, codebooks and resamples."
        )
    if st.button(
        "Run comparison", type="primary", icon=":material/play_arrow:", disabled=not (methods and datasets)
    ):
        start_comparison(jobs, Experiment(methods, datasets, layer, protocol, tested, preset, collar, seed))


def start_comparison(jobs: Jobs, experiment: Experiment) -> None:
    """Start the experiment as a job, unless the same one is already under way."""
    jobs.submit("Comparing", experiment)


def _among(wanted: Sequence[str], offered: Sequence[str]) -> list[str]:
    return [name for name in wanted if name in offered]
