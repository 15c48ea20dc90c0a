"""Which person or face a tier is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from dashboard.workflows.imports.choices import (
    SKIP,
    Fault,
    Match,
    Questionnaire,
    face_key,
    people_in,
    person_answer,
)
from dashboard.workflows.imports.draft import Draft, DraftFace, DraftPerson
from db.models import TrackKind
from vvad import timeline
from vvad.errors import BadFileError, printable
from vvad.faces.matching import dominant_tracks
from vvad.formats.naming import same_person
from vvad.formats.parsing.document import quoted
from vvad.formats.parsing.incoming import Content, Recording, Tier, Wording
from vvad.formats.parsing.words import folded
from vvad.people.numbering import in_view_together

Parts = list[tuple[int, int, DraftFace]]
"""Ranges of frames, each with the face that takes a tier's labels there."""

_MOST_LISTED = 12


@dataclass(frozen=True)
class Owner:
    """Whose a tier is: either certain tracks', or that of `people` who are one human. With neither, it is left out."""

    parts: Parts = field(default_factory=list)
    people: list[DraftPerson] = field(default_factory=list)

    @property
    def faces(self) -> list[DraftFace]:
        """Return all the tracks that may take its labels."""
        return [face for _, _, face in self.parts] + [face for person in self.people for face in person.faces]


def wanted_tiers(recording: Recording, asking: Questionnaire) -> list[Tier]:
    """Return the recording's tiers that the user has chosen, or all if none is named.

    `BadFileError` is raised if one face was chosen for tiers in which several people speak.
    """
    choices = asking.choices
    skipped = {folded(name) for name, whose in choices.tiers.items() if whose == SKIP}
    names = set(map(folded, choices.tiers)) - skipped
    tiers = [tier for tier in recording.tiers if folded(tier.name) not in skipped]
    people = list({folded(t.hint.name): t.hint.name for t in tiers if t.hint.name}.values())
    if choices.face and not names and len(people) > 1:
        reason = f"{quoted(people[0])} and {quoted(people[1])} both speak in it, and --face would put them on one face"
        raise BadFileError(recording.path, f"{reason}. Pass --tier NAME=WHO for each tier to take.")
    if not names or (choices.accept_matches and not choices.face):
        return tiers
    return [tier for tier in tiers if folded(tier.name) in names]


def fits_names(tier: Tier, faces: Sequence[DraftFace]) -> bool:
    """Return whether none of these faces is named as somebody other than the tier's speaker."""
    name = tier.hint.name
    return not name or all(not face.speaker or same_person(name, face.speaker) for face in faces)


def chosen_face(tier: Tier, asking: Questionnaire) -> str | None:
    """Return the person or face that the user has chosen for this tier, or None if they have chosen none."""
    by_tier = {folded(name): face for name, face in asking.choices.tiers.items()}
    return by_tier.get(folded(tier.name)) or asking.choices.face


