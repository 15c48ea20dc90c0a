"""Every method by name. One line here makes it appear in each page and command."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from vvad.errors import BadArgumentError, WorkbenchError, check_choice

if TYPE_CHECKING:
    from vvad.methods.method import Method

type MethodChoice = str | Method | Iterable[str | Method] | Mapping[str, str | Method]
"""Methods as a caller may give them: one or several, each by name or as an object, or a mapping from new names."""


@dataclass(frozen=True)
class Entry:
    """What pages and commands know of a method without loading it."""

    title: str
    factory: str
    """`module:name`, imported only when used, so that listing methods is instant."""
    arguments: dict[str, Any] = field(default_factory=dict)
    space: str | None = None
    """The title of its features on the Features page; methods that see the same features share it."""
    family: str | None = None
    """Shared by methods whose features differ, but come from one source."""
    learns: bool = True
    """Whether it may need labels. A plug-in is taken to, until it is loaded."""
    first_choice: bool = False
    """Whether a first comparison, and the first plots, offer it."""
    overlay: str | None = None
    """The title under which a page draws what it sees over the video."""
    generates: bool = False
    """Whether its insight holds generated samples."""
    control: bool = False
    if_good: str | None = None
    """What it says about the data if this control does well."""
    plain: tuple[str, dict[str, Any]] | None = None
    """The title and arguments of its counterpart without the paper's idea, which is named NAME-plain."""


_DESCRIPTORS = {"stip": "STIP", "dt": "Dense trajectories", "stip+dt": "STIP and trajectories"}
_OVERLAYS = {"stip": "STIP points", "dt": "Trajectories"}
_LEARNERS = {"svm": "SVM", "elm": "ELM", "kelm": "kernel ELM"}

