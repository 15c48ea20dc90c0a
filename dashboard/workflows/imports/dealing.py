"""Dealing a tier's labels out to its owner's tracks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from dashboard.workflows.imports.draft import Draft, DraftFace
from dashboard.workflows.imports.face_matching import Owner
from vvad import timeline
from vvad.formats.parsing.incoming import Tier
from vvad.people.labels import labels_of_person
from vvad.timeline import Label, Segment

Share = tuple[DraftFace, list[Segment], list[Segment]]
"""A track, with its part of a tier's labels and of the silence between them."""


def shares_of(
    tier: Tier, segments: list[Segment], silence: list[Segment], owner: Owner, draft: Draft
) -> Iterator[Share]:
    """Yield what each of the owner's tracks takes of a tier's segments, and of the time that is otherwise silent."""
    if owner.people:
        yield from _among_people(segments, silence, owner, draft)
    for start, stop, face in owner.parts:
        strokes = timeline.crop(segments, start, stop)
        if tier.hint.person and not tier.hint.face and tier.has_boxes:
            # These are the whole person's labels, cut to one track's boxes.
            shares, rest = _deal(strokes, [face], draft.people[face.person].old_labels)
            strokes = timeline.paint(shares[face], rest)
        in_view = [(start, stop)] if len(draft.faces) == 1 else face.present
        yield face, strokes, timeline.crop(_within(silence, in_view), start, stop)


def _among_people(
    segments: list[Segment], silence: list[Segment], owner: Owner, draft: Draft
) -> Iterator[Share]:
    """Labels go to the track that is in view. Where none is, silence is dropped and the rest is off screen."""
    faces, had = owner.faces, labels_of_person([person.old_labels for person in owner.people])
    strokes, unseen = _deal(segments, faces, had)
    in_view = _within(silence, [frames for face in faces for frames in face.present])
    quiet, _ = _deal(_without(in_view, [(s.start, s.stop) for s in segments]), faces, had)
    draft.unseen_silence += timeline.length(s for s in unseen if s.label == Label.SILENT)
    if heard := [s for s in unseen if s.label != Label.SILENT]:
        voice = draft.voice(owner.people[0])
        strokes[voice] = timeline.paint(strokes.get(voice, []), heard)
    return ((face, share, quiet.get(face, [])) for face, share in strokes.items())


def _deal(
    segments: list[Segment], faces: Sequence[DraftFace], had: list[Segment]
) -> tuple[dict[DraftFace, list[Segment]], list[Segment]]:
    """Return each track's share of a person's ordered segments, and what falls to none of them.

    `had` are the labels that the person has already. What agrees with those stays where it is, so that an export
    comes back unchanged. The rest goes to each track that is in view, or that has another label there.
    """
    agreeing = _agreeing(segments, had)
    rest = _without(segments, _ranges(agreeing))
    reach = {face: [*face.present, *_ranges(face.old_segments)] for face in faces}
    shares = {
        face: timeline.paint([], sorted(_agreeing(agreeing, face.old_segments) + _within(rest, reach[face])))
        for face in faces
    }
    return shares, _without(rest, [frames for ranges in reach.values() for frames in ranges])


def _within(segments: list[Segment], ranges: Sequence[tuple[int, int]]) -> list[Segment]:
    """Return the parts of ordered segments that lie in any of the ranges. Those far from them cost no time."""
    if not ranges:
        return []
    start, stop = min(a for a, _ in ranges), max(b for _, b in ranges)
    return timeline.intersect(_near(segments, start, stop), timeline.inside(ranges, start, stop))


def _without(segments: list[Segment], ranges: Iterable[tuple[int, int]]) -> list[Segment]:
    """Return the parts of ordered segments that lie in none of the ranges."""
    return timeline.intersect(segments, timeline.outside(ranges, 0, segments[-1].stop)) if segments else []


def _agreeing(segments: list[Segment], others: list[Segment]) -> list[Segment]:
    near = _near(others, segments[0].start, segments[-1].stop) if segments else []
    shared = _within(segments, _ranges(near))
    return _without(shared, _ranges(timeline.clashes(shared, near)))


def _near(segments: list[Segment], start: int, stop: int) -> list[Segment]:
    first = bisect_right(segments, start, key=lambda s: s.stop)
    return segments[first : bisect_left(segments, stop, key=lambda s: s.start)]


def _ranges(segments: Iterable[Segment]) -> list[tuple[int, int]]:
    return [(s.start, s.stop) for s in segments]
