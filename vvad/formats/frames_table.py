"""`frames.csv` or `frames.parquet`: a row for each face in each frame in which it has a box or a label."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from vvad.formats.parsing import frame_rows
from vvad.formats.parsing.document import Document
from vvad.formats.parsing.incoming import ReadOptions, Recording
from vvad.formats.parsing.tables import Layout, header_with, read_table
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.formats.records import Target, VideoRecord
from vvad.tracks import rasterise

_SCHEMA = pa.schema(
    {"video": pa.string(), "face": pa.int32(), "frame": pa.int32(), "time": pa.float64()}
    | dict.fromkeys(frame_rows.BOX, pa.float64())
    | dict.fromkeys(("label", "speaker", "kind"), pa.string())
    | {"person": pa.int32()}
)


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write all the videos' frames to one table, as CSV or as Parquet."""
    as_parquet = target.options.parquet
    with target.path("frames.parquet" if as_parquet else "frames.csv").open("wb") as file:
        if not as_parquet:
            file.write(f"{','.join(_SCHEMA.names)}\n".encode())
        with (
            parquet.ParquetWriter(file, _SCHEMA)
            if as_parquet
            else csv.CSVWriter(file, _SCHEMA, write_options=csv.WriteOptions(include_header=False))
        ) as writer:
            for video in videos:
                writer.write_table(
                    pa.Table.from_batches(_batches(video, for_spreadsheet=not as_parquet), _SCHEMA)
                )


def recognises(document: Document) -> bool:
    """Say whether the document is a table with columns for frame and label, and none for a score."""
    layout = _layout(document)
    return layout is not None and "score" not in layout.columns


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each video, with a tier for each face."""
    return frame_rows.with_labels(
        read_table(document, _layout(document), [*frame_rows.COLUMNS, "label"], "frame and label")
    )


def _layout(document: Document) -> Layout | None:
    return header_with(document, {"frame", "label"})


def _batches(video: VideoRecord, *, for_spreadsheet: bool) -> Iterator[pa.RecordBatch]:
    spell = spreadsheet_safe if for_spreadsheet else str
    for face in (face for face in video.faces if face.present or face.segments):
        ends = [*face.present, *((s.start, s.stop) for s in face.segments)]
        first, stop = min(ends)[0], max(stop for _, stop in ends)
        boxes, labels = (
            rasterise(face.spans, first, stop).astype(np.float64).round(2),
            np.full(stop - first, None),
        )
        for s in face.segments:
            labels[s.start - first : s.stop - first] = str(s.label)
        kept = np.flatnonzero(~np.isnan(boxes[:, 0]) | labels.astype(bool))
        columns = [
            [spell(video.name)] * len(kept),
            np.full(len(kept), face.number),
            first + kept,
            video.clock.edges[first + kept].round(6),
            *boxes[kept].T,
            labels[kept],
            [face.speaker and spell(face.speaker)] * len(kept),
            [str(face.kind)] * len(kept),
            [face.person] * len(kept),
        ]
        arrays = [
            pa.array(values, f.type, from_pandas=True) for values, f in zip(columns, _SCHEMA, strict=True)
        ]
        yield pa.record_batch(arrays, _SCHEMA)
