"""One colour for each label and each method, everywhere. Labels are told apart without red-green vision."""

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
    "#D7263D", "#14746F", "#009E73", "#C2408C", "#A0662C", "#D55E00", "#7B5CD6", "#00A5C8", "#2F4FB0", "#B5A800",
    "#6B8E23", "#E0607E", "#8E44AD", "#5BB318", "#C98B00", "#4D7EA8", "#B5495B", "#3AAFA9", "#9C6ADE", "#7A7A1F",
)  # fmt: skip
_IMPORTED = ("#FF2FB3", "#1F6BFF", "#00B884", "#B36BFF", "#FF7A1A")


def of_method(name: str) -> str:
    if name in DETECTORS:
        return _DETECTORS[DETECTORS.index(name) % len(_DETECTORS)]
    if name in CONTROLS:
        return "#A5A5A5" if name == CONTROLS[0] else "#737373"
    return _IMPORTED[crc32(name.encode()) % len(_IMPORTED)]
