"""How a run's data was chosen and divided, in sentences for a caption or a paper."""

from typing import Any

from dashboard.workflows.project import layer_title
from vvad.evaluation.names import PROTOCOLS
from vvad.methods.registry import DEFAULT_PRESET
from vvad.wording import many


def describe_protocol(protocol: dict[str, Any]) -> str:
    tested_on = protocol["test_datasets"] or protocol["datasets"]
    people = f", {many(protocol['speakers'], 'speaker')}" if protocol["speakers"] else ""
    sentences = [
        f"{_division(protocol)}: {many(protocol['videos'], 'video')}{people}, "
        f"{many(protocol['frames'], 'frame')} from {', '.join(tested_on)}.",
        f"Labels: {layer_title(protocol['layer'])}.",
        protocol["preset"] != DEFAULT_PRESET and f"With the {protocol['preset']} preset.",
        protocol["collar"] and f"A collar of {protocol['collar']:g} s around each boundary is not scored.",
        protocol["frames_left_out"]
        and f"{many(protocol['frames_left_out'], 'labelled frame')} with no face box or no readable video: not scored.",
        protocol.get("videos_without_scores")
        and f"Left out for lack of imported scores: {many(protocol['videos_without_scores'], 'labelled video')}.",
        *(
            f"{name} found no face in {many(count, 'frame')}, which count as called silent."
            for name, count in protocol.get("frames_without_scores", {}).items()
            if count
        ),
    ]
    return " ".join(filter(None, sentences))


def _division(protocol: dict[str, Any]) -> str:
    if protocol["name"] == "untrained":
        return "Nothing is trained, so there are no folds and no controls"
    folds = many(protocol["folds"], "fold")
    trained_on = [name for name in protocol["datasets"] if name not in protocol["test_datasets"]]
    ways = {
        "folds": folds,
        "speaker-dependent": folds,
        "cross-dataset": f"trained on {', '.join(trained_on)}",
        "split": "fixed split",
    }
    how = ways.get(protocol["name"], f"{PROTOCOLS[protocol['name']].lower()}, {folds}")
    return f"{protocol['independence'].capitalize()}, {how}"
