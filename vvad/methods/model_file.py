"""A trained method in a file: NumPy arrays and a JSON header, so that opening one never runs code."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from pydantic import TypeAdapter

from vvad.atomic import replacing
from vvad.errors import BadArgumentError, BadFileError, printable
from vvad.methods import registry
from vvad.methods.method import Method, Sample, Scores, checked_scores, parameters_of

VERSION = 1

_FORMAT = "vvad-workbench model"
_MOST_BYTES = 2 << 30
_MOST_SIDE = 1024
_TRIAL_STEPS = 4
_OTHER_PROGRAMS_ENDINGS = {
    ".ckpt",
    ".h5",
    ".joblib",
    ".keras",
    ".onnx",
    ".pickle",
    ".pkl",
    ".pt",
    ".pth",
    ".safetensors",
    ".tflite",
}


def check_savable(name: str, method: Method, path: Path) -> None:
    """Raise an error, before any long training, if the method could not be loaded again from this file."""
    if path.suffix.lower() in _OTHER_PROGRAMS_ENDINGS:
        raise BadFileError(
            path, f"a model is not written as a {path.suffix} file. Choose another ending, such as .vvad"
        )
    if registry.is_import_path(name):
        raise BadArgumentError(
            f"“{name}” cannot be saved, since opening a model never imports code that the file names. "
            "Register the method under the entry-point group vvad.methods."
        )
    if (registered := type(registry.create(name))) is not type(method):
        raise BadArgumentError(
            f"“{name}” is the name of {registered.__name__}, and not of {type(method).__name__}."
        )
    if method.needs_labels and Method.learned is registered.learned:
        raise BadArgumentError(f"“{name}” cannot be saved, since it does not define learned() and restore().")


def save_model(name: str, method: Method, path: Path | str) -> None:
    """Write a fitted method to a file, unless it could not be loaded from there again.

    Parameters
    ----------
    name : str
        The name under which the method is registered, such as "dt-svm".
    method : Method
        The fitted method. Every parameter is written out, so later defaults do not matter.
    path : path
        The file to write.
    """
    check_savable(name, method, path := Path(path).expanduser())
    header = {"format": _FORMAT, "version": VERSION, "method": name, "parameters": parameters_of(method)}
    expected = _scores_on_noise(method)
    with replacing(path) as draft:
        with draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, header=json.dumps(header), **method.learned())
        try:
            same = np.allclose(_scores_on_noise(load_model(draft)), expected, atol=1e-4)
        except BadFileError:
            same = False
        if not same:
            raise BadArgumentError(
                f"“{name}” cannot be saved, since its restore() does not bring back what it learned."
            )


def load_model(path: Path | str) -> Method:
    """Read a method from a file that `save_model` or `vvad train` wrote.

    Parameters
    ----------
    path : path
        The model's file.

    Returns
    -------
    Method
        The fitted method, which `vvad.detect` takes.
    """
    path = Path(path).expanduser()
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise BadFileError(path, f"it unpacks to over the limit of {_MOST_BYTES >> 30} GB")
        with np.load(path, allow_pickle=False) as arrays:
            learned = dict(arrays)
        header = json.loads(str(learned.pop("header")))
        if header["format"] != _FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise BadFileError(path, "a newer VVAD Workbench wrote this model. Upgrade to use it")
        if header["method"] not in registry.METHODS:
            lacking = f"its method “{printable(header['method'][:80])}” is not installed"
            raise BadFileError(path, f"{lacking}. It is a plug-in, or comes with a newer VVAD Workbench")
        method: Method = TypeAdapter(type(registry.create(header["method"]))).validate_python(
            header["parameters"]
        )
        method.restore(learned)
        _scores_on_noise(method)
    except BadFileError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise BadFileError(path, f"cannot read it ({error.strerror})") from error
    except (
        Exception
    ) as error:  # Unpacking, NumPy's header parser and the method itself each fail in many ways.
        raise BadFileError(path, "not a model written by “vvad train”, or damaged") from error
    return method


def _scores_on_noise(method: Method) -> Scores:
    """Arrays that do not fit each other show here, and not halfway through a folder of videos."""
    if any(not 0 < side <= _MOST_SIDE for kind in method.feature_sets for side in kind.size):
        raise BadArgumentError(f"A model's crops may be at most {_MOST_SIDE} pixels wide and high.")
    features = {kind.name: kind.measure(kind.noise(_TRIAL_STEPS)) for kind in method.feature_sets}
    return checked_scores(method, Sample(features, np.zeros(_TRIAL_STEPS), np.zeros(_TRIAL_STEPS, np.int8)))
