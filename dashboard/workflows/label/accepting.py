"""Accepting every suggestion that reaches a confidence, in some videos, as one batch of changes."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from hashlib import blake2s

from dashboard.workflows.label.suggestions import (
    OFF_SCREEN,
    SOURCES,
    has_suggestions,
    score_video,
    stored_suggestions,
    suggesting_method,
)
from dashboard.workflows.project import Project, clock_of
from dashboard.workflows.work import Work
from db.history import changes, edits
from db.history.operations import Operation
from db.models import TrackKind, Video
from db.queries.catalogue import chosen_datasets, current_videos, video_files
from db.queries.filters import NOT_REPLACED, among_videos, in_datasets, is_video
from db.queries.lanes import lanes, segments_near
from db.queries.rows import find_video, off_screen_track
from db.store import Session
from vvad import timeline
from vvad.errors import BadArgumentError, BadFileError, WorkbenchError, check_choice, check_range, printable
from vvad.methods.decisions import confidence_of, segments_from_scores
from vvad.tasks import Report
from vvad.timeline import Origin, Segment
from vvad.tracks import Curve
from vvad.wording import many

BATCH = "accept"
"""The keys of these changes start with it, as `changes.latest_batch` needs."""


@dataclass(frozen=True)
class Accepted:
    """What accepting suggestions did. Printed, it is one sentence.

    Attributes
    ----------
    segments, seconds : int and float
        How many segments were accepted, and how long they last together.
    videos : int
        How many videos got a label.
    segments_left, seconds_left : int and float
        The suggestions that were not accepted, and are still unlabelled.
    """

    segments: int = 0
    seconds: float = 0
    videos: int = 0
    segments_left: int = 0
    seconds_left: float = 0

    def __str__(self) -> str:
        left = f"{many(self.segments_left, 'suggestion')} for review"
        if not self.segments:
            return (
                f"Accepted nothing new, and left {left}."
                if self.segments_left
                else "Nothing is left to accept."
            )
        done = f"Accepted {many(self.segments, 'suggestion')} in {many(self.videos, 'video')}"
        if not self.segments_left:
            return f"{done}, and left none."
        share = min(self.seconds / (self.seconds + self.seconds_left), 0.99)
        return f"{done}, {share:.0%} of the suggested time, and left {self.segments_left:,} for review."


def accept(
    project: Project,
    work: Work,
    *,
    key: str,
    videos: Sequence[int] = (),
    datasets: Sequence[str] = (),
    source: str,
    confidence: float,
) -> Accepted:
    """Accept the source's suggestions that reach the confidence, wherever there is no label yet.

    It takes the videos with these ids, or else those of the datasets, and scores the ones that have no suggestions.
    Each video gets one change, which is made once for a `key`. A video that fails is reported, and the rest go on.
    """
    check_choice("method", source, SOURCES)
    check_range("confidence", confidence, 0, 1)
    with project.store.read() as session:
        names = chosen_datasets(session, list(datasets), layer=project.layer)
        chosen = current_videos(session, among_videos(videos) if videos else in_datasets(names))
    if not chosen:
        raise WorkbenchError("There is no prepared video to accept suggestions in.")
    unscored = {video.dataset.name for video in chosen if not has_suggestions(project, video, source)}
    method = suggesting_method(project, work, source, sorted(unscored)) if unscored else None
    batch = BATCH + blake2s(key.encode(errors="replace"), digest_size=16).hexdigest()

    def accept_in(video: Video, report: Report) -> Accepted:
        curves = stored_suggestions(project, video, source)
        if curves is None:
            scoring = method or suggesting_method(project, work, source, [video.dataset.name])
            curves = score_video(project, work, video.id, source, scoring, report)
        return _accept_in(project, video, curves, f"{batch}/{video.id}", source, confidence)

    outcomes = work.each("Accepting suggestions", accept_in, [(v, v.name, v.duration) for v in chosen])
    if not any(outcomes):
        raise WorkbenchError(f"Nothing was accepted. {work.problems[-1]}")
    return Accepted(*map(sum, zip(*map(astuple, filter(None, outcomes)), strict=True)))


def accept_as_job(
    project: Project,
    work: Work,
    key: str,
    videos: list[int],
    datasets: list[str],
    source: str,
    confidence: float,
) -> str:
    """Do what `accept` does, and return its sentence."""
    return str(
        accept(project, work, key=key, videos=videos, datasets=datasets, source=source, confidence=confidence)
    )


def videos_named(project: Project, names: Sequence[str], datasets: Sequence[str] = ()) -> list[int]:
    """Return the ids of the videos with these names, in any of the datasets. Folders may be left off a name."""
    if not names:
        return []
    with project.store.read() as session:
        where = (
            [in_datasets(chosen_datasets(session, list(datasets), layer=project.layer))] if datasets else []
        )
        known = {video.name: video.id for video in video_files(session, NOT_REPLACED, *where)}
    found = []
    for name in names:
        fits = [name] if name in known else sorted(whole for whole in known if whole.endswith(f"/{name}"))
        if len(fits) != 1:
            nowhere = f"is no video of {' or '.join(datasets) or 'this project'}"
            problem = f"fits {len(fits):,} videos, such as {fits[0]}" if fits else nowhere
            raise BadArgumentError(f"“{printable(name)}” {problem}.")
        found.append(known[fits[0]])
    return found


@dataclass(frozen=True)
class _Offer:
    """A track's labels, and what is suggested where it has none: confidently enough, or not."""

    track: int
    labels: list[Segment]
    sure: list[Segment]
    unsure: list[Segment]


