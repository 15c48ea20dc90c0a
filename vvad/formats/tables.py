"""Tables as spreadsheets and scripts save them: any separator, any letter case, a title above, empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vvad.errors import BadFileError
from vvad.formats.digit_groups import without_groups
from vvad.formats.document import Document, fault_in, quoted
from vvad.formats.times import parse_seconds

SEPARATORS = ",;\t|"
MOST_ROWS = 10_000_000

_MOST_TITLE_LINES = 100
_LONGEST_TITLE = 100
_LEAST_MILLISECONDS = 100
"""No usual turn of speech lasts this many seconds, or fewer milliseconds."""
_BLOCK = 50_000
_SPELLINGS = {
    "video": "videoid videoname videofile file filename clip recording",
    "face": "faceid facenumber track trackid entityid tier",
    "speaker": "speakerid speakername participant subject person talker",
    "start": "begin from onset starttime begintime startseconds tmin",
    "end": "stop to offset endtime stoptime endseconds tmax",
    "startms": "beginms starttimems begintimems",
    "endms": "stopms endtimems",
    "endframe": "stopframe",
    "label": "labels class state annotation",
    "frame": "framenumber frameindex",
    "time": "timestamp frametimestamp",
    "width": "w",
    "height": "h",
    "author": "annotator",
    **{corner: f"entitybox{corner}" for corner in ("x1", "y1", "x2", "y2")},
}
_COLUMNS = {spelling: name for name, others in _SPELLINGS.items() for spelling in others.split()}


def column_name(title: str) -> str:
    """Lower case and letters alone, less a unit of seconds or pixels, and in our own spelling."""
    bare = re.sub(r"[\s_(\[](s|secs?|seconds|px)[)\]]?$", "", title.strip()[:_LONGEST_TITLE].casefold())
    word = re.sub(r"[\W_]", "", bare)
    return _COLUMNS.get(word, word)


@dataclass(frozen=True)
class Layout:
    """Where a table begins, and what its columns are."""

    separator: str
    skipped: int
    """Lines above the first row."""
    titles: list[str]

    @property
    def columns(self) -> set[str]:
        return set(map(column_name, self.titles))


def candidate_headers(document: Document) -> Iterator[Layout]:
    """Each of the first lines, read with each separator."""
    if document.is_parquet:
        from pyarrow import ArrowException, parquet

        try:
            yield Layout("", 0, parquet.read_schema(document.path).names)
        except (ArrowException, OSError):
            raise document.fault("a damaged Parquet file") from None
        return
    for number, line in enumerate(document.text[: 1 << 16].split("\n")[:_MOST_TITLE_LINES], 1):
        for separator in (separator for separator in SEPARATORS if separator in line):
            yield Layout(separator, number, next(_reader([line], separator)))


def header_with(document: Document, *choices: set[str]) -> Layout | None:
    """The first header that has all the columns of one of the choices."""
    headers = candidate_headers(document)
    return next((found for found in headers if any(wanted <= found.columns for wanted in choices)), None)


@dataclass(frozen=True)
class Table:
    """Stripped text, by `column_name`. The index holds line numbers."""

    path: Path
    cells: pd.DataFrame

    @classmethod
    def of_rows(
        cls, path: Path, rows: Mapping[int, list[str]], places: Mapping[str, int], width: int
    ) -> Self:
        """Return the table of these rows, by line, in which each named column is at its place."""
        for line, cells in rows.items():
            if any(cells[width:]):
                raise fault_in(path, f"it has {len(cells)} cells, but the table has {width} columns", line)
        columns = {name: ["".join(row[n : n + 1]) for row in rows.values()] for name, n in places.items()}
        return cls(path, pd.DataFrame(columns, pd.Index(list(rows), int), dtype="string[pyarrow]"))

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def lines(self) -> NDArray[np.int64]:
        return self.cells.index.to_numpy()

    def text(self, column: str, *, required: bool = False) -> pd.Series:
        """Without the apostrophe that keeps a spreadsheet from running a cell."""
        if column not in self:
            return pd.Series("", self.cells.index, "string[pyarrow]")
        if required:
            self.refuse(column, (self.cells[column] == "").to_numpy(bool), "")
        return self.cells[column].str.replace(r"^'([=+\-@'\t\r])", r"\1", regex=True)

    def numbers(self, column: str, *, optional: bool = False, whole: bool = False) -> NDArray[np.float64]:
        """With a decimal point or comma. An empty cell is NaN if that is `optional`."""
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
                if (time := parse_seconds(cell)) is None or (time < 0 and not negative):
                    raise self.fault(row, column, "is not a time such as 62.5 or 1:02.5")
                times[-1].append(time / 1000 if milliseconds and ":" not in cell else time)
        return times

    def times_in_unnamed_unit(self, start: str, end: str) -> list[list[Fraction]]:
        """Return two columns in seconds, from a tool that writes whole numbers for milliseconds only."""
        cells = pd.concat([self.cells[start], self.cells[end]])
        grouped = cells.str.fullmatch(r"[0-9]{1,3}|[1-9][0-9]{0,2}(\D[0-9]{3})+").all()
        if not len(cells) or not (
            cells.str.fullmatch("[0-9]+").all() or (grouped and cells.str.fullmatch("[1-9][0-9]{2}").any())
        ):
            return self.times(start, end)
        starts, ends = times = self.times(start, end, milliseconds=True)
        if median(b - a for a, b in zip(starts, ends, strict=True)) * 1000 < _LEAST_MILLISECONDS:
            raise fault_in(
                self.path,
                "its whole numbers could be seconds or milliseconds; give it a header with start_s and end_s, "
                "or with start_ms and end_ms",
            )
        return times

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
            for speaker, own in zip(people, shares, strict=True):
                name = speaker or "unnamed" * (len(people) > 1)
                yield video, f"{face} ({name})" if face else name, face, speaker, own

    def groups(self, *columns: str) -> dict[tuple[str, ...], NDArray[np.intp]]:
        """Row numbers by the text of these columns, in order of appearance."""
        keys = pd.DataFrame({column: self.text(column) for column in (*columns, "")})
        found = keys.groupby(list(keys), sort=False).indices.items()
        return {key[:-1]: np.asarray(rows) for key, rows in sorted(found, key=lambda pair: pair[1][0])}  # type: ignore[index]

    def refuse(self, column: str, bad: NDArray[np.bool_] | np.bool_, reason: str) -> None:
        """Name the first bad row, if there is one."""
        if bad.any():
            raise self.fault(int(bad.argmax()), column, reason)

    def fault(self, row: int, column: str, reason: str) -> BadFileError:
        cell = self.cells[column].iloc[row]
        what = f"the {column} {quoted(cell)} {reason}" if cell else f"the {column} is empty"
        return fault_in(self.path, what, int(self.lines[row]))


def read_table(document: Document, layout: Layout | None, used: Sequence[str], needs: str) -> Table:
    """Only the `used` columns are kept. `needs` says what the header must have, for when none was found."""
    if layout is None:
        raise document.fault(f"no header with {needs} was found")
    places: dict[str, int] = {}
    for name in used:
        found = [index for index, title in enumerate(layout.titles) if column_name(title) == name]
        exact = [index for index in found if layout.titles[index].strip().casefold() == name]
        if len(found := exact or found) > 1:
            both = " and ".join(quoted(layout.titles[index]) for index in found[:2])
            raise document.fault(f"the columns {both} could each be the {name}; rename one", layout.skipped)
        if found:
            places[name] = found[0]
    cells = _parquet(document, layout, places) if document.is_parquet else _text(document, layout, places)
    return Table(document.path, cells.apply(lambda column: column.str.strip()) if len(cells) else cells)


def unquoted_rows(
    document: Document, separator: str, *, comments: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the stripped cells of each line that holds something, for tools that write raw text.

    Between tabs they leave a quotation mark open, so there it never joins cells or lines.
    """
    for number, line in enumerate(document.text.split("\n"), 1):
        if len(line) > csv.field_size_limit():
            raise document.fault(f"it is over the limit of {csv.field_size_limit():,} characters", number)
        cells = [
            cell.strip()
            for cell in (line.split("\t") if separator == "\t" else next(_reader([line], separator), []))
        ]
        cells = [
            cell[1:-1].replace('""', '"').strip()
            if separator == "\t" and cell[:1] == cell[1:][-1:] == '"'
            else cell
            for cell in cells
        ]
        if any(cells) and (comments or not cells[0].startswith("#") or any(cells[1:])):
            yield number, cells


