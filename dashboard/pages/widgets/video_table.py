"""The Library's table of videos, in which speakers are named and a video is opened."""

from uuid import uuid4

import pandas as pd
import streamlit as st

from dashboard.pages.widgets.links import go_to, thumbnail_address
from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from db.models import VideoState
from db.queries.catalogue import VideoSummary


def video_table(project: Project, videos: list[VideoSummary], titles: dict[str, str]) -> None:
    """Draw the table, and store any speaker's name that is typed into it. `titles` has the datasets' titles by name."""
    rows = pd.DataFrame(
        {
            "Picture": thumbnail_address(v.id, v=v.boxes_revision) if v.frame_count else None,
            "Open": "Label" if v.state != VideoState.FAILED else None,
            "Video": v.name,
            "Dataset": titles[v.dataset],
            "Duration": _duration(v.duration) if v.frame_count else "",
            "People": len(v.people) if v.frame_count else None,
            "Speaker": "; ".join(tracks[0].speaker or "" for tracks in v.people).rstrip("; "),
            "Labelled": v.labelled if v.frame_count else None,
            "Sound": _sound(v),
            "Status": v.problem or v.state.capitalize(),
        }
        for v in videos
    )
    # A fresh key after each save, so that the editor shows what is stored and not what was typed.
    key = f"library-{st.session_state.setdefault('library-saves', 0)}"
    columns = st.column_config
    st.data_editor(
        rows,
        key=key,
        on_change=_rename,
        args=(project, videos, key),
        hide_index=True,
        row_height=46,
        height=min(46 * len(rows) + 38, 500),
        placeholder="",
        disabled=[name for name in rows.columns if name not in {"Speaker", "Open"}],
        column_config={
            "Picture": columns.ImageColumn("", width=56),
            "Open": columns.ButtonColumn("", width=80, key="open-video", on_click=_open, args=(videos,)),
            "Video": columns.TextColumn(width=_fitting(rows["Video"])),
            "Status": columns.TextColumn(width=_fitting(rows["Status"])),
            "Sound": columns.TextColumn(
                width=_fitting(rows["Sound"]) + 24,
                help="Whether it is in step with the lips. Opening a video checks that, and so does “Check sound”.",
            ),
            "Duration": columns.TextColumn(width=80),
            "People": columns.NumberColumn(width=70),
            "Speaker": columns.TextColumn(
                help="Double-click to edit. For several people, give the names in order, with “;” between them."
            ),
            "Labelled": columns.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
        },
    )
    for refusal in st.session_state.pop("refusals", ()):
        st.error(escape_markdown(refusal))
    if opened := st.session_state.pop("opened", None):
        go_to("label", video=opened)


def _fitting(texts: pd.Series) -> int:
    """Return a column's width in pixels.

    Left to itself, the table takes a long text among short ones for an outlier, and cuts it.
    """
    return min(24 + 7 * int(texts.str.len().max()), 400)


def _open(videos: list[VideoSummary]) -> None:
    st.session_state["opened"] = videos[st.session_state["open-video"]["row"]].id


def _rename(project: Project, videos: list[VideoSummary], key: str) -> None:
    edits, refusals = [], []
    for row, cells in st.session_state[key]["edited_rows"].items():
        video, typed = videos[int(row)], cells.get("Speaker") or ""
        count = len(video.people)
        names = [name.strip() for name in typed.split(";")] if count > 1 else [typed]
        if len(names) > count:
            refusals.append(f"{video.name} has {count} people, so it cannot take {len(names)} names.")
            continue
        for (first, *others), name in zip(video.people, names + [""] * count, strict=False):
            if name != (first.speaker or ""):
                tracks = {"track": first.id, "others": [track.id for track in others]}
                edits.append(
                    {"type": "speaker", "key": uuid4().hex, "video": video.id, "name": name} | tracks
                )
    refusals += [answer["message"] for answer in apply_edits(project, edits) if not answer["saved"]]
    st.session_state["refusals"] = refusals
    st.session_state["library-saves"] += 1


def _sound(video: VideoSummary) -> str:
    if video.sync:
        return "⚠ " * video.sync.is_flagged + str(video.sync)
    return "not checked" if video.has_sound else "none" if video.frame_count else ""


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if seconds < 60:
        return f"{seconds:.1f} s"
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
