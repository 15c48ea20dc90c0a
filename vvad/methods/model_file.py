"""A trained method in a file: NumPy arrays and a JSON header, so that opening one never runs code."""

import json
from dataclasses import asdict
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from pydantic import TypeAdapter

from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.methods import registry
from vvad.methods.method import Method, Sample

VERSION = 1

_FORMAT = "vvad-workbench model"
_MOST_BYTES = 2 << 30
_MOST_SIDE = 1024


def save_model(name: str, method: Method, path: Path) -> None:
    """`name` is the method's in the registry. Every parameter is written out, so later defaults do not matter."""
    header = {"format": _FORMAT, "version": VERSION, "method": name, "parameters": asdict(method)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=json.dumps(header), **method.learned())


def load_model(path: Path) -> Method:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise BadFileError(path, f"it unpacks to over the limit of {_MOST_BYTES >> 30} GB")
        with np.load(path, allow_pickle=False) as arrays:
            learned = dict(arrays)
        header = json.loads(str(learned.pop("header")))
        if header["format"] != _FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION or header["method"] not in registry.METHODS:
            raise BadFileError(path, "a newer VVAD Workbench wrote this model. Upgrade to use it")
        method: Method = TypeAdapter(type(registry.create(header["method"]))).validate_python(
            header["parameters"]
        )
        _try_out(method.restore(learned))
    except BadFileError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise BadFileError(path, f"cannot read it ({error.strerror})") from error
    except (
        Exception
    ) as error:  # Unpacking, NumPy's header parser and the method itself each fail in many ways.
        raise BadFileError(path, "not a model written by “vvad train”, or damaged") from error
    return method


def _try_out(method: Method) -> None:
    """Arrays that do not fit each other show here, and not halfway through a folder of videos."""
    if any(not 0 < side <= _MOST_SIDE for kind in method.feature_sets for side in kind.size):
        raise ValueError("crop size")
    features = {
        kind.name: kind.extract(np.zeros((2, *kind.size[::-1]), np.uint8)) for kind in method.feature_sets
    }
    if not np.isfinite(method.score(Sample(features, np.zeros(2), np.zeros(2, np.int8)))).all():
        raise ValueError("scores")
