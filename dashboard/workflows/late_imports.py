"""Importing modules late, from any of the server's threads."""

from pkgutil import resolve_name
from threading import Lock
from typing import Any

_TURN = Lock()
_loaded: dict[str, Any] = {}


def load(name: str) -> Any:
    """Import and return what `module:attribute` names.

    Threads take turns, since two that enter one large package can each find it half made.
    """
    if name not in _loaded:
        with _TURN:
            _loaded[name] = resolve_name(name)
    return _loaded[name]
