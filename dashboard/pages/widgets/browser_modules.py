"""Our browser modules, mounted as Streamlit components."""

from collections.abc import Mapping, Sequence

import streamlit as st

from dashboard import colours
from dashboard.pages.widgets.viewer_rows import Overlays, Row
from dashboard.server.api.uploads import ACCEPTED
from dashboard.workflows.label.queue_entries import QueueEntry
from dashboard.workflows.label.suggestions import sources_for
from dashboard.workflows.project import Project
from vvad.methods.registry import DEFAULT_METHOD, WITH_SOUND
from vvad.video.playback import WAVEFORM_RATE

_LOADER = """
export default function (component) {
  const loading = import(new URL(`/api/web/${component.data.module}.js`, location.href).href);
  const mounted = loading.then((module) => module.mount(component));
  return () => mounted.then((unmount) => unmount?.());
}
"""


def labeller(project: Project) -> None:
    """Show the labeller. It reads the video, face and frame from the address, so a rerun has nothing to tell it."""
    sources = [{"name": name, "title": title} for name, title in sources_for(project).items()]
    _mount(
        "labeller/labeller",
        project=project.key,
        colours=colours.LABELS,
        sources=sources,
        defaultSource=WITH_SOUND if sources else "",
        withoutSound={WITH_SOUND: DEFAULT_METHOD},
        annotator=project.for_annotator,
        waveformRate=WAVEFORM_RATE,
    )


def reviewer(
    project: Project, key: str, methods: list[str], entries: Sequence[QueueEntry], rows: Sequence[list[Row]]
) -> None:
    """Show a review queue, each entry with its rows. Another `key` tells the browser that the queue is a new one."""
    shown = [
        {name: value for name, value in entry.items() if name in QueueEntry.__required_keys__}
        | {"rows": its_rows}
        for entry, its_rows in zip(entries, rows, strict=True)
    ]
    queue = {"key": key, "methods": methods, "entries": shown}
    _mount("review/reviewer", queue, project=project.key, colours=colours.LABELS)


def uploader() -> None:
    """Show the button for uploading videos. The page reruns when an upload is over."""
    _mount("widgets/uploader", accept=ACCEPTED)


def progress(key: str, titles: dict[int, str], refresh_seconds: float | None) -> None:
    """Show the progress of the jobs whose titles are listed by id.

    The page reruns when one is over, and meanwhile every `refresh_seconds` if that is set.
    """
    jobs = [{"id": job, "title": title} for job, title in titles.items()]
    _mount("widgets/progress", key=key, jobs=jobs, refreshSeconds=refresh_seconds)


def download(address: str, name: str, size: int) -> None:
    """Offer the file at this address for download, with its name and its size in bytes."""
    _mount("widgets/download", address=address, name=name, size=size)


def viewer(
    key: str,
    video: int,
    track: int,
    start: int,
    stop: int,
    rows: list[Row],
    *,
    autoplay: bool = False,
    overlays: Overlays | None = None,
) -> None:
    """Loop frames `start` to `stop - 1`. `web/viewer/viewer.js` describes the rows and the overlays."""
    scene = {"video": video, "track": track, "start": start, "stop": stop, "rows": rows, "autoplay": autoplay}
    _mount("viewer/viewer", {**scene, **(overlays or {"marks": None, "mouth": None})}, key=key)


def clickable_points() -> None:
    """Let a click choose a point in the page's plots while their lasso is on."""
    _mount("widgets/clickable-points")


def send_waiting_edits(project: Project) -> None:
    """Send the edits that were left waiting in this browser, and say so while some still wait."""
    _mount("widgets/waiting-edits", project=project.key)


def _mount(module: str, facts: Mapping[str, object] | None = None, key: str = "", **data: object) -> None:
    component = st.components.v2.component("vvad", js=_LOADER)
    component(
        key=key or module.partition("/")[2],
        data={**(facts or {}), **data, "module": module},
        on_done_change=lambda: None,
    )
