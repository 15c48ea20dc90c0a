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
    space: str | None = None
    """The title of its features on the Features page; methods that see the same features share it."""
    control: bool = False


_DESCRIPTORS = {"stip": "STIP", "dt": "Dense trajectories", "stip+dt": "STIP and trajectories"}
_LEARNERS = {"svm": "SVM", "elm": "ELM", "kelm": "kernel ELM"}

METHODS = {
    "luminance": Entry("Mouth luminance", "vvad.methods.luminance:Luminance", space="Mouth luminance"),
    **{
        f"{kind}-{learner}": Entry(
            f"{space} + {title}",
            "vvad.methods.action:named",
            {"descriptors": kind, "learner": learner},
            space,
        )
        for kind, space in _DESCRIPTORS.items()
        for learner, title in _LEARNERS.items()
    },
    "majority": Entry("Control: commoner label", "vvad.methods.controls:Majority", control=True),
    "position": Entry("Control: place in the clip", "vvad.methods.controls:Position", control=True),
}

DEFAULT_METHOD = "luminance"
PRESETS = {"fast": "Tuned for faces, and fast", "thesis": "As published"}
DEFAULT_PRESET = "fast"
CONTROLS = [name for name, entry in METHODS.items() if entry.control]
DETECTORS = [name for name in METHODS if name not in CONTROLS]


def create(name: str, preset: str = DEFAULT_PRESET) -> Method:
    if name not in METHODS:
        raise WorkbenchError(f"There is no method “{name}”. The methods are {', '.join(METHODS)}.")
    if preset not in PRESETS:
        raise WorkbenchError(f"There is no preset “{preset}”. The presets are {', '.join(PRESETS)}.")
    method: Method = resolve_name(METHODS[name].factory)(**METHODS[name].arguments)
    return method if preset == DEFAULT_PRESET else method.as_published()


def title_of(name: str) -> str:
    """A stored run may name a method that is no longer installed."""
    return METHODS[name].title if name in METHODS else name


def share_features(a: str, b: str) -> bool:
    """Labels made with one method's help also flatter another that sees just the same features."""
    return a == b or (
        a in METHODS
        and b in METHODS
        and METHODS[a].space is not None
        and METHODS[a].space == METHODS[b].space
    )
