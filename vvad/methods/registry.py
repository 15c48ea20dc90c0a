"""Every method by name. One line here makes it appear in each page and command."""

from __future__ import annotations

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from vvad.errors import WorkbenchError

if TYPE_CHECKING:
    from vvad.methods.method import Method


@dataclass(frozen=True)
class Entry:
    title: str
    factory: str
    """`module:name`, imported only when used, so that listing methods is instant."""
    arguments: dict[str, Any] = field(default_factory=dict)
    control: bool = False


METHODS = {
    "luminance": Entry("Mouth luminance", "vvad.methods.luminance:Luminance"),
    "dt-svm": Entry("Dense trajectories + SVM", "vvad.methods.action:ActionRecognition"),
    "majority": Entry("Control: commoner label", "vvad.methods.controls:Majority", control=True),
    "position": Entry("Control: place in the clip", "vvad.methods.controls:Position", control=True),
}

DEFAULT_METHOD = "luminance"
CONTROLS = [name for name, entry in METHODS.items() if entry.control]
DETECTORS = [name for name in METHODS if name not in CONTROLS]


def create(name: str) -> Method:
    if name not in METHODS:
        raise WorkbenchError(f"There is no method “{name}”. The methods are {', '.join(METHODS)}.")
    return resolve_name(METHODS[name].factory)(**METHODS[name].arguments)
