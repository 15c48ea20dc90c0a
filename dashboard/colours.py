"""One colour for each label and each method, everywhere. Labels are told apart without red-green vision."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

from vvad.methods.registry import CONTROLS, DETECTORS
from vvad.timeline import Label

LABELS = {
    Label.SPEAKING: "#E69F00",
    Label.SILENT: "#3B8FCB",
    Label.INAUDIBLE: "#CC79A7",
    Label.IGNORE: "#8C8C8C",
}

_DETECTORS = (
    "#D7263D", "#5C6BF2", "#14746F", "#009E73", "#C2408C", "#A0662C", "#D55E00", "#7B5CD6", "#00A5C8", "#2F4FB0",
    "#B5A800", "#6B8E23", "#E0607E", "#8E44AD", "#5BB318", "#C98B00", "#4D7EA8", "#B5495B", "#3AAFA9", "#9C6ADE",
    "#7A7A1F",
)  # fmt: skip
_OTHERS = ("#FF2FB3", "#1F6BFF", "#00B884", "#B36BFF", "#FF7A1A")
_SYMBOLS = ("diamond", "square", "triangle-up", "star")


@dataclass(frozen=True)
class Style:
    """How a method is drawn, in Plotly's terms."""

    colour: str
    dash: str
    symbol: str


_FIXED = {
    name: Style(colour, "solid", "circle") for name, colour in zip(DETECTORS, _DETECTORS, strict=False)
} | {name: Style(colour, "dot", "x") for name, colour in zip(CONTROLS, ("#A5A5A5", "#737373"), strict=True)}


def of_methods(names: Iterable[str]) -> dict[str, Style]:
    """Return by name a different style for each of the methods that are shown together.

    A built-in method has the same one everywhere. Any other is dashed, and has the colour that its name picks unless
    that is taken. Once the colours run out, they come round again with longer dashes and another marker.
    """
    styles, taken = {}, Counter[int]()
    for name in sorted(names):
        if name in _FIXED:
            styles[name] = _FIXED[name]
            continue
        first = crc32(name.encode())
        colour_index = min(((first + n) % len(_OTHERS) for n in range(len(_OTHERS))), key=taken.__getitem__)
        turn = taken[colour_index]
        styles[name] = Style(_OTHERS[colour_index], f"{8 * (turn + 1)}px,4px", _SYMBOLS[turn % len(_SYMBOLS)])
        taken[colour_index] += 1
    return styles
