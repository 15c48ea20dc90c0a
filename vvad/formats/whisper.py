"""Whisper's and WhisperX's transcripts: JSON in seconds, and TSV in whole milliseconds. All of their text was said."""

from dataclasses import replace
from fractions import Fraction

from vvad.formats.parsing.document import Document, expecting
from vvad.formats.parsing.incoming import Interval, ReadOptions, Recording, Wording, voice_tiers
from vvad.formats.parsing.table_cells import Table
from vvad.formats.parsing.tables import Layout, candidate_headers, unquoted_rows
from vvad.video.indexed import Zero

_TITLES = ["end", "start", "text"]


def recognises(document: Document) -> bool:
    """Say whether the document is JSON with segments of text, or a table of just start, end and text."""
    if not document.head.startswith("{"):
        return _layout(document) is not None
    segments = document.json.get("segments")
    return isinstance(segments, list) and all(isinstance(s, dict) and "text" in s for s in segments[:1])


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the transcript as one recording, with a tier for each speaker that it names."""
    turns = _json(document) if document.head.startswith("{") else _table(document)
    tiers = voice_tiers(turn for turn in turns if turn[1].text)
    return [
        Recording(
            document.path,
            None,
            [replace(tier, wording=Wording.TRANSCRIPT) for tier in tiers],
            zero=Zero.SOUND,
        )
    ]


def _json(document: Document) -> list[tuple[str, Interval]]:
    """WhisperX adds `speaker` to the segments in which its diarisation heard somebody."""
    with expecting(document.path, "Whisper JSON"):
        return [
            (
                str(segment.get("speaker") or ""),
                Interval(Fraction(str(float(segment["start"]))), Fraction(str(float(segment["end"]))), text),
            )
            for segment in document.json["segments"]
            if (text := (segment["text"] or "").strip())
        ]


def _layout(document: Document) -> Layout | None:
    headers = candidate_headers(document)
    return next((h for h in headers if sorted(filter(None, _titles(h))) == _TITLES and h.separator), None)


def _titles(layout: Layout) -> list[str]:
    return [title.strip().casefold() for title in layout.titles]


def _table(document: Document) -> list[tuple[str, Interval]]:
    if (layout := _layout(document)) is None:
        raise document.fault("no header with start, end and text was found")
    titles = _titles(layout)
    rows = {
        line: cells
        for line, cells in unquoted_rows(document, layout.separator)
        if line > layout.skipped and [cell.casefold() for cell in cells] != titles[: len(cells)]
    }
    table = Table.of_rows(document.path, rows, {name: titles.index(name) for name in _TITLES}, len(titles))
    starts, ends = table.times_in_unnamed_unit("start", "end", padded=True)
    return [
        ("", Interval(*fields))
        for fields in zip(starts, ends, table.text("text").tolist(), table.lines.tolist(), strict=True)
    ]
