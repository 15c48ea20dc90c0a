"""Which labels an export takes, and those labels as the records that formats write."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, joinedload, undefer

from dashboard.workflows.project import Project
from db.catalogue import OPENABLE, chosen_datasets, in_datasets
from db.lanes import lanes, spans
from db.models import SegmentRow, Speaker, Track, Video, VideoState
from db.store import layer_of
from vvad.errors import WorkbenchError
from vvad.formats.naming import file_names, identifiers
from vvad.formats.records import FaceRecord, VideoRecord
from vvad.timeline import Label, Origin

_BATCH = 200


@dataclass(frozen=True)
class Selection:
    """An empty list takes all. For datasets that is all but the demo, once real video has labels."""

    datasets: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)


def on_offer(session: Session) -> dict[str, list[str]]:
    """What each of a selection's lists but the datasets can hold."""
    speakers = select(Speaker.name).where(Speaker.id.in_(select(Track.speaker_id).where(~Track.removed)))
    return {
        "speakers": sorted(session.scalars(speakers)),
        "annotators": sorted(session.scalars(select(SegmentRow.author).distinct())),
        "origins": list(map(str, Origin)),
        "labels": list(map(str, Label)),
    }


def conditions(
    session: Session, selection: Selection
) -> tuple[list[ColumnElement[bool]], list[ColumnElement[bool]]]:
    """Those on tracks and videos, and those on segments. A name that the project does not have is an error."""
    chosen = {name: values for name, values in vars(selection).items() if values and name != "datasets"}
    offered = on_offer(session) if chosen else {}
    for name, values in chosen.items():
        spellings = {known.casefold(): known for known in offered[name]} | {
            known: known for known in offered[name]
        }
        if unknown := [value for value in values if not {value, value.casefold()} & spellings.keys()]:
            listed = ", ".join(offered[name][:20]) or "none"
            raise WorkbenchError(f"There is no {name[:-1]} “{unknown[0]}”. This project has: {listed}.")
        chosen[name] = [spellings.get(value) or spellings[value.casefold()] for value in values]
    on_tracks = [in_datasets(chosen_datasets(session, selection.datasets))]
    if speakers := chosen.pop("speakers", None):
        on_tracks.append(Track.speaker_id.in_(select(Speaker.id).where(Speaker.name.in_(speakers))))
    columns = {"annotators": SegmentRow.author, "origins": SegmentRow.origin, "labels": SegmentRow.label}
    return on_tracks, [columns[name].in_(values) for name, values in chosen.items()]


def label_totals(project: Project, selection: Selection) -> list[dict[str, Any]]:
    """A row for each label that is in use."""
    totals = (func.count(), func.sum(SegmentRow.stop - SegmentRow.start), func.count(Video.id.distinct()))
    rows = select(SegmentRow.label, *totals).select_from(SegmentRow).join(Track).join(Video)
    with project.store.read() as session:
        on_tracks, on_segments = conditions(session, selection)
        chosen = rows.where(
            ~Track.removed, SegmentRow.layer_id == layer_of(session), *on_tracks, *on_segments
        )
        return [
            dict(zip(("Label", "Segments", "Frames", "Videos"), (str(label), *rest), strict=True))
            for label, *rest in session.execute(chosen.group_by(SegmentRow.label))
        ]


def records(
    project: Project, session: Session, selection: Selection, *, boxes: bool
) -> Iterator[VideoRecord]:
    """Other speakers' faces stay in the records, without labels or names, so that their time counts as unlabelled."""
    on_tracks, on_segments = conditions(session, selection)
    names = session.scalars(select(Video.name)).all()
    # A replaced video has the stem of the one that took its place, which must keep its plain name.
    current = session.scalars(select(Video.name).where(Video.state != VideoState.REPLACED)).all()
    stems, words = file_names(names) | file_names(current), identifiers(names) | identifiers(current)
    wanted = set(session.scalars(select(Track.id).join(Video).where(~Track.removed, *on_tracks)))
    videos = select(Video.id).where(OPENABLE, on_tracks[0]).order_by(Video.name)
    if selection.speakers:
        videos = videos.where(Video.id.in_(select(Track.video_id).where(~Track.removed, on_tracks[1])))
    ids = session.scalars(videos).all()
    for start in range(0, len(ids), _BATCH):
        batch = Video.id.in_(ids[start : start + _BATCH])
        found = lanes(session, batch, segments_where=on_segments)
        faces = {video: list(own) for video, own in groupby(found, lambda lane: lane.video_id)}
        loaded = (undefer(Video.layout), undefer(Video.ticks), joinedload(Video.dataset))
        for video in session.scalars(select(Video).where(batch).options(*loaded).order_by(Video.name)):
            stored = spans(session, Video.id == video.id, ~Track.removed) if boxes else {}
            yield VideoRecord(
                name=video.name,
                stem=stems[video.name],
                identifier=words[video.name],
                dataset=video.dataset.name,
                synthetic=video.dataset.synthetic,
                split=video.split,
                fingerprint=video.fingerprint,
                indexed=project.indexed(video),
                assisted_by=video.assisted_by,
                faces=[
                    FaceRecord(
                        f.number, f.kind, f.detector, f.speaker, f.segments, f.present, stored.get(f.id, [])
                    )
                    if f.id in wanted
                    else FaceRecord(f.number, f.kind, f.detector, None, [], f.present, [])
                    for f in faces.get(video.id, ())
                ],
            )
