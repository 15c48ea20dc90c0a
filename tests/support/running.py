"""Running the product: the command, and the server as a process of its own."""

import csv
import gc
import io
import logging
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sysconfig
import time
from contextlib import ExitStack, chdir, closing, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from random import SystemRandom
from tempfile import TemporaryDirectory
from typing import ClassVar
from unittest.mock import patch

import httpx
import psycopg

from dashboard.cli import main
from tests.support import forks

VVAD = Path(sysconfig.get_path("scripts"), "vvad")
_PORTS = SystemRandom()


def vvad(*arguments, env=None, cwd=None):
    """Runs a command in this process, and gives what `vvad_process` would. Its workers are real processes."""
    from vvad.faces.hub import fetch

    arguments, out, err = list(map(str, arguments)), io.StringIO(), io.StringIO()
    fetch.cache_clear()  # Each command looks for the model, and says once if it is missing.
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        for change in (
            patch.dict(os.environ, env or {}),
            patch.multiple(logging.getLogger("vvad"), handlers=[], propagate=True),
            patch.object(gc, "freeze"),
            chdir(cwd or "."),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            stack.enter_context(change)
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
    gc.collect()  # This closes the command's database, as its exit would.
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def vvad_process(*arguments, env=None, cwd=None, program=VVAD, timeout=300):
    """Runs a command as users do, for timings and for what is settled when Python starts."""
    return subprocess.run(
        [program, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {}),
        cwd=cwd,
        timeout=timeout,
    )


def start_command(*arguments, cwd, output):
    """Starts a command in a process of its own: a fork where that is possible."""
    if forks.AVAILABLE:
        return forks.ForkedCommand(list(map(str, arguments)), cwd=cwd, output=output)
    with output.open("ab") as file:
        return subprocess.Popen([VVAD, *map(str, arguments)], cwd=cwd, stdout=file)


def complaints(result):
    """The lines on standard error that are neither progress nor the notice about the face model."""
    assert "Traceback" not in result.stderr
    return [
        line
        for line in result.stderr.splitlines()
        if line.startswith("vvad: ") and "YuNet face model could" not in line
    ]


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def query(project, sql, *parameters):
    if (project / "database.url").exists():
        with psycopg.connect(
            (project / "database.url").read_text().strip().replace("+psycopg", "")
        ) as connection:
            return connection.execute(sql.replace("?", "%s"), parameters or None).fetchall()
    with closing(sqlite3.connect(project / "workbench.sqlite")) as connection:
        return connection.execute(sql, parameters).fetchall()


def video_id(project, name):
    return query(project, "SELECT id FROM videos WHERE name = ?", name)[0][0]


def stored_segments(project, name, face=1):
    """Straight from SQLite."""
    return query(
        project,
        "SELECT s.start, s.stop, s.label FROM segments s JOIN tracks t ON t.id = s.track_id JOIN videos v ON v.id = t.video_id "
        "WHERE v.name = ? AND t.number = ? AND NOT t.removed ORDER BY s.start",
        name,
        face,
    )


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return result


def _free_port():
    """From below the range of outgoing connections, which could take it while the server starts or is stopped.

    Browsers refuse some lower ports, such as 10080.
    """
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := _PORTS.randrange(11_000, 32_000))):
            return port


class Server:
    """`http` carries the owner's credential. A browser gets it by visiting `entrance`, or from `let_in`.

    It is a fork with its libraries loaded, unless it is given a `program` or an `env` to start with.
    """

    running: ClassVar[list] = []
    on_start: ClassVar[list] = []
    """Each is called with every server that has started."""

    def __init__(self, project, *command, program=None, env=None, opens_browser=False):
        self.port = _free_port()
        self.project, self.url = project, f"http://127.0.0.1:{self.port}"
        self.program = program or (VVAD if env else None)
        self.environment = os.environ | (env or {})
        self._options = ["--project", project, "--port", self.port, *["--no-browser"] * (not opens_browser)]
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=30)
        self._scratch = TemporaryDirectory()
        self.start(*command)
        Server.running.append(self)

    def start(self, *command):
        arguments = list(map(str, [*(command or ["serve"]), *self._options]))
        output = Path(self._scratch.name, "output")
        with output.open("wb") as file:
            self.process = (
                subprocess.Popen(
                    [self.program, *arguments], env=self.environment, cwd=self.project.parent, stdout=file
                )
                if self.program
                else start_command(*arguments, cwd=self.project.parent, output=output)
            )
        eventually(self._answers)
        self.entrance = self.url + re.search(rb"is at \w+://[^/ ]+(\S*)", output.read_bytes())[1].decode()
        self.cookies = dict(self.http.get(self.entrance).cookies)
        self.http.cookies = self.cookies
        for listener in Server.on_start:
            listener(self)

    def let_in(self, context):
        """Makes a Playwright context the owner's without loading a page."""
        context.add_cookies(
            [{"name": name, "value": value, "url": self.url} for name, value in self.cookies.items()]
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    def busy(self):
        return bool(query(self.project, "SELECT 1 FROM jobs WHERE state IN ('queued', 'running')"))

    def idle(self, seconds=180):
        eventually(lambda: not self.busy(), seconds)

    def _answers(self):
        assert self.process.poll() is None, "the server ended"
        try:
            return self.http.get("/_stcore/health").status_code in (200, 401)
        except httpx.TransportError:
            return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        Server.running.remove(self)
        self.http.close()
        if self.process.poll() is None:
            self.stop()
        self._scratch.cleanup()
