"""Every format by name. One line here makes it appear on the pages and in `vvad import` and `vvad export`.

A format's module has `write(videos, target)`, or `recognises(document)` and `read(document, options)`, or all three.
"""

from dataclasses import dataclass

from vvad.formats.read_options import FRAME_RATE, MASTER_OFFSET, SCORE_OPTIONS, ReadOption
from vvad.formats.write_options import AVA_OPTIONS, CLIP_OPTIONS, FRAMES_OPTIONS, Option


@dataclass(frozen=True)
class Format:
    """What pages and commands know of a format without loading its module."""

    title: str
    description: str
    module: str
    """In this package, and imported only when used."""
    suffixes: tuple[str, ...] = ()
    """Those of the files that it reads. Content decides the format; these only pick files out of a folder."""
    megabytes: int = 64
    writes: bool = True
    needs_boxes: bool = False
    options: tuple[Option, ...] = ()
    """Those that it takes when it writes."""
    read_options: tuple[ReadOption, ...] = ()
    """Those that it takes when it reads."""
    file_for_each_video: bool = False
    cuts_video: bool = False
    """Whether it always cuts pictures and sound out of the videos."""
    provenance: bool = False
    """Whether it says where each label came from. Other formats get touching pieces of one label as one."""
    fingerprints: bool = False
    """Whether it says which file each video was, and so can hold the labels of one that has been replaced."""
    by_person: bool = False
    """Whether it takes the labels of each person's tracks together."""
    dots_in_ids: bool = True
    """False if its tools take what follows a dot in a video's identifier for a suffix."""


_TABLES = (".csv", ".tsv", ".txt", ".xlsx")

# In the order in which they are asked to recognise a file: the most distinctive first.
FORMATS = {
    "frames": Format(
        "Frames (CSV or Parquet)",
        "A row for each face in each frame, with its box.",
        "frames_table",
        (*_TABLES, ".parquet"),
        1024,
        needs_boxes=True,
        options=FRAMES_OPTIONS,
    ),
    "json": Format(
        "Everything (JSON)",
        "Labels, origins, speakers, boxes and the time of every frame. Imports whole into another project.",
        "dataset_json",
        (".json",),
        1024,
        needs_boxes=True,
        provenance=True,
        fingerprints=True,
    ),
    "whisper": Format(
        "Whisper", "Whisper's or WhisperX's JSON or TSV.", "whisper", (*_TABLES, ".json"), 1024, writes=False
    ),
    "label-studio": Format(
        "Label Studio",
        "Tasks with timeline labels and boxes, and the labelling config that they need.",
        "label_studio",
        (".json",),
        1024,
        needs_boxes=True,
        read_options=(FRAME_RATE,),
        by_person=True,
    ),
    "eaf": Format(
        "ELAN",
        "A file for each video, with a tier for each person.",
        "eaf",
        (".eaf",),
        file_for_each_video=True,
        by_person=True,
    ),
    "cvat": Format(
        "CVAT for video",
        "A file for each video, with a track for each face, and the labels that the task needs.",
        "cvat",
        (".xml",),
        256,
        needs_boxes=True,
        file_for_each_video=True,
    ),
    "textgrid": Format(
        "Praat TextGrid",
        "A file for each video, with a tier for each person.",
        "textgrid",
        (".textgrid",),
        file_for_each_video=True,
        by_person=True,
    ),
    "vtt": Format(
        "WebVTT",
        "Subtitles for each video: a cue for each segment.",
        "vtt",
        (".vtt",),
        file_for_each_video=True,
        by_person=True,
    ),
    "srt": Format(
        "SubRip",
        "Subtitles for each video: a cue for each segment.",
        "srt",
        (".srt",),
        file_for_each_video=True,
        by_person=True,
    ),
    "rttm": Format(
        "RTTM and UEM",
        "Who is heard when, and which time was examined, for diarisation scorers.",
        "rttm",
        (".rttm",),
        dots_in_ids=False,
        by_person=True,
    ),
    "ava": Format(
        "AVA-ActiveSpeaker",
        "A row for each labelled face in each frame, and optionally the crops that TalkNet and LR-ASD train on.",
        "ava",
        _TABLES,
        1024,
        needs_boxes=True,
        options=AVA_OPTIONS,
        read_options=SCORE_OPTIONS,
    ),
    "boris": Format("BORIS", "Aggregated events.", "boris", _TABLES, writes=False),
    "scores": Format(
        "Score table",
        "Another program's scores, to compare.",
        "scores_csv",
        (*_TABLES, ".parquet"),
        1024,
        writes=False,
        read_options=SCORE_OPTIONS,
    ),
    "csv": Format(
        "Segments (CSV)",
        "A row for each labelled segment, in seconds and in frames.",
        "segments_csv",
        _TABLES,
        1024,
        provenance=True,
    ),
    "elan-text": Format(
        "ELAN text", "Tab-delimited text.", "elan_text", _TABLES, writes=False, read_options=(MASTER_OFFSET,)
    ),
    "audacity": Format(
        "Audacity labels",
        "A label track for each video.",
        "audacity",
        (".txt", ".lab", ".aud"),
        file_for_each_video=True,
        by_person=True,
    ),
    "speaking-time": Format(
        "Speaking time (CSV)",
        "Speaking time, time on screen, turns and overlap: for each person of each video, and for each speaker.",
        "speaking_time_csv",
        by_person=True,
    ),
    "clips": Format(
        "Video clips",
        "Steady face, mouth or lips clips with sound, sorted by label, in splits that share no speaker.",
        "clips",
        needs_boxes=True,
        options=CLIP_OPTIONS,
        cuts_video=True,
        provenance=True,
    ),
}

WRITABLE = sorted((name for name, kind in FORMATS.items() if kind.writes), key=lambda name: name != "csv")
READABLE = [name for name, kind in FORMATS.items() if kind.suffixes]
READ_OPTIONS = {option.name: option for kind in FORMATS.values() for option in kind.read_options}
SUFFIXES = {suffix for kind in FORMATS.values() for suffix in kind.suffixes}
