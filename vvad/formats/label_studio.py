"""Label Studio's JSON. Its frames count from 1, include their end, and run at the configured rate, not the video's."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from vvad.errors import WorkbenchError, printable
from vvad.formats.naming import Hint, hint_in, is_numbered_voice, tier_name
from vvad.formats.parsing.cues import by_tier, spoken_line
from vvad.formats.parsing.document import Document, expecting, quoted
from vvad.formats.parsing.incoming import (
    Canvas,
    Content,
    Interval,
    Mark,
    ReadOptions,
    Recording,
    Tier,
    Wording,
    place_intervals,
    sidecar,
    voice_hint,
)
from vvad.formats.parsing.keyframes import Keyframe, interpolate
from vvad.formats.parsing.words import NO_TEXT, known_meaning
from vvad.formats.records import PersonRecord, Target, VideoRecord
from vvad.formats.writing.json_lists import write_list
from vvad.formats.writing.time_zero import counted_from
from vvad.timeline import FrameClock, Label
from vvad.tracks import Span
from vvad.video.indexed import Zero

_CONFIG = "config.xml"
_DEFAULT_RATE = 24
_STEPS = """\
# Opening these tasks in Label Studio

1. Start Label Studio with these environment variables:

       LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true
       LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT={root}

2. Create a project, and paste `config.xml` into Settings, Labeling Interface, Code.
3. Under Settings, Cloud Storage, add a source storage of the kind Local Files for each folder below.
   Save it, but do not sync it, which would add every video again without labels.

       {storages}

4. Import `tasks.json`.

On another machine, copy the folders of step 3 into one folder, and name that one in step 1.
To bring the labels back, export them as JSON and give the file to `vvad import`.
"""


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write the tasks, their labelling config, and the steps that let Label Studio play the videos."""
    if not (labelled := list(counted_from(Zero.PLAYER, videos, target))):
        return
    root, storages = _served_folders(labelled)
    write_list(target.path("tasks.json"), (_task(video, root) for video in labelled))
    lanes = {_lane(person) for video in labelled for person in video.people}
    # Label Studio refuses a config that has an XML declaration.
    target.write_xml(_CONFIG, _config(sorted(lanes, key=lambda name: (len(name), name))), declaration=False)
    with target.open("README.md") as steps:
        steps.write(_STEPS.format(root=printable(str(root)), storages="\n       ".join(storages)))


def _served_folders(videos: list[VideoRecord]) -> tuple[Path, list[str]]:
    """Label Studio's document root, and the storages that hold the videos. A storage must lie below the root."""
    added = []
    for video in videos:
        # The link ends in the video's whole name, by which an import knows it again.
        parents = _file(video).parents
        added.append(parents[min(video.name.count("/"), len(parents) - 1)])
    if len({folder.anchor for folder in added}) > 1:
        raise WorkbenchError(
            "Label Studio serves videos from one drive only. Export each drive's datasets apart."
        )
    root = Path(os.path.commonpath(added)).parent
    return root, sorted({printable(str(root / _file(video).relative_to(root).parts[0])) for video in videos})


def _file(video: VideoRecord) -> Path:
    return Path(os.path.normpath(video.indexed.source.path.absolute()))


def _lane(person: PersonRecord) -> str:
    """All the tasks share one config, so a speaker's name is in the task's data."""
    return tier_name(person.number, None)


def _config(lanes: list[str]) -> Element:
    """Only the first `TimelineLabels` of a config can be drawn with, so there is one, whose values name the person."""
    view = Element("View")
    timeline = SubElement(view, "TimelineLabels", name="speech", toName="video")
    timeline.extend(Element("Label", value=spoken_line(lane, label)) for lane in lanes for label in Label)
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps", timelineHeight="200")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    faces = SubElement(view, "Labels", name="faces", toName="video")
    faces.extend(Element("Label", value=lane) for lane in lanes)
    return view


