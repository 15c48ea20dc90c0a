"""Numbers and names in sentences."""

REFERENCE = "reference"
"""The name of the owner's layer."""


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def layer_title(name: str) -> str:
    """Return a layer's name as it stands in a sentence."""
    return "the reference layer" if name == REFERENCE else f"{name}'s layer"
