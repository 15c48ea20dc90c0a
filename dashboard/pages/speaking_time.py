"""The Speaking time page: how long each person speaks and is seen, in one video or across datasets."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.charts import toolbar
from dashboard.charts.speaking_time import MOST_ROWS, speaking_bars, who_speaks_when
from dashboard.pages.widgets.dataset_choice import choose_datasets, choose_layer, labelled_datasets
from dashboard.pages.widgets.links import go_to
from dashboard.workflows.export.speaking_time import VideoSpeech, across_videos, in_video
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.queries.catalogue import project_revision
from db.queries.filters import NOT_REPLACED, OPENABLE, has_labels, is_video
from db.queries.search import VideoSearch, names_of_matches
from vvad.formats import speaking_time_csv as tables
from vvad.formats.naming import tier_name
from vvad.people.speaking_time import PAUSE_SECONDS, SpeakingTime

_VIEWS = ("One video", "All videos")
_MOST_LISTED = 500
_ROW_PIXELS = 28
_TABLE_ROWS = 8
_NEARLY_ALL = 0.95
_SECONDS = partial(st.column_config.NumberColumn, format="%.1f s")
_COLUMNS = {
    "speaking": _SECONDS("Speaking", help="Labelled speaking, in view or not."),
    "speaking_off_screen": _SECONDS("Of it off screen", help="Their speech while their face is not in view."),
    "overlap": _SECONDS("Overlap", help="Their speech while somebody else is labelled speaking too."),
    "turns": st.column_config.NumberColumn(
        "Turns",
        help=f"A turn runs on over cuts, and over pauses of under {PAUSE_SECONDS} s in which nobody else begins.",
    ),
    "inaudible": _SECONDS("Inaudible", help="Lips that speak unheard. They do not count as speaking."),
    "on_screen": _SECONDS("On screen", help="While their face is in view, labelled or not."),
    "labelled_share": st.column_config.NumberColumn(
        "Of it labelled", format="percent", step=0.01, help="The share that has a label other than ignore."
    ),
}


def show(project: Project, jobs: Jobs) -> None:
    """Draw the choice of a video or of datasets, a chart, and the table of its people or their speakers."""
    choices = st.container(horizontal=True, vertical_alignment="center")
    with choices:
        project = choose_layer(project)
    known, default = labelled_datasets(
        project, jobs, "Here you see who speaks when, for how long, and over whom."
    )
    if not known:
        return
    with project.store.read() as session:
        state = project.root, project.layer, project_revision(session)
    view = choices.segmented_control(
        "View",
        _VIEWS,
        default=_VIEWS[0],
        required=True,
        label_visibility="collapsed",
        key="view",
        bind="query-params",
    )
    if view == _VIEWS[0]:
        _one_video(project, state, choices)
        return
    with choices.popover("Datasets", disabled=len(known) < 2):
        datasets = choose_datasets([dataset.name for dataset in known], default)
    if not (rows := _across_videos(project, state, datasets) if datasets else []):
        st.info("Choose a dataset that has people in it.")
        return
    _download(choices, partial(tables.speaker_table, rows), tables.BY_SPEAKER)
    titles = [row.speaker or f"{tier_name(row.person, None)} in {row.video}" for row in rows]
    figures = [row.figures for row in rows]
    st.plotly_chart(speaking_bars(titles[:MOST_ROWS], figures[:MOST_ROWS]), config=toolbar.SAVING_ONLY)
    _table({"Speaker": titles, "Videos": [row.videos for row in rows]}, figures)


def _one_video(project: Project, state: object, choices: DeltaGenerator) -> None:
    if (video := _choose_video(project, choices)) is None:
        st.info("No labelled video matches.")
        return
    speech = _in_video(project, state, video)
    if choices.button("Open in the labeller", icon=":material/edit:"):
        go_to("label", video=video)
    _download(choices, partial(tables.person_table, [row for row, _ in speech.people]), tables.BY_PERSON)
    ranked = sorted(speech.people, key=lambda pair: (-pair[0].figures.speaking, -pair[0].figures.on_screen))
    people = [person for _, person in ranked]
    st.plotly_chart(who_speaks_when(people, speech.clock), config=toolbar.SAVING_ONLY)
    _table({"Person": [person.title for person in people]}, [row.figures for row, _ in ranked])


def _choose_video(project: Project, choices: DeltaGenerator) -> int | None:
    """The page's address keeps the choice, so that it outlasts a reload."""
    labelled, asked = (OPENABLE, NOT_REPLACED, has_labels(project.layer)), st.query_params.get("video", "")
    with project.store.read() as session:
        listed = partial(names_of_matches, session, most=_MOST_LISTED)
        names, words = listed(VideoSearch(), *labelled), ""
        if len(names) == _MOST_LISTED:
            words = choices.text_input(
                "Search", placeholder="Search", label_visibility="collapsed", width=160
            )
            names = listed(VideoSearch(text=words), *labelled)
        last = int(asked) if asked.isdecimal() and len(asked) < 10 else 0
        names |= listed(VideoSearch(text=words), is_video(last), *labelled)
    if not names:
        return None
    addressed = last if last in names else next(iter(names))
    if st.session_state.get("speaking-video") not in names:
        st.session_state["speaking-video"] = addressed
    video = choices.selectbox(
        "Video", names, format_func=names.__getitem__, key="speaking-video", label_visibility="collapsed"
    )
    if video != addressed:  # Each new address is a step for the Back button.
        st.query_params["video"] = str(video)
    return video


@st.cache_resource(max_entries=4, show_spinner=False)
def _in_video(_project: Project, state: object, video: int) -> VideoSpeech:
    return in_video(_project, video)


@st.cache_resource(max_entries=2, show_spinner="Adding up the videos…")
def _across_videos(_project: Project, state: object, datasets: list[str]) -> list[tables.Row]:
    return across_videos(_project, datasets)


def _download(choices: DeltaGenerator, text: Callable[[], str], name: str) -> None:
    choices.download_button(
        "Table as CSV", text, name, "text/csv", on_click="ignore", icon=":material/download:"
    )


def _table(whose: dict[str, Sequence[object]], figures: Sequence[SpeakingTime]) -> None:
    share = sum(figures, SpeakingTime()).labelled_share
    if share is not None and share < _NEARLY_ALL:
        st.markdown(
            f":orange[:material/warning:] Only **{share:.0%}** of the time on screen is labelled, so people may speak "
            "for longer than these figures say."
        )
    st.dataframe(
        pd.DataFrame(whose | {name: [getattr(own, name) for own in figures] for name in _COLUMNS}),
        height=38 + _ROW_PIXELS * min(len(figures), _TABLE_ROWS),
        hide_index=True,
        column_config={next(iter(whose)): st.column_config.TextColumn(width=280), **_COLUMNS},
        row_height=_ROW_PIXELS,
        placeholder="–",
    )
