import av
import numpy as np
import pytest

from tests.support.clips import SOUND_RATE, beep, number_in
from tests.support.sound import Sound, clip_with, copy_from, loudness, sound_of, tone
from tests.vvad.video.test_decoding import read
from vvad.errors import BadFileError
from vvad.video.indexed import Zero
from vvad.video.sound import read_sound, sound_between
from vvad.video.source import probe


def heard(path):
    return np.concatenate(list(read_sound(read(path), SOUND_RATE)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(("default", "amplitude"), [(None, 0.1), (0, 0.1), (1, 0.4)])
def test_the_default_track_is_heard_or_else_the_first(tmp_path, suffix, default, amplitude):
    sounds = [Sound([tone(1, loud)], default=n == default) for n, loud in enumerate([0.1, 0.4])]
    path = clip_with(tmp_path / f"two{suffix}", sounds, frames=25)
    assert loudness(heard(path)) == pytest.approx(amplitude, rel=0.05)


def test_a_track_that_is_not_there_is_refused_with_those_that_are(tmp_path):
    sounds = [Sound([tone(0.2)], language="eng"), Sound([tone(0.2)] * 2, language="fra")]
    with pytest.raises(BadFileError, match=r"no sound track 3; it has 1 \(eng, mono\); 2 \(fra, stereo\)"):
        probe(clip_with(tmp_path / "two.mp4", sounds, frames=5)).with_sound_track(3)


@pytest.mark.parametrize("right", [1, -1, -0.8, 0, np.repeat([1, -1], SOUND_RATE)])
def test_opposed_channels_are_as_loud_as_those_that_agree(tmp_path, right):
    path = clip_with(tmp_path / "a.mov", [Sound([tone(2), right * tone(2)])], frames=50, codec="pcm_f32le")
    assert loudness(heard(path)) == pytest.approx(0.2 * (1 + np.mean(np.abs(right))) / 2**0.5, rel=0.01)


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_ordinary_sound_is_ffmpegs_own_mix(tmp_path, channels):
    noise = list(np.random.default_rng(0).normal(0, 0.05, (channels, SOUND_RATE)))
    path = clip_with(tmp_path / "a.mov", [Sound(noise)], frames=25, codec="pcm_f32le")
    mixer = av.AudioResampler("flt", "mono", SOUND_RATE)
    with av.open(path) as container:
        mixed = [
            mono.to_ndarray()[0] for frame in container.decode(audio=0) for mono in mixer.resample(frame)
        ]
    np.testing.assert_allclose(heard(path), np.concatenate(mixed), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "picture_start", "sound_start", "cut", "player"),
    [
        ("plain.mp4", 0, 0, None, 2),
        ("sound-first.mp4", 0.4, 0, None, 2.4),
        ("sound-late.mp4", 0, 0.6, None, 2),
        ("sound-late.mkv", 0, 0.6, None, 2),
        ("broadcast.ts", 10, 9.5, None, 2.5),
        ("broadcast-sound-late.ts", 10, 10.5, None, 2),
        ("edit-list.mp4", 0, 0, "hidden", 1.6),
        ("from-a-keyframe.mp4", 0, 0, "dropped", None),
        ("from-a-keyframe.mkv", 0, 0, "dropped", None),
    ],
)
def test_a_frame_has_its_time_from_each_zero(tmp_path, name, picture_start, sound_start, cut, player):
    """A beep sounds as picture 50 appears. Encoders put up to 1,024 samples before a sound.

    A cut that drops pictures starts with its sound, so there a player's zero is the sound's.
    """
    sound = Sound([beep(3, picture_start + 2 - sound_start)], sound_start)
    path = clip_with(tmp_path / ("whole.mp4" if cut else name), [sound], picture_start=picture_start)
    video = read(copy_from(path, tmp_path / name, 0.4, hidden=cut == "hidden") if cut else path)
    shown = [number_in(frame.to_ndarray(format="bgr24")) for _, frame in video.frames(0, len(video.clock))]
    seconds = {
        zero: video.clock.edges[shown.index(50)] + float(video.first_frame_after(zero)) for zero in Zero
    }
    samples, rate = sound_of(tmp_path / name)
    assert seconds[Zero.FIRST_FRAME] == pytest.approx({None: 2, "hidden": 1.6, "dropped": 1}[cut])
    assert seconds[Zero.PLAYER] == pytest.approx(player or seconds[Zero.SOUND], abs=0.022)
    assert seconds[Zero.SOUND] == pytest.approx(np.argmax(abs(samples) > 0.3) / rate, abs=0.003)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_piece_of_sound_has_its_beep_where_the_whole_has(tmp_path, name):
    video = read(clip_with(tmp_path / name, [Sound([beep(5.4, 4.4)])], picture_start=0.4, frames=125))
    for start, stop in [(3.7, 4.5), (-1, 4.2), (3.99, 7)]:
        piece = sound_between(video, 16_000, start, stop)
        loud = np.flatnonzero(abs(piece) > 0.3) / 16_000 + start
        assert len(piece) == round((stop - start) * 16_000)
        assert loud[[0, -1]] == pytest.approx([4, 4.1], abs=0.003)