def _rate(clock: FrameClock, lead: float) -> float:
    """The video's own if it is steady enough; otherwise one at which even its shortest frame has two."""
    rate = round(len(clock) / clock.duration, 6)
    jitter = np.abs(clock.edges * rate - np.arange(len(clock) + 1)).max()
    # A picture that starts half a frame late would leave each frame between two of Label Studio's.
    steady = jitter < 0.2 and jitter + abs(math.remainder(lead * rate, 1)) < 0.49
    return rate if steady else math.ceil(2 / np.diff(clock.edges).min())


class _TaskData(TypedDict):
    video: str
    fps: float
    speakers: dict[str, str]


class _Task(TypedDict):
    """A task as it is written. Those that are read may come from anywhere, and have no fixed keys."""

    data: _TaskData
    annotations: list[dict[str, object]]


def _task(video: VideoRecord, root: Path) -> _Task:
    rate, results = _rate(video.clock, video.lead), []
    slots = np.round((video.clock.edges + video.lead).clip(0) * rate).astype(int).tolist()
    times = (np.arange(slots[-1] + 2) / rate).round(6).tolist()
    for person in video.people:
        for s in person.segments:
            value = {
                "ranges": [{"start": slots[s.start] + 1, "end": slots[s.stop]}],
                "timelinelabels": [spoken_line(_lane(person), s.label)],
            }
            results.append({"type": "timelinelabels", "from_name": "speech", "value": value})
    for name, face in ((_lane(person), face) for person in video.people for face in person.faces):
        sequence = []
        for span in face.spans:
            shares = (
                (100 * span.boxes.astype(np.float64) / ([video.width, video.height] * 2)).round(4).tolist()
            )
            keyframes = [(slots[frame] + 1, box) for frame, box in enumerate(shares, span.start)]
            keyframes += [(slots[span.stop], shares[-1])] * (slots[span.stop] > keyframes[-1][0])
            sequence += [
                {
                    "x": x,
                    "y": y,
                    "width": width,
                    "height": height,
                    "frame": slot,
                    "time": times[slot],
                    "enabled": slot < slots[span.stop],
                    "rotation": 0,
                }
                for slot, (x, y, width, height) in keyframes
            ]
        if sequence:
            whole = {
                "framesCount": slots[-1],
                "duration": video.clock.duration + video.lead,
                "labels": [name],
            }
            results.append(
                {"type": "videorectangle", "from_name": "box", "value": whole | {"sequence": sequence}}
            )
    link = quote(os.fsencode(_file(video).relative_to(root).as_posix()))
    speakers = {_lane(person): person.speaker for person in video.people if person.speaker}
    return {
        "data": {"video": f"/data/local-files/?d={link}", "fps": rate, "speakers": speakers},
        "annotations": [
            {"result": [{"id": f"r{n}", "to_name": "video"} | r for n, r in enumerate(results, 1)]}
        ],
    }


