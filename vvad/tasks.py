"""How the science hands out work without knowing who does it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Runner = Callable[[Callable[..., Any], Iterable[Sequence[Any]]], Iterable[Any]]
"""Calls a function with each list of arguments, and gives the results in order: here, or on other processes."""
