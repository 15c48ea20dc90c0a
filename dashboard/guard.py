"""The one check that every page, route, medium and websocket passes: whose request is it, and may they make it?

Alone on the loopback address, this machine's own pages are the owner's. With a team, everyone needs a credential.
"""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.workflows.credentials import Credentials
from db.models import REFERENCE_LAYER
from vvad.errors import StoreUnavailableError

LAYER_HEADER = "x-vvad-layer"
"""How the guard tells routes and pages whose request it is. Whatever a client sends under this name is dropped."""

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


def layer_in(headers: Mapping[str, str]) -> int:
    return int(headers[LAYER_HEADER])


class Guard:
    def __init__(
        self, app: ASGIApp, credentials: Credentials | None = None, public_url: str | None = None
    ) -> None:
        self._app = app
        self._credentials = credentials
        self._public = urlsplit(public_url) if public_url else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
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
        if isinstance(verdict, int):
            MutableHeaders(scope=scope)[LAYER_HEADER] = str(verdict)
            await self._app(scope, while_allowed, protected)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await verdict(scope, receive, protected)

    async def _decide(self, scope: Scope) -> int | Response:
        """The layer of whoever is let in, or else the answer that they get."""
        if not self._from_own_pages(scope):
            return _refusal(scope, 403, "This server answers only its own pages.")
        if self._credentials is None:
            return REFERENCE_LAYER
        joining, name = _JOIN.fullmatch(scope["path"]), self._credentials.cookie
        secret = joining[1] if joining else HTTPConnection(scope).cookies.get(name, "")
        try:
            layer = self._credentials.just_checked(secret) or await run_in_threadpool(
                self._credentials.layer_of, secret
            )
        except StoreUnavailableError:
            return _refusal(scope, 503, "The database cannot be reached.")
        if layer is None:
            return _refusal(
                scope, 401, "Open your invitation link. If it was revoked, ask the owner for a new one."
            )
        if joining:
            welcome = RedirectResponse("/", 303, {"cache-control": "no-store"})
            secure = bool(self._public and self._public.scheme == "https")
            welcome.set_cookie(name, secret, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
            return welcome
        if layer != REFERENCE_LAYER and (
            not _FOR_ANNOTATORS.fullmatch(scope["path"]) or ".." in scope["path"]
        ):
            return _refusal(scope, 403, "Only the project's owner may do this.")
        return layer

    def _from_own_pages(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not (self._credentials or _LOOPBACK.fullmatch(hosts[0])):
            return False
        own = f"{self._public.scheme}://{self._public.netloc}" if self._public else f"http://{hosts[0]}"
        if any(origin.lower() != own.lower() for origin in headers.getlist("origin")):
            return False
        # A foreign page's <video> or <img> sends no Origin. A link from one may still open a page.
        foreign = headers.get("sec-fetch-site", "none") not in {"none", "same-origin"}
        return not foreign or (
            headers.get("sec-fetch-dest") == "document" and not scope["path"].startswith("/api/")
        )


def _refusal(scope: Scope, status: int, reason: str) -> Response:
    return (
        JSONResponse({"error": reason}, status)
        if scope["path"].startswith("/api/")
        else PlainTextResponse(reason, status)
    )