def recognises(document: Document) -> bool:
    """Say whether the document is JSON with the keys of Label Studio's annotations."""
    return (
        re.match(r"\{|\[\s*\{", document.head) is not None
        and re.search(r'"(from_name|annotations|annotation_id)"', document.text) is not None
    )


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read a recording for each task. A labelling config beside the file tells the rate of its frames."""
    stored = document.json
    with expecting(document.path, "Label Studio JSON (the full kind, not JSON-MIN)"):
        beside = sidecar(document.path, ".xml", _CONFIG, "label_config.xml")
        config = Document(beside, 16).text if beside else None
        tasks = stored if isinstance(stored, list) else [stored]
        return [_recording(document, task, config, options) for task in tasks]


def _recording(
    document: Document, task: dict[str, Any], config: str | None, options: ReadOptions
) -> Recording:
    """`task` is from an export, from a web hook, or a bare prediction."""
    if not task.keys() & {"data", "task", "result"}:
        raise KeyError("data")
    data = task.get("data") or (task["task"]["data"] if isinstance(task.get("task"), dict) else {})
    config = task["project"].get("label_config", config) if isinstance(task.get("project"), dict) else config
    answers = task.get("annotations") or task.get("predictions") or [task.get("annotation", task)]
    answers = [answer for answer in answers if not answer.get("was_cancelled")]
    grouped: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    unread = {"drafts"} if task.get("drafts") else set()
    for number, answer in enumerate(answers, 1):
        suffix = "" if len(answers) == 1 else f", annotation {number}"
        for result in answer.get("result", []):
            regions = list(_regions(result))
            unread.update(() if regions else [f"{quoted(result['type'])} results"])
            for name, value in regions:
                grouped[name, suffix].append(value)
    counts_frames = any("start" not in value for values in grouped.values() for value in values)
    rate = options.frame_rate or next(_rates(config, data, grouped.values()), Fraction(0))
    if counts_frames and not 0 < rate <= 10_000:
        raise document.fault(
            f"it does not say at what rate its frames count; put the labelling config beside it as {_CONFIG}, "
            f"or give the rate that it was configured with in --frame-rate (if none was, {_DEFAULT_RATE})"
        )
    tiers = []
    for (name, suffix), values in grouped.items():
        hint = voice_hint(name) if hint_in(name) or is_numbered_voice(name) else Hint()
        hint = replace(hint, speaker=str(data.get("speakers", {}).get(name) or "") or hint.speaker)
        # Several answers about one face must not be laid over each other unasked.
        hint = Hint(voice=hint.name) if suffix else hint
        if hint.person:
            tiers += _tiers_of_person(name, values, rate, hint)
        else:
            place, boxed = partial(_place, values, rate), any("sequence" in value for value in values)
            tiers.append(Tier(name + suffix, place, hint, has_boxes=boxed, wording=Wording.LABELS))
    return Recording(
        document.path, _video_name(data), tiers, foreign=True, unread=sorted(unread), zero=Zero.PLAYER
    )


def _tiers_of_person(name: str, values: list[dict[str, Any]], rate: Fraction, hint: Hint) -> list[Tier]:
    """A tier for each of their rectangles, which is a track, and one for what they say out of view.

    So labels follow their boxes into a project that has grouped or numbered its people otherwise.
    """
    rectangles = [value for value in values if "sequence" in value]
    timeline = [value for value in values if "sequence" not in value]
    share = partial(_share, lru_cache(1)(partial(_shares, rectangles, timeline, rate)))
    names = [f"{name}, box {number}" for number in range(1, len(rectangles) + 1)] + [name] * bool(timeline)
    return [
        Tier(title, partial(share, index), hint, has_boxes=index < len(rectangles), wording=Wording.LABELS)
        for index, title in enumerate(names)
    ]


def _share(shares: Callable[[Canvas], list[Content]], index: int, canvas: Canvas) -> Content:
    return shares(canvas)[index]


def _shares(
    rectangles: list[dict[str, Any]], timeline: list[dict[str, Any]], rate: Fraction, canvas: Canvas
) -> list[Content]:
    """Each rectangle with the timeline's marks in its frames, and then the rest of the timeline."""
    boxed, said = [_place([value], rate, canvas) for value in rectangles], _place(timeline, rate, canvas)
    owners = np.full(len(canvas.clock), len(boxed))
    for index, content in enumerate(boxed):
        for span in content.spans:
            owners[span.start : span.stop] = index
    shares = [*boxed, replace(said, marks=[])]
    for mark in said.marks:
        changes = mark.start + 1 + np.flatnonzero(np.diff(owners[mark.start : mark.stop]))
        for start, stop in pairwise([mark.start, *changes.tolist(), mark.stop]):
            shares[owners[start]].marks.append(replace(mark, start=start, stop=stop))
    return shares


