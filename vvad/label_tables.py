"""Labels that a caller holds as rows of times, as segments of frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from vvad.errors import BadArgumentError, check_choice
from vvad.timeline import FrameClock, Label, Segment

if TYPE_CHECKING:
    import pandas as pd

type LabelTable = pd.DataFrame | Iterable[Sequence[Any]]

_COLUMNS = ["start", "end", "label", "face"]


def segments_by_face(
    table: LabelTable, clock: FrameClock, faces: list[int], video: str
) -> dict[int, list[Segment]]:
    """Read rows of start and end in seconds, label, and perhaps face. A row takes the frames whose middle it holds."""
    import pandas as pd  # Slow to import, and `vvad detect` does without it.

    if isinstance(table, pd.DataFrame):
        if lacking := [title for title in _COLUMNS[:3] if title not in table]:
            raise BadArgumentError(
                f"{video}: the labels have no column “{lacking[0]}”. They need start, end and label."
            )
        table = table[[title for title in _COLUMNS if title in table]].itertuples(index=False, name=None)
    segments: dict[int, list[Segment]] = defaultdict(list)
    for row in table:
        try:
            start, end, label, *whose = row
            times = Fraction(str(start)), Fraction(str(end))
        except TypeError, ValueError:
            raise BadArgumentError(
                f"{video}: a label is (start, end, label) in seconds, and not {row!r}."
            ) from None
        check_choice("label", label, Label)
        if times[0] >= times[1] or times[0] >= clock.duration:
            raise BadArgumentError(
                f"{video}: {start} to {end} is not a time within its {clock.duration:g} seconds."
            )
        if len(named := whose[:1] or faces) != 1 or named[0] not in faces:
            listed = ", ".join(map(str, faces)) or "none"
            raise BadArgumentError(f"{video}: each label needs one of its faces, which are: {listed}.")
        first, stop = clock.frames_between(*times)
        segments[int(named[0])] += [Segment(first, stop, Label(label))] if first < stop else []
    for earlier, later in (pair for labels in segments.values() for pair in pairwise(sorted(labels))):
        if later.start < earlier.stop:
            raise BadArgumentError(
                f"{video}: two labels of one face overlap at {clock.edges[later.start]:g} s."
            )
    return {face: sorted(labels) for face, labels in segments.items()}
