"""“CVAT for video 1.1”: a track of boxes for each face, with the label as an attribute that may change."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypedDict
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import escape

import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadFileError, printable
from vvad.formats.naming import Hint
from vvad.formats.parsing.document import Document, expecting, quoted
from vvad.formats.parsing.incoming import Canvas, Content, ReadOptions, Recording, Tier, Wording
from vvad.formats.parsing.keyframes import Keyframe, interpolate
from vvad.formats.parsing.words import UNLABELLED, known_meaning
from vvad.formats.records import NOT_IN_VIEW, FaceRecord, Target, VideoRecord
from vvad.timeline import Label
from vvad.video.container import open_container, picture_stream
from vvad.video.hanging import may_hang

_LABELS_FILE = "cvat-labels.json"


class _Attribute(TypedDict):
    """An attribute of a label, as CVAT's Raw editor takes it."""

    name: str
    mutable: bool
    input_type: str
    default_value: str
    values: list[str]


_LABEL = {"name": "face", "type": "rectangle"}
_ATTRIBUTES: list[_Attribute] = [
    {
        "name": "speech",
        "mutable": True,
        "input_type": "select",
        "default_value": UNLABELLED,
        "values": [UNLABELLED, *Label],
    },
    {"name": "speaker", "mutable": False, "input_type": "text", "default_value": "", "values": [""]},
]
_SPEECH = re.compile(r"speak|speech|talk|voice|label|state|activ", re.IGNORECASE)
_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write a file for each video, and the labels that its task must have, since CVAT does not read `<meta>`."""
    for video in (video for video in videos if video.labelled):
        size = _stored_size(video)
        meta = _tree("meta", {"task": _task(video, size), "source": printable(video.name)})
        indent(meta, level=1)
        with target.open(f"{video.stem}.xml") as file:
            file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
            file.write(f"  {tostring(meta, 'unicode')}\n")
            scale = np.divide(size, (video.width, video.height))
            for number, face in enumerate(face for face in video.faces if face.spans):
                file.write(f'  <track id="{number}" label="face" source="manual">\n')
                file.writelines(_boxes(face, len(video.clock), scale))
                file.write("  </track>\n")
            file.write("</annotations>\n")
        for face in video.faces:
            target.left_out[NOT_IN_VIEW] += face.frames_without_box
    if any(target.folder.iterdir()):
        target.path(_LABELS_FILE).write_text(
            json.dumps([_LABEL | {"attributes": _ATTRIBUTES}], indent=2) + "\n"
        )
        target.notes.append(
            f"Paste {_LABELS_FILE} into the task's labels, under Raw, or CVAT will drop the speech."
        )


@may_hang
def _stored_size(video: VideoRecord) -> tuple[int, int]:
    """CVAT turns a picture upright, but does not make its pixels square. Without the file, they are taken to be."""
    source = video.indexed.source
    try:
        with open_container(source.path) as container:
            stored = picture_stream(container, source.path).cctx.width
    except BadFileError:
        return video.width, video.height
    return (video.width, stored) if source.transpose else (stored, video.height)


def _tree(tag: str, content: object) -> Element:
    """From nested dictionaries. A list repeats its tag."""
    element = Element(tag)
    if isinstance(content, dict):
        for name, value in content.items():
            element.extend(_tree(name, item) for item in (value if isinstance(value, list) else [value]))
    else:
        element.text = str(content)
    return element


def _task(video: VideoRecord, size: tuple[int, int]) -> dict[str, object]:
    attributes = [dict(attribute) | {"values": "\n".join(attribute["values"])} for attribute in _ATTRIBUTES]
    return {
        "name": printable(video.name),
        "size": len(video.clock),
        "mode": "interpolation",
        "start_frame": 0,
        "stop_frame": len(video.clock) - 1,
        "frame_filter": "",
        "labels": {"label": _LABEL | {"attributes": {"attribute": attributes}}},
        "original_size": {"width": size[0], "height": size[1]},
    }


def _boxes(face: FaceRecord, frames: int, scale: NDArray[np.float64]) -> Iterator[str]:
    """CVAT reads only keyframes, so every frame is one. As text, since a tree of them is large and ten times slower."""
    words = {frame: s.label for s in face.segments for frame in range(s.start, s.stop)}
    speaker = escape(printable(face.speaker or ""))
    for span in face.spans:
        top_lefts, sizes = span.boxes[:, :2] * scale, span.boxes[:, 2:] * scale
        corners = np.column_stack([top_lefts, top_lefts + sizes]).tolist()
        for frame, (x, y, x2, y2) in enumerate(corners + corners[-1:] * (span.stop < frames), span.start):
            yield (
                f'    <box frame="{frame}" keyframe="1" outside="{frame == span.stop:d}" occluded="0" '
                f'xtl="{x:.2f}" ytl="{y:.2f}" xbr="{x2:.2f}" ybr="{y2:.2f}" z_order="0">'
                f'<attribute name="speech">{words.get(frame, UNLABELLED)}</attribute>'
                f'<attribute name="speaker">{speaker}</attribute></box>\n'
            )


def recognises(document: Document) -> bool:
    """Say whether the document is XML with an `annotations` element."""
    return (
        document.head.startswith("<") and re.search(r"<(!DOCTYPE )?annotations\b", document.head) is not None
    )


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read one task or job as a recording, with a tier for each track of boxes."""
    root = document.xml()
    if root.find("image") is not None:
        raise document.fault("this is “CVAT for images”; export the task as “CVAT for video”")
    tasks = root.findall("meta/project/tasks/task")
    if len(tasks) > 1:
        raise document.fault(
            "this is a whole CVAT project, whose frames run on across videos; export each task"
        )
    meta = (
        tasks[0]
        if tasks
        else next(iter(root.findall("meta/task") + root.findall("meta/job")), Element("task"))
    )
    with expecting(document.path, "CVAT XML"):
        size = [int(root.findtext(f"meta//original_size/{side}") or 0) for side in ("width", "height")]
        end = int(meta.findtext("stop_frame") or 2**31) + 1
        tiers = [_tier(track, size, end) for track in root.findall("track") if track.find("box") is not None]
    name = root.findtext("meta//source") or meta.findtext("name")
    shapes = {shape.tag for shape in root.iterfind("track/*")} - {"box", "attribute"}
    attributes = {attribute.get("name", "") for attribute in root.iterfind("track/box/attribute")}
    unread = [
        *(f"{quoted(shape)} tracks" for shape in sorted(shapes)),
        *(f"the attribute {quoted(word)}" for word in sorted(attributes) if not _SPEECH.search(word)),
    ]
    return [Recording(document.path, name, tiers, foreign=True, unread=unread)]


