"""Other voice detectors, each giving a value for every step. They need `onnxruntime` and `webrtcvad-wheels`."""

from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vvad.features.feature_set import SAMPLES_A_STEP
from vvad.networks.spectrum import RATE

Samples = NDArray[np.float32]

_WINDOW, _HOP, _FIRST = 10 * RATE, 270, 495
"""pyannote's model hears ten seconds, and answers every 270 samples from the middle of its first 991."""


def samples_of_file(path: Path) -> Samples:
    """Return a file's mono sound in whole steps. It is empty if the file has none."""
    with av.open(path) as container:
        resampler = av.AudioResampler("flt", "mono", RATE)
        frames = container.decode(audio=0) if container.streams.audio else ()
        blocks = [block.to_ndarray()[0] for frame in frames for block in resampler.resample(frame)]
    samples = np.concatenate([np.zeros(0, np.float32), *blocks])
    return samples[: len(samples) // SAMPLES_A_STEP * SAMPLES_A_STEP]


def pyannote(samples: Samples) -> NDArray[np.float64]:
    """Return the chance of any voice, by pyannote's segmentation model 3.0 (Plaquet and Bredin, MIT licence)."""
    places, chances = [], []
    for start in range(0, len(samples), _WINDOW):
        first = max(min(start, len(samples) - _WINDOW), 0)
        nobody = _segmentation().run(None, {"input_values": samples[None, None, first : first + _WINDOW]})[0][
            0, :, 0
        ]
        middles = first + _FIRST + _HOP * np.arange(len(nobody))
        places.append(middles[middles >= start])
        chances.append(1 - np.exp(nobody[middles >= start]))
    steps = np.arange(SAMPLES_A_STEP / 2, len(samples), SAMPLES_A_STEP)
    return np.interp(steps, np.concatenate(places), np.concatenate(chances))


def webrtc(samples: Samples) -> NDArray[np.float64]:
    """Return the share of each step that WebRTC's detector, at its strictest, takes for a voice."""
    import webrtcvad

    detector, slices = webrtcvad.Vad(3), (samples.clip(-1, 1) * 32767).astype(np.int16).reshape(-1, 160)
    return np.reshape([detector.is_speech(part.tobytes(), RATE) for part in slices], (-1, 4)).mean(axis=1)


@cache
def _segmentation() -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = hf_hub_download("onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx")
    return onnxruntime.InferenceSession(model, options)
