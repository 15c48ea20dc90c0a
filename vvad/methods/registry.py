"""Every method by name. One line here makes it appear in each page and command."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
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
    family: str | None = None
    """Shared by methods whose features differ, but come from one source."""
    control: bool = False
    plain: tuple[str, dict[str, Any]] | None = None
    """The title and arguments of its counterpart without the paper's idea, which is named NAME-plain."""


_DESCRIPTORS = {"stip": "STIP", "dt": "Dense trajectories", "stip+dt": "STIP and trajectories"}
_LEARNERS = {"svm": "SVM", "elm": "ELM", "kelm": "kernel ELM"}

METHODS = {
    "lips": Entry("Lips, pretrained", "vvad.methods.lips:Lips", space="Lips embedding", family="lips"),
    "lips-kelm": Entry(
        "Lips + kernel ELM", "vvad.methods.lips_kelm:LipsKernelELM", space="Lips embedding", family="lips"
    ),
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
    "lapco": Entry(
        "Laplacian co-training",
        "vvad.methods.lapco:LapCo",
        space="Lips, two streams",
        family="lips",
        plain=("Standard co-training", {"graph_weight": 0}),
    ),
    "segments-relm": Entry(
        "Segments + pruned ELM",
        "vvad.methods.segments_relm:SegmentsRELM",
        space="Lips, two streams",
        family="lips",
        plain=("One snippet + unpruned ELM", {"segments": 1, "segment_steps": 1, "pruned": False}),
    ),
    "multiscale-hmm": Entry(
        "Multiscale HMM",
        "vvad.methods.multiscale_hmm:MultiscaleHMM",
        space="Mouth shape",
        plain=("Single-scale HMM", {"small_scale": False}),
    ),
    "expansion": Entry(
        "Feature expansion",
        "vvad.methods.expansion:Expansion",
        space="Point trajectories",
        plain=("Trajectory encoder, unexpanded", {"generations": 0}),
    ),
    "majority": Entry("Control: commoner label", "vvad.methods.controls:Majority", control=True),
    "position": Entry("Control: place in the clip", "vvad.methods.controls:Position", control=True),
}
COUNTERPARTS = {
    f"{name}-plain": replace(entry, title=entry.plain[0], arguments=entry.plain[1], plain=None)
    for name, entry in METHODS.items()
    if entry.plain
}
METHODS |= COUNTERPARTS | {
    point.name.lower(): Entry(point.name, f"{point.module}:{point.attr}")
    for point in entry_points(group="vvad.methods")
    if point.name.lower() not in METHODS | COUNTERPARTS
}

DEFAULT_METHOD = "lips"
PRESETS = {"fast": "Tuned for faces, and fast", "thesis": "As published"}
DEFAULT_PRESET = "fast"
CONTROLS = [name for name, entry in METHODS.items() if entry.control]
DETECTORS = [name for name in METHODS if name not in CONTROLS]


def create(name: str, preset: str = DEFAULT_PRESET, *, others: Sequence[str] = ()) -> Method:
    """`others` are further names that the caller knows, for the message about an unknown one."""
    if name not in METHODS:
        raise WorkbenchError(
            f"There is no method “{name}”. The methods are {', '.join([*METHODS, *others])}."
        )
    if preset not in PRESETS:
        raise WorkbenchError(f"There is no preset “{preset}”. The presets are {', '.join(PRESETS)}.")
    try:
        factory = resolve_name(METHODS[name].factory)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise WorkbenchError(f"The method “{name}” is installed, but cannot be loaded: {error}") from error
    method: Method = factory(**METHODS[name].arguments)
    return method if preset == DEFAULT_PRESET else method.as_published()


def title_of(name: str) -> str:
    """A stored run may name a method that is no longer installed."""
    return METHODS[name].title if name in METHODS else name


def share_features(a: str, b: str) -> bool:
    """Labels made with one method's help also flatter another that sees just the same features."""
    first, second = (
        (METHODS[name].family or METHODS[name].space or name) if name in METHODS else name for name in (a, b)
    )
    return first == second
