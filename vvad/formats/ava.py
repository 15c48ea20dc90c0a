"""AVA-ActiveSpeaker: a row for each labelled face in each frame, and predictions for the official scorer."""

import csv
from collections.abc import Iterable
from contextlib import ExitStack

from vvad.formats.parsing import frame_rows
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import ReadOptions, Recording
from vvad.formats.parsing.tables import Layout, candidate_headers, column_name, read_table
from vvad.formats.records import NOT_IN_VIEW, Target, VideoRecord
from vvad.formats.writing.ava_rows import TITLES, WORDS, rows_of, writable
from vvad.formats.writing.talknet import write_layout
from vvad.timeline import Label, length


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write `ava.csv`, and if the options ask for them, a method's predictions and TalkNet's layout."""
    kept = []
    with ExitStack() as files:
        truth = csv.writer(files.enter_context(target.open("ava.csv")), lineterminator="\n")
        if target.options.scores:
            predictions = csv.writer(files.enter_context(target.open("predictions.csv")), lineterminator="\n")
        for video in videos:
            for face in video.faces:
                segments = writable(face)
                target.left_out[NOT_IN_VIEW] += (unseen := face.frames_without_box)
                target.left_out["AVA has no word for ignore"] += (
                    length(face.segments) - length(segments) - unseen
                )
                rows = list(
                    rows_of(video, face, segments, video.identifier, f"{video.identifier}:{face.number}")
                )
                truth.writerows(rows)
                if face.scores is not None:
                    scores = (score for s in segments for score in face.scores.over(s.start, s.stop).tolist())
                    predictions.writerows(
                        (*row[:6], WORDS[Label.SPEAKING], row[7], f"{score:.6f}")
                        for row, score in zip(rows, scores, strict=True)
                    )
            kept += [video] if target.options.crops and video.labelled else []
    if target.options.crops:
        write_layout(kept, target)


def recognises(document: Document) -> bool:
    """Say whether the document has AVA's eight columns, with or without a header."""
    return _layout(document) is not None


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each video: of scores if the table has that column, and otherwise of labels."""
    score = column_name(options.score_column)
    table = read_table(
        document, _layout(document), [*frame_rows.COLUMNS, "label", score], "AVA's eight columns"
    )
    if score in table:
        return frame_rows.with_scores(table, options)
    table.text("label", required=True)
    return frame_rows.with_labels(table)


def _layout(document: Document) -> Layout | None:
    """The header of TalkNet's dialect, or one supplied for the official files, which have none."""
    first_rows: dict[tuple[str, int], int] = {}
    for header in candidate_headers(document):
        cells = [cell.strip() for cell in header.titles]
        # A row with a strange label is still a row, and must not pass for a title.
        shape = header.separator, len(cells)
        if any(cell[:1].isdigit() for cell in cells[1:6]):
            first_rows.setdefault(shape, header.skipped)
        if set(map(column_name, TITLES)) <= header.columns:
            return header
        if len(cells) >= 8 and cells[6].upper() in WORDS.values():
            more = (
                ["score"]
                if any(cells[8:9]) and not any(cells[9:])
                else [f"more {n}" for n in range(len(cells) - 8)]
            )
            return Layout(header.separator, first_rows.get(shape, header.skipped) - 1, TITLES + more)
    return None
