"""The way of a page's edits into the change log."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import TypedDict

import numpy as np
from pydantic import ValidationError

from dashboard.workflows.label.edit_messages import (
    EDIT,
    AddWholeFrame,
    Done,
    Edit,
    Merge,
    Move,
    MoveBox,
    Paint,
    Presence,
    Review,
    Speaker,
    SplitFace,
    SplitSegment,
    Step,
    TrackEdit,
    TrackStrokes,
)
from dashboard.workflows.label.suggestions import OFF_SCREEN
from dashboard.workflows.project import Project
from db.history import changes, edits, people_edits
from db.history.changes import RefusedEditError
from db.history.operations import Operation, SetReviewed
from db.models import Change, Track, TrackKind, Video
from db.queries import lineage, team
from db.queries.filters import is_track
from db.queries.lanes import presence, segments_near
from db.queries.rows import find_track, find_video, get_track, off_screen_track
from db.store import Session
from vvad import timeline
from vvad.timeline import Origin, Segment

Shares = dict[Track, list[tuple[int, int]]]
"""Tracks, each with the ranges of frames that an edit may label on it."""
Planned = tuple[str, Iterable[Track], Iterable[Operation]]
"""The summary of an edit, the tracks that it needs in sight, and its operations."""


class EditAnswer(TypedDict):
    """Whether an edit is stored, with its summary if it is and the reason if it is not."""

    saved: bool
    message: str


def apply_edits(project: Project, sent: Sequence[object]) -> list[EditAnswer]:
    """Store the edits in order, each at most once. Each gets `saved` and a `message`.

    If the store is unavailable this raises, and none is stored. An edit that is refused leaves the others be.
    """
    answers: list[EditAnswer] = []
    with project.store.write() as session:
        for fields in sent:
            try:
                edit = EDIT.validate_python(fields)
                if project.for_annotator and not _is_labelling(edit):
                    raise RefusedEditError(
                        "Faces are shared by all annotators, so only the owner can change them."
                    )
                with changes.all_or_nothing(session, alone=len(sent) == 1):
                    change = changes.change_with_key(session, edit.key) or _apply(
                        session, edit, project.author, project.layer
                    )
                answers.append({"saved": True, "message": change.summary})
            except ValidationError as error:
                fault = error.errors()[0]
                answers.append(
                    {"saved": False, "message": f"Not a valid edit: {fault['loc'][-1:]} {fault['msg']}"}
                )
            except RefusedEditError as error:
                answers.append({"saved": False, "message": str(error)})
    return answers


def _is_labelling(edit: Edit) -> bool:
    return edit.type in {"paint", "split-segment", "undo", "redo", "done"}


def _apply(session: Session, edit: Edit, author: str, layer: int) -> Change:
    video = find_video(session, edit.video)
    if video is None:
        raise RefusedEditError("The video is no longer in this project.")
    if isinstance(edit, Step):
        return changes.step(
            session,
            video,
            back=edit.type == "undo",
            key=edit.key,
            author=author,
            layer=layer,
            meant=edit.target,
        )
    operations: Iterable[Operation]
    if isinstance(edit, Done):
        team.set_done(session, layer, video.id, edit.done)
        summary, operations = f"{video.name} is {'done' if edit.done else 'not done'}", []
    elif isinstance(edit, AddWholeFrame):
        summary, operations = "Add a whole-frame lane", edits.whole_frame_track(session, video)[1]
    else:
        summary, tracks, operations = (
            _painting(session, video, edit, author, layer)
            if isinstance(edit, Paint)
            else _on_track(session, video, edit, author, layer)
        )
        # Work on a face that another tab has removed is not lost with it.
        returning = [track for track in tracks if track.removed]
        summary += "".join(
            f", bringing back {_title(t)}" for t in returning if t.kind != TrackKind.OFF_SCREEN
        )
        operations = chain(*(edits.set_removed(track.id, False) for track in returning), operations)
    return changes.commit(
        session, video, operations, key=edit.key, author=author, summary=summary, assisted_by=_in_view(edit)
    )


def _painting(session: Session, video: Video, edit: Paint, author: str, layer: int) -> Planned:
    parts = [edit, *edit.also]
    holders: dict[Track, None] = {}
    operations: list[Iterable[Operation]] = []
    for part in parts:
        for start, stop, _ in part.strokes:
            _check_range(video, start, stop)
        track = _track(session, video, part.track)
        if part.off_screen:
            voice, appearing = people_edits.voice_track(session, video, track.id)
            track = get_track(session, voice)
            operations.append(appearing)
        labels = any(label for _, _, label in part.strokes)
        stale = labels and edit.boxes_revision not in (None, video.boxes_revision)
        shares = _shares(session, part.track, track, [stroke[:2] for stroke in part.strokes], stale=stale)
        holders |= dict.fromkeys(shares)
        operations.append(_paint(session, track, shares, part, edit, author, layer))
    words = " and ".join(dict.fromkeys(label or "erased" for part in parts for _, _, label in part.strokes))
    summary = f"{'Accept' if edit.accepted_from else 'Mark'} {words} on {_titles(holders)}"
    return summary, holders, chain(*operations)


def _on_track(session: Session, video: Video, edit: TrackEdit, author: str, layer: int) -> Planned:
    track = _track(session, video, edit.track)
    face = _title(track)
    match edit:
        case Review():
            _check_range(video, edit.start, edit.stop)
            shares = _shares(session, edit.track, track, [(edit.start, edit.stop)], stale=True)
            summary = f"Review {_titles(shares) or face}: {edit.label or 'unchanged'}"
            return summary, shares, _review(session, video, shares, edit, author, layer)
        case SplitSegment():
            cutting = edits.split_segment(session, track.id, edit.frame, edit.instead_of, layer=layer)
            return f"Split a segment of {face}", [track], cutting
        case SplitFace():
            splitting = edits.split_track(session, video, track, edit.frame)
            return f"Split {face} at frame {edit.frame}", [track], splitting
        case Speaker():
            tracks = _tracks(session, video, edit)
            naming = people_edits.name_tracks(session, [t.id for t in tracks], edit.name)
            return f"Name {_titles(tracks)}", [track], naming
        case Move():
            tracks = _tracks(session, video, edit)
            to = None if edit.to is None else _track(session, video, edit.to)
            moving = people_edits.move_tracks(session, video, {t.id for t in tracks}, to.id if to else None)
            whose = "to a new person" if to is None else f"to the person of {_title(to)}"
            summary = f"Confirm {_titles(tracks)}" if to in tracks else f"Give {_titles(tracks)} {whose}"
            return summary, dict.fromkeys([*tracks, to or track]), moving
        case Presence():
            tracks = _tracks(session, video, edit)
            if heirs := [
                t for t in tracks if t.id not in {edit.track, *edit.others} and edit.track != OFF_SCREEN
            ]:
                raise RefusedEditError(f"That face has since become part of {_titles(heirs)}.")
            hiding = chain(*(edits.set_removed(t.id, edit.type == "remove") for t in tracks))
            return f"{edit.type.capitalize()} {_titles(tracks)}", [], hiding
        case Merge():
            into = _track(session, video, edit.into)
            if into is track and edit.into != edit.track:
                return f"They are both {face} already", [], []
            return (
                f"Merge {face} into {_title(into)}",
                [into, track],
                edits.merge_tracks(session, video, track, into),
            )
        case MoveBox():
            _check_range(video, edit.start, edit.stop)
            if track.kind == TrackKind.OFF_SCREEN or not edit.start <= edit.frame < edit.stop:
                raise RefusedEditError(
                    "A box belongs to a face, at a frame within the range that it corrects."
                )
            box = np.array(edit.box, np.float32)
            correcting = edits.correct_box(session, video, track.id, edit.frame, box, edit.start, edit.stop)
            return f"Correct the box of {face}", [track], correcting


def _shares(
    session: Session,
    named: int,
    track: Track,
    ranges: list[tuple[int, int]],
    *,
    stale: bool,
) -> Shares:
    """Return where the face is in view. An edit from a page with `stale` faces follows its frames through any split."""
    start, stop = min(a for a, _ in ranges), max(b for _, b in ranges)
    if track.kind == TrackKind.OFF_SCREEN:
        return {track: [(start, stop)]}
    if stale:
        return lineage.holders(session, get_track(session, named), start, stop)
    return {track: presence(session, is_track(track.id))[track.id]}


def _paint(
    session: Session, track: Track, shares: Shares, part: TrackStrokes, edit: Paint, author: str, layer: int
) -> Iterator[Operation]:
    keep = edit.keep or bool(edit.accepted_from)  # A suggestion never overwrites a label.
    drawn = [Segment(start, stop, label, author) for start, stop, label in part.strokes if label]
    if any(later.start < earlier.stop for earlier, later in pairwise(drawn)):
        raise RefusedEditError("The strokes of an edit must be in order and apart.")
    offered = (edit.suggested or (0, drawn[-1].stop)) if edit.accepted_from and drawn else (0, 0)
    accepted = (
        replace(s, origin=Origin.ACCEPTED, method=edit.accepted_from) for s in timeline.crop(drawn, *offered)
    )
    strokes = sorted([*accepted, *(timeline.erase(drawn, *offered) if offered[0] < offered[1] else drawn)])
    laid = {holder: timeline.intersect(strokes, ranges) for holder, ranges in shares.items()}
    if strokes and not any(laid.values()):
        raise RefusedEditError(f"{_title(track).capitalize()} is not in view in those frames.")
    for start, stop, label in part.strokes:
        if label is None and not keep:
            # Also where the face is not in view.
            yield from edits.erase(session, track.id, start, stop, layer=layer)
    for holder, in_view in laid.items():
        yield from edits.paint(session, holder.id, in_view, layer=layer, keep=keep)


def _review(
    session: Session, video: Video, shares: Shares, edit: Review, author: str, layer: int
) -> Iterator[Operation]:
    if not shares:
        raise RefusedEditError(f"The face is no longer in view at frame {edit.start} of {video.name}.")
    for holder, ranges in shares.items():
        strokes = [Segment(*within, edit.label, author) for within in ranges] if edit.label else []
        stored = segments_near(session, holder.id, layer, edit.start, edit.stop)
        if edit.shown is not None and any(
            timeline.outside(((a, b) for a, b, label in edit.shown if label == s.label), s.start, s.stop)
            for s in timeline.clashes(stored, strokes)
        ):
            raise RefusedEditError(
                f"{video.name} was labelled at frame {edit.start} after this page was drawn, so that label stays."
            )
        yield from edits.paint(session, holder.id, strokes, layer=layer)
        yield from (SetReviewed(holder.id, *within, True) for within in ranges)


def _in_view(edit: Edit) -> list[str | None]:
    if isinstance(edit, Paint):
        return [edit.in_view, edit.accepted_from]
    return [*edit.methods] if isinstance(edit, Review) and edit.label else []


def _track(session: Session, video: Video, wanted: int) -> Track:
    """Return the track that an edit names. A track that was merged away, or whose split was undone, is now its heir."""
    if wanted == OFF_SCREEN:
        return off_screen_track(session, video.id) or get_track(
            session, edits.new_track(session, video, TrackKind.OFF_SCREEN, None, [])[0]
        )
    named = find_track(session, wanted)
    track = lineage.successor(session, named) if named and named.video_id == video.id else None
    if track is None:
        raise RefusedEditError("This video has no such face.")
    return track


def _tracks(session: Session, video: Video, edit: Speaker | Move | Presence) -> list[Track]:
    return list(dict.fromkeys(_track(session, video, track) for track in (edit.track, *edit.others)))


def _title(track: Track) -> str:
    if track.kind != TrackKind.OFF_SCREEN:
        return f"face {track.number}"
    return "their speech off screen" if track.settled else "the off-screen lane"


def _titles(tracks: Collection[Track]) -> str:
    return " and ".join(map(_title, tracks)) if len(tracks) < 3 else f"{len(tracks)} tracks"


def _check_range(video: Video, start: int, stop: int) -> None:
    if not start < stop <= video.frame_count:
        raise RefusedEditError(
            f"Frames {start} to {stop - 1} are not within the video's {video.frame_count}."
        )
