"""How well the voices of a transcript are matched to people by their lips, on programmes cut from GRID.

With the argument `tuning`, it uses the speakers and seeds on which the constants were chosen.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.measuring import YUNET, print_table
from benchmarks.people import by_colours
from benchmarks.programmes import RATE, Appearance, cut_programme
from vvad.methods.registry import create
from vvad.people.grouping import group_tracks
from vvad.people.numbering import Ranges
from vvad.people.voices import SeenPerson, match_voices
from vvad.tracked import TrackedVideo
from vvad.tracks import Curve, Span, centres

_TUNING = (("s1", "s11", "s14", "s17", "s23", "s25", "s28", "s33", "s5"), (1, 2))
_HELD_OUT = (("s15", "s2", "s24", "s27", "s29", "s4", "s6", "s8"), (11, 12, 13, 14, 15))
_OUTCOMES = ("right", "right, less a part", "left open", "wrong")


def transcripts(appearances: Sequence[Appearance], seed: int) -> Iterator[tuple[str, dict[str, Ranges]]]:
    """Yield each kind of transcript, with the frames in which it says that each speaker is heard."""
    random = np.random.default_rng(seed)
    turns = [(a.speaker, *a.speech) for a in appearances if a.speech]
    kinds = {
        "exact": turns,
        "edges up to 0.5 s out": [
            (who, *(np.array(ends) + random.integers(-RATE // 2, RATE // 2, 2)).clip(0).tolist())
            for who, *ends in turns
        ],
        "a fifth of the turns misattributed": [
            (turns[random.integers(len(turns))][0] if random.random() < 0.2 else who, start, stop)
            for who, start, stop in turns
        ],
    }
    for kind, listed in kinds.items():
        voices = defaultdict(list)
        for who, start, stop in listed:
            voices[who].append((start, stop))
        yield kind, voices


def outcomes(
    tracked: TrackedVideo,
    curves: Mapping[int, Curve],
    truth: Mapping[int, Appearance],
    people: Mapping[int, int],
    voices: Mapping[str, Ranges],
) -> dict[str, str]:
    """Return how each voice fares. `truth` says what each track shows, and only the tracks of `people` are seen."""
    tracks = defaultdict(list)
    for track, person in people.items():
        tracks[person].append(track)
    seen = {
        person: SeenPerson(
            [(s.start, s.stop) for track in own for s in tracked.tracks[track]], [curves[t] for t in own]
        )
        for person, own in tracks.items()
    }
    fates = {}
    for voice, match in match_voices(voices, seen, tracked.video.clock).items():
        found = {agreement.person for agreement in match.people}
        own = [track for track in people if truth[track].speaker == voice]
        # No lips can tell whose a part is in which they only listen.
        speaking = {people[track] for track in own if truth[track].speech}
        if not (found or match.off_screen):
            fates[voice] = "left open"
        elif found - {people[track] for track in own} or (own and not found):
            fates[voice] = "wrong"
        else:
            fates[voice] = "right, less a part" if speaking - found else "right"
    return fates


def count(
    tracked: TrackedVideo, curves: Mapping[int, Curve], appearances: Sequence[Appearance], seed: int
) -> Iterator[tuple[str, str, str]]:
    """Yield the kind of transcript, the kind of people and the outcome, for each voice of a programme."""
    truth = {track: _shown_by(spans, appearances) for track, spans in tracked.tracks.items()}
    grouped = group_tracks(tracked.tracks, by_colours(tracked.portrayals)).people
    groupings = {"grouped by colours": grouped, "each track alone": {track: track for track in truth}}
    for (kind, voices), (how, people) in product(transcripts(appearances, seed), groupings.items()):
        yield from ((kind, how, fate) for fate in outcomes(tracked, curves, truth, people, voices).values())
        if people is grouped:
            for narrator in voices:
                others = {
                    track: person for track, person in people.items() if truth[track].speaker != narrator
                }
                yield (
                    kind,
                    "the voice's own face hidden",
                    outcomes(tracked, curves, truth, others, voices)[narrator],
                )


def _shown_by(spans: Sequence[Span], appearances: Sequence[Appearance]) -> Appearance:
    span = max(spans, key=lambda span: len(span.boxes))
    frame, x = (span.start + span.stop) // 2, centres(span.boxes)[:, 0].mean()
    return next(a for a in appearances if a.start <= frame < a.stop and a.left <= x < a.right)


def rows(speakers: Sequence[str], seeds: Sequence[int]) -> Iterator[list[object]]:
    """Yield a row for each kind of transcript and of people, summed over the programmes."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        with TemporaryDirectory() as scratch:
            appearances = cut_programme(path := Path(scratch, "programme.mp4"), speakers, seed)
            tracked = TrackedVideo.track(path, YUNET)
            for kind, how, fate in count(tracked, tracked.score(create("lips")), appearances, seed):
                counts[kind, how][fate] += 1
    for case, fates in counts.items():
        yield [*case, fates.total(), *(fates[fate] for fate in _OUTCOMES)]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    chosen = _TUNING if sys.argv[1:] == ["tuning"] else _HELD_OUT
    print_table(["transcript", "people", "voices", *_OUTCOMES], rows(*chosen))
