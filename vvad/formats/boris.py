"""BORIS's aggregated events: a row for each behaviour of a subject, timed from the start of its observation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from vvad.errors import BadFileError
from vvad.formats.naming import Hint
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import (
    Canvas,
    Content,
    Interval,
    ReadOptions,
    Recording,
    Tier,
    Wording,
    voice_tiers,
)
from vvad.formats.parsing.table_cells import Table
from vvad.formats.parsing.tables import Layout, header_with, read_table
from vvad.formats.parsing.times import parse_seconds
from vvad.video.indexed import Zero

_USED = (
    *("observationid", "speaker", "behavior", "behaviortype", "start", "end", "timeoffset"),
    *("source", "mediaduration", "mediafilename", "mediafile", "totallength"),
)
_NOBODY = "no focal subject"
_PLAYER = re.compile(r"player #\d+: ?", re.IGNORECASE)


def recognises(document: Document) -> bool:
    """Say whether the document is a table of BORIS's events.

    Those that are not aggregated count too, so that `read` can say how to export them.
    """
    return _layout(document) is not None or header_with(document, {"time", "speaker", "behavior"}) is not None


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the state events as a recording for each media file, with a tier for each subject."""
    if (layout := _layout(document)) is None:
        raise document.fault("these are not BORIS's aggregated events; export the observation as those")
    table = read_table(document, layout, _USED, "")
    points = (table.text("behaviortype").str.upper() == "POINT").to_numpy(bool)
    states = replace(table, cells=table.cells[~points])
    events: dict[str, dict[str, list[tuple[str, Interval]]]] = defaultdict(lambda: defaultdict(list))
    lengths: dict[str, Fraction] = {}
    for (observation,), rows in states.groups("observationid").items():
        observed = replace(table, cells=states.cells.iloc[rows])
        for video, subject, interval in _events(observed):
            events[video][observation].append((subject, interval))
            lengths[video] = (
                lengths.get(video) or parse_seconds(observed.text("totallength").iloc[0]) or Fraction(0)
            )
    recordings = [
        Recording(
            document.path,
            video or None,
            list(_tiers(observations, lengths[video])),
            foreign=True,
            zero=Zero.PLAYER,
        )
        for video, observations in events.items()
    ] or [Recording(document.path, None, [])]
    return [replace(recordings[0], unread=["point events"] * bool(points.any())), *recordings[1:]]


def _layout(document: Document) -> Layout | None:
    return header_with(document, {"behavior", "behaviortype", "start", "end"})


def _events(table: Table) -> Iterator[tuple[str, str, Interval]]:
    """Of one observation: the video, the subject, and the event in that video's own time."""
    starts, ends = table.times("start", "end", negative=True)
    shift = table.times("timeoffset", negative=True)[0][0] if "timeoffset" in table else 0
    playlist = _playlist(table)
    files = table.text("mediafilename" if "mediafilename" in table else "mediafile").tolist()
    subjects, words = table.text("speaker").tolist(), table.text("behavior", required=True).tolist()
    for n, line in enumerate(table.lines.tolist()):
        subject = "" if subjects[n].casefold() == _NOBODY else subjects[n]
        start, end = starts[n] - shift, ends[n] - shift
        if end < start:
            raise table.fault(n, "end", "is before the start")
        if len(playlist) < 2:
            file = playlist[0][0] if playlist else files[n]
            known = file.casefold() not in {"", "na", "not found"}
            video = file if known else table.text("observationid").iloc[0]
            yield video, subject, Interval(start, end, words[n], line)
            continue
        for file, length in playlist:
            if start < length and end > 0:
                yield file, subject, Interval(max(start, Fraction(0)), min(end, length), words[n], line)
            start, end = start - length, end - length


def _playlist(table: Table) -> list[tuple[str, Fraction]]:
    """The files that the first player shows one after another, with their lengths. Before version 8 none is given."""
    source, durations = (table.text(name).iloc[0].split("|")[0] for name in ("source", "mediaduration"))
    if not (player := _PLAYER.match(source)):
        return []
    files = [file.strip() for file in source[player.end() :].split(";") if file.strip()]
    lengths = [parse_seconds(part) or Fraction(0) for part in durations.split(";")]
    if len(files) > 1 and (len(files) != len(lengths) or not all(lengths)):
        table.refuse("source", np.True_, "plays several files in turn, but their durations are not given")
    return list(zip(files, lengths, strict=False))


def _tiers(observations: dict[str, list[tuple[str, Interval]]], length: Fraction) -> Iterator[Tier]:
    """Several observations of one video are different people's answers, and stay apart."""
    for observation, events in observations.items():
        for tier in voice_tiers(events):
            checked = replace(tier, place=partial(_place, tier.place, length), wording=Wording.LABELS)
            apart = replace(
                checked, name=f"{tier.name}, {observation}".lstrip(", "), hint=Hint(voice=tier.hint.name)
            )
            yield checked if len(observations) == 1 else apart


def _place(place: Callable[[Canvas], Content], observed: Fraction, canvas: Canvas) -> Content:
    """The older layout gives only the whole observation's length, which shows if other files came before."""
    if observed > canvas.lead + canvas.clock.duration + 2 and not canvas.is_part:
        raise BadFileError(
            canvas.path,
            f"its observation lasts {float(observed):g} s and {canvas.name} {canvas.clock.duration:.2f} s, so it "
            "may count time across several files; export it again from BORIS 8 or later",
        )
    return place(canvas)
