"""Which face a tier without boxes is about."""

from dashboard.workflows.imports.choices import SKIP, Questionnaire, face_key
from dashboard.workflows.imports.draft import Draft, DraftFace
from db.models import TrackKind
from vvad.errors import BadFileError, printable
from vvad.faces.matching import dominant_tracks
from vvad.formats.naming import same_person
from vvad.formats.parsing.document import quoted
from vvad.formats.parsing.incoming import Recording, Tier
from vvad.formats.parsing.words import folded

Parts = list[tuple[int, int, DraftFace]]
"""Ranges of frames, each with the face that takes a tier's labels there."""


def wanted_tiers(recording: Recording, asking: Questionnaire) -> list[Tier]:
    """Return the recording's tiers that the user has chosen, or all if none is named.

    `BadFileError` is raised if one face was chosen for tiers in which several people speak.
    """
    names = {folded(name) for name in asking.choices.tiers}
    people = list({folded(t.hint.name): t.hint.name for t in recording.tiers if t.hint.name}.values())
    if asking.choices.face and not names and len(people) > 1:
        reason = f"{quoted(people[0])} and {quoted(people[1])} both speak in it, and --face would put them on one face"
        raise BadFileError(recording.path, f"{reason}. Pass --tier NAME=FACE for each tier to take.")
    return [tier for tier in recording.tiers if not names or folded(tier.name) in names]


def fits_names(tier: Tier, parts: Parts) -> bool:
    """Return whether none of these faces is named as somebody other than the tier's speaker."""
    person = tier.hint.name
    return not person or all(not face.speaker or same_person(person, face.speaker) for _, _, face in parts)


def chosen_face(tier: Tier, asking: Questionnaire) -> str | None:
    """Return the face that the user has chosen for this tier, or None if they have chosen none."""
    by_tier = {folded(name): face for name, face in asking.choices.tiers.items()}
    return by_tier.get(folded(tier.name)) or asking.choices.face


def faces_of(tier: Tier, recording: Recording, draft: Draft, asking: Questionnaire, *, alone: bool) -> Parts:
    """Return the faces that take a tier's labels, asking if that is unclear. `alone` says that it is the only tier.

    The list is empty if the tier is left out, or a question is open.
    """
    frames = draft.video.frame_count
    choice = chosen_face(tier, asking)
    if choice is None:
        if (face := _hinted(tier, draft)) and fits_names(tier, [(0, frames, face)]):
            return [(0, frames, face)]
        if alone and not face and tier.hint.face in (None, 1):
            parts = dominant_tracks({face: face.spans for face in draft.faces}, frames)
            if parts is not None and fits_names(tier, parts):
                return parts or [(0, frames, draft.lane(TrackKind.WHOLE_FRAME))]
        choice = _ask(tier, recording, draft, asking, alone=alone)
    if choice in (None, SKIP):
        return []
    if choice in (TrackKind.OFF_SCREEN, TrackKind.WHOLE_FRAME):
        return [(0, frames, draft.lane(TrackKind(choice)))]
    if numbered := [face for face in draft.faces if str(face.number) == choice]:
        return [(0, frames, numbered[0])]
    listed = ", ".join(str(face.number) for face in draft.faces) or "none"
    raise BadFileError(recording.path, f"{draft.video.name} has no face {choice}; its faces are: {listed}")


def _hinted(tier: Tier, draft: Draft) -> DraftFace | None:
    """Find a tier's face by its kind, else by its number unless the speaker's name disagrees, else by that name."""
    hint = tier.hint
    if hint.kind in (TrackKind.OFF_SCREEN, TrackKind.WHOLE_FRAME):
        return draft.lane(TrackKind(hint.kind))
    name = hint.speaker or tier.name
    named = [face for face in draft.faces if face.speaker and same_person(name, face.speaker)]
    numbered = [face for face in named or draft.faces if face.number == hint.face and face.spans]
    return numbered[0] if numbered else named[0] if len(named) == 1 else None


def _ask(tier: Tier, recording: Recording, draft: Draft, asking: Questionnaire, *, alone: bool) -> str | None:
    faces = {
        str(face.number): f"Face {face.number}" + (f" ({face.speaker})" if face.speaker else "")
        for face in draft.faces
        if face.spans
    }
    others = {TrackKind.OFF_SCREEN: "Off screen"} | (
        {} if faces else {TrackKind.WHOLE_FRAME: "The whole frame"}
    )
    named = [number + title.removeprefix(f"Face {number}") for number, title in faces.items()]
    file, listed = printable(recording.path.name), ", ".join([*named[:12], *others])
    if alone:
        who = quoted(tier.hint.name) if tier.hint.name else "it about"
        text, flags = (
            f"{file}: which face of {draft.video.name} is {who}?",
            f"Pass --face with one of {listed}.",
        )
    else:
        names = ", ".join(quoted(other.name) for other in recording.tiers[:8])
        text = f"{file}: which face of {draft.video.name} is the tier {quoted(tier.name)} about?"
        flags = f"Pass --tier NAME=FACE for each tier to take. The tiers are {names}, and the faces {listed}."
    options = faces | {str(kind): title for kind, title in others.items()} | {SKIP: "Leave it out"}
    shown = [(draft.video.id, face.track, face.number) for face in draft.faces if face.track and face.spans]
    return asking.ask(face_key(recording, tier), text, options, flags, shown)
