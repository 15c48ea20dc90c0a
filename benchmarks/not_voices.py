"""Synthetic music, applause and laughter, which the voice network learns are not a voice."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import butter, fftconvolve, sosfilt

from vvad.networks.spectrum import RATE

Wave = NDArray[np.floating]

SECONDS = 6

_LENGTH = SECONDS * RATE
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_CYCLE = 512


def music(random: Generator) -> Wave:
    """Return a few instruments in one key and tempo, perhaps with drums."""
    beat, key, mix = random.uniform(0.11, 0.35), random.uniform(0, 12), np.zeros(_LENGTH)
    for _ in range(random.integers(1, 5)):
        mix += _instrument(beat * random.choice([1, 1, 2, 4, 8]), key, random) * np.exp(random.normal(0, 0.7))
    for _ in range(random.choice([0, 0, 1, 2, 3])):
        mix += _drum(beat, random) * np.exp(random.normal(0, 0.9))
    return _in_a_room(mix, random)


def applause(random: Generator) -> Wave:
    """Return anything from one pair of hands to a hall."""
    mix, rate = np.zeros(_LENGTH), np.exp(random.uniform(np.log(1), np.log(150)))
    for _ in range(4):
        claps = (random.random(_LENGTH) < rate / RATE) * random.lognormal(0, 0.6, _LENGTH)
        mix += fftconvolve(claps, _burst(random.uniform(0.003, 0.02), random.uniform(600, 3000), random))[
            :_LENGTH
        ]
    swell = np.interp(np.arange(_LENGTH), np.linspace(0, _LENGTH, 5), random.random(5))
    return _in_a_room(mix * swell, random)


def laughter(vowels: Sequence[Wave], random: Generator) -> Wave:
    """Return one person or a crowd. Each repeats a real vowel in quick, breathy bursts, at a falling pitch."""
    mix = np.zeros(_LENGTH)
    for _ in range(random.choice([1, 1, 1, 2, 6, 20])):
        vowel, time = vowels[random.integers(len(vowels))], random.uniform(0, 0.7)
        while time < SECONDS:
            pace, pitch, breathiness = random.uniform(0.13, 0.3), random.uniform(1, 1.9), random.random()
            fading, share = random.uniform(0.8, 1.05), random.uniform(0.35, 0.95)
            for count in range(random.integers(3, 12)):
                length = int(RATE * pace * share * random.uniform(0.8, 1.2))
                speeds = (
                    pitch * 0.98**count * np.exp(random.normal(0, 0.05) + np.linspace(0.08, -0.08, length))
                )
                places = np.abs((np.cumsum(speeds) + len(vowel)) % (2 * len(vowel)) - len(vowel))
                tone = _unit(np.interp(places, np.arange(len(vowel)), vowel))
                breath = _unit(fftconvolve(random.normal(size=length), tone[:48] * np.hanning(48), "same"))
                swell = np.hanning(length)
                _lay(mix, time, fading**count * (tone * swell + 0.7 * breathiness * breath * swell**0.4))
                time += pace * random.uniform(0.9, 1.15)
            time += random.uniform(0.1, 0.9)
    return _in_a_room(mix, random)


def _instrument(length: float, key: float, random: Generator) -> Wave:
    harmonics = np.arange(1, 31)
    timbre = harmonics ** -random.uniform(0.3, 2.5) * random.lognormal(0, 0.7, len(harmonics))
    attack, decay = 10 ** random.uniform(-2.7, -0.8), 10 ** random.uniform(-1.2, 0.7)
    vibrato, chord = random.choice([0, 0, 0.004, 0.015]), random.choice([1, 1, 2, 3])
    track, degree, time = np.zeros(_LENGTH), random.integers(0, 30), 0.0
    while time < SECONDS:
        held = length * random.choice([1, 1, 1, 2, 3])
        times = np.arange(int(min(held * random.uniform(0.7, 2), 3) * RATE)) / RATE
        swell = np.minimum(times / attack, 1) * np.exp(-times / decay) * np.minimum(times[::-1] / 0.02, 1)
        degree = np.clip(degree + random.integers(-3, 4), 0, 34)
        for note in degree + 2 * np.arange(chord * (random.random() < 0.9)):
            hertz = 45 * 2 ** (note // 7 + (key + _SCALE[note % 7]) / 12)
            audible = timbre * (harmonics * hertz < RATE / 2)
            cycle = np.fft.irfft(np.append(0, audible), _CYCLE)
            phase = hertz * (times + vibrato * np.sin(35 * times) / 35)
            _lay(track, time, swell * cycle[(phase * _CYCLE).astype(int) % _CYCLE])
        time += held
    return _unit(track)


def _drum(beat: float, random: Generator) -> Wave:
    hit = _burst(10 ** random.uniform(-2, -0.9), 10 ** random.uniform(1.9, 3.7), random)
    if random.random() < 0.4:
        times = np.arange(len(hit)) / RATE
        hit = np.sin(random.uniform(300, 1500) * times * (1 + np.exp(-30 * times))) * np.exp(
            -5 * times / times[-1]
        )
    track, pattern = np.zeros(_LENGTH), random.random(8) * (random.random(8) < random.uniform(0.3, 1))
    for count in range(int(SECONDS / beat)):
        _lay(track, count * beat, hit * pattern[count % 8])
    return _unit(track)


def _burst(decay: float, hertz: float, random: Generator) -> Wave:
    times = np.arange(int(5 * decay * RATE)) / RATE
    band = butter(1, [hertz / 1.6, min(hertz * 1.6, 7900)], "bandpass", fs=RATE, output="sos")
    return np.asarray(sosfilt(band, random.normal(size=len(times)) * np.exp(-times / decay)))


def _in_a_room(wave: Wave, random: Generator) -> Wave:
    echo = _unit(fftconvolve(wave, _burst(random.uniform(0.02, 0.25), 1000, random))[:_LENGTH])
    return 0.1 * _unit(_unit(wave) + echo * random.random() ** 2)


def _lay(track: Wave, time: float, sound: Wave) -> None:
    room = track[int(time * RATE) :][: len(sound)]
    room += sound[: len(room)]


def _unit(wave: Wave) -> Wave:
    return np.asarray(wave / max(wave.std(), 1e-9))
