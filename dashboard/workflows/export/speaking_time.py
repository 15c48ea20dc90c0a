"""Speaking time from a project's labels, as the `speaking-time` export counts it."""

from dataclasses import dataclass

from dashboard.workflows.project import Project
from dashboard.workflows.selection import Selection, records
from db.models import VideoState
from db.queries.catalogue import video_files
from db.queries.rows import get_video
from vvad.formats.records import PersonRecord
from vvad.formats.registry import FORMATS
from vvad.formats.speaking_time_csv import Row, by_person, by_speaker
from vvad.timeline import FrameClock

_FORMAT = FORMATS["speaking-time"]


@dataclass(frozen=True)
class VideoSpeech:
    """The people of one video, by number, each with their figures."""

    clock: FrameClock
    people: list[tuple[Row, PersonRecord]]


def in_video(project: Project, video: int) -> VideoSpeech:
    """Return who speaks when in the video of this id, by the labels of the project's current layer."""
    with project.store.read() as session:
        row = get_video(session, video)
        (record,) = records(project, session, Selection([row.dataset.name]), _FORMAT, only=[row.name])
    return VideoSpeech(record.clock, list(by_person(record)))


def across_videos(project: Project, datasets: list[str]) -> list[Row]:
    """Return a row for each speaker in these datasets, and for each person without a name."""
    with project.store.read() as session:
        replaced = {file.name for file in video_files(session) if file.state == VideoState.REPLACED}
        videos = records(project, session, Selection(datasets), _FORMAT)
        return by_speaker([row for v in videos if v.name not in replaced for row, _ in by_person(v)])
