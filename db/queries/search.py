"""Searching for videos as a user does: by words, dataset and progress."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Select, exists, func, or_, select
from sqlalchemy.orm import Session

from db.models import REFERENCE_LAYER, Dataset, Speaker, Track, Video, VideoState
from db.queries.filters import OPENABLE, Filter, has_labels
from db.queries.lanes import labelled_out_of_view
from vvad.sync.verdict import OUT_OF_STEP_SECONDS

Status = Literal["unlabelled", "labelled", "preparing", "problem", "failed"]

IS_CUT_SHORT = Video.layout["cut_short"].as_boolean()
HAS_SOUND = Video.layout["has_sound"].as_boolean()
IS_OUT_OF_STEP = Video.dubbed | (func.abs(Video.sound_offset) > OUT_OF_STEP_SECONDS)


@dataclass(frozen=True, kw_only=True)
class VideoSearch:
    """Some of a project's videos, in order of name. By default they are all of them."""

    text: str = ""
    """Each word of it must be in the video's name or a speaker's."""
    dataset: str | None = None
    status: Status | None = None
    """It goes by the reference layer's labels."""
    up_to_id: int | None = None
    """Videos that were added after this one are left out."""
    rows: range | None = None
    """The places in the list to keep, as for one page of it."""


def ids_in(search: VideoSearch) -> Select[int]:
    """Build the statement that selects the ids of the search's videos, for other queries to stand on."""
    query = select(Video.id).order_by(Video.name)
    for word in search.text.split():
        spoken = exists().where(
            Track.video_id == Video.id,
            ~Track.removed,
            Speaker.id == Track.speaker_id,
            Speaker.name.icontains(word, autoescape=True),
        )
        query = query.where(or_(Video.name.icontains(word, autoescape=True), spoken))
    if search.dataset is not None:
        query = query.where(Video.dataset.has(Dataset.name == search.dataset))
    if search.status is not None:
        filters: dict[Status, Filter] = {
            "unlabelled": OPENABLE & ~has_labels(REFERENCE_LAYER),
            "labelled": has_labels(REFERENCE_LAYER),
            "preparing": Video.state == VideoState.PREPARING,
            "problem": Video.problem.is_not(None) | IS_CUT_SHORT | IS_OUT_OF_STEP | labelled_out_of_view(),
            "failed": Video.state == VideoState.FAILED,
        }
        query = query.where(filters[search.status])
    if search.up_to_id is not None:
        query = query.where(Video.id <= search.up_to_id)
    return query if search.rows is None else query.offset(search.rows.start).limit(len(search.rows))


def matching(search: VideoSearch) -> Filter:
    """Keep the search's videos."""
    ids = ids_in(search).correlate(None)
    return Video.id.in_(ids.order_by(None) if search.rows is None else ids)


def count_matches(session: Session, search: VideoSearch, *where: Filter) -> int:
    """Count those of the search's videos that pass the filters."""
    ids = ids_in(search).where(*where).order_by(None)
    return session.scalar(select(func.count()).select_from(ids.subquery())) or 0


def names_of_matches(session: Session, search: VideoSearch, *where: Filter, most: int) -> dict[int, str]:
    """Return by id the names of the first of the search's videos that pass the filters."""
    return dict(session.execute(ids_in(search).add_columns(Video.name).where(*where).limit(most)).all())
