"""Long lists in JSON, written an item to a line so that memory does not grow with their number."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

_to_json = TypeAdapter(Any).dump_json
"""Several times as fast as the standard library on a million boxes."""


def write_list(path: Path, items: Iterable[Any], *, before: str = "", after: str = "") -> None:
    """Write the items as a JSON list, one to a line, between the texts `before` and `after`."""
    with path.open("wb") as file:
        file.write(f"{before}[".encode())
        for index, item in enumerate(items):
            file.writelines((b",\n" if index else b"\n", _to_json(item)))
        file.write(f"\n]{after}\n".encode())