METHODS = {
    "lips": Entry(
        "Lips, pretrained",
        "vvad.methods.lips:Lips",
        space="Lips embedding",
        family="lips",
        learns=False,
        first_choice=True,
    ),
    "lips+sound": Entry(
        "Lips + sound, pretrained", "vvad.methods.lips_and_sound:LipsAndSound", family="lips", learns=False
    ),
    "lips-kelm": Entry(
        "Lips + kernel ELM", "vvad.methods.lips_kelm:LipsKernelELM", space="Lips embedding", family="lips"
    ),
    "luminance": Entry(
        "Mouth luminance",
        "vvad.methods.luminance:Luminance",
        space="Mouth luminance",
        learns=False,
        first_choice=True,
        overlay="Mouth luminance",
    ),
    **{
        f"{kind}-{learner}": Entry(
            f"{space} + {title}",
            "vvad.methods.action:create_recogniser",
            {"descriptors": kind, "learner": learner},
            space,
            first_choice=(kind, learner) == ("dt", "svm"),
            overlay=_OVERLAYS.get(kind) if learner == "svm" else None,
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
        generates=True,
        plain=("Trajectory encoder, unexpanded", {"generations": 0}),
    ),
    "majority": Entry("Control: commoner label", "vvad.methods.controls:Majority", control=True),
    "position": Entry(
        "Control: place in the clip",
        "vvad.methods.controls:Position",
        control=True,
        if_good="The place-in-the-clip control does well without looking: "
        "speech comes at much the same time in each clip.",
    ),
}
COUNTERPARTS = {
    f"{name}-plain": replace(entry, title=entry.plain[0], arguments=entry.plain[1], plain=None)
    for name, entry in METHODS.items()
    if entry.plain
}
METHODS |= COUNTERPARTS | {
    point.name.lower(): Entry(point.name, f"{point.module}:{point.attr}", space=point.name)
    for point in entry_points(group="vvad.methods")
    if point.name.lower() not in METHODS | COUNTERPARTS
}

DEFAULT_METHOD = "lips"
DEFAULT_CONFIDENCE = 0.85
"""Suggestions are accepted from this confidence up. It was chosen by `benchmarks.accepting`."""
WITH_SOUND = "lips+sound"
"""The labeller suggests by this method in a video that has sound."""
_SUCCESSORS = {"sound": WITH_SOUND}
"""Labels that were stored with version 0.1.0 may name these as the methods that assisted them."""
PRESETS = {"fast": "Tuned for faces, and fast", "thesis": "As published"}
DEFAULT_PRESET = "fast"
CONTROLS = [name for name, entry in METHODS.items() if entry.control]
DETECTORS = [name for name in METHODS if name not in CONTROLS]


def is_import_path(name: str) -> bool:
    """Say whether the name has the form `module:Class`."""
    return bool(re.fullmatch(r"[\w.]+:[\w.]+", name))


def create(name: str, preset: str = DEFAULT_PRESET, *, others: Sequence[str] = ()) -> Method:
    """Make a method.

    Parameters
    ----------
    name : str
        A registered name, such as "lips", or `module:Class`. The module may also lie in the working folder.
    preset : "fast" or "thesis", default "fast"
        Our parameters, or the published ones.
    others : list of str
        Further names that the caller knows, for the message about an unknown one.

    Returns
    -------
    Method
        A new method, which has not been fitted.
    """
    check_choice("preset", preset, PRESETS)
    if not is_import_path(name):
        check_choice("method", name, [*METHODS, *others])
    elif str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    entry = METHODS.get(name) or Entry(name, name.replace(".py:", ":"))
    try:
        method = resolve_name(entry.factory)(**entry.arguments)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise WorkbenchError(f"The method “{name}” cannot be loaded: {error}") from error
    return _checked(method) if preset == DEFAULT_PRESET else _checked(method).as_published()


def resolve(method: str | Method, preset: str = DEFAULT_PRESET, *, others: Sequence[str] = ()) -> Method:
    """Return the method that a caller gave, whether by its name or as an object."""
    return create(method, preset, others=others) if isinstance(method, str) else _checked(method)


def methods_by_name(methods: MethodChoice) -> dict[str, str | Method]:
    """List the methods by name. An object goes by its class, with a number if there are several of that class."""
    if isinstance(methods, Mapping):
        names = dict(methods)
    else:
        names = {}
        for method in (
            methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
        ):
            stem = method if isinstance(method, str) else type(method).__name__
            spellings = (stem if n == 1 else f"{stem} {n}" for n in count(1))
            names[next(name for name in spellings if names.get(name, method) is method or name == method)] = (
                method
            )
    if not names:
        raise BadArgumentError(f"Name at least one method. The methods are {', '.join(METHODS)}.")
    return names


def resolve_all(methods: MethodChoice, preset: str = DEFAULT_PRESET) -> dict[str, Method]:
    """Return the methods that a caller gave, by name."""
    return {name: resolve(method, preset) for name, method in methods_by_name(methods).items()}


def name_of(method: Method) -> str:
    """Return the name of the registered method of its class whose parameters are nearest, or else `module:Class`."""
    kind, parameters = type(method), vars(method).items()
    in_module = (name for name, entry in METHODS.items() if entry.factory.startswith(f"{kind.__module__}:"))
    alike = {name: vars(other) for name in in_module if type(other := create(name)) is kind}
    matches = {
        name: sum(field in other and other[field] == value for field, value in parameters)
        for name, other in alike.items()
    }
    return max(matches, key=matches.__getitem__, default=f"{kind.__module__}:{kind.__name__}")


def title_of(name: str) -> str:
    """Return the method's title, or else its name, since a stored run may name one that is no longer installed."""
    return METHODS[name].title if name in METHODS else name


def share_features(a: str, b: str) -> bool:
    """Say whether two methods see the same features.

    Labels made with one method's help also flatter another that sees just the same features.
    """
    first, second = (
        (METHODS[name].family or METHODS[name].space or name) if name in METHODS else name
        for name in (_SUCCESSORS.get(a, a), _SUCCESSORS.get(b, b))
    )
    return first == second


def _checked(method: object) -> Method:
    from vvad.methods.method import Method

    if isinstance(method, type) and issubclass(method, Method):
        raise BadArgumentError(f"Pass a method, and not its class: {method.__name__}().")
    if not isinstance(method, Method):
        raise BadArgumentError(
            f"A method is a name or a subclass of vvad.Method, and not {type(method).__name__}."
        )
    return method
