"""Grouping a video's tracks into people: as it is prepared, and again on request."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.history import changes
from db.history.operations import SetTrack
from db.models import TrackKind, VideoState
from db.queries.filters import TRACK_IN_SIGHT, is_video
from db.queries.lanes import spans, unlabelled_lanes
from db.queries.rosters import roster_of, speakers_of, store_placings
from db.queries.rows import find_video, get_video
from db.store import Session
from vvad.errors import BadFileError, WorkbenchError
from vvad.faces.detector_loading import face_model
from vvad.faces.embedder_loading import embedder_tag, person_model
from vvad.faces.linking import LinkedTracks
from vvad.faces.portrayal import Portrayal, add_portrayal
from vvad.faces.portrayal_files import load_portrayals, portrayal_file, save_portrayals
from vvad.faces.portraying import portray_tracks
from vvad.people.numbering import Membership
from vvad.people.regrouping import regroup
from vvad.people.roster import NO_GROUP, Placing, Roster
from vvad.tasks import Report
from vvad.wording import many


@dataclass(frozen=True)
class Models:
    """The files of the face detector and the embedder. Without them, the cascades and the colours do the work."""

    face: Path | None
    person: Path | None


class Grouper:
    """Groups the faces of one video, whose folder in the cache must be held."""

    def __init__(self, project: Project, work: Work, video: int, models: Models) -> None:
        self._project, self._work, self._video, self._models = project, work, video, models
        self._file = portrayal_file(project.cache_of(video), embedder_tag(models.person))

    @contextmanager
    def placing(
        self, arrivals: LinkedTracks | None = None, report: Report = lambda share: None
    ) -> Iterator[tuple[Session, dict[int, Placing], dict[int, int]]]:
        """Group the stored faces and the `arrivals`, and yield a write transaction in which the result still holds.

        With it come the placings, and a dict. An arrival that is not stored yet has a negative key, under which the
        block enters its id.
        """
        arrivals = arrivals or LinkedTracks()
        while True:
            with self._project.store.read() as session:
                stored = roster_of(session, self._video)
            roster, portrayals = _with_arrivals(stored, self._portrayals(stored, report), arrivals)
            # One face needs no clustering, and a dataset may have thousands of such videos.
            alone = len(roster.faces) < 2
            placings = regroup(roster, {}) if alone else self._work.run(regroup, roster, portrayals)
            ids: dict[int, int] = {}
            with self._project.store.write() as session:
                # Users go on working meanwhile. If one has just decided something, that must be taken into account.
                if roster_of(session, self._video) != stored:
                    continue
                yield session, placings, ids
            present = {ids.get(track, track): face.present for track, face in roster.faces.items()}
            with suppress(OSError):  # They can be taken again.
                save_portrayals(self._file, present, {ids.get(t, t): p for t, p in portrayals.items()})
            return

    def _portrayals(self, roster: Roster, report: Report) -> dict[int, Portrayal]:
        """Return the faces' portrayals from the cache, and take those that it lacks from the stored boxes."""
        present = {track: face.present for track, face in roster.faces.items()}
        cached = load_portrayals(self._file, present)
        portrayals = {track: portrayal for track, portrayal in cached.items() if portrayal}
        if missing := present.keys() - cached.keys():
            with self._project.store.read() as session:
                video = get_video(session, self._video)
                indexed, boxes = (
                    self._project.indexed(video),
                    spans(session, is_video(video.id), TRACK_IN_SIGHT),
                )
            self._project.check_source(video)
            tracks = {track: boxes[track] for track in missing}
            models = self._models
            portrayals |= portray_tracks(indexed, tracks, models.face, models.person, self._work.map, report)
            self._project.check_source(video)
            save_portrayals(self._file, present, portrayals)
        return portrayals


def _with_arrivals(
    roster: Roster, portrayals: Mapping[int, Portrayal], arrivals: LinkedTracks
) -> tuple[Roster, dict[int, Portrayal]]:
    faces, summed = dict(roster.faces), dict(portrayals)
    for track, later in arrivals.spans.items():
        if track in faces or track < 0:  # The others have been removed.
            face = faces.get(track, Membership(NO_GROUP, None, []))
            faces[track] = replace(face, present=[*face.present, *((s.start, s.stop) for s in later)])
            add_portrayal(summed, track, arrivals.portrayals.get(track))
    return replace(roster, faces=faces), summed


def group_again(project: Project, work: Work, video: int) -> str:
    """Group a video's faces into people as one change that can be undone, and return the outcome in a sentence.

    People whom a user has named or corrected keep their tracks, and stay apart. They may gain further tracks.

    Parameters
    ----------
    project : Project
        The project that has the video.
    work : Work
        It runs the tasks.
    video : int
        The video's id. It must be fully prepared.
    """
    with project.store.read() as session:
        row = find_video(session, video)
    if row is None:
        raise WorkbenchError(f"The project has no video {video}.")
    if row.state != VideoState.READY:
        raise BadFileError(row.name, row.problem or "it is not fully prepared yet")
    stage, face = work.begin("Grouping faces into people"), face_model()
    models = Models(face, person_model(face))
    grouper = Grouper(project, work, video, models)
    with (
        work.holding(project.video_cache(row)),
        grouper.placing(report=stage.report) as (session, placings, _),
    ):
        before = _people(session, video)
        _log(session, video, placings, project.author)
        store_placings(session, video, placings)
        after = _people(session, video)
    if not after:
        return f"{row.name} has no faces to group."
    tracks, cue = (
        many(sum(map(len, after)), "track"),
        "faces and colours" if models.person else "colours alone",
    )
    change = f"in place of {len(before):,}"
    if len(after) == len(before):
        change = "as before" if after == before else "as many as before, but with other tracks"
    return f"Grouped {tracks} by {cue} into {len(after):,} {'person' if len(after) == 1 else 'people'}, {change}."


def _log(session: Session, video: int, placings: Mapping[int, Placing], author: str) -> None:
    """Make one change of all that move. Confidences are no part of it, and without a move there is none."""
    row, faces, speakers = (
        get_video(session, video),
        roster_of(session, video).faces,
        speakers_of(session, video),
    )
    moves = [
        SetTrack(track, {"person": to.group, "speaker_id": speakers.get(to.host)})
        for track, to in placings.items()
        if to.group != faces[track].group or to.host in speakers
    ]
    if moves:
        changes.commit(session, row, moves, key=uuid4().hex, author=author, summary="Group people")
    else:
        row.revision += 1


def _people(session: Session, video: int) -> set[frozenset[int]]:
    people: dict[int, set[int]] = {}
    for lane in unlabelled_lanes(session, video):
        if lane.kind == TrackKind.FACE:
            people.setdefault(lane.person, set()).add(lane.id)
    return set(map(frozenset, people.values()))
