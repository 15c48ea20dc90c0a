"""How a run's data was chosen and divided, in sentences for a caption or a paper."""

from vvad.evaluation.names import PROTOCOLS
from vvad.methods.frame_rates import low_rate_notice
from vvad.methods.registry import DEFAULT_PRESET
from vvad.results import ProtocolRecord
from vvad.wording import layer_title, many


def describe_protocol(protocol: ProtocolRecord, *, clips: int | None = None) -> str:
    """Describe how the data was chosen and divided. It counts frames, or `clips` if their number is given."""
    counted = many(protocol["frames"], "frame") if clips is None else many(clips, "clip")
    collar = protocol["collar"] if clips is None else 0
    people = f", {many(protocol['speakers'], 'speaker')}" if protocol["speakers"] else ""
    sources = ", ".join(filter(None, tested_on(protocol)))
    sentences = [
        f"{_division(protocol)}: {many(protocol['videos'], 'video')}{people}, "
        f"{counted}{sources and f' from {sources}'}.",
        "layer" in protocol and f"Labels: {layer_title(protocol['layer'])}.",
        protocol["preset"] != DEFAULT_PRESET and f"With the {protocol['preset']} preset.",
        collar and f"A collar of {collar:g} s around each boundary is not scored.",
        protocol["frames_left_out"]
        and f"{many(protocol['frames_left_out'], 'labelled frame')} with no face box or no readable video: not scored.",
        protocol.get("videos_without_scores")
        and f"Left out for lack of imported scores: {many(protocol['videos_without_scores'], 'labelled video')}.",
        protocol.get("videos_without_sound")
        and f"Left out for lack of sound: {many(protocol['videos_without_sound'], 'labelled video')}.",
        protocol.get("inaudible_is_silent_for")
        and f"Inaudible counts as not speaking for {' and '.join(protocol['inaudible_is_silent_for'])} only.",
        *(
            f"{name} found no face in {many(count, 'frame')}, which count as called silent."
            for name, count in protocol.get("frames_without_scores", {}).items()
            if count
        ),
        protocol.get("videos_at_low_rates")
        and low_rate_notice(many(protocol["videos_at_low_rates"], "tested video")),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def tested_on(protocol: ProtocolRecord) -> list[str]:
    """Return the datasets that gave frames to test on. Runs of version 0.1 recorded only those that were chosen."""
    return protocol.get("tested_on") or protocol["test_datasets"] or protocol["datasets"]


def _division(protocol: ProtocolRecord) -> str:
    if protocol["name"] == "untrained":
        return "Nothing is trained, so there are no folds and no controls"
    folds = many(protocol["folds"], "fold")
    trained_on = protocol.get("trained_on") or sorted({*protocol["datasets"]} - {*protocol["test_datasets"]})
    ways = {
        "folds": folds,
        "speaker-dependent": folds,
        "cross-dataset": f"trained on {', '.join(trained_on)}",
        "split": "fixed split",
    }
    how = ways.get(protocol["name"], f"{PROTOCOLS[protocol['name']].lower()}, {folds}")
    return f"{protocol['independence'].capitalize()}, {how}"