def _accept_in(
    project: Project, scored: Video, curves: dict[int, Curve], key: str, source: str, confidence: float
) -> Accepted:
    clock = clock_of(scored)
    suggested: dict[int, tuple[list[Segment], list[Segment]]] = {track: ([], []) for track in curves}
    for track, curve in curves.items():  # Before the transaction, since every other writer waits for that.
        for segment in segments_from_scores(curve, clock):
            signed = replace(segment, author=project.author, origin=Origin.ACCEPTED, method=source)
            suggested[track][confidence_of(segment, curve) < confidence].append(signed)
    with project.store.write() as session:
        if (video := find_video(session, scored.id)) is None:
            raise BadFileError(scored.name, "it is no longer in this project")
        offers = list(_offers(session, video, suggested, project.layer))
        sure = [segment for offer in offers for segment in offer.sure]
        left = [segment for offer in offers for segment in offer.unsure]
        if sure and not changes.change_with_key(session, key):
            changes.commit(
                session,
                video,
                (step for offer in offers for step in _laying(session, video, offer, project.layer)),
                key=key,
                author=project.author,
                summary=f"Accept {many(len(sure), 'suggestion')} with a confidence of {confidence:g} or more",
                assisted_by=[source],
            )
        else:
            sure, left = [], left + sure

    def seconds(segments: list[Segment]) -> float:
        return float(sum(clock.edges[s.stop] - clock.edges[s.start] for s in segments))

    return Accepted(len(sure), seconds(sure), int(bool(sure)), len(left), seconds(left))


def _offers(
    session: Session, video: Video, suggested: dict[int, tuple[list[Segment], list[Segment]]], layer: int
) -> Iterator[_Offer]:
    """Cut the suggestions to the tracks as they are now, which may have been edited since they were scored."""
    tracks = [(t.id, t.segments, t.present) for t in lanes(session, is_video(video.id), layer=layer)]
    unseen = off_screen_track(session, video.id)
    labels = segments_near(session, unseen.id, layer, 0, video.frame_count) if unseen else []
    for track, old, present in [*tracks, (OFF_SCREEN, labels, [(0, video.frame_count)])]:
        if track in suggested:
            free = timeline.gaps(old, 0, video.frame_count)
            sure, unsure = (
                timeline.intersect(timeline.intersect(s, present), free) for s in suggested[track]
            )
            yield _Offer(track, old, sure, unsure)


def _laying(session: Session, video: Video, offer: _Offer, layer: int) -> Iterator[Operation]:
    track = offer.track
    if track == OFF_SCREEN and offer.sure:
        unseen = off_screen_track(session, video.id)
        track = unseen.id if unseen else edits.new_track(session, video, TrackKind.OFF_SCREEN, None, [])[0]
        yield from edits.set_removed(track, False)
    yield from edits.rewrite(track, layer, offer.labels, timeline.paint(offer.labels, offer.sure))
