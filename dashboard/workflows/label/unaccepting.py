"""Taking back the latest batch of accepted suggestions."""

from collections.abc import Iterator
from uuid import uuid4

from dashboard.workflows.label.accepting import BATCH
from dashboard.workflows.project import Project
from dashboard.workflows.work import Work
from db.history import changes, edits
from db.history.changes import RefusedEditError
from db.history.operations import Operation, SetSegments, from_json
from db.models import Change, ChangeState, Video
from db.queries.filters import reviews_in
from db.queries.lanes import reviewed, segments_near
from db.queries.lineage import holders
from db.queries.rows import find_video, get_track
from db.store import Session
from vvad import timeline
from vvad.timeline import Origin
from vvad.wording import many

_WITHDRAWAL = "/back"
"""It follows a change's key in that of the change that erases its labels, so the two are of one batch."""


def standing_batch(project: Project) -> tuple[str, dict[int, str]]:
    """Return the name of the latest batch, and the keys of its changes that still stand, by video.

    Both are empty if nothing of it stands.
    """
    with project.store.read() as session:
        standing = changes.latest_batch(session, BATCH)
    withdrawn = {video for video, key in standing if _WITHDRAWAL in key}
    keys = {video: key for video, key in standing if video not in withdrawn}
    return next(iter(keys.values()), "").partition("/")[0], keys


def undo_accepting(project: Project, work: Work, batch: str | None = None) -> str:
    """Take back the latest batch, and say so in a sentence. If `batch` names another, nothing changes.

    A video's change is undone if it is still the author's last. Otherwise a new change erases those of its labels that
    nobody has since changed or reviewed, so that later work stays.
    """
    latest, keys = standing_batch(project)
    if not keys or batch not in (None, latest):
        return "There are no accepted suggestions to take back."
    stage, edited = work.begin("Taking back suggestions", len(keys)), 0
    for video_id, key in keys.items():
        work.check()
        with project.store.write() as session:
            video, change = find_video(session, video_id), changes.change_with_key(session, key)
            if video and change:
                edited += not _undo(project, session, video, change)
        stage.count_one()
    kept = ", apart from any that have since been changed or reviewed" if edited else ""
    return f"Took back the suggestions that were accepted in {many(len(keys), 'video')}{kept}."


def _undo(project: Project, session: Session, video: Video, change: Change) -> bool:
    """Take back a video's part, and say whether a plain undo was enough."""
    author, layer = project.author, project.layer
    try:
        with changes.all_or_nothing(session, alone=False):
            changes.step(
                session, video, back=True, key=uuid4().hex, author=author, layer=layer, meant=change.key
            )
    except RefusedEditError:
        key, summary = f"{change.key}{_WITHDRAWAL}{uuid4().hex}", f"Take back: {change.summary}"
        erasing = _erasing(session, change)
        withdrawal = changes.commit(session, video, erasing, key=key, author=author, summary=summary)
        withdrawal.state = (
            ChangeState.DONE
        )  # Also if nothing was left to erase, or the batch would still stand.
        return False
    return True


def _erasing(session: Session, change: Change) -> Iterator[Operation]:
    """Erase what the change laid, on whichever tracks hold those frames after any split or merge."""
    seen = reviewed(session, reviews_in(change.video_id))
    for done, inverse in zip(change.operations, reversed(change.inverse), strict=True):
        after, before = from_json(done), from_json(inverse)
        if not (isinstance(after, SetSegments) and isinstance(before, SetSegments)):
            continue
        start, stop, track = after.start, after.stop, get_track(session, after.track)
        laid = timeline.intersect(after.segments, timeline.gaps(before.segments, start, stop))
        for holder, ranges in (holders(session, track, start, stop) | {track: [(start, stop)]}).items():
            old = segments_near(session, holder.id, after.layer, start, stop)
            unseen = timeline.outside(seen[holder.id], start, stop)
            ours = [s for s in old if s.origin == Origin.ACCEPTED and s.method in change.assisted_by]
            for within in (ranges, unseen, [(s.start, s.stop) for s in laid]):
                ours = timeline.intersect(ours, within)
            kept = timeline.intersect(old, timeline.gaps(ours, 0, old[-1].stop if old else 0))
            yield from edits.rewrite(holder.id, after.layer, old, kept)
