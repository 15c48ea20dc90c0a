"""Which labels an export takes, and those labels as the records that formats write."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace

from dashboard.workflows.project import Project
from db.models import TrackKind, VideoState
from db.queries.catalogue import video_files
from db.queries.selected_labels import LabelTotal, SelectedLabels, SelectedLane, boxes_of
from db.store import Session
from vvad.formats.naming import file_names, identifiers
from vvad.formats.records import FaceRecord, VideoRecord
from vvad.formats.registry import Format
from vvad.timeline import spells
from vvad.tracks import Span


@dataclass(frozen=True)
class Selection:
    """Which labels an export takes. An empty list takes all, and a name that the project lacks is an error.

    Parameters
    ----------
    datasets : list of str, optional
        By default all, less the demo once real video has labels.
    speakers : list of str, optional
        The speakers whose faces are taken.
    annotators : list of str, optional
        The authors whose labels are taken.
    origins : list of str, optional
        How the labels were made, such as "drawn" or "imported".
    labels : list of str, optional
        The labels themselves, such as "speaking".
    """

    datasets: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)


def label_totals(project: Project, selection: Selection) -> list[LabelTotal]:
    """Return a row for each label that the selection holds."""
    with project.store.read() as session:
        return SelectedLabels(session, asdict(selection), layer=project.layer).totals()


def records(
    project: Project, session: Session, selection: Selection, kind: Format, *, only: Collection[str] = ()
) -> Iterator[VideoRecord]:
    """Yield the selection's videos, or `only` those of them with these names, as that kind of format needs them.

    Other speakers' faces stay in the records, without labels or names, so that their time counts as unlabelled.
    """
    selected, files = SelectedLabels(session, asdict(selection), layer=project.layer), video_files(session)
    names = [file.name for file in files]
    # A replaced video has the stem of the one that took its place, which must keep its plain name.
    current = [file.name for file in files if file.state != VideoState.REPLACED]
    stems = file_names(names) | file_names(current)
    words = identifiers(names, dots=kind.dots_in_ids) | identifiers(current, dots=kind.dots_in_ids)
    for video, lanes in selected.videos(only):
        boxes = boxes_of(session, video) if kind.needs_boxes else {}
        # The shared off-screen track may hold anybody's speech, so it is no person by itself.
        people = {s.lane.person for s in lanes if s.lane.kind != TrackKind.OFF_SCREEN or s.settled}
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
            faces=[_face(selected, boxes.get(selected.lane.id, []), kind, people) for selected in lanes],
        )


def _face(selected: SelectedLane, boxes: list[Span], kind: Format, people: Collection[int]) -> FaceRecord:
    lane, unchosen, wanted, settled = selected
    segments = lane.segments if kind.provenance else spells(lane.segments)
    person = lane.person if lane.person in people else None
    face = FaceRecord(
        lane.number, lane.kind, lane.detector, lane.speaker, segments, lane.present, boxes, person, settled
    )
    if wanted:
        return replace(face, unchosen=unchosen)
    return replace(
        face, speaker=None, segments=[], spans=[], unchosen=sorted(unchosen + segments), wanted=False
    )
