"""The Library page: adding videos, and finding the next one to label."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from dashboard.pages.widgets.browser_modules import uploader
from dashboard.pages.widgets.job_progress import job_panel
from dashboard.pages.widgets.links import typed_path
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.pages.widgets.sound_track_choice import sound_track_choice
from dashboard.pages.widgets.video_table import video_table
from dashboard.workflows import job_requests
from dashboard.workflows.job_requests import JobKind
from dashboard.workflows.jobs import ADDING, Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.project.cache_limit import cache_limit, cache_use, trim_cache
from dashboard.workflows.project.file_problems import record_file_problems
from dashboard.workflows.project.removing import remove_videos
from db.models import VideoState
from db.queries import catalogue
from db.queries.catalogue import DatasetSummary
from db.queries.rows import has_tracks_by
from db.queries.search import Status, VideoSearch, count_matches, matching
from db.queries.sound_tracks import SOUND_UNCHECKED
from db.queries.user_work import HOLDS_WORK
from vvad.errors import StoreUnavailableError, WorkbenchError
from vvad.wording import many

_KINDS: tuple[JobKind, ...] = (*ADDING, "open", "sound", "sync")
_PAGE_ROWS = 50
_REFRESH_SECONDS = 3
_FILTERS: dict[str, Status | None] = {
    "All": None,
    "To label": "unlabelled",
    "With labels": "labelled",
    "Problems": "problem",
}


def show(project: Project, jobs: Jobs) -> None:
    """Draw the ways to add videos and the table of them, or the import view if the address asks for it."""
    if "import" in st.query_params:
        from dashboard.pages import import_labels  # With every format's libraries.

        import_labels.show(project, jobs)
        return
    busy = bool(jobs.active(*_KINDS))
    with project.store.read() as session:
        datasets = catalogue.datasets(session, layer=project.layer)
        unfinished = count_matches(session, VideoSearch(status="preparing"))
        offline = has_tracks_by(session, "cascades")
    if not datasets and not busy:
        st.header("Start with some videos")
        st.write(
            "Faces are found and tracked as the videos are added. The files stay where they are, unchanged."
        )
    _adding(jobs)
    if removed := st.session_state.pop("removed", None):
        st.toast(escape_markdown(removed), duration="long")
    job_panel(jobs, *_KINDS, refresh_seconds=_REFRESH_SECONDS)
    if unfinished and not busy:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"{unfinished:,} not fully prepared.")
            if st.button("Resume"):
                jobs.submit("Resuming", job_requests.Prepare())
                st.rerun()
    if datasets:
        _browse(project, jobs, datasets, busy=busy)
        if offline:
            st.caption(
                "Some faces were found by OpenCV's bundled cascades, which serve in place of YuNet offline."
            )
    elif not busy:
        st.write(
            "No videos at hand? The demo draws a few talking faces, some labelled and some left for you."
        )
        if st.button("Try the demo", icon=":material/auto_awesome:"):
            jobs.submit("Making the demo dataset", job_requests.AddDemo())
            st.rerun()


def _adding(jobs: Jobs) -> None:
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    with left, st.form("add", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Folder or file on this machine", placeholder="~/recordings")
        pressed = st.form_submit_button("Add", type="primary", icon=":material/add:")
    with right:
        uploader()
    if pressed and typed.strip() and (path := typed_path(typed)):
        jobs.submit(f"Adding {path.name}", job_requests.Add([str(path)]))
        st.rerun()


def _browse(project: Project, jobs: Jobs, datasets: list[DatasetSummary], *, busy: bool) -> None:
    titles = {d.name: f"{d.name} (synthetic)" if d.synthetic else d.name for d in datasets}
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            "Search",
            placeholder="Search by video or speaker",
            label_visibility="collapsed",
            icon=":material/search:",
        )
        dataset = st.selectbox(
            "Dataset",
            titles,
            None,
            titles.__getitem__,
            placeholder="All datasets",
            label_visibility="collapsed",
            width=240,
        )
        shown = st.segmented_control(
            "Show", _FILTERS, default="All", required=True, label_visibility="collapsed"
        )
        st.button(
            "Import labels",
            icon=":material/upload_file:",
            on_click=st.query_params.update,
            args=({"import": "labels"},),
        )
    search = VideoSearch(text=text[:200], dataset=dataset, status=_FILTERS[shown or "All"])
    if shown == "Problems":
        _look_at(project, replace(search, status=None))
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with project.store.read() as session:
        total = count_matches(session, search)
        minutes = sum(d.duration for d in datasets) / 60
        footer.caption(
            f"{total:,} of {sum(d.videos for d in datasets):,} videos · {minutes:,.1f} min in all · "
            f"{sum(d.labelled_videos for d in datasets):,} with labels"
        )
        pages = -(-total // _PAGE_ROWS)
        page = footer.pagination(pages, width=420) if pages > 1 else 1
    listed = replace(search, rows=range((page - 1) * _PAGE_ROWS, page * _PAGE_ROWS))
    _look_at(project, listed)
    with project.store.read() as session:
        videos = catalogue.summaries(session, listed, layer=project.layer)
        unchecked = count_matches(session, search, SOUND_UNCHECKED)
    with footer:
        if unchecked:
            _checking_sound(jobs, search, unchecked, busy=busy)
        sound_track_choice(project, jobs, listed)
        _cache(project)
        _removing(project, search, 0 if busy else total)
    if any(video.state == VideoState.FAILED for video in videos):
        footer.button("Forget unreadable files", on_click=_forget_unreadable, args=(project,))
    with table:
        if videos:
            video_table(project, videos, titles)
        else:
            st.info("No video matches.")


def _checking_sound(jobs: Jobs, search: VideoSearch, unchecked: int, *, busy: bool) -> None:
    purpose = f"Find out if the sound is out of step or dubbed, in {many(unchecked, 'unchecked video')}."
    if st.button("Check sound", type="tertiary", icon=":material/graphic_eq:", help=purpose, disabled=busy):
        jobs.submit("Checking sound", job_requests.CheckSound(search.text, search.dataset, search.status))
        st.rerun()


def _look_at(project: Project, chosen: VideoSearch) -> None:
    with project.store.read() as session:
        videos = catalogue.video_files(session, matching(chosen))
    with suppress(StoreUnavailableError):  # The list is still worth showing on a full disk.
        record_file_problems(project, videos)


def _forget_unreadable(project: Project) -> None:
    _remove(project, VideoSearch(status="failed"), with_labels=False)


def _remove(project: Project, chosen: VideoSearch, *, with_labels: bool) -> None:
    """A second press finds nothing left to remove, and leaves the first one's message."""
    with project.store.read() as session:
        if not count_matches(session, chosen):
            return
    try:
        st.session_state["removed"] = remove_videos(project, chosen, with_labels=with_labels)
    except WorkbenchError as error:
        st.session_state["removed"] = str(error)


