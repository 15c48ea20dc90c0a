"""Numbers and names in sentences."""

REFERENCE = "reference"
"""The name of the owner's layer."""


def many(count: int, noun: str) -> str:
    """Return a count with its noun, such as “1 video” or “1,200 videos”."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def layer_title(name: str) -> str:
    """Return a layer's name as it stands in a sentence."""
    return "the reference layer" if name == REFERENCE else f"{name}'s layer"
