"""Starting the dashboard: Streamlit's pages and our own routes, behind the guard."""

import asyncio
import errno
import gc
import os
import socket
import webbrowser
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

import uvicorn

from dashboard.server.credentials import Credentials, forwarding_page, link
from dashboard.server.guard import Guard
from dashboard.workflows import job_requests
from dashboard.workflows.jobs import Jobs
from dashboard.workflows.late_imports import load
from dashboard.workflows.project import Project
from dashboard.workflows.project.database import sole_server
from dashboard.workflows.project.upkeep import keep_backups, keep_tidy
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError, printable

_HOST = "127.0.0.1"
_FIRST_PORT = 8501
_SETTLING_SECONDS = 15

# The environment outranks any config.toml that a user has for their own Streamlit apps.
_STREAMLIT = {
    "BROWSER_GATHER_USAGE_STATS": "false",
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


def serve(
    project: Project,
    workers: Workers,
    *,
    folder: Path | None,
    demo: bool,
    port: int | None,
    browser: bool,
    host: str | None = None,
    public_url: str | None = None,
) -> None:
    """Serve the dashboard until it is stopped. Print the owner's link, and open it if `browser` is set.

    The videos in `folder`, and the demo's if asked, are added in the background. `public_url` is the address of a
    reverse proxy in front.
    """
    host = host or _HOST
    with sole_server(project.root), _listen(host, port) as listener, ExitStack() as stack:
        port = listener.getsockname()[1]
        shared = bool(public_url) or not ip_address(listener.getsockname()[0]).is_loopback
        credentials = Credentials(project)
        address = public_url or _address(host, port)
        entrance = link(address, credentials.owner_secret)
        project.set_setting("local_address", None if shared else address)
        if shared:
            project.set_setting("address", address)
        os.environ.update(
            {f"STREAMLIT_{name}": value for name, value in _STREAMLIT.items()},
            STREAMLIT_SERVER_PORT=str(port),
            STREAMLIT_SERVER_ADDRESS=host,
            STREAMLIT_BROWSER_SERVER_ADDRESS=urlsplit(address).hostname or host,
        )

        import streamlit as st

        from dashboard.pages.shell import on_fault, show
        from dashboard.server.api.routes import routes

        jobs, over = Jobs(project, workers), Event()

        @asynccontextmanager
        async def running(_app: st.App) -> AsyncIterator[None]:
            jobs.resume()
            if demo:
                jobs.submit("Making the demo dataset", job_requests.AddDemo())
            if folder is not None:
                jobs.submit(f"Adding {folder}", job_requests.Add([str(folder.absolute())]))
            if shared:  # Loading them later would hold up everybody's edits.
                _load_pages(over, 0)
            else:
                Thread(target=_load_pages, args=(over, _SETTLING_SECONDS), daemon=True).start()
            keeper = Thread(target=keep_backups, args=(project, over))
            keeper.start()
            Thread(target=keep_tidy, args=(project, over), daemon=True).start()
            print(
                f"VVAD Workbench is at {entrance} with the project in {project.root}.",
                "That link makes a browser the project's owner, so keep it to yourself. Ctrl+C stops the server.",
                sep="\n",
                flush=True,
            )
            if browser:
                page = stack.enter_context(forwarding_page(project, entrance))
                Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
            try:
                yield
            finally:
                over.set()
                await asyncio.to_thread(jobs.close)
                await asyncio.to_thread(keeper.join)

        app = st.App(
            partial(show, project, jobs),
            routes=routes(project, jobs),
            lifespan=running,
            on_script_error=on_fault,
        )
        config = uvicorn.Config(
            Guard(app, credentials, shared=shared, public_url=public_url),
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
            lifespan="on",
        )
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run(sockets=[listener])
        finally:
            over.set()
            jobs.close()


def _load_pages(over: Event, pause: float) -> None:
    """The first page's libraries load while the browser fetches Streamlit's own, and the others' once it is shown."""
    load("dashboard.pages.library:show")
    # Streamlit looks for garbage after each run of a page, and no edit is answered meanwhile. The libraries hold none.
    gc.freeze()
    if not over.wait(pause):
        for page in ("compare", "features", "export", "team"):
            load(f"dashboard.pages.{page}:show")
        gc.freeze()


def _address(host: str, port: int) -> str:
    name = socket.gethostname() if host in {"0.0.0.0", "::"} else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _listen(host: str, port: int | None) -> socket.socket:
    for candidate in [port] if port else range(_FIRST_PORT, _FIRST_PORT + 100):
        try:
            listener = socket.create_server(
                (host, candidate), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            if error.errno not in {errno.EADDRINUSE, errno.EACCES}:
                raise WorkbenchError(f"This machine cannot listen on {printable(host)}.") from error
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise WorkbenchError(f"Port {port or _FIRST_PORT} is in use or not allowed. Choose another with --port.")
