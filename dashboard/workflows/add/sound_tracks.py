"""Choosing which of a video's sound tracks is heard."""

from dataclasses import replace

from dashboard.workflows.project import Project, store_index
from dashboard.workflows.work import Work
from db.models import VideoState
from db.queries.rows import get_video
from vvad.errors import BadFileError
from vvad.video.playback import assemble, is_whole, waveform_of


def choose_sound_track(project: Project, work: Work, video_id: int, number: int) -> None:
    """Use the track of this number, from 1, for playback, the waveform, suggestions and exports. Labels stay."""
    with work.holding(project.cache_of(video_id)):
        with project.store.write() as session:
            video = get_video(session, video_id)
            if video.state != VideoState.READY:
                raise BadFileError(video.name, "its sound track can be chosen once it is ready")
            project.check_source(video)
            before = project.indexed(video)
            indexed = replace(before, source=before.source.with_sound_track(number))
            if indexed.source == before.source:
                return
            # Without its waveform the copy counts as damaged, so it is made again if this is interrupted.
            copy = project.playback(video)
            waveform_of(copy).unlink(missing_ok=True)
            store_index(video, indexed)
            video.sync = None
            video.revision += 1
        if is_whole(copy):
            work.run(assemble, indexed, [copy], copy)
