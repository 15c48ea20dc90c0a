"""How well tracks are grouped into people, on programmes cut from GRID and on edited footage, and how that scales.

The arguments choose among `programmes`, `edited` and `scale`, which are the default, and `tuning`.
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from benchmarks.measuring import DATA, YUNET, print_table
from benchmarks.programmes import RATE, Appearance, cut_programme
from vvad.faces.portrayal import Portrayal
from vvad.methods.decisions import turns_of_people
from vvad.methods.registry import create
from vvad.people.grouping import group_tracks
from vvad.tracked import TrackedVideo
from vvad.tracks import Span, centres

STAND_IN = YUNET.with_name("face_embedder_stand_in.onnx")

# The constants of the grouping were chosen on the first speakers and seeds, and the figures come from the second.
_TUNING = (("s1", "s11", "s14", "s17", "s23", "s25", "s28", "s33", "s5"), (1, 2))
_HELD_OUT = (("s15", "s2", "s24", "s27", "s29", "s4", "s6", "s8"), (11, 12, 13, 14, 15))
_COLLAR_SECONDS = 0.25


def b_cubed(truth: Sequence[object], guess: Sequence[object]) -> tuple[float, float]:
    """Return the B-cubed precision and F1 of a grouping, in which each item counts once."""
    same, joined = (np.array(labels)[:, None] == np.array(labels) for labels in (truth, guess))
    precision, recall = (float(np.mean((same & joined).sum(1) / pairs.sum(1))) for pairs in (joined, same))
    return precision, 2 * precision * recall / (precision + recall)


def by_colours(portrayals: Mapping[int, Portrayal]) -> dict[int, Portrayal]:
    """Return the portrayals as they are without an embedder."""
    return {face: replace(p, embedding=p.embedding[:0]) for face, p in portrayals.items()}


def speakers_in(spans: Sequence[Span], appearances: Sequence[Appearance]) -> list[str]:
    """Return who is at the centre of the track's box, for each of its frames."""
    return [
        next(a.speaker for a in appearances if a.start <= frame < a.stop and a.left <= x < a.right)
        for span in spans
        for frame, (x, _) in enumerate(centres(span.boxes), span.start)
    ]


def diarisation_error(turns: Sequence[tuple[int, int, int]], appearances: Sequence[Appearance]) -> float:
    """Return the share of speech that is missed, invented or given to the wrong person, by pyannote.metrics."""
    reference, hypothesis = Annotation(), Annotation()
    for appearance in appearances:
        if appearance.speech:
            reference[Segment(*(frame / RATE for frame in appearance.speech))] = appearance.speaker
    for start, stop, person in turns:
        hypothesis[Segment(start / RATE, stop / RATE), person] = person
    whole = Timeline([Segment(0, appearances[-1].stop / RATE)])
    return float(DiarizationErrorRate(collar=_COLLAR_SECONDS)(reference, hypothesis, uem=whole))


def programme_rows(speakers: Sequence[str], seeds: Sequence[int]) -> Iterator[list[object]]:
    """Yield a row for each programme and detector."""
    for seed in seeds:
        with TemporaryDirectory() as scratch:
            appearances = cut_programme(path := Path(scratch, "programme.mp4"), speakers, seed)
            for detector, model in (("YuNet", YUNET), ("cascades", None)):
                tracked = TrackedVideo.track(path, model, person_model=STAND_IN)
                curves = tracked.score(create("lips"))
                seen = [speakers_in(spans, appearances) for spans in tracked.tracks.values()]
                truth = [speakers.index(max(set(names), key=names.count)) for names in seen]
                groupings = [
                    group_tracks(tracked.tracks, portrayals).people
                    for portrayals in (tracked.portrayals, by_colours(tracked.portrayals))
                ]
                row: list[object] = [seed, detector, len(appearances), len(seen)]
                row.append(sum(len(set(names)) > 1 for names in seen))
                row += ["{1:.3f} ({0:.3f})".format(*b_cubed(truth, list(g.values()))) for g in groupings]
                for people in (*groupings, dict(zip(tracked.tracks, truth, strict=True))):
                    turns = turns_of_people(curves, people, tracked.video.clock)
                    row.append(f"{diarisation_error(turns, appearances):.1%}")
                yield row


def edited_rows() -> Iterator[list[object]]:
    """Yield the numbers of tracks and people in each edited video."""
    for path in sorted((DATA.parent / "edited").glob("*.mp4")):
        tracked = TrackedVideo.track(path, YUNET, person_model=STAND_IN)
        groupings = (
            group_tracks(tracked.tracks, p) for p in (tracked.portrayals, by_colours(tracked.portrayals))
        )
        yield [path.stem, len(tracked.tracks), *(max(g.people.values(), default=0) for g in groupings)]


def scale_rows() -> Iterator[list[object]]:
    """Yield the cost of grouping random portrayals of 40 people, two to a shot."""
    random = np.random.default_rng(0)
    for count in (425, 850, 1700, 3400):
        palettes, embeddings = (
            random.normal(size=(40, size))[np.arange(count) % 40] + random.normal(0, 0.3, (count, size))
            for size in (1176, 128)
        )
        portrayals = {
            track: Portrayal(1, palette / np.linalg.norm(palette), embedding / np.linalg.norm(embedding), 1)
            for track, (palette, embedding) in enumerate(zip(palettes, embeddings, strict=True))
        }
        tracks = {track: [Span(track // 2 * 50, np.ones((50, 4), np.float32))] for track in portrayals}
        began = time.process_time()
        people = max(group_tracks(tracks, portrayals).people.values())
        took = time.process_time() - began
        tracemalloc.start()
        group_tracks(tracks, portrayals)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [count, people, took, round(peak / 1e6)]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    titles = ["seed", "detector", "faces", "tracks", "with two people"]
    titles += [f"B-cubed F1 (precision), {cue}" for cue in ("embedder", "colours")]
    titles += [f"error, {cue}" for cue in ("embedder", "colours", "true people")]
    tables = {
        "tuning": (titles, programme_rows(*_TUNING)),
        "programmes": (titles, programme_rows(*_HELD_OUT)),
        "edited": (["video", "tracks", "people, embedder", "people, colours"], edited_rows()),
        "scale": (["tracks", "people", "processor seconds", "peak MB"], scale_rows()),
    }
    for name in sys.argv[1:] or ("programmes", "edited", "scale"):
        print_table(*tables[name])
        print()
