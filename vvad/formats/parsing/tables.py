"""Tables as spreadsheets and scripts save them: any separator, any letter case, a title above, empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from unicodedata import normalize

import pandas as pd

from vvad.errors import printable
from vvad.formats.parsing.document import Document, quoted
from vvad.formats.parsing.table_cells import Table

SEPARATORS = ",;\t|"
MOST_ROWS = 10_000_000

_MOST_TITLE_LINES = 100
_LONGEST_TITLE = 100
_BLOCK = 50_000
_SPELLINGS = {
    "video": "videoid videoname videofile file filename clip recording",
    "face": "faceid facenumber track trackid entityid tier",
    "speaker": "speakerid speakername participant subject talker",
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
    """Return a title in lower case and letters alone, less a unit of seconds or pixels, and in our own spelling."""
    bare = re.sub(
        r"[\s_(\[](s|secs?|seconds|px)[)\]]?$",
        "",
        normalize("NFKC", title.strip()[:_LONGEST_TITLE]).casefold(),
    )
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
        """Return the `column_name` of each title."""
        return set(map(column_name, self.titles))


def candidate_headers(document: Document) -> Iterator[Layout]:
    """Yield each of the first lines, read with each separator."""
    if document.is_parquet:
        from pyarrow import ArrowException, parquet

        try:
            yield Layout("", 0, parquet.read_schema(document.path).names)
        except ArrowException, OSError:
            raise document.fault("a damaged Parquet file") from None
        return
    for number, line in enumerate(document.text[: 1 << 16].split("\n")[:_MOST_TITLE_LINES], 1):
        for separator in (separator for separator in SEPARATORS if separator in line):
            yield Layout(separator, number, next(_reader([line], separator)))


def header_with(document: Document, *choices: set[str]) -> Layout | None:
    """Return the first header that has all the columns of one of the choices, or None."""
    headers = candidate_headers(document)
    return next((header for header in headers if any(wanted <= header.columns for wanted in choices)), None)


def read_table(document: Document, layout: Layout | None, used: Sequence[str], needs: str) -> Table:
    """Read the `used` columns of the table. `needs` says what the header must have, for when none was found."""
    if layout is None:
        raise document.fault(f"no header with {needs} was found")
    column_indices: dict[str, int] = {}
    for name in [*used, "person"] if "speaker" in used else used:
        matching = [index for index, title in enumerate(layout.titles) if column_name(title) == name]
        exact = [index for index in matching if layout.titles[index].strip().casefold() == name]
        if len(matching := exact or matching) > 1:
            both = " and ".join(quoted(layout.titles[index]) for index in matching[:2])
            raise document.fault(f"the columns {both} could each be the {name}; rename one", layout.skipped)
        if matching:
            column_indices[name] = matching[0]
    cells = (
        _parquet(document, layout, column_indices)
        if document.is_parquet
        else _text(document, layout, column_indices)
    )
    titles = {name: printable(layout.titles[index].strip().lower()) for name, index in column_indices.items()}
    return _with_person_told_apart(
        Table(document.path, cells.apply(lambda column: column.str.strip()) if len(cells) else cells, titles)
    )


def _with_person_told_apart(table: Table) -> Table:
    """Our tables number each face's person, afresh in each video. Other programs name a speaker under that title."""
    if "person" not in table:
        return table
    if "face" in table and table.text("person").str.fullmatch(r"[0-9]{0,9}(\.0)?").all():
        return table
    if "speaker" in table:
        return replace(table, cells=table.cells.drop(columns="person"))
    cells = table.cells.rename(columns={"person": "speaker"})
    return Table(table.path, cells, {**table.titles, "speaker": table.titles["person"]})


def unquoted_rows(
    document: Document, separator: str, *, comments: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the stripped cells of each line that holds something, for tools that write raw text.

    They leave quotation marks open, so one never joins lines, and counts only where it is in its place.
    """
    for number, line in enumerate(document.text.split("\n"), 1):
        try:
            cells = next(_reader([line.rstrip(" ")], separator, strict=True), [])
        except csv.Error:
            cells = line.split(separator)
        cells = [cell.strip() for cell in cells]
        if any(cells) and (comments or not cells[0].startswith("#") or any(cells[1:])):
            yield number, cells


def _reader(
    lines: Sequence[str] | Iterator[str], separator: str, *, strict: bool = False
) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _text(document: Document, layout: Layout, column_indices: dict[str, int]) -> pd.DataFrame:
    rows, blocks = _rows(document, layout), list[pd.DataFrame]()
    while (block := list(islice(rows, _BLOCK))) or not blocks:
        columns = {name: [row[index] for _, row in block] for name, index in column_indices.items()}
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


def _parquet(document: Document, layout: Layout, column_indices: dict[str, int]) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet, string

    try:
        if parquet.read_metadata(document.path).num_rows > MOST_ROWS:
            raise document.fault(f"it has over {MOST_ROWS:,} rows, which is the limit")
        stored = parquet.read_table(
            document.path, columns=[layout.titles[index] for index in column_indices.values()]
        )
        columns = {name: stored[n].cast(string()).fill_null("") for n, name in enumerate(column_indices)}
    except ArrowException, OSError:
        raise document.fault("a damaged Parquet file") from None
    arrays = {name: pd.array(column, "string[pyarrow]") for name, column in columns.items()}
    return pd.DataFrame(arrays, pd.RangeIndex(1, len(stored) + 1))
