"""A table's cells as text, numbers and times. A cell that is none of these is refused by its line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from statistics import median
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vvad.errors import BadFileError
from vvad.formats.parsing.digit_groups import without_groups
from vvad.formats.parsing.document import fault_in, quoted
from vvad.formats.parsing.times import parse_seconds

_LEAST_MILLISECONDS = 100
"""No usual turn of speech lasts this many seconds, or fewer milliseconds."""


@dataclass(frozen=True)
class Table:
    """A table's cells as stripped text, with columns by `column_name` and line numbers as the index."""

    path: Path
    cells: pd.DataFrame
    titles: Mapping[str, str] = field(default_factory=dict)
    """What the file calls each column, for messages."""

    @classmethod
    def of_rows(
        cls, path: Path, rows: Mapping[int, list[str]], column_indices: Mapping[str, int], width: int
    ) -> Self:
        """Return the table of these rows, which are by line.

        `column_indices` says which cell each named column takes.
        """
        for line, cells in rows.items():
            if any(cells[width:]):
                raise fault_in(path, f"it has {len(cells)} cells, but the table has {width} columns", line)
        columns = {
            name: ["".join(row[n : n + 1]) for row in rows.values()] for name, n in column_indices.items()
        }
        return cls(path, pd.DataFrame(columns, pd.Index(list(rows), int), dtype="string[pyarrow]"))

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def lines(self) -> NDArray[np.int64]:
        """Return the line of the file on which each row stands."""
        return self.cells.index.to_numpy()

    def text(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column without the apostrophe that keeps a spreadsheet from running a cell.

        A missing column is all empty. If the text is `required`, an empty cell in a column that is there is refused.
        """
        if column not in self:
            return pd.Series("", self.cells.index, "string[pyarrow]")
        if required:
            self.refuse(column, (self.cells[column] == "").to_numpy(bool), "")
        return self.cells[column].str.replace(r"^'([=+\-@'\t\r])", r"\1", regex=True)

    def numbers(self, column: str, *, optional: bool = False, whole: bool = False) -> NDArray[np.float64]:
        """Read a column of numbers, with a decimal point or comma. An empty cell is NaN if that is `optional`.

        If they are usually `whole`, a lone mark before three digits parts thousands.
        """
        cells = self._ungrouped([column], whole=whole)[0].str.replace(",", ".", regex=False)
        good = cells.str.fullmatch(r"[-+]?([0-9]{1,15}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?").to_numpy(
            bool
        )
        blank = cells.str.lower().isin(["", "nan", "na"]).to_numpy() & optional
        self.refuse(column, ~good & ~blank, "is not a number")
        return np.array(
            cells.where(good).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan), np.float64
        )

    def whole_numbers(self, column: str) -> NDArray[np.int64]:
        """Read a column of whole numbers from 0, such as frames."""
        values = self.numbers(column, whole=True)
        self.refuse(
            column, (values % 1 != 0) | (values < 0) | (values >= 2**31), "is not a whole number from 0"
        )
        return values.astype(np.int64)

    def times(
        self, *columns: str, milliseconds: bool = False, negative: bool = False
    ) -> list[list[Fraction]]:
        """Return each of these columns in seconds. A clock time is one whatever the columns count."""
        times: list[list[Fraction]] = []
        for column, cells in zip(columns, self._ungrouped(columns, whole=milliseconds), strict=True):
            times.append([])
            for row, cell in enumerate(cells.tolist()):
                if (time := parse_seconds(cell.removesuffix("ms") if milliseconds else cell)) is None or (
                    time < 0 and not negative
                ):
                    raise self.fault(row, column, "is not a time such as 62.5 or 1:02.5")
                times[-1].append(time / 1000 if milliseconds and ":" not in cell else time)
        return times

    def times_in_unnamed_unit(self, start: str, end: str, *, padded: bool = False) -> list[list[Fraction]]:
        """Return two columns in seconds, from a tool that writes whole numbers for milliseconds only.

        If they may be `padded`, 960.0 is such a number too, wherever the rows would be too long in seconds.
        """
        cells = pd.concat([self.cells[start], self.cells[end]])
        if cells.empty or cells.str.contains(":").any():
            return self.times(start, end)
        starts, ends = times = self.times(start, end, milliseconds=True)
        whole = all((time * 1000).denominator == 1 for time in starts + ends)
        long = median(b - a for a, b in zip(starts, ends, strict=True)) * 1000 >= _LEAST_MILLISECONDS
        bare = cells.str.fullmatch("[0-9]+").all()
        grouped = cells.str.fullmatch(r"[0-9]{1,3}|[1-9][0-9]{0,2}([^0-9][0-9]{3})+").all()
        if bare and not long:
            raise fault_in(
                self.path,
                "its whole numbers could be seconds or milliseconds; give it a header with start_s and end_s, "
                "or with start_ms and end_ms",
            )
        in_groups = grouped and cells.str.fullmatch("[1-9][0-9]{2}").any()
        return times if whole and long and (bare or in_groups or padded) else self.times(start, end)

    def _ungrouped(self, columns: Sequence[str], *, whole: bool) -> list[pd.Series]:
        together = pd.concat([self.cells[column] for column in columns], ignore_index=True)
        cells, doubtful = without_groups(together, whole=whole)
        parts = [slice(n * len(self.cells), (n + 1) * len(self.cells)) for n in range(len(columns))]
        for column, part in zip(columns, parts, strict=True):
            self.refuse(
                column,
                doubtful[part],
                "could have decimals or thousands; save it without thousands separators",
            )
        return [cells.iloc[part] for part in parts]

    def people(self) -> Iterator[tuple[str, str, str, str, NDArray[np.intp]]]:
        """Yield each tier's video, name, face, speaker and row numbers. Two speakers never share a tier."""
        speakers = self.text("speaker").to_numpy(object)
        for (video, face), rows in self.groups("video", "face").items():
            codes, spellings = pd.factorize(speakers[rows])
            names = {name.casefold(): name for name in spellings[::-1]}
            if face and len(names.keys() - {""}) < 2:
                yield video, face, face, max(names.values()), rows
                continue
            firsts, people = pd.factorize(np.array([names[name.casefold()] for name in spellings], object))
            order = np.argsort(firsts[codes], kind="stable")
            shares = np.split(rows[order], np.cumsum(np.bincount(firsts[codes]))[:-1])
            for speaker, of_speaker in zip(people, shares, strict=True):
                name = speaker or "unnamed" * (len(people) > 1)
                yield video, f"{face} ({name})" if face else name, face, speaker, of_speaker

    def groups(self, *columns: str) -> dict[tuple[str, ...], NDArray[np.intp]]:
        """Return row numbers by the text of these columns, in order of appearance."""
        keys = pd.DataFrame({column: self.text(column) for column in (*columns, "")})
        grouped = keys.groupby(list(keys), sort=False).indices.items()
        return {key[:-1]: np.asarray(rows) for key, rows in sorted(grouped, key=lambda pair: pair[1][0])}  # type: ignore[index]

    def refuse(self, column: str, bad: NDArray[np.bool_] | np.bool_, reason: str) -> None:
        """Raise an error that names the first `bad` row and its cell in this column, if there is one."""
        if bad.any():
            raise self.fault(int(bad.argmax()), column, reason)

    def fault(self, row: int, column: str, reason: str) -> BadFileError:
        """Return an error to raise, which quotes this cell and gives its line. `row` counts from 0."""
        cell, title = self.cells[column].iloc[row], self.titles.get(column, column)
        what = f"the {title} {quoted(cell)} {reason}" if cell else f"the {title} is empty"
        return fault_in(self.path, what, int(self.lines[row]))
