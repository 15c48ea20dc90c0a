"""The README of an exported set of clips."""

import re
from collections import Counter
from collections.abc import Sequence

from vvad.formats.records import VideoRecord, WriteOptions
from vvad.formats.writing.manifests import ManifestRow
from vvad.formats.writing.splits import SHARES


def dataset_card(
    rows: Sequence[ManifestRow], videos: Sequence[VideoRecord], what: str, options: WriteOptions
) -> str:
    """Return the card's Markdown. `what` says what kind of clips these are."""
    counts = ["| split | speaking | silent | seconds | videos | named speakers |", "| --- " * 6 + "|"]
    for split in SHARES:
        in_split = [row for row in rows if row.split == split]
        labels, seconds = Counter(row.label for row in in_split), sum(row.end - row.start for row in in_split)
        sources, speakers = {row.source_video for row in in_split}, {row.speaker for row in in_split} - {""}
        cells = (split, labels["speaking"], labels["silent"], f"{seconds:.1f}", len(sources), len(speakers))
        counts.append(f"| {' | '.join(map(str, cells))} |")
    origins = [
        f"| {_escape_markdown(origin)} | {count} |"
        for origin, count in Counter(r.origin for r in rows).most_common()
    ]
    unnamed, assisted = (
        sum(not row.speaker for row in rows),
        sum(bool(video.assisted_by) for video in videos),
    )
    datasets = ", ".join(map(_escape_markdown, sorted({row.dataset for row in rows})))
    paragraphs = [
        "---\ntask_categories:\n- video-classification\n---",
        "# Speaking and silent faces",
        f"{len(rows):,} {what}, from {datasets or 'no video'}. "
        "`manifest.csv` lists them all; each split's `metadata.csv` is for Hugging Face's `videofolder` loader. "
        "Lips that speak unheard count as speaking, and are flagged `inaudible`.",
        _how_cut(rows, options),
        "\n".join(counts),
        "No video and no named speaker is in two splits."
        + bool(unnamed)
        * f" {unnamed:,} clips have no speaker's name, so one person may be in two splits among those.",
        "## Where the labels come from",
        "\n".join(["| origin | clips |", "| --- | --- |", *origins]),
        "Drawn labels were made in the labeller, and imported ones came from a file. Accepted ones are a "
        "method's suggestions, so they are model-labelled. "
        f"Suggestions were in view for {assisted} of the {len(videos)} videos.",
        any(video.synthetic for video in videos) * "Some of the videos are synthetic.",
        "## Terms",
        "The clips are subject to the terms of the videos that they were cut from.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _how_cut(rows: Sequence[ManifestRow], options: WriteOptions) -> str:
    overlapped = sum(row.label == "speaking" and row.overlap > 0 for row in rows)
    sentences = [
        options.region == "lips"
        and "The clips run at 25 frames a second, aligned to a mean face, and each has a WAV file beside it.",
        options.correct_sync and "The sound was moved into step with the lips, by `sound_offset` seconds.",
        options.min_length and f"Each has at least {options.min_length:g} s of its label.",
        options.padding and f"Speech is padded by up to {options.padding:g} s on either side.",
        "Speech during which someone else is labelled speaking is left out."
        if options.skip_overlap
        else f"In {overlapped:,} of the speaking clips someone else is labelled speaking too; see `overlap`.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_{}\[\]<>()#+!|&~])", r"\\\1", " ".join(text.split()))
