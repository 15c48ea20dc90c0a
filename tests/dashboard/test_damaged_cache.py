"""Whatever is damaged in the cache is made again."""

import numpy as np
import pytest

from dashboard.workflows.add import open_videos
from dashboard.workflows.project import Project
from dashboard.workflows.project.tracked_videos import tracked_videos
from db.models import Video
from vvad.errors import BadFileError
from vvad.faces.scanning import scan_into
from vvad.methods.registry import create
from vvad.samples import measured_samples

DAMAGE = {
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "a byte short": lambda content: content[:-1],
}
FLIPPED = {"a bit flipped": lambda content: content[:200] + bytes([content[200] ^ 1]) + content[201:]}


def first_stretch(project):
    with project.store.read() as session:
        return tracked_videos(project, session, Video.name == "s1/clip-1.mp4")[0].stretches()[0]


def test_damaged_features_are_extracted_again(demo):
    project, (kind,) = Project(demo), create("luminance").feature_sets
    stretch = first_stretch(project)
    cache = stretch.cache

    def features():
        ((sample,),) = measured_samples([stretch], [create("luminance")])
        return sample.features[kind.name]

    expected, path = features(), cache.path(stretch, kind)
    for damage in (DAMAGE | FLIPPED).values():
        path.write_bytes(damage(path.read_bytes()))
        np.testing.assert_equal(features(), expected)


def test_no_features_are_kept_from_a_file_that_has_changed(demo):
    project = Project(demo)
    stretch = first_stretch(project)
    with stretch.video.source.path.open("ab") as file:
        file.write(bytes(8))
    with pytest.raises(BadFileError, match="another file has replaced"):
        measured_samples([stretch], [create("luminance")])
    assert list(project.cache.glob("features/*/*")) == []


@pytest.mark.parametrize("suffix", [".mp4", ".peaks"])
def test_a_damaged_playback_copy_or_waveform_is_made_again(demo, work, suffix):
    project = Project(demo)
    with project.store.read() as session:
        video = session.get_one(Video, first_stretch(project).listing.id)
    path = project.playback(video).with_suffix(suffix)
    whole = path.read_bytes()
    for damage in DAMAGE.values():
        path.write_bytes(damage(whole))
        with project.store.read() as session:
            assert not project.playable(session.get_one(Video, video.id))
    open_videos(project, work, [video.id])
    assert path.read_bytes() == whole


def test_every_sound_copy_counts_as_playable(awkward_project):
    project = Project(awkward_project)
    with project.store.read() as session:
        assert {project.playable(video) for video in session.query(Video)} == {True}


@pytest.mark.parametrize("suffix", [".mp4", ".npz"])
def test_a_damaged_chunk_of_an_unfinished_video_is_scanned_again(demo, tmp_path, suffix):
    project, part = Project(demo), tmp_path / "0.mp4"
    stretch = first_stretch(project)
    arguments = (stretch.cache.file, stretch.video.source, 0, None, part)
    scan_into(*arguments)
    path = part.with_suffix(suffix)
    size = path.stat().st_size
    path.write_bytes(path.read_bytes()[: size // 2])
    assert (len(scan_into(*arguments).stamps), path.stat().st_size) == (100, size)
