from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clips import (
    AWKWARD,
    SOUND_RATE,
    beep,
    display_size,
    number_in,
    numbered,
    steady,
    write_clip,
)
from vvad.errors import BadFileError
from vvad.faces.scanning import index_video
from vvad.video.decoding import decode_chunk
from vvad.video.pictures import Display
from vvad.video.playback import PLAYBACK_PIXELS, assemble, encode_part
from vvad.video.source import probe
from vvad.video.stamps import clock_from_stamps


def read(path, folder=None):
    """In chunks of half a second; with a folder, also make the playback copy there."""
    source = probe(path, chunk_seconds=0.5)
    chunks = range(len(source.entries))
    video = index_video(source, [np.array([f.pts for f in decode_chunk(source, c)], float) for c in chunks])
    if folder:
        for chunk in chunks:
            list(
                encode_part(
                    map(Display(source, PLAYBACK_PIXELS), decode_chunk(source, chunk)),
                    folder / f"{chunk}.mp4",
                )
            )
        assemble(video, [folder / f"{chunk}.mp4" for chunk in chunks], folder / "copy.mp4")
    return video


@pytest.mark.parametrize("name", AWKWARD)
def test_source_clock_and_playback_copy_name_the_same_frames(awkward_videos, tmp_path, name):
    video = read(awkward_videos / name, tmp_path)
    times = [float(time - AWKWARD[name]["times"][0]) for time in AWKWARD[name]["times"]]
    display = Display(video.source, PLAYBACK_PIXELS)
    assert len(video.chunk_starts) > 1
    assert (video.source.width, video.source.height) == display_size(name)
    assert video.clock.edges[:-1] == pytest.approx(times, abs=0.0011)
    assert [number_in(display(frame).gray) for _, frame in video.frames(0, 60)] == list(range(60))
    assert [(n, number_in(display(frame).gray)) for n, frame in video.frames(37, 39)] == [(37, 37), (38, 38)]
    with av.open(tmp_path / "copy.mp4") as copy:
        frames = list(copy.decode(video=0))
    assert [number_in(frame.to_ndarray(format="bgr24")) for frame in frames] == list(range(60))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=0.0011)
    assert frames[0].to_ndarray(format="bgr24")[5, 5] == pytest.approx([90] * 3, abs=5)


@pytest.mark.parametrize(
    ("name", "picture_start", "sound_start", "options"),
    [
        ("plain.mp4", 0, 0, {}),
        ("late-picture.mp4", Fraction(1, 2), 0, {}),
        ("late-sound.mkv", 0, Fraction(2, 5), {}),
        ("broadcast.ts", 10, Fraction(49, 5), {"sound_codec": "mp2"}),
        ("old.mpg", 0, 0, {"codec": "mpeg1video", "sound_codec": "mp2"}),
    ],
)
def test_a_beep_stays_with_its_flash(tmp_path, name, picture_start, sound_start, options):
    images = [np.full((64, 64, 3), 255 * (n == 50), np.uint8) for n in range(75)]
    sound = beep(4, float(picture_start + 2 - sound_start))
    read(
        write_clip(
            tmp_path / name,
            images,
            steady(75, 25, picture_start),
            sound=sound,
            sound_start=sound_start,
            **options,
        ),
        tmp_path,
    )
    with av.open(tmp_path / "copy.mp4") as copy:
        flash = next(frame.time for frame in copy.decode(video=0) if frame.to_ndarray().mean() > 150)
    with av.open(tmp_path / "copy.mp4") as copy:
        loud = ((frame, np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.3)) for frame in copy.decode(audio=0))
        heard = next(frame.time + where[0] / frame.sample_rate for frame, where in loud if len(where))
    assert flash == pytest.approx(2)
    assert heard == pytest.approx(2, abs=0.02)


def test_streams_joined_end_to_end_keep_one_rising_clock(tmp_path):
    parts = [
        write_clip(
            tmp_path / f"{first}.ts",
            [numbered(first + n) for n in range(50)],
            steady(50, 25, 5),
            sound=np.zeros(2 * SOUND_RATE),
            sound_start=5,
        )
        for first in (0, 50)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    video = read(tmp_path / "joined.ts")
    assert [number_in(frame.to_ndarray(format="bgr24")) for _, frame in video.frames(0, 100)] == list(
        range(100)
    )
    assert video.clock.edges == pytest.approx(np.arange(101) / 25)


@given(st.lists(st.one_of(st.none(), st.integers(-50, 500)), min_size=1, max_size=30))
def test_any_stamps_give_a_clock_with_one_entry_for_each_frame(awkward_videos, stamps):
    source = replace(probe(awkward_videos / "constant.mp4"), time_base=Fraction(1, 25))
    assert len(clock_from_stamps(np.array(stamps, float), source)) == len(stamps)


def test_real_files_decode_in_chunks_as_they_do_whole(shared):
    names = ["grid/s2/pwij3p.mpg", "unlabelled/talking/lrs3-cuttedTestvid.mp4", "unlabelled/signing/bird.mkv"]
    for path in [
        *(shared / "data" / name for name in names),
        *(shared / "data/unlabelled/expressive").glob("*.avi"),
    ]:
        video = read(path)
        with av.open(path) as container:
            whole = [frame.to_ndarray().sum() for frame in container.decode(video=0)]
        assert [frame.to_ndarray().sum() for _, frame in video.frames(0, len(video.clock))] == whole


@pytest.mark.parametrize("name", ["constant.mp4", "wrong-rate.mkv", "part2.avi", "vp9.webm"])
def test_half_a_file_is_refused(awkward_videos, tmp_path, name):
    whole = (awkward_videos / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(BadFileError, match="cut short"):
        probe(tmp_path / name)


def test_half_a_file_with_its_index_in_front_is_refused(awkward_videos, tmp_path):
    with (
        av.open(awkward_videos / "constant.mp4") as old,
        av.open(tmp_path / "a.mp4", "w", options={"movflags": "faststart"}) as new,
    ):
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux() if packet.size):
            packet.stream = stream
            new.mux(packet)
    whole = (tmp_path / "a.mp4").read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(BadFileError, match=r"cut short: it holds .* of its 60 frames"):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("empty.mp4", b"", "empty"),
        ("notes.mp4", b"These are notes, not a film.\n" * 50, "not a video"),
        ("notes.txt", b"These are notes, not a film.\n" * 50, "not a video"),
        ("picture.mp4", b"P5 2 2 255\n\0\0\0\0", "not a video"),
        ("list.mp4", b"ffconcat version 1.0\nfile other.mp4\n", "not a video"),
        (
            "sound.avi",
            b"RIFF\x28\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x40\x1f\0\0\1\0\x08\0data\4\0\0\0\0\0\0\0",
            "no picture",
        ),
    ],
)
def test_what_is_not_a_video_gets_a_reason(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadFileError, match=f"{name}: .*{reason}"):
        probe(tmp_path / name)


def test_the_opening_of_a_long_video_has_the_chunks_that_the_whole_begins_with(tmp_path):
    path = write_clip(
        tmp_path / "long.mp4", (numbered(n, (96, 72)) for n in range(500)), steady(500), options={"g": "5"}
    )
    opening, whole = (probe(path, chunk_seconds=1, opening=only) for only in (True, False))
    assert (opening.whole, whole.whole, whole.packets) == (False, True, 500)
    assert opening.entries == whole.entries[:3]
    shown = [
        number_in(f.to_ndarray(format="bgr24")) for chunk in (0, 1) for f in decode_chunk(opening, chunk)
    ]
    assert shown == list(range(opening.entries[2].packet))
    assert probe(path, opening=True).whole, "a short video is read at once"
