"""Which files a folder gives, which labels its name gives, and what the user is told of both."""

import av
import pytest

from dashboard.workflows.add import add
from dashboard.workflows.project import Project
from dashboard.workflows.video_files import find_videos
from db.models import REFERENCE_LAYER
from db.queries.catalogue import summaries
from db.queries.search import VideoSearch
from tests.support.clips import numbered, steady, tiny_clip, write_clip
from tests.support.running import query
from vvad.video.source import probe

LABELS = "SELECT label FROM segments ORDER BY 1"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.mark.parametrize(
    ("files", "given", "labels"),
    [
        ("Speaking/a.mp4", "Speaking/a.mp4", []),
        ("Speaking/a.mp4 Listening/b.mp4", ".", []),
        ("Speaking/a.mp4 Listening/b.mp3", "Speaking", []),
        ("Speaking/a.mp4 welcome.mp4", ".", []),
        ("silent/a.mp4 notes.txt", ".", ["silent"]),
        ("silent/a.mp4", "silent", ["silent"]),
        ("speaking/a.mp4 not_speaking/b.mp4", "speaking/a.mp4", ["speaking"]),
        ("speaking/talk/a.mp4 silent/b.mp4 unsure/c.mp4", ".", ["silent", "speaking"]),
    ],
)
def test_a_folders_name_is_a_label_only_among_class_folders(project, work, tmp_path, files, given, labels):
    for name in files.split():
        tiny_clip(tmp_path / "IELTS" / name, container="mp4")
    add(project, work, [tmp_path / "IELTS" / given])
    assert [label for (label,) in query(project.root, LABELS)] == labels
    (note,) = work.notes
    assert (f"labelled {len(labels)} video" if labels else "was not taken as a label for 1 video") in note


def test_ogg_video_is_found_and_other_endings_are_not_skipped_in_silence(work, tmp_path):
    tiny_clip(tmp_path / "film.ogg", codec="libvpx")
    (tmp_path / "voice.ogg").write_bytes(b"OggS" + bytes(24) + b"\x01vorbis")
    for name in ("camera.dav", "film.align", "film.wav", "README.md"):
        (tmp_path / name).touch()
    assert [file.path.name for file in find_videos([tmp_path], work)] == ["film.ogg"]
    (note,) = work.notes
    assert "2 files skipped" in note and ".dav" in note and ".ogg" in note


def test_half_a_transport_stream_is_usable_but_marked(project, work, tmp_path):
    whole = write_clip(tmp_path / "data/whole.ts", [numbered(n, (96, 72)) for n in range(30)], steady(30))
    content = whole.read_bytes()
    (tmp_path / "data/half.ts").write_bytes(content[: len(content) // 376 * 188 + 94])
    for _ in range(2):
        assert len(add(project, work, [tmp_path / "data"])) == 2
        with project.store.read() as session:
            (troubled,) = summaries(session, VideoSearch(status="problem"), layer=REFERENCE_LAYER)
        assert (troubled.name, troubled.problem[:13]) == ("half.ts", "it breaks off")
    assert [note[:22] for note in work.notes] == ["half.ts: it breaks off"]


@pytest.mark.parametrize("name", ["open-gop.ts", "mpeg1.mpg", "raw.h264"])
def test_a_stream_that_is_cut_within_a_picture_is_noticed(awkward_videos, tmp_path, name):
    assert not probe(awkward_videos / name).cut_short
    with av.open(awkward_videos / name) as container:
        packets = [bytes(packet) for packet in container.demux(video=0) if packet.is_keyframe]
    content, picture = (awkward_videos / name).read_bytes(), packets[1]
    middle = max(content.find(picture[at : at + 24]) for at in (len(picture) // 2, len(picture) // 2 + 40))
    (tmp_path / name).write_bytes(content[: middle // 188 * 188])
    assert probe(tmp_path / name).cut_short
