"""A hash of all that an evaluation depends on. Each video's part is kept, so that only edited ones are read again."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress

from dashboard.workflows.project import Project
from db.history.changes import version_marks
from db.queries.filters import among_videos, in_datasets
from db.queries.lanes import lanes, spans
from db.queries.runs import splits
from db.store import Session
from vvad.atomic import replacing

_BATCH = 500


def snapshot(project: Project, session: Session, datasets: list[str]) -> str:
    """Return a hash of the labels, boxes and speakers of the datasets' labelled faces, in the project's layer."""
    path, known = project.cache / f"digests-{project.key}-{project.layer}.json", {}
    with suppress(OSError, ValueError):
        known = json.loads(path.read_bytes())
    rows = version_marks(session, in_datasets(datasets))
    changed = [(video, revision) for video, revision in rows if known.get(str(video), [None])[0] != revision]
    for start in range(0, len(changed), _BATCH):
        batch = changed[start : start + _BATCH]
        digests = _digests(session, [video for video, _ in batch], project.layer)
        known |= {str(video): [revision, digests[video]] for video, revision in batch}
    if changed:
        with replacing(path) as draft:
            draft.write_text(json.dumps(known))
    return _hash("".join(known[str(video)][1] for video, _ in rows).encode())


def split_snapshot(session: Session, datasets: list[str], *, layer: int) -> str:
    """Return a hash of which labelled videos lie in train/ and which in test/. Only the fixed split depends on that."""
    return _hash(repr(splits(session, datasets, layer=layer)).encode())


def _digests(session: Session, videos: list[int], layer: int) -> dict[int, str]:
    """Return a hash of each video's labelled faces, by id. It is empty for a video without labels."""
    digests: dict[int, str] = defaultdict(str)
    boxes = spans(session, among_videos(videos))
    for lane in (lane for lane in lanes(session, among_videos(videos), layer=layer) if lane.segments):
        labels = [(s.start, s.stop, str(s.label)) for s in lane.segments]
        facts = repr((digests[lane.video_id], lane.id, lane.speaker, lane.present, labels)).encode()
        digests[lane.video_id] = _hash(facts + b"".join(span.boxes.tobytes() for span in boxes[lane.id]))
    return digests


def _hash(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