def _reader(
    lines: Sequence[str] | Iterator[str], separator: str, *, strict: bool = False
) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _text(document: Document, layout: Layout, places: dict[str, int]) -> pd.DataFrame:
    rows, blocks = _rows(document, layout), list[pd.DataFrame]()
    while (block := list(islice(rows, _BLOCK))) or not blocks:
        columns = {name: [row[index] for _, row in block] for name, index in places.items()}
        blocks.append(
            pd.DataFrame(columns, pd.Index([line for line, _ in block], int), dtype="string[pyarrow]")
        )
    return pd.concat(blocks)


def _rows(document: Document, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(document.text.encode()), "utf-8")
    trimmed = (line.rstrip(" \n") + "\n" for line in islice(lines, layout.skipped, None))
    reader = _reader(trimmed, layout.separator, strict=True)
    width = max(index for index, title in enumerate(layout.titles, 1) if title.strip())
    line = layout.skipped + 1
    try:
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                hint = "; quote numbers that have a decimal comma" if layout.separator == "," else ""
                raise document.fault(
                    f"it has {len(row)} cells, but the table has {width} columns{hint}", line
                )
            if line > MOST_ROWS:
                raise document.fault(f"it has over {MOST_ROWS:,} rows, which is the limit")
            # A comment, an empty row, or the header again where two files were joined.
            if "".join(row[row[0].startswith("#") :] if row else ()).strip() and row != layout.titles:
                yield line, row if len(row) >= width else row + [""] * width
            line = layout.skipped + reader.line_num + 1  # type: ignore[attr-defined]
    except csv.Error as error:
        raise document.fault(f"a quotation mark is not closed, or is out of place ({error})", line) from None


def _parquet(document: Document, layout: Layout, places: dict[str, int]) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet, string

    try:
        if parquet.read_metadata(document.path).num_rows > MOST_ROWS:
            raise document.fault(f"it has over {MOST_ROWS:,} rows, which is the limit")
        stored = parquet.read_table(
            document.path, columns=[layout.titles[index] for index in places.values()]
        )
        columns = {name: stored[n].cast(string()).fill_null("") for n, name in enumerate(places)}
    except (ArrowException, OSError):
        raise document.fault("a damaged Parquet file") from None
    arrays = {name: pd.array(column, "string[pyarrow]") for name, column in columns.items()}
    return pd.DataFrame(arrays, pd.RangeIndex(1, len(stored) + 1))
