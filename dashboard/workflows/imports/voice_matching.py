"""What the lips say of whose a recording's tiers are, in words that a user can check."""

from collections.abc import Mapping, Sequence

from dashboard.workflows.imports.choices import Match, person_answer
from dashboard.workflows.imports.draft import Draft, DraftPerson
from dashboard.workflows.project import clock_of
from db.models import TrackKind
from vvad.formats.naming import same_person
from vvad.formats.parsing.document import quoted
from vvad.formats.parsing.incoming import Tier
from vvad.people.numbering import Ranges
from vvad.people.voices import Agreement, SeenPerson, VoiceMatch, match_voices
from vvad.tracks import Curve

METHOD = "lips"
"""The method whose scores are used."""

_MOST_LISTED = 4


def matches_of(
    voices: Sequence[tuple[Tier, Ranges]], draft: Draft, lips: Mapping[int, Curve], taken: set[DraftPerson]
) -> list[Match]:
    """Return a match for each tier, which comes with the frames in which it is heard.

    `lips` has the scores by track id. People who are `taken` are known to be others' in the file.
    """
    people = {
        number: SeenPerson(
            person.present,
            [lips[f.track] for f in person.faces if f.kind == TrackKind.FACE and f.track and f.track in lips],
            person.speaker,
        )
        for number, person in draft.people.items()
        if person not in taken
    }
    found = match_voices(dict(enumerate(heard for _, heard in voices)), people, clock_of(draft.video))
    return [_in_words(tier, found[n], draft) for n, (tier, _) in enumerate(voices)]


def _in_words(tier: Tier, match: VoiceMatch, draft: Draft) -> Match:
    voice = f"{quoted(tier.name or tier.hint.name or 'The speech')} in {draft.video.name}"
    if match.off_screen:
        evidence = "Nobody's lips go with this voice."
        return Match(str(TrackKind.OFF_SCREEN), f"{voice} is off screen", evidence)
    people = [draft.people[agreement.person] for agreement in match.people]
    named = tier.hint.speaker
    if not people or any(named and p.speaker and not same_person(named, p.speaker) for p in people):
        evidence = _evidence(match.people + match.doubtful, draft)
        return Match(None, f"{voice} is in doubt", evidence or "It is heard too briefly to tell.")
    evidence = _evidence(match.people, draft)
    if match.doubtful:
        listed = ", ".join(draft.people[a.person].title for a in match.doubtful[:_MOST_LISTED])
        evidence += f" Perhaps also {listed}{' and others' * (len(match.doubtful) > _MOST_LISTED)}."
    heading = f"{voice} is {' and '.join(person.title for person in people)}"
    return Match(person_answer(person.number for person in people), heading, evidence)


def _evidence(agreements: list[Agreement], draft: Draft) -> str:
    sentences = [
        f"{draft.people[a.person].title}: the lips move in {a.share:.0%} of {a.seconds:,.1f} s with this voice"
        + ("." if a.other_share is None else f", and in {a.other_share:.0%} without it.")
        for a in agreements[:_MOST_LISTED]
    ]
    more = len(agreements) - _MOST_LISTED
    return " ".join(sentences) + (more > 0) * f" And {more:,} more."
