"""Writing a project's labels in an exchange format."""

import filecmp
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload, undefer

from dashboard.workflows.project import Project, clock_of
from db.catalogue import OPENABLE, chosen_datasets, in_datasets
from db.lanes import lanes, spans
from db.models import REFERENCE_LAYER, SegmentRow, Track, Video
from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.formats.records import FaceRecord, VideoRecord
from vvad.formats.registry import FORMATS

_BATCH = 200


def export(
    project: Project, name: str, folder: Path, datasets: list[str] | None = None, *, overwrite: bool = False
) -> Path:
    """Write format `name` into the folder, from one consistent view of the labels. Returns the file."""
    chosen = FORMATS[name]
    path = folder / chosen.file_name
    if folder.exists() and not folder.is_dir():
        raise BadFileError(folder, "this is a file; name a folder to write into")
    with project.store.read() as session, replacing(path) as draft:
        resolve_name(chosen.writer)(
            records(session, chosen_datasets(session, datasets), boxes=chosen.needs_boxes), draft
        )
        if path.exists() and not overwrite and not filecmp.cmp(path, draft, shallow=False):
            raise BadFileError(path, "it exists already; pass --overwrite or choose another folder")
    return path


def records(session: Session, datasets: list[str], *, boxes: bool) -> Iterator[VideoRecord]:
    ids = session.scalars(select(Video.id).where(OPENABLE, in_datasets(datasets)).order_by(Video.name)).all()
    for start in range(0, len(ids), _BATCH):
        batch = Video.id.in_(ids[start : start + _BATCH])
        faces = {
            video: list(own) for video, own in groupby(lanes(session, batch), lambda lane: lane.video_id)
        }
        loaded = (undefer(Video.layout), undefer(Video.ticks), joinedload(Video.dataset))
        for video in session.scalars(select(Video).where(batch).options(*loaded).order_by(Video.name)):
            stored = spans(session, Video.id == video.id, ~Track.removed) if boxes else {}
            layout = video.layout or {}
            yield VideoRecord(
                name=video.name,
                dataset=video.dataset.name,
                synthetic=video.dataset.synthetic,
                split=video.split,
                fingerprint=video.fingerprint,
                width=layout["width"],
                height=layout["height"],
                clock=clock_of(video),
                assisted_by=video.assisted_by,
                faces=[
                    FaceRecord(f.number, f.kind, f.detector, f.speaker, f.segments, stored.get(f.id, []))
                    for f in faces.get(video.id, ())
                ],
            )


def label_totals(project: Project, datasets: list[str]) -> list[dict[str, object]]:
    """A row for each label that is in use."""
    totals = (func.count(), func.sum(SegmentRow.stop - SegmentRow.start), func.count(Video.id.distinct()))
    rows = (
        select(SegmentRow.label, *totals)
        .select_from(SegmentRow)
        .join(Track)
        .join(Video)
        .group_by(SegmentRow.label)
    )
    with project.store.read() as session:
        found = session.execute(
            rows.where(~Track.removed, SegmentRow.layer_id == REFERENCE_LAYER, in_datasets(datasets))
        )
        return [
            dict(zip(("Label", "Segments", "Frames", "Videos"), (str(label), *rest), strict=True))
            for label, *rest in found
        ]
