"""What other tools need of an export before they open it. Each need was found by running the tool, or in its source."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import av
import numpy as np
import pandas as pd
import pytest
from lxml import etree

from tests.support.formats import clock_at, contents, face_record, video_record, write
from vvad.formats import label_studio
from vvad.formats.records import Target, WriteOptions
from vvad.formats.writing import talknet
from vvad.formats.writing.manifests import ManifestRow, write_manifests
from vvad.timeline import Label, Segment

SPEECH = [Segment(0, 10, Label.SILENT), Segment(10, 25, Label.SPEAKING)]


def video_at(path, name="talk.mp4"):
    video = video_record(clock_at(25, 30), [face_record(1, SPEECH, 30), face_record(2, [], 30)])
    indexed = replace(video.indexed, source=replace(video.indexed.source, path=Path(path)))
    return replace(video, name=name, indexed=indexed)


def test_label_studio_gets_a_bare_config_with_one_timeline_for_all_people(tmp_path):
    write("label-studio", video_at("/videos/talk.mp4"), tmp_path)
    config = (tmp_path / "config.xml").read_text(encoding="utf-8")
    (timeline,) = etree.fromstring(config).xpath("TimelineLabels")
    assert config.startswith("<View>")
    assert {"Person 1: speaking", "Person 2: speaking", "Person 2: ignore"} <= set(
        timeline.xpath("Label/@value")
    )


@pytest.mark.parametrize(
    ("files", "root", "storage"),
    [
        ({"a b/1.mp4": "data/study/a b/1.mp4"}, "data", "data/study"),
        ({"1.mp4": "data/x/1.mp4", "s/2&.mp4": "data/y/../z/s/2&.mp4"}, "", "data"),
    ],
)
def test_label_studio_links_lead_through_a_storage_below_the_root(tmp_path, files, root, storage):
    videos = [video_at(tmp_path / path, name) for name, path in files.items()]
    label_studio.write(videos, Target(tmp_path / "out"))
    tasks = json.loads((tmp_path / "out/tasks.json").read_text(encoding="utf-8"))
    links = [parse_qs(urlsplit(task["data"]["video"]).query)["d"][0] for task in tasks]
    assert [tmp_path / root / link for link in links] == [
        (tmp_path / path).resolve() for path in files.values()
    ]
    steps = (tmp_path / "out/README.md").read_text(encoding="utf-8")
    assert f"DOCUMENT_ROOT={tmp_path / root}\n" in steps
    assert f" {tmp_path / storage}\n" in steps


def test_cvat_gets_its_labels_and_boxes_in_the_stored_pixels_of_anamorphic_video(tmp_path):
    with av.open(tmp_path / "wide.mp4", "w") as file:
        stream = file.add_stream("mpeg4", 25, width=480, height=360)
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)
        file.mux([*stream.encode(av.VideoFrame(480, 360, "yuv420p")), *stream.encode()])
    video = video_at(tmp_path / "wide.mp4")
    path = write("cvat", video, tmp_path / "out")
    box = etree.parse(path).find("track/box")
    assert [float(box.get(corner)) for corner in ("xtl", "ytl", "xbr", "ybr")] == [75, 50, 135, 150]
    (span,) = contents(path, clock=video.clock)["face track 0"].spans
    assert span.boxes == pytest.approx(video.faces[0].spans[0].boxes, abs=0.02)
    (label,) = json.loads((path.parent / "cvat-labels.json").read_text())
    speech, speaker = label["attributes"]
    assert (label["name"], speech["mutable"]) == (box.getparent().get("label"), True)
    assert [speech["name"], speaker["name"]] == box.xpath("attribute/@name")
    assert set(box.xpath("//box/attribute[@name='speech']/text()")) <= set(speech["values"])


@pytest.mark.parametrize(
    "name", ["", " ", "007", "1e3", "-.5", "NA", "None", "null", "nan", "True", "#N/A", "inf"]
)
def test_each_splits_metadata_gets_the_same_types_from_pandas_as_in_videofolder(tmp_path, name):
    row = ManifestRow("train/a.mp4", "silent", "train", "a.mp4", 1, "Ann", "set", 0.5, 1.5, 1, 2, "drawn", True, 90, 0.5, 0.1, 0.1, 1, 0.0)  # fmt: skip
    odd = row._replace(
        file_name="test/a.mp4", split="test", speaker=name, dataset=name, start=0.0, overlap=0.0
    )
    write_manifests([row, odd], Target(tmp_path))
    train, test = (pd.read_csv(tmp_path / split / "metadata.csv") for split in ("train", "test"))
    assert test.dtypes.to_dict() == train.dtypes.to_dict()


@pytest.mark.parametrize(
    ("rate", "lengths"), [(25, {250}), (120, {600}), (Fraction(30000, 1001), {299, 300})]
)
def test_a_three_minute_track_becomes_equal_short_entities_for_talknet(tmp_path, monkeypatch, rate, lengths):
    monkeypatch.setattr(talknet, "write_cuts", lambda *_: None)
    frames = int(180 * rate)
    said = np.arange(frames) // 37 % 2
    segments = [
        Segment(n, min(n + 37, frames), [Label.SILENT, Label.SPEAKING][said[n]]) for n in range(0, frames, 37)
    ]
    video = video_record(clock_at(rate, frames), [face_record(1, segments, frames)])
    talknet.write_layout([video], Target(tmp_path, WriteOptions(crops=True)))
    rows = [line.split("\t") for line in (tmp_path / "csv/train_loader.csv").read_text().splitlines()]
    assert {int(row[1]) for row in rows} == lengths
    assert [label for row in rows for label in json.loads(row[3])] == said.tolist()
    assert len({row[0] for row in rows}) == len(rows)


def test_elan_links_to_where_the_video_is(tmp_path):
    path = write("eaf", video_at(tmp_path / "a b/talk.mp4"), tmp_path)
    assert etree.parse(path).xpath("//@MEDIA_URL") == [f"{tmp_path.as_uri()}/a%20b/talk.mp4"]