def _cache(project: Project) -> None:
    use, limit = cache_use(project), cache_limit(project)
    with st.popover("Cache" if use is None else f"Cache: {use:.2f} of {limit:g} GB", type="tertiary"):
        st.caption(
            "Playback copies and features. Beyond the limit the oldest are deleted, and made again when needed."
        )
        wanted = st.number_input("Limit, in GB", 0.1, 1e6, float(limit), 5.0)
        if st.button("Apply and measure"):
            project.set_setting("cache_gigabytes", wanted)
            trim_cache(project)
            st.rerun()


def _removing(project: Project, search: VideoSearch, total: int) -> None:
    @st.dialog("Remove videos")
    def ask(chosen: VideoSearch, worked_on: int) -> None:
        st.write(f"This takes the {many(total, 'listed video')} out of the project. Their files stay.")
        agreed = bool(worked_on) and st.checkbox(
            f"Also delete the labels, names and edits on {worked_on:,} of them. A backup is made first."
        )
        if st.button("Remove", type="primary", disabled=bool(worked_on) and not agreed):
            _remove(project, chosen, with_labels=agreed)
            st.rerun()

    if st.button(
        "Remove these…",
        type="tertiary",
        disabled=not total,
        help="Search or filter first, to remove only some.",
    ):
        with project.store.read() as session:
            # Videos that are added while the question is open were not listed.
            chosen = replace(search, up_to_id=catalogue.newest_video(session))
            worked_on = count_matches(session, chosen, HOLDS_WORK)
        ask(chosen, worked_on)
