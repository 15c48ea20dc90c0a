"""Numbers as spreadsheets show them, with their thousands set apart: 1,000 and 1.000,5 and 1 000."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SPACES = "[ '’\xa0\u202f]"


def without_groups(cells: pd.Series, *, whole: bool) -> tuple[pd.Series, NDArray[np.bool_]]:
    """Return the cells without their thousands separators, and which of them could be read in two ways.

    A lone mark before three digits parts thousands if the numbers are usually `whole`, as frames and
    milliseconds are. Otherwise it is a decimal mark. Either way, the other cells may speak against that.
    """
    doubtful = np.zeros(len(cells), bool)
    if not cells.str.contains("[^0-9]" if whole else "[^0-9.:]").any():
        return cells, doubtful

    def like(pattern: str) -> NDArray[np.bool_]:
        return cells.str.fullmatch(f"[-+]?{pattern}").to_numpy(bool)

    head = "[1-9][0-9]{0,2}"
    spaced = like(f"{head}({_SPACES}[0-9]{{3}})+([.,][0-9]+)?")
    bare = cells.mask(spaced, cells.str.replace(_SPACES, "", regex=True))
    lone = {mark: like(f"{head}[{mark}][0-9]{{3}}") for mark in ",."}
    several = {mark: like(f"{head}([{mark}][0-9]{{3}}){{2,}}") for mark in ",."}
    decimal = {m: (like(f".*[{m}][0-9]+") & ~lone[m] & ~several[m]).any() for m in ",."}
    for mark, other in (",.", ".,"):
        grouped = several[mark] | like(f"{head}([{mark}][0-9]{{3}})+[{other}][0-9]+")
        if not decimal[mark]:
            if whole or grouped.any():
                grouped |= lone[mark]
            elif decimal[other] or (mark == "," and like("[1-9][0-9]{2}").any()):
                doubtful |= lone[mark]
        bare = bare.mask(grouped, cells.str.replace(mark, "", regex=False))
    return bare, doubtful
