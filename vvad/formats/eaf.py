"""ELAN's annotation format: tiers of annotations between shared time slots, in milliseconds."""

import mimetypes
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import count
from xml.etree.ElementTree import Element, SubElement

from vvad.errors import printable
from vvad.formats.naming import Hint, hint_in
from vvad.formats.parsing.document import Document, expecting
from vvad.formats.parsing.incoming import Interval, ReadOptions, Recording, timed_tier
from vvad.formats.parsing.linked_media import Medium, on_media
from vvad.formats.parsing.times import milliseconds
from vvad.formats.records import Target, VideoRecord
from vvad.formats.writing.time_zero import counted_from
from vvad.timeline import Label
from vvad.video.indexed import Zero

_ROOT = {
    "AUTHOR": "",
    "DATE": "1970-01-01T00:00:00Z",  # Required. A fixed one keeps two exports of the same labels equal.
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_MOST_NESTING = 100


def write(videos: Iterable[VideoRecord], target: Target) -> None:
    """Write an ELAN file for each video, with a tier for each person and a link to the video."""
    for video in counted_from(Zero.PLAYER, videos, target):
        target.write_xml(f"{video.stem}.eaf", _document(video, target.relative_path_to(video)))


def _document(video: VideoRecord, video_path: str) -> Element:
    root = Element("ANNOTATION_DOCUMENT", _ROOT)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=video.indexed.source.path.absolute().as_uri(),
        RELATIVE_MEDIA_URL=printable(
            video_path if video_path.startswith("../") else f"./{video_path}"
        ).replace("%", "%25"),
        MIME_TYPE=mimetypes.guess_type(video.name)[0] or "video/*",
    )
    order, ids = SubElement(root, "TIME_ORDER"), count(1)
    slots: list[tuple[int, Element, str]] = []
    for person in video.people:
        tier = SubElement(root, "TIER", TIER_ID=person.title, LINGUISTIC_TYPE_REF="speech")
        if person.speaker:
            tier.set("PARTICIPANT", printable(person.speaker))
        for start, end, s in video.timed(person):
            place = SubElement(tier, "ANNOTATION")
            annotation = SubElement(
                place, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{next(ids)}", CVE_REF=s.label
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = s.label
            slots += [
                (milliseconds(time), annotation, f"TIME_SLOT_REF{n}") for n, time in ((1, start), (2, end))
            ]
    for number, (time, annotation, side) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        annotation.set(side, f"ts{number}")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(
        root,
        "LINGUISTIC_TYPE",
        LINGUISTIC_TYPE_ID="speech",
        TIME_ALIGNABLE="true",
        CONTROLLED_VOCABULARY_REF="labels",
    )
    SubElement(root, "LANGUAGE", LANG_ID="eng")
    vocabulary = SubElement(root, "CONTROLLED_VOCABULARY", CV_ID="labels")
    for label in Label:
        SubElement(
            SubElement(vocabulary, "CV_ENTRY_ML", CVE_ID=label), "CVE_VALUE", LANG_REF="eng"
        ).text = label
    return root


def recognises(document: Document) -> bool:
    """Say whether the document is XML with ELAN's root element."""
    return document.head.startswith("<") and "ANNOTATION_DOCUMENT" in document.head


def read(document: Document, options: ReadOptions) -> list[Recording]:
    """Read the file as one recording about its linked media, with each tier that has annotations."""
    root = document.xml()
    with expecting(document.path, "ELAN"):
        if (units := root.findall("HEADER")[0].get("TIME_UNITS", "milliseconds")) != "milliseconds":
            raise document.fault(f"its times are in {printable(units)}; save it again from a current ELAN")
        media = list(map(_medium, root.findall("HEADER/MEDIA_DESCRIPTOR")))
        times, tiers = _annotation_times(root), []
        for tier in root.findall("TIER"):
            name, intervals = tier.attrib["TIER_ID"], []
            for annotation in tier.iterfind("ANNOTATION/*"):
                if text := annotation.findtext("ANNOTATION_VALUE", "").strip():
                    start, end = (time / 1000 for time in times[annotation.attrib["ANNOTATION_ID"]])
                    intervals.append(Interval(start, end, text))
            hint = hint_in(name) or Hint()
            if intervals:
                tiers.append(
                    timed_tier(
                        name, intervals, replace(hint, speaker=tier.get("PARTICIPANT") or hint.speaker)
                    )
                )
    return [on_media(Recording(document.path, None, tiers, foreign=True), media)]


def _medium(descriptor: Element) -> Medium:
    return Medium(
        descriptor.get("MEDIA_URL") or descriptor.get("RELATIVE_MEDIA_URL") or "",
        int(descriptor.get("TIME_ORIGIN", 0)),
        descriptor.get("MIME_TYPE", "").startswith("audio"),
    )


def _annotation_times(root: Element) -> dict[str, tuple[Fraction, Fraction]]:
    """By id. One that refers to another takes its times, and slots without a time divide their span evenly."""
    slots = {
        slot.attrib["TIME_SLOT_ID"]: Fraction(int(slot.attrib["TIME_VALUE"]))
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    times: dict[str, tuple[Fraction, Fraction]] = {}
    for tier in root.findall("TIER"):
        aligned = {
            a.attrib["ANNOTATION_ID"]: (a.attrib["TIME_SLOT_REF1"], a.attrib["TIME_SLOT_REF2"])
            for a in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
        }
        following = dict(aligned.values())
        for first in [slot for slot in following if slot in slots]:
            chain = [first, following[first]]
            while chain[-1] not in slots and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            step = (slots[chain[-1]] - slots[first]) / (len(chain) - 1)
            slots |= {slot: slots[first] + n * step for n, slot in enumerate(chain)}
        times |= {name: (slots[a], slots[b]) for name, (a, b) in aligned.items()}
    parents = {a.attrib["ANNOTATION_ID"]: a.attrib["ANNOTATION_REF"] for a in root.iter("REF_ANNOTATION")}
    for name, parent in parents.items():
        for _ in range(_MOST_NESTING):
            parent = parents.get(parent, parent)
        if parent in parents:
            raise ValueError(f"references run in a circle, or over {_MOST_NESTING} deep")
        times[name] = times[parent]
    return times
