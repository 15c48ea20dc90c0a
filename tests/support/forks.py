"""Servers and workers that are forked from one process, in which the libraries are already loaded.

A fresh interpreter spends seconds on imports, and the tests start hundreds of processes. Only Linux forks safely
once these libraries are loaded, so elsewhere every process starts afresh, as it does for users.
"""

import multiprocessing
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

AVAILABLE = sys.platform == "linux"
REAL_CONTEXTS = multiprocessing.get_context

_ROOT = Path(__file__).resolve().parents[2]

if AVAILABLE:
    from multiprocessing import forkserver
    from multiprocessing.context import ForkServerContext, ForkServerProcess

    class _Process(ForkServerProcess):
        """It has the environment of the process that starts it, as a spawned one would."""

        def start(self):
            _start_template()
            self.environment, self.template_key = dict(os.environ), forkserver._forkserver._forkserver_authkey
            super().start()

        def run(self):
            os.environ.clear()
            os.environ.update(self.environment)
            forkserver._forkserver.ensure_running = lambda: None  # Its children come from the same template.
            forkserver._forkserver._forkserver_authkey = self.template_key
            super().run()

    class _Context(ForkServerContext):
        Process = _Process


def _start_template():
    forkserver.set_forkserver_preload(["tests.support.preloaded"])
    with patch.dict(os.environ, PYTHONPATH=str(_ROOT)):
        forkserver._forkserver.ensure_running()


@contextmanager
def forking_workers():
    """Within this, a pool that asks for fresh interpreters gets forks."""
    with patch(
        "multiprocessing.get_context", (lambda method=None: _Context()) if AVAILABLE else REAL_CONTEXTS
    ):
        yield


class ForkedCommand:
    """A `vvad` command in a process of its own, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, *, cwd, output):
        self._process = _Process(target=_run, args=(arguments, cwd, output))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()

    def wait(self, seconds):
        self._process.join(seconds)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("vvad", seconds)
        return self.poll()


def _run(arguments, cwd, output):
    from dashboard.cli import main

    os.chdir(cwd)
    with output.open("ab") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
    with forking_workers():
        sys.exit(main(arguments))