def _regions(result: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each tier that a result belongs to, with its value. A stretch of time gets the `word` that labels it."""
    kind, value = result["type"], result.get("value", {})
    if kind == "videorectangle":
        word, first = str((value.get("labels") or ["box"])[0]), value["sequence"][0]
        place = result.get("id") or "at {frame} {x:.0f}% {y:.0f}%".format(**first)
        yield word if hint_in(word) else f"{word} {place}", value
    # A region of the sound's timeline counts seconds. One of a text has the same keys, and counts characters.
    elif kind == "timelinelabels" or (kind == "labels" and "start" in value and "text" not in value):
        for whose, word in _tiers_and_words([str(label) for label in value.get(kind) or [NO_TEXT]]):
            yield whose or str(result["from_name"]), value | {"word": word}


def _tiers_and_words(labels: list[str]) -> Iterator[tuple[str, str]]:
    """Whose a region is, if its labels say, and each of its words: `Person 2: silent`, `Speaker 1`, or `silent`."""
    people = [label for label in labels if hint_in(label) or is_numbered_voice(label)]
    for label in [label for label in labels if label not in people] or [Label.SPEAKING]:
        whose, word = by_tier(label)
        yield from ((person, word) for person in ([whose] if whose else people or [""]))


def _video_name(data: dict[str, Any]) -> str | None:
    address = (
        data.get("video")
        or data.get("video_url")
        or next((v for v in data.values() if isinstance(v, str)), "")
    )
    parts = urlsplit(address)
    name = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
    return (re.sub(r"/[0-9a-f]{8}-(?=[^/]*$)", "/", name) if "/upload/" in name else name) or None


def _rates(
    config: str | None, data: dict[str, Any], tiers: Iterable[list[dict[str, Any]]]
) -> Iterator[Fraction]:
    """What tells the rate, the surest first."""
    if tag := re.search(r"<Video\s[^<>]*>", config or "", re.IGNORECASE):
        rate_attribute = re.search(r"""framerate\s*=\s*["']([^"']*)""", tag[0], re.IGNORECASE)
        word = rate_attribute[1] if rate_attribute else str(_DEFAULT_RATE)
        yield Fraction(str(float(data[word[1:]] if word.startswith("$") else word)))
    if "fps" in data:
        yield Fraction(str(float(data["fps"])))
    for value in (value for values in tiers for value in values if value.get("sequence")):
        last = value["sequence"][-1]
        count, seconds = value.get("framesCount", 0), value.get("duration", 0)
        if last.get("time") or (count and seconds):
            rate = last["frame"] / last["time"] if last.get("time") else count / seconds
            yield Fraction(rate).limit_denominator(1001)


def _place(values: list[dict[str, Any]], rate: Fraction, canvas: Canvas) -> Content:
    def frames(first: int, last: int) -> tuple[int, int]:
        return canvas.frames((int(first) - 1) / rate, int(last) / rate)

    marks, spans, regions = list[Mark](), list[Span](), list[Interval]()
    scale = np.array([canvas.width, canvas.height] * 2) / 100
    with expecting(canvas.path, "Label Studio JSON"):
        for value in values:
            for part in value.get("ranges", []):
                start, stop = frames(part["start"], part["end"])
                marks += [Mark(start, stop, value["word"])] if start < stop else []
            if "start" in value:
                begin, end = (Fraction(str(float(value[side]))) for side in ("start", "end"))
                regions.append(Interval(begin, end, value["word"]))
                continue
            word = next((word for word in value.get("labels", []) if known_meaning(word)), "")
            keys = [
                Keyframe(
                    *frames(key["frame"], key["frame"]),
                    (scale * [float(key[name]) for name in ("x", "y", "width", "height")]).tolist(),
                    key.get("enabled", True),
                    word,
                )
                for key in value.get("sequence", [])
            ]
            tracked = interpolate(keys, len(canvas.clock), canvas)
            marks += tracked.marks
            spans += tracked.spans
    timed = place_intervals(regions, canvas)
    return replace(timed, marks=marks + timed.marks, spans=sorted(spans, key=lambda span: span.start))
