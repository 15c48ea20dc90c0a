"""The secrets that let the owner and the annotators in, and the links that carry them."""

import os
import secrets
import time
from contextlib import suppress

from dashboard.workflows.project import Project
from db import team
from db.models import REFERENCE_LAYER
from vvad.errors import WorkbenchError

TRUSTED_SECONDS = 1.0

_OWNER_FILE = ".owner-secret"


class Credentials:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._file = project.root / _OWNER_FILE
        self._checked: dict[str, tuple[int, float]] = {}
        self.cookie = f"vvad-{project.key[:12]}"
        """Browsers share cookies among ports, so each project has its own."""

    def owner_secret(self) -> str:
        """It lies in a file that only the owner's account can read. Deleting that revokes it."""
        with (
            suppress(FileExistsError),
            os.fdopen(os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file,
        ):
            file.write(secrets.token_urlsafe(32))
        return self._file.read_text(encoding="ascii").strip()

    def layer_of(self, secret: str) -> int | None:
        if not secret:
            return None
        with suppress(FileNotFoundError):
            if secrets.compare_digest(self._file.read_bytes().strip(), secret.encode(errors="replace")):
                return REFERENCE_LAYER
        with self._project.store.read() as session:
            layer = team.holder_of(session, secret)
        if layer is not None:
            self._checked[secret] = layer, time.monotonic()
        return layer

    def just_checked(self, secret: str) -> int | None:
        """The layer of an annotator whose secret was good a moment ago. It spares most requests a query."""
        layer, when = self._checked.get(secret, (None, 0.0))
        return layer if time.monotonic() - when < TRUSTED_SECONDS else None


def link(address: str, secret: str) -> str:
    return f"{address.rstrip('/')}/join/{secret}"


def invitation(project: Project, name: str, *, blind: bool) -> str:
    """A link for this annotator, at the address where the project was last served to a team."""
    if name.strip().casefold() == project.author.casefold() or name.casefold().split()[:1] == ["import"]:
        raise WorkbenchError(f"“{name}” already signs other edits in this project. Choose another name.")
    with project.store.write() as session:
        return link(project.setting("address") or "http://HOST:PORT", team.invite(session, name, blind=blind))
