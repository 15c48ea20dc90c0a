"""The secrets that let the owner and the annotators in, and the links that carry them."""

import hashlib
import html
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from dashboard.workflows.project import Project
from db.models import REFERENCE_LAYER
from db.queries import team
from vvad.errors import WorkbenchError
from vvad.wording import many

TRUSTED_SECONDS = 1.0

_OWNER_FILE = ".owner-secret"


class Credentials:
    """Tells whose a secret is. The owner is the account that runs the server."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._checked: dict[str, tuple[int, float]] = {}
        self.owner_secret = _owner_secret(project.root)
        # Browsers share cookies among ports, so each project has its own.
        self.owner_cookie = f"vvad-owner-{hashlib.sha256(self.owner_secret.encode()).hexdigest()[:12]}"
        self.cookie = f"vvad-{project.key[:12]}"
        """An annotator's. It is apart from the owner's, so that trying their link does not lock the owner out."""

    def is_owners(self, secret: str) -> bool:
        """Say whether this is the owner's secret."""
        return secrets.compare_digest(self.owner_secret.encode(), secret.encode(errors="replace"))

    def layer_of(self, secret: str) -> int | None:
        """Return the layer of the annotator who was given this secret, as the database has it now, or None."""
        with self._project.store.read() as session:
            layer = team.holder_of(session, secret)
        if layer is not None:
            self._checked[secret] = layer, time.monotonic()
        return layer

    def known_layer(self, secret: str) -> int | None:
        """Return the owner's layer, or that of a secret that was good a moment ago, or else None.

        It spares most requests a query.
        """
        if self.is_owners(secret):
            return REFERENCE_LAYER
        layer, when = self._checked.get(secret, (None, 0.0))
        return layer if time.monotonic() - when < TRUSTED_SECONDS else None


def _owner_secret(root: Path) -> str:
    """Return the owner's secret.

    It outlasts the server, in a file that only this account can read, so that bookmarks keep working.
    """
    path = root / _OWNER_FILE
    if path.exists() and os.name == "posix" and path.stat().st_uid != os.getuid():
        path = root / f"{_OWNER_FILE}-{os.getuid()}"  # Several accounts take turns to serve this folder.
    secret = path.read_text(encoding="ascii", errors="ignore").strip() if path.exists() else ""
    secret = secret or secrets.token_urlsafe(32)
    _write_privately(path, secret)  # Also when it is not new, since copying a project may have opened it up.
    return secret


def _write_privately(path: Path, text: str) -> None:
    with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


@contextmanager
def forwarding_page(project: Project, entrance: str) -> Iterator[Path]:
    """Yield a private file that sends a browser on to `entrance`, the owner's link.

    On a command line, every account could read that link. The file lies in the project, since a sandboxed browser can
    read neither the temporary folder nor hidden ones.
    """
    path, target = project.root / "open-dashboard.html", html.escape(entrance)
    _write_privately(
        path,
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={target}">'
        f'<title>VVAD Workbench</title><a href="{target}">Open VVAD Workbench</a>',
    )
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def link(address: str, secret: str) -> str:
    """Return the link that lets the holder of a secret into the server at this address."""
    return f"{address.rstrip('/')}/join/{secret}"


def invitation(project: Project, name: str, *, blind: bool) -> str:
    """Add an annotator, and return their link."""
    if name.strip().casefold() == project.author.casefold() or name.casefold().split()[:1] == ["import"]:
        raise WorkbenchError(f"“{name}” already signs other edits in this project. Choose another name.")
    with project.store.write() as session:
        return link(_address(project), team.new_secret(team.add_annotator(session, name, blind=blind)))


def renewal(project: Project, name: str) -> str:
    """Return a new link for an annotator, in place of one that was lost or revoked.

    Their labels and settings stay.
    """
    with project.store.write() as session:
        return link(_address(project), team.new_secret(team.annotator_named(session, name)))


def still_works(project: Project, invitation_link: str) -> bool:
    """Say whether an annotator's link has been neither revoked nor renewed."""
    with project.store.read() as session:
        return team.holder_of(session, invitation_link.rpartition("/")[2]) is not None


def revoke(project: Project, name: str) -> str:
    """Stop an annotator's link from working, and say what they leave behind."""
    with project.store.write() as session:
        layer = team.annotator_named(session, name)
        layer.secret_hash = None
        theirs = team.progress_of(session, layer)
    left = 0 if theirs.offered_all else theirs.assigned - theirs.done
    advice = (
        f" They are still assigned {many(left, 'unfinished video')}, which you can withdraw." if left else ""
    )
    return f"The link of {layer.name} no longer works. Their labels stay.{advice}"


def show_suggestions(project: Project, name: str, *, shown: bool) -> str:
    """Let an annotator see suggestions, or keep these from them."""
    with project.store.write() as session:
        layer = team.annotator_named(session, name)
        layer.blind = not shown
    return f"Suggestions are {'shown to' if shown else 'hidden from'} {layer.name}."


def _address(project: Project) -> str:
    """Return where the project was last served to other machines, or failing that, to this one."""
    return project.setting("address") or project.setting("local_address") or "http://HOST:PORT"