def _tier(track: Element, size: list[int], end: int) -> Tier:
    """Frames between two boxes are interpolated, which also covers a task with a `step`."""
    rows, values = [], defaultdict[str, str](str)
    fixed = track.attrib["label"] if known_meaning(track.attrib["label"]) else ""
    for box in sorted(track.findall("box"), key=lambda box: int(box.attrib["frame"])):
        values |= {a.attrib["name"]: (a.text or "").strip() for a in box.findall("attribute")}
        text = next(
            (said for name, said in values.items() if _SPEECH.search(name) and name != "speaker"), fixed
        )
        corners = [float(box.attrib[name]) for name in _CORNERS]
        rows.append((int(box.attrib["frame"]), corners, box.get("outside", "0") != "1", text))
    name = f"{track.attrib['label']} track {track.attrib['id']}"
    hint = Hint(speaker=values["speaker"] or None)
    return Tier(name, partial(_place, rows, size, end), hint, has_boxes=True, wording=Wording.LABELS)


def _place(
    rows: list[tuple[int, list[float], bool, str]], size: list[int], end: int, canvas: Canvas
) -> Content:
    canvas.check_frames(rows[0][0], rows[-1][0])
    across, down = (
        ours / (theirs or ours) for ours, theirs in zip((canvas.width, canvas.height), size, strict=True)
    )
    keys = [
        Keyframe(frame, frame, (x * across, y * down, (x2 - x) * across, (y2 - y) * down), inside, text)
        for frame, (x, y, x2, y2), inside, text in rows
    ]
    return interpolate(keys, end, canvas)
