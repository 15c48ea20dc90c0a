"""Keeping a loaded network for each thread, since OpenCV's hold state and crash when two threads share one."""

from collections.abc import Callable
from functools import wraps
from threading import local


def cache_per_thread[*Arguments, Value](load: Callable[[*Arguments], Value]) -> Callable[[*Arguments], Value]:
    """Do what `functools.cache` does, with a separate cache for each thread."""
    this_thread = local()

    @wraps(load)
    def cached(*arguments: *Arguments) -> Value:
        loaded: dict[tuple[*Arguments], Value] = vars(this_thread).setdefault("loaded", {})
        if arguments not in loaded:
            loaded[arguments] = load(*arguments)
        return loaded[arguments]

    return cached
