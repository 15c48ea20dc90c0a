import numpy as np
import pytest

from vvad.methods.luminance import Luminance, averager_threshold, energy_threshold


def test_noise_passes_each_threshold_at_the_false_alarm_rate():
    noise = np.random.default_rng(0).normal(0, 3, (200_000, 9))
    assert np.mean(noise.mean(axis=1) > averager_threshold(3, 9, 0.05)) == pytest.approx(0.05, abs=0.002)
    assert np.mean((noise**2).sum(axis=1) > energy_threshold(3, 9, 0.05)) == pytest.approx(0.05, abs=0.002)


def signal(speech):
    random = np.random.default_rng(0)
    return 0.05 + random.normal(0, 0.004, len(speech)) + speech * random.uniform(0.02, 0.2, len(speech))


def test_a_clip_that_opens_on_speech_misleads_only_the_first_frame_start():
    speech = np.arange(100) < 40

    def accuracy(start):
        return np.mean(
            (
                Luminance(start=start, drift=0, window=9, most_sigma=1)
                .statistics(signal(speech))
                .ratios.min(axis=0)
                > 1
            )
            == speech
        )

    assert accuracy("quietest") > 0.93
    assert accuracy("first") < 0.7


def test_a_slow_shadow_is_speech_only_to_the_papers_fixed_level():
    shadow = signal(np.zeros(200)) + np.linspace(0, 0.2, 200)
    assert Luminance().statistics(shadow).ratios.min(axis=0).max() < 1
    assert Luminance(drift=0).statistics(shadow).ratios.min(axis=0).max() > 1
