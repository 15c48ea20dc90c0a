"""The folder that an export is written into: its files appear together, and take the place of an earlier export's."""

import filecmp
import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from vvad.errors import BadFileError

_DRAFT = ".vvad-"
_LOCK = "lock"


def listing_in(folder: Path, name: str) -> Path:
    """Return the hidden file that lists what format `name` has written here, so that a later export can clear it."""
    return folder / f".vvad-{name}-files"


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that is hidden within `folder`, after removing those that killed exports left there."""
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for draft in folder.glob(f"{_DRAFT}{'?' * 8}/"):
        with suppress(Timeout):  # That export is still running.
            with FileLock(draft / _LOCK, timeout=0):
                pass
            shutil.rmtree(draft, ignore_errors=True)
    try:
        with (
            TemporaryDirectory(prefix=_DRAFT, dir=folder.absolute()) as scratch,
            FileLock(Path(scratch, _LOCK)),
        ):
            Path(scratch, "files").mkdir()
            yield Path(scratch, "files")
    finally:
        if made and not any(folder.iterdir()):
            folder.rmdir()


def put_in_place(
    draft: Path, folder: Path, files: list[Path], listing: Path | None, videos: set[Path], *, overwrite: bool
) -> list[Path]:
    """Move `files`, which are relative paths, from the draft into the folder. `videos` are never touched.

    With `overwrite`, the listing's other files are deleted. Those that someone has edited stay, and are returned.
    """
    for file in (file for file in files if (folder / file).exists()):
        if (folder / file).is_dir() or (folder / file).resolve() in videos:
            raise BadFileError(
                folder / file, "refusing to write over a folder, or one of the project's videos"
            )
        if not overwrite and not filecmp.cmp(folder / file, draft / file, shallow=False):
            raise BadFileError(folder / file, "it exists already; pass --overwrite or choose another folder")
    for parent in {file.parent for file in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    edited = []
    if listing:
        new = {file.as_posix(): _digest(draft / file) for file in files}
        earlier = {name: digest for name, digest in _listed(listing).items() if name not in new}
        if overwrite:
            edited, earlier = _delete(folder.resolve(), earlier, videos, set(new)), {}
        lines = (f"{name}\t{digest}\n" for name, digest in (earlier | new).items())
        listing.write_text("".join(lines), encoding="utf-8")
    for file in files:
        (draft / file).replace(folder / file)
    return edited


def _listed(listing: Path) -> dict[str, str]:
    """Each file's digest by its path. Version 0.1 wrote no digests."""
    lines = listing.read_text(encoding="utf-8").split("\n") if listing.exists() else []
    return {name: digest for name, _, digest in (line.partition("\t") for line in lines if line)}


def _delete(folder: Path, stale: dict[str, str], videos: set[Path], coming: set[str]) -> list[Path]:
    edited, emptied = [], set[Path]()
    for name, digest in stale.items():
        path = (folder / name).resolve()
        if not path.is_relative_to(folder) or path in videos or not path.is_file():
            continue
        if digest and digest != _digest(path):
            edited.append(Path(name))
        else:
            path.unlink()
            emptied.update(path.relative_to(folder).parents[:-1])
    needed = {parent for name in coming for parent in Path(name).parents}
    for parent in sorted(emptied - needed, reverse=True):
        with suppress(OSError):  # Something else is in it.
            (folder / parent).rmdir()
    return edited


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
