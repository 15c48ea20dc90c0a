"""Starting the dashboard: Streamlit's pages and our own routes, behind the guard, on the loopback address."""

import asyncio
import errno
import os
import socket
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Event, Thread

import uvicorn
from filelock import FileLock, Timeout

from dashboard.guard import Guard
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.project import Project
from dashboard.workflows.safekeeping import keep_backups
from dashboard.workflows.workers import Workers
from vvad.errors import BadFileError, WorkbenchError

_HOST = "127.0.0.1"
_FIRST_PORT = 8501

# The environment outranks any config.toml that a user has for their own Streamlit apps.
_STREAMLIT = {
    "BROWSER_GATHER_USAGE_STATS": "false",
    "SERVER_ADDRESS": _HOST,
    "SERVER_BASE_URL_PATH": "",
    "SERVER_HEADLESS": "true",
    "SERVER_FILE_WATCHER_TYPE": "none",
    "SERVER_ENABLE_AGENT_API": "false",
    "SERVER_ENABLE_STATIC_SERVING": "false",
    "GLOBAL_DEVELOPMENT_MODE": "false",
    "CLIENT_TOOLBAR_MODE": "viewer",
    "CLIENT_SHOW_ERROR_LINKS": "false",
    "LOGGER_LEVEL": "error",
    "THEME_LIGHT_PRIMARY_COLOR": "#0072B2",
    "THEME_DARK_PRIMARY_COLOR": "#2B86C5",
    "THEME_PADDING_TOP": "0.5rem",
    "THEME_PADDING_BOTTOM": "0.5rem",
}


def serve(project: Project, *, folder: Path | None, demo: bool, port: int | None, browser: bool) -> None:
    try:
        lock = FileLock(project.root / ".server.lock", timeout=0).acquire()
    except Timeout:
        raise BadFileError(project.root, "a dashboard is already open on this project") from None
    with lock, _listen(port) as listener, Workers() as workers:
        port = listener.getsockname()[1]
        os.environ.update(
            {f"STREAMLIT_{name}": value for name, value in _STREAMLIT.items()},
            STREAMLIT_SERVER_PORT=str(port),
        )

        import streamlit as st

        from dashboard.labeller.routes import routes
        from dashboard.pages.shell import on_fault, show

        jobs, over = Jobs(project, workers), Event()

        @asynccontextmanager
        async def running(_app: st.App) -> AsyncIterator[None]:
            jobs.resume()
            if demo:
                jobs.submit("demo", "Making the demo dataset")
            if folder is not None:
                jobs.submit("add", f"Adding {folder}", paths=[str(folder.absolute())])
            # The first page's libraries load while the browser is still fetching Streamlit's own.
            Thread(target=import_module, args=("dashboard.pages.library",), daemon=True).start()
            keeper = Thread(target=keep_backups, args=(project, over))
            keeper.start()
            address = f"http://{_HOST}:{port}"
            print(
                f"VVAD Workbench is at {address} with the project in {project.root}. Ctrl+C stops it.",
                flush=True,
            )
            if browser:
                Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            try:
                yield
            finally:
                over.set()
                await asyncio.to_thread(jobs.close)
                await asyncio.to_thread(keeper.join)
                workers.close()

        app = st.App(
            partial(show, project, jobs),
            routes=routes(project, jobs),
            lifespan=running,
            on_script_error=on_fault,
        )
        config = uvicorn.Config(
            Guard(app), log_level="error", proxy_headers=False, timeout_graceful_shutdown=2, lifespan="on"
        )
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run(sockets=[listener])
        finally:
            over.set()
            jobs.close()


def _listen(port: int | None) -> socket.socket:
    for candidate in [port] if port else range(_FIRST_PORT, _FIRST_PORT + 100):
        try:
            listener = socket.create_server((_HOST, candidate))
        except OSError as error:
            if error.errno not in {errno.EADDRINUSE, errno.EACCES}:
                raise
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise WorkbenchError(f"Port {port or _FIRST_PORT} is in use or not allowed. Choose another with --port.")
