"""How the science hands out work and reports progress, without knowing who does the work or who is watching."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any

Runner = Callable[[Callable[..., Any], Iterable[Sequence[Any]]], Iterable[Any]]
"""Calls a function with each list of arguments, and gives the results in order: here, or on other processes."""

Report = Callable[[float], None]
"""Takes the share of one item that is done, from 0 to 1."""


@dataclass
class Stage:
    """One step of some long work, and how far it has come."""

    title: str
    items: int = 0
    finished: int = 0
    share: float = 0.0
    _first: tuple[float, float] | None = None
    """The time and share at the first sign of progress. What came before is mostly workers starting."""

    def report(self, share: float) -> None:
        """Record the share of the stage that is done, from 0 to 1."""
        self.share = share
        self._first = self._first or (time.monotonic(), share)

    def count_one(self) -> None:
        """Record that one more of its items is done."""
        self.finished += 1
        self.report(self.finished / self.items)

    @property
    def detail(self) -> str:
        """Return the count and the time left, such as “12 of 70, about 15 s left”."""
        parts = [f"{self.finished:,} of {self.items:,}"] if self.items > 1 else []
        began, first = self._first or (time.monotonic(), 0)
        elapsed = time.monotonic() - began
        if self.share - first > 0.005 and elapsed > 2:
            left = elapsed * max(1 - self.share, 0) / (self.share - first)
            parts.append(f"about {left:.0f} s left" if left < 90 else f"about {left / 60:.0f} min left")
        return ", ".join(parts)


class Executor:
    """A runner of tasks that does each here and now. The dashboard's `Work` is one that uses worker processes."""

    def __init__(self) -> None:
        self.stage = Stage("Waiting")
        self.problems: list[str] = []
        """What went wrong with single items, if the executor carries on after that. This one raises."""

    def begin(self, title: str, items: int = 0) -> Stage:
        """Start the next stage, and return it for reporting progress."""
        self.stage = Stage(title, items)
        return self.stage

    def map[T](self, function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> Iterator[T]:
        """Call `function` with each list of arguments, and yield the results in order."""
        return starmap(function, calls)

    def run[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function` once, and return its result."""
        return next(self.map(function, [arguments]))

    def each[T, R](
        self, title: str, function: Callable[[T, Report], R], items: Sequence[tuple[T, str, float]]
    ) -> list[R | None]:
        """Call `function` on each item, which is given with its name and its weight in the progress."""
        self.begin(title, len(items))
        return [function(item, lambda share: None) for item, _, _ in items]
