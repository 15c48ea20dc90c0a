"""The Library's choice of sound track, for the listed videos that have several."""

import streamlit as st

from dashboard.pages.widgets.markdown import escape_markdown
from dashboard.workflows.job_requests import ChooseSoundTrack
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from db.queries.search import VideoSearch
from db.queries.sound_tracks import with_several_sound_tracks


def sound_track_choice(project: Project, jobs: Jobs, listed: VideoSearch) -> None:
    """Show a box for each of these videos that has more than one track, and nothing if none has."""
    with project.store.read() as session:
        videos = [
            (v.id, v.name, project.indexed(v).source) for v in with_several_sound_tracks(session, listed)
        ]
    if not videos:
        return
    requests = (job.request for job in jobs.active("sound"))
    asked = {
        request.video_id: request.number for request in requests if isinstance(request, ChooseSoundTrack)
    }

    def choose(video: int, name: str, key: str) -> None:
        jobs.submit(f"Changing the sound of {name}", ChooseSoundTrack(video, st.session_state.pop(key)))

    with st.popover("Sound tracks", type="tertiary"):
        st.caption("The track for playback, the waveform, suggestions and exports. Labels stay as they are.")
        for video, name, source in videos:
            titles = {n: f"{n}: {track.title}" for n, track in enumerate(source.sound_tracks, 1)}
            heard = asked.get(video) or source.sound_track or 1
            key = f"sound-track-{video}-{heard}"  # So that the box follows what is stored.
            st.selectbox(
                escape_markdown(name),
                titles,
                heard - 1,
                titles.__getitem__,
                key,
                on_change=choose,
                args=(video, name, key),
                disabled=video in asked,
            )
