"""The one check that every page, route, medium and websocket passes: whose request is it, and may they make it?

Everyone needs a credential, on the loopback address too, since other accounts can reach that.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.server.credentials import Credentials
from db.models import REFERENCE_LAYER
from vvad.errors import StoreUnavailableError

LAYER_HEADER = "x-vvad-layer"
"""How the guard tells routes and pages whose request it is. Whatever a client sends under this name is dropped."""
TRYING_HEADER = "x-vvad-trying"
"""Likewise, “yes” if it is the owner who has opened an annotator's link."""
WAY_BACK = "/owner"
"""Visiting it ends such a trial."""

# Any port, so that a tunnel may use another. The name is what defeats DNS rebinding.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_JOIN = re.compile(r"/join/([\w-]{1,100})")
_FOR_ANNOTATORS = re.compile(
    r"/(label|favicon\.png|static/.*|_stcore/(health|host-config|stream))?"
    r"|/api/(edits|web/.*|videos|jobs/\d+(/cancel)?)"
    r"|/api/videos/\d+(/(neighbours|boxes|playback|waveform|clock|thumbnail|prepare|suggest|suggestions))?"
)
_PROTECTIONS = {
    "x-frame-options": "SAMEORIGIN",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
_COOKIE_SECONDS = 365 * 86_400
_LINK_NEEDED = Path(__file__).with_name("link_needed.html").read_text(encoding="utf-8")


def layer_in(headers: Mapping[str, str]) -> int:
    """Return the id of the layer of whoever made a request, from the header that the guard has set."""
    return int(headers[LAYER_HEADER])


@dataclass(frozen=True)
class _Visitor:
    layer: int
    trying: bool


class Guard:
    """Wraps the application, and lets a request through only if its sender may make it.

    Unless it is `shared`, the server answers only under the loopback address's names.
    """

    def __init__(
        self, app: ASGIApp, credentials: Credentials, *, shared: bool, public_url: str | None = None
    ) -> None:
        self._app = app
        self._credentials = credentials
        self._shared = shared
        self._public = urlsplit(public_url) if public_url else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a connection on with its visitor's layer in a header, or else answer or close it here."""
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_PROTECTIONS)
            await send(message)

        async def while_allowed() -> Message:
            """A page that is open when its credential is revoked stops at its next word."""
            message = await receive()
            if message["type"] != "websocket.receive" or await self._decide(scope) == verdict:
                return message
            await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}

        verdict = await self._decide(scope)
        if isinstance(verdict, _Visitor):
            MutableHeaders(scope=scope).update(
                {LAYER_HEADER: str(verdict.layer), TRYING_HEADER: "yes" if verdict.trying else "no"}
            )
            await self._app(scope, while_allowed, protected)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await verdict(scope, receive, protected)

    async def _decide(self, scope: Scope) -> _Visitor | Response:
        """Return whoever is let in, or else the answer that they get."""
        if not self._is_from_our_pages(scope):
            return _refusal(scope, 403, "This server answers only its own pages.")
        credentials, cookies, path = self._credentials, HTTPConnection(scope).cookies, scope["path"]
        owner = any(map(credentials.is_owners, cookies.values()))
        joining = _JOIN.fullmatch(path)
        secret = joining[1] if joining else cookies.get(credentials.cookie, "")
        try:
            layer = await self._layer_of(secret)
        except StoreUnavailableError:
            return _refusal(scope, 503, "The database cannot be reached.")
        if joining and layer is not None:
            return self._welcome(
                owner or layer == REFERENCE_LAYER, None if layer == REFERENCE_LAYER else secret
            )
        if joining or not (owner or layer):
            return _link_needed(scope)
        if owner and path == WAY_BACK:
            return self._welcome(owner, None)
        if layer is None or layer == REFERENCE_LAYER:
            return _Visitor(REFERENCE_LAYER, trying=False)
        if _FOR_ANNOTATORS.fullmatch(path) and ".." not in path:
            return _Visitor(layer, trying=owner)
        if owner and Headers(scope=scope).get("accept", "").startswith("text/html"):
            return RedirectResponse("/", 303, {"cache-control": "no-store"})  # It shows the way back.
        return _refusal(scope, 403, "Only the project's owner may do this.")

    async def _layer_of(self, secret: str) -> int | None:
        if not secret:
            return None
        return self._credentials.known_layer(secret) or await run_in_threadpool(
            self._credentials.layer_of, secret
        )

    def _welcome(self, owner: bool, annotators_secret: str | None) -> Response:
        """Leave the browser with exactly these credentials, on the first page."""
        credentials, welcome = self._credentials, RedirectResponse("/", 303, {"cache-control": "no-store"})
        secure = bool(self._public and self._public.scheme == "https")
        for name, secret in (
            (credentials.owner_cookie, credentials.owner_secret if owner else None),
            (credentials.cookie, annotators_secret),
        ):
            seconds = _COOKIE_SECONDS if secret else 0
            welcome.set_cookie(name, secret or "", seconds, secure=secure, httponly=True, samesite="lax")
        return welcome

    def _is_from_our_pages(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not (self._shared or _LOOPBACK.fullmatch(hosts[0])):
            return False
        our_origin = (
            f"{self._public.scheme}://{self._public.netloc}" if self._public else f"http://{hosts[0]}"
        )
        if any(origin.lower() != our_origin.lower() for origin in headers.getlist("origin")):
            return False
        # A foreign page's <video> or <img> sends no Origin. A link from one may still open a page.
        foreign = headers.get("sec-fetch-site", "none") not in {"none", "same-origin"}
        return not foreign or (
            headers.get("sec-fetch-dest") == "document" and not scope["path"].startswith("/api/")
        )


def _link_needed(scope: Scope) -> Response:
    if scope["path"].startswith("/api/"):
        return _refusal(
            scope,
            401,
            "This browser has no working link to the project. Reload the page to see where to get one.",
        )
    return HTMLResponse(_LINK_NEEDED, 401, {"cache-control": "no-store"})


def _refusal(scope: Scope, status: int, reason: str) -> Response:
    return (
        JSONResponse({"error": reason}, status)
        if scope["path"].startswith("/api/")
        else PlainTextResponse(reason, status)
    )
