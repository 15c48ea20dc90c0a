"""Every export format by name. One line here makes it appear on the Export page and in `vvad export`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    file_name: str
    writer: str
    """`module:name` of a function of the videos and a path, imported only when used."""
    needs_boxes: bool = False


FORMATS = {
    "csv": Format(
        "Segments (CSV)",
        "A row for each labelled segment, in seconds and in frames.",
        "segments.csv",
        "vvad.formats.segments_csv:write",
    ),
    "json": Format(
        "Everything (JSON)",
        "Labels with their origins, speakers, face boxes and the time of every frame.",
        "dataset.json",
        "vvad.formats.dataset_json:write",
        needs_boxes=True,
    ),
}
