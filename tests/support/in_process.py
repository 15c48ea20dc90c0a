"""Workflows without worker processes."""

from concurrent.futures import Future


class InProcess:
    """Stands in for the worker pool, so that a test can watch or patch what a task does."""

    count = 1

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future

    def prioritise(self, subject):
        """Nothing waits here, so nothing can go first."""
