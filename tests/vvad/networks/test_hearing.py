"""The sound that the networks are given, and the one that finds a voice in it."""

import av
import numpy as np
import pytest
from scipy.signal import spectrogram

from vvad.networks.spectrum import RATE, mel_filters, mel_power
from vvad.networks.voice import voice_chances

TIMES = np.arange(3 * RATE) / RATE


@pytest.fixture
def words(shared):
    """Three seconds, in which the words last from step 24 to 52. The network was not trained on GRID."""
    with av.open(shared / "data/grid/s1/bbaf2n.mpg") as video:
        resampler = av.AudioResampler("flt", "mono", RATE)
        blocks = [
            block.to_ndarray()[0] for frame in video.decode(audio=0) for block in resampler.resample(frame)
        ]
    return np.resize(np.concatenate(blocks), len(TIMES))


def test_the_power_is_scipys_spectrogram_in_mel_bands():
    sound, window = np.random.default_rng(0).normal(0, 0.1, 6400).astype(np.float32), np.hanning(512)
    *_, spectrum = spectrogram(
        np.pad(sound, 176), window=window, noverlap=352, detrend=False, scaling="spectrum", mode="magnitude"
    )
    expected = np.square(spectrum.T * window.sum()) @ mel_filters()
    assert mel_power(sound).reshape(40, -1) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("gain", [1, 0.01])
def test_words_are_a_voice_however_loud_and_a_tune_is_not(words, gain):
    notes = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 4, 2, 5, 9, 14, 9, 5]).repeat(RATE // 4) / 12)
    tune = (
        words.std()
        * sum(np.sin(2 * np.pi * n * notes * TIMES) / n for n in range(1, 8))
        * np.exp(-4 * (TIMES % 0.25))
    )
    for sound in (words, words + 0.1 * tune):  # A louder tune masks these words, which is a stated limit.
        heard = voice_chances(mel_power(np.float32(gain * sound))) > 0.5
        assert (heard[:20].any(), heard[27:50].all(), heard[60:].any()) == (False, True, False)
    assert voice_chances(mel_power(np.float32(gain * tune))).max() < 0.5


@pytest.mark.parametrize("value", [0, 0.5, np.nan, np.inf])
@pytest.mark.parametrize("steps", [1, 75])
def test_a_dead_or_broken_track_is_no_voice(value, steps):
    assert voice_chances(mel_power(np.full(640 * steps, value, np.float32))).max() < 0.5
