"""One colour for each label and each method, everywhere. Labels are told apart without red-green vision."""

from vvad.methods.registry import CONTROLS, DETECTORS
from vvad.timeline import Label

LABELS = {
    Label.SPEAKING: "#E69F00",
    Label.SILENT: "#3B8FCB",
    Label.INAUDIBLE: "#CC79A7",
    Label.IGNORE: "#8C8C8C",
}

_DETECTORS = (
    "#009E73", "#C2408C", "#A0662C", "#D55E00", "#7B5CD6", "#00A5C8", "#2F4FB0", "#B5A800", "#6B8E23", "#E0607E",
)  # fmt: skip


def of_method(name: str) -> str:
    if name in DETECTORS:
        return _DETECTORS[DETECTORS.index(name) % len(_DETECTORS)]
    return "#A5A5A5" if name == CONTROLS[0] else "#737373"