class OwnerFinder:
    """Finds the owners of one recording's tiers. `alone` says that only one of them is taken."""

    def __init__(self, recording: Recording, draft: Draft, asking: Questionnaire, *, alone: bool) -> None:
        self._recording = recording
        self._draft = draft
        self._asking = asking
        self._alone = alone
        self._unseen: dict[str, DraftFace] = {}
        self._boxed: dict[int, DraftPerson] = {}
        """By the file's number for a person, the one whom their first boxes went to."""

    def by_boxes(self, tier: Tier, content: Content, parts: Parts) -> Owner:
        """Give a tier's boxes to the faces that they show, or else to a new one, and return those faces."""
        for start, stop, face in parts:
            face.fill(content.spans, start, stop)
        if not parts:
            kind = TrackKind.WHOLE_FRAME if tier.hint.kind == TrackKind.WHOLE_FRAME else TrackKind.FACE
            present, person = (
                [(s.start, s.stop) for s in content.spans],
                self._boxed.get(tier.hint.person or 0),
            )
            if person and (in_view_together(person.present, present) or not fits_names(tier, person.faces)):
                person = None
            face = self._draft.add(kind, content.spans, tier.detector or "imported", to=person)
            parts, face.stated_boxes = [(0, 0, face)], present
        if tier.hint.person:
            self._boxed.setdefault(tier.hint.person, self._draft.people[parts[0][2].person])
        # Labels before the first box and after the last go with the nearest face.
        starts = [0, *(start for start, _, _ in parts[1:]), self._draft.video.frame_count]
        return Owner([(starts[n], starts[n + 1], face) for n, (_, _, face) in enumerate(parts)])

    def known(self, tier: Tier, content: Content) -> Owner | None:
        """Return the owner that the user's options or the file make plain, or None if that must be asked."""
        if (choice := chosen_face(tier, self._asking)) is not None:
            return self._chosen(tier, choice)
        if owner := self._hinted(tier, content):
            return owner if fits_names(tier, owner.faces) else None
        if self._alone and tier.hint.face in (None, 1) and tier.hint.person in (None, 1):
            owner = self._dominant(named=bool(tier.hint.name or tier.hint.person))
        return owner if owner and fits_names(tier, owner.faces) else None

    def asked(self, tier: Tier, match: Match | None) -> Owner:
        """Ask whose a tier is, and return the owner that the answer gives, which is nobody while there is none."""
        draft, recording = self._draft, self._recording
        seen = [person for _, person in sorted(draft.people.items()) if person.present]
        named = [person for person in draft.people.values() if person.speaker and not person.present]
        people = {person_answer([person.number]): person for person in seen + named}
        others = {TrackKind.OFF_SCREEN: "Off screen"} | (
            {} if seen else {TrackKind.WHOLE_FRAME: "The whole frame"}
        )
        words = [word + (f" ({p.speaker})" if p.speaker else "") for word, p in people.items()]
        file, listed = printable(recording.path.name), ", ".join([*words[:_MOST_LISTED], *others])
        if self._alone:
            who = quoted(tier.hint.name) if tier.hint.name else "it about"
            flags = f"Pass --face with one of {listed}."
        else:
            names = ", ".join(quoted(other.name) for other in recording.tiers[:8])
            who = quoted(tier.name) if tier.hint.name else f"the tier {quoted(tier.name)} about"
            flags = f"Pass --tier NAME=WHO for each tier to take. The tiers are {names}, and WHO is one of {listed}."
        text = f"{file}: which person in {draft.video.name} is {who}?"
        options = {word: person.title for word, person in people.items()}
        options |= {str(kind): title for kind, title in others.items()} | {SKIP: "Leave it out"}
        longest = (max(p.faces, key=lambda face: sum(b - a for a, b in face.present)) for p in seen)
        shown = [(draft.video.id, face.track, face.person) for face in longest if face.track]
        answer = self._asking.ask(face_key(recording, tier), text, options, flags, shown, match)
        return self._chosen(tier, answer or SKIP)

    def _dominant(self, *, named: bool) -> Owner | None:
        """Return the only or dominant face at each time. For a tier that is `named` as somebody, that is one person."""
        draft, frames = self._draft, self._draft.video.frame_count
        if not any(face.spans for face in draft.faces):
            return self._all_of(draft.lane(TrackKind.WHOLE_FRAME))
        if not named:
            parts = dominant_tracks({face: face.spans for face in draft.faces}, frames)
            return Owner(parts) if parts else None
        boxes = {
            person: sorted(
                (span for face in person.faces for span in face.spans), key=lambda span: span.start
            )
            for person in draft.people.values()
        }
        match dominant_tracks(boxes, frames):
            case [(_, _, person)]:
                return self._all_of(person.faces[0]) if len(person.faces) == 1 else Owner(people=[person])
        return None

    def _chosen(self, tier: Tier, choice: str) -> Owner:
        draft = self._draft
        if choice == SKIP:
            return Owner()
        if choice == TrackKind.OFF_SCREEN:
            return self._all_of(self._off_screen(tier))
        if choice == TrackKind.WHOLE_FRAME:
            return self._all_of(draft.lane(TrackKind.WHOLE_FRAME))
        if numbers := people_in(choice):
            if missing := [number for number in numbers if number not in draft.people]:
                listed = ", ".join(map(str, sorted(draft.people))) or "none"
                reason = f"{draft.video.name} has no person {missing[0]}; its people are: {listed}"
                raise BadFileError(self._recording.path, reason)
            return self._as_one(tier, [draft.people[number] for number in numbers])
        if numbered := [face for face in draft.faces if str(face.number) == choice]:
            return self._all_of(numbered[0])
        listed = ", ".join(str(face.number) for face in draft.faces) or "none"
        reason = f"{draft.video.name} has no face {choice}; its faces are: {listed}"
        raise BadFileError(self._recording.path, reason)

    def _as_one(self, tier: Tier, people: list[DraftPerson]) -> Owner:
        for one, other in combinations(people, 2):
            if in_view_together(one.present, other.present):
                reason = f"{one.title} and {other.title} are in view together, so they are not both {quoted(tier.name)}"
                error = BadFileError(self._recording.path, reason)
                self._asking.faults.append(Fault(error, [face_key(self._recording, tier)]))
                return Owner()
        return Owner(people=people)

    def _hinted(self, tier: Tier, content: Content) -> Owner | None:
        """Go by the tier's kind, else by its number unless the speaker's name disagrees, else by that name."""
        hint, draft = tier.hint, self._draft
        if hint.kind == TrackKind.WHOLE_FRAME:
            return self._all_of(draft.lane(TrackKind.WHOLE_FRAME))
        name = hint.speaker or tier.name
        named = [p for p in draft.people.values() if p.speaker and same_person(name, p.speaker)]
        off_screen = hint.kind == TrackKind.OFF_SCREEN
        for face in (face for person in named or draft.people.values() for face in person.faces):
            if face.number == hint.face and (face.kind == hint.kind if off_screen else face.spans):
                return self._all_of(face)
        numbered = self._boxed.get(hint.person or 0) or draft.people.get(hint.person or 0)
        if numbered and (numbered in named or not named) and (off_screen or not hint.face):
            person = numbered if named or off_screen or self._is_ours(tier, content, numbered) else None
        else:
            person = named[0] if len(named) == 1 else None
        if not off_screen:
            return Owner(people=[person]) if person else None
        if person and fits_names(tier, person.faces):
            return self._all_of(draft.voice(person))
        return self._all_of(self._off_screen(tier))

    def _is_ours(self, tier: Tier, content: Content, person: DraftPerson) -> bool:
        """Say whether a tier such as “Person 1” counts people as we do, since other programs use that name too."""
        if tier.hint.speaker or person in self._boxed.values():
            return True
        if self._asking.choices.speech_text or tier.wording == Wording.TRANSCRIPT:
            return False
        marked = [(mark.start, mark.stop) for mark in content.marks]
        theirs = person.present + [(s.start, s.stop) for s in person.old_labels]
        frames = self._draft.video.frame_count
        unmarked = timeline.outside(marked, 0, frames)
        astray = timeline.outside(unmarked + theirs, 0, frames)
        return bool(content.examined) or 2 * _length(astray) <= frames - _length(unmarked)

    def _off_screen(self, tier: Tier) -> DraftFace:
        """Return the track for a voice that is not seen. Each of a recording's voices has one to itself."""
        draft, name = self._draft, tier.hint.name
        if not name:
            return draft.lane(TrackKind.OFF_SCREEN)
        if (voice := folded(name)) not in self._unseen:
            people = draft.people.values()
            named = (draft.voice(p) for p in people if p.speaker and same_person(name, p.speaker))
            free = (p.faces[0] for p in people if not p.speaker and p.faces[0].kind == TrackKind.OFF_SCREEN)
            unused = (
                f for f in free if f not in self._unseen.values() and not draft.people[f.person].present
            )
            self._unseen[voice] = next(named, None) or next(unused, None) or draft.unseen_person()
        return self._unseen[voice]

    def _all_of(self, face: DraftFace) -> Owner:
        return Owner([(0, self._draft.video.frame_count, face)])


def _length(ranges: list[tuple[int, int]]) -> int:
    return sum(stop - start for start, stop in ranges)
