"""Edits as the labeller sends them, and their way into the change log."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from dashboard.workflows.project import Project
from dashboard.workflows.suggestions import OFF_SCREEN
from db import changes, edits, team
from db.changes import RefusedEditError
from db.models import Change, Track, TrackKind, Video
from db.operations import Operation, SetReviewed
from db.store import layer_of
from vvad.timeline import Label, Origin, Segment

Id = Annotated[int, Field(ge=0, lt=2**31)]
Frame = Annotated[int, Field(ge=0, lt=2**31)]
Pixel = Annotated[float, Field(gt=-1e5, lt=1e5)]
Side = Annotated[float, Field(ge=4, lt=1e5)]
Box = tuple[Pixel, Pixel, Side, Side]
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Edit(BaseModel):
    key: Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\x00]*$")]
    video: Id


class Step(_Edit):
    type: Literal["undo", "redo"]
    target: str | None = None
    """The key of the one edit that is meant, for a page that cannot know what has been done since."""


class AddWholeFrame(_Edit):
    type: Literal["whole-frame"]


class Done(_Edit):
    type: Literal["done"]
    done: bool


class _TrackEdit(_Edit):
    track: Id


class Paint(_TrackEdit):
    type: Literal["paint"]
    strokes: Annotated[list[tuple[Frame, Frame, Label | None]], Field(min_length=1)]
    """A label of None erases. Erasing comes first, and the rest must be in order."""
    keep: bool = False
    accepted_from: Name | None = None
    in_view: Name | None = None
    """The source of the suggestions that were shown at the time."""


class Review(_TrackEdit):
    type: Literal["review"]
    start: Frame
    stop: Frame
    label: Label | None
    """None leaves the labels as they are. Either way, the stretch is not queued again."""
    methods: Annotated[list[Name], Field(max_length=100)]
    """Those whose scores were in view."""


class AtFrame(_TrackEdit):
    type: Literal["split-segment", "split-face"]
    frame: Frame


class Speaker(_TrackEdit):
    type: Literal["speaker"]
    name: Name


class Presence(_TrackEdit):
    type: Literal["remove", "restore"]


class Merge(_TrackEdit):
    type: Literal["merge"]
    into: Id


class MoveBox(_TrackEdit):
    type: Literal["box"]
    frame: Frame
    start: Frame
    stop: Frame
    box: Box


Edit = Step | Done | AddWholeFrame | Paint | Review | AtFrame | Speaker | Presence | Merge | MoveBox
_EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="type")])


def apply_edits(project: Project, sent: Sequence[Any]) -> list[dict[str, Any]]:
    """Store the edits in order, each at most once. Each gets `saved` and a `message`.

    If the store is unavailable this raises, and none is stored. An edit that is refused leaves the others be.
    """
    answers = []
    with project.store.write() as session:
        for fields in sent:
            try:
                edit = _EDIT.validate_python(fields)
                if project.for_annotator and not _is_labelling(edit):
                    raise RefusedEditError(
                        "Faces are shared by all annotators, so only the owner can change them."
                    )
                with session.begin_nested() if len(sent) > 1 else _alone(session):
                    change = changes.recorded(session, edit.key) or _apply(session, edit, project.author)
                answers.append({"saved": True, "message": change.summary})
            except ValidationError as error:
                fault = error.errors()[0]
                answers.append(
                    {"saved": False, "message": f"Not a valid edit: {fault['loc'][-1:]} {fault['msg']}"}
                )
            except RefusedEditError as error:
                answers.append({"saved": False, "message": str(error)})
    return answers


@contextmanager
def _alone(session: Session) -> Iterator[None]:
    """A lone edit needs no savepoint, which costs two round trips while every other writer waits."""
    try:
        yield
    except RefusedEditError:
        session.rollback()
        raise


def _is_labelling(edit: Edit) -> bool:
    return edit.type in {"paint", "split-segment", "undo", "redo", "done"}


def _apply(session: Session, edit: Edit, author: str) -> Change:
    video = session.get(Video, edit.video)
    if video is None:
        raise RefusedEditError("The video is no longer in this project.")
    if isinstance(edit, Step):
        return changes.step(
            session, video, back=edit.type == "undo", key=edit.key, author=author, meant=edit.target
        )
    operations: Iterable[Operation]
    if isinstance(edit, Done):
        team.set_done(session, layer_of(session), video.id, edit.done)
        summary, operations = f"{video.name} is {'done' if edit.done else 'not done'}", []
    elif isinstance(edit, AddWholeFrame):
        summary, operations = "Add a whole-frame lane", edits.whole_frame_track(session, video)[1]
    else:
        track = _track(session, video, edit.track)
        summary, operations = _on_track(session, video, track, edit, author)
        if track.removed and not isinstance(edit, Presence):
            # Work on a face that another tab has removed is not lost with it.
            summary += "" if track.kind == TrackKind.OFF_SCREEN else f", bringing back face {track.number}"
            operations = _restoring(track, operations)
    return changes.commit(
        session, video, operations, key=edit.key, author=author, summary=summary, assisted_by=_in_view(edit)
    )


def _on_track(
    session: Session,
    video: Video,
    track: Track,
    edit: Paint | Review | AtFrame | Speaker | Presence | Merge | MoveBox,
    author: str,
) -> tuple[str, Iterable[Operation]]:
    face = "the off-screen lane" if track.kind == TrackKind.OFF_SCREEN else f"face {track.number}"
    match edit:
        case Paint():
            words = " and ".join(dict.fromkeys(label or "erased" for _, _, label in edit.strokes))
            verb = "Accept" if edit.accepted_from else "Mark"
            return f"{verb} {words} on {face}", _paint(session, video, track, edit, author)
        case Review():
            _check_range(video, edit.start, edit.stop)
            strokes = [Segment(edit.start, edit.stop, edit.label, author)] if edit.label else []
            looked = SetReviewed(track.id, edit.start, edit.stop, True)
            return f"Review {face}: {edit.label or 'unchanged'}", [
                *edits.paint(session, track.id, strokes),
                looked,
            ]
        case AtFrame(type="split-segment"):
            return f"Split a segment of {face}", edits.split_segment(session, track.id, edit.frame)
        case AtFrame():
            return f"Split {face} at frame {edit.frame}", edits.split_track(session, video, track, edit.frame)
        case Speaker():
            return f"Name {face}", edits.name_speaker(session, track.id, edit.name)
        case Presence():
            return f"{edit.type.capitalize()} {face}", edits.set_removed(track.id, edit.type == "remove")
        case Merge():
            into = _track(session, video, edit.into)
            return f"Merge {face} into face {into.number}", _restoring(
                into, edits.merge_tracks(session, video, track, into)
            )
        case MoveBox():
            _check_range(video, edit.start, edit.stop)
            if track.kind == TrackKind.OFF_SCREEN or not edit.start <= edit.frame < edit.stop:
                raise RefusedEditError(
                    "A box belongs to a face, at a frame within the range that it corrects."
                )
            box = np.array(edit.box, np.float32)
            return f"Correct the box of {face}", edits.correct_box(
                session, video, track.id, edit.frame, box, edit.start, edit.stop
            )


def _paint(session: Session, video: Video, track: Track, edit: Paint, author: str) -> Iterator[Operation]:
    origin = Origin.ACCEPTED if edit.accepted_from else Origin.DRAWN
    keep = edit.keep or origin == Origin.ACCEPTED  # A suggestion never overwrites a label.
    strokes: list[Segment] = []
    for start, stop, label in edit.strokes:
        _check_range(video, start, stop)
        if label is None:
            yield from () if keep else edits.erase(session, track.id, start, stop)
        elif strokes and start < strokes[-1].stop:
            raise RefusedEditError("The strokes of an edit must be in order and apart.")
        else:
            strokes.append(Segment(start, stop, label, author, origin, edit.accepted_from))
    yield from edits.paint(session, track.id, strokes, keep=keep)


def _in_view(edit: Edit) -> list[str | None]:
    if isinstance(edit, Paint):
        return [edit.in_view, edit.accepted_from]
    return [*edit.methods] if isinstance(edit, Review) and edit.label else []


def _track(session: Session, video: Video, wanted: int) -> Track:
    """A track that was merged away is now the one that it went into."""
    if wanted == OFF_SCREEN:
        found = session.scalar(
            select(Track).where(Track.video_id == video.id, Track.kind == TrackKind.OFF_SCREEN)
        )
        return found or session.get_one(
            Track, edits.new_track(session, video, TrackKind.OFF_SCREEN, None, [])[0]
        )
    track = session.get(Track, wanted)
    if track is None or track.video_id != video.id:
        raise RefusedEditError("This video has no such face.")
    return _track(session, video, track.merged_into) if track.merged_into else track


def _restoring(track: Track, operations: Iterable[Operation]) -> Iterator[Operation]:
    yield from edits.set_removed(track.id, False)
    yield from operations


def _check_range(video: Video, start: int, stop: int) -> None:
    if not start < stop <= video.frame_count:
        raise RefusedEditError(
            f"Frames {start} to {stop - 1} are not within the video's {video.frame_count}."
        )
