"""What was found of a video's sound and lips. It is light to import, for the lists that show it."""

from dataclasses import dataclass

OUT_OF_STEP_SECONDS = 0.1
"""Viewers begin to notice an offset at about this size, and real videos are often nearly that far out."""
COLUMNS = ("video", "offset", "confidence")
"""Of the table that `vvad sync` writes."""


@dataclass(frozen=True)
class Sync:
    """Whether a video's sound is in step with its lips.

    Attributes
    ----------
    offset : float or None
        The seconds by which the sound is late. It is negative if the sound is early, and None if it cannot be told.
    confidence : float
        From 0 to 1: the chance that the likeliest offset is right to within 0.04 s.
    dubbed : bool
        Whether lips talk and a voice is heard, but the two fit at no offset of up to a second.
    """

    offset: float | None
    confidence: float
    dubbed: bool

    @property
    def is_flagged(self) -> bool:
        """Say whether the sound is dubbed, or far enough out of step to matter."""
        return self.dubbed or abs(self.offset or 0) > OUT_OF_STEP_SECONDS

    def __str__(self) -> str:
        if self.offset is None:
            return "dubbed, or over 1 s out" if self.dubbed else "cannot tell"
        return (
            f"{abs(self.offset):.2f} s {'late' if self.offset > 0 else 'early'}"
            if self.is_flagged
            else "in step"
        )


UNTOLD = Sync(None, 0, dubbed=False)
