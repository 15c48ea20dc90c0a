"""Which of a project's videos a file is about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from unicodedata import normalize

from dashboard.workflows.imports.choices import SKIP, Questionnaire, video_key
from db.queries.catalogue import video_files
from db.queries.filters import NOT_REPLACED, OPENABLE
from db.store import Session
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.formats.naming import file_names, one_word, portable, short_id, stem_of
from vvad.formats.parsing.document import quoted
from vvad.formats.parsing.incoming import Link, Recording


@dataclass(frozen=True)
class KnownVideo:
    """One of the project's videos, with all by which a file may name it."""

    id: int
    name: str
    fingerprint: str
    folders: tuple[str, ...]
    """All that lead to it, innermost first."""


class VideoMatcher:
    """An index of the project's videos by every spelling under which a file may name them."""

    def __init__(self, session: Session, files: set[Path]) -> None:
        """`files` are all that are being imported."""
        self._files = files
        self._by_name: dict[str, KnownVideo] = {}
        self._by_key: dict[tuple[str, str], list[KnownVideo]] = defaultdict(list)
        for stored in sorted(video_files(session, OPENABLE, NOT_REPLACED), key=lambda video: video.name):
            name, fingerprint = stored.name, stored.fingerprint
            video = self._by_name[name] = KnownVideo(
                stored.id, name, fingerprint, _parts(str(stored.path))[1:]
            )
            file = _parts(name)[0]
            words = {_fold(one_word(name)), _fold(one_word(stem_of(name))), short_id(name)}
            words |= {word.replace(".", "_") for word in words}  # As in RTTM.
            # As an export names its file for this video.
            whole = _fold(name.rpartition("/")[2])
            stems = {stem_of(file), portable(stem_of(whole)), short_id(name)}
            kinds = {"file": {file, portable(whole)}, "stem": stems, "word": words, "print": {fingerprint}}
            for key in ((kind, spelling) for kind, spellings in kinds.items() for spelling in spellings):
                self._by_key[key].append(video)
        if not self._by_name:
            raise WorkbenchError("This project has no videos to import onto. Add them first.")
        self._titles = {SKIP: "Leave it out"} | {name: name for name in self._by_name}

    def match(
        self, recordings: list[Recording], asking: Questionnaire
    ) -> Iterator[tuple[Recording, KnownVideo | None]]:
        """Yield each recording of one file with its video, or with None if it is left out or a question is open."""
        choices, candidates = asking.choices, [self._candidates(recording) for recording in recordings]
        if choices.video:
            wanted = self._named(choices.video)
            about_it = [
                r
                for r, fits in zip(recordings, candidates, strict=True)
                if wanted in fits
                or len(recordings) == 1
                or any(wanted in self._by_path(link.name, foreign=True) for link in r.links)
            ]
            if not about_it:
                reason = f"it is about {len(recordings):,} videos, and which of them is {wanted.name} cannot be told"
                raise BadFileError(recordings[0].path, reason)
            yield from ((recording, wanted) for recording in about_it)
            return
        # Scores are often for a whole corpus, and leaving some out loses nobody's work.
        lenient = choices.skip_missing or (recordings[0].is_scores and any(candidates))
        for recording, fits in zip(recordings, candidates, strict=True):
            # Only a single file and a single video can be taken to belong together whatever their names.
            if (
                not fits
                and recording.name is None
                and not lenient
                and len(self._files) == len(self._by_name) == 1
            ):
                fits = list(self._by_name.values())
            if len(fits) == 1 or (lenient and not fits):
                yield recording, fits[0] if fits else None
            else:
                yield recording, self._ask(recording, fits, asking, alone=len(recordings) == 1)

    def links_to(self, video: KnownVideo, recording: Recording) -> list[Link]:
        """Return those of a recording's links that may be this video: the ones named most like it, or else all."""
        depths = {
            link: _agreeing(_parts(link.name)[1:], video.folders)
            for link in recording.links
            if video in self._by_path(link.name, foreign=True)
        }
        return [link for link in depths if depths[link] == max(depths.values())] or list(recording.links)

    def _ask(
        self, recording: Recording, fits: list[KnownVideo], asking: Questionnaire, *, alone: bool
    ) -> KnownVideo | None:
        file = printable(recording.path.name)
        alone = alone and len(self._files) == 1
        subject = quoted(recording.name[-50:]) if recording.name else "its name"
        how = "Name the video with --video." if alone else "Take one file and video at a time with --video."
        if fits:
            text = f"{file}: {subject} fits {len(fits)} videos, such as {fits[0].name} and {fits[1].name}."
            options = {SKIP: self._titles[SKIP]} | {video.name: video.name for video in fits}
        else:
            text, options = f"{file}: {subject} fits no video of this project.", self._titles
            how = f"Add the video first, or {'name it with --video' if alone else 'pass --skip-missing'}."
        return self._by_name.get(asking.ask(video_key(recording), text, options, how) or SKIP)

    def _named(self, name: str) -> KnownVideo:
        fits = self._by_path(name, foreign=False)
        if len(fits) != 1:
            problem = (
                f"fits {len(fits)} videos, such as {fits[0].name}" if fits else "is no video of this project"
            )
            raise WorkbenchError(f"{quoted(name)} {problem}.")
        return fits[0]

    def _candidates(self, recording: Recording) -> list[KnownVideo]:
        names = filter(None, [recording.name, *(link.name for link in recording.links[1:])])
        fits = next(filter(None, (self._by_path(name, foreign=recording.foreign) for name in names)), [])
        if recording.facts and (same := self._by_key["print", recording.facts["fingerprint"]]):
            return [video for video in fits if video in same] or same
        if len(fits) == 1 or not (recording.foreign or recording.name is None):
            return fits
        by_file = self._by_path(str(recording.path.absolute().with_suffix("")), foreign=True)
        fits = [video for video in by_file if video in fits] or fits or by_file
        return [video for video in fits if not self._has_another(video, recording.path)] or fits

    def _by_path(self, name: str, *, foreign: bool) -> list[KnownVideo]:
        """Return the videos with this file name or stem whose folders agree furthest.

        Unless the name is `foreign`, none of the folders may differ.
        """
        if name in self._by_name:
            return [self._by_name[name]]
        file, *folders = _parts(name)
        if not folders and (by_word := self._by_key["word", _fold(name)]):
            return by_word
        fits = self._by_key["file", file] or self._by_key["stem", file] or self._by_key["stem", stem_of(file)]
        depths = {}
        for video in fits:
            depth = _agreeing(folders, video.folders)
            if foreign or PurePath(name).is_absolute() or depth >= min(len(folders), video.name.count("/")):
                depths[video] = depth
        deepest = max(depths.values(), default=0)
        return [video for video, depth in depths.items() if depth == deepest]

    def _has_another(self, video: KnownVideo, file: Path) -> bool:
        """Say whether a file like this one lies where the video's own would, in a tree that mirrors the videos'."""
        mirrored = file.parent / f"{file_names([video.name])[video.name]}{file.suffix}"
        return mirrored != file and (mirrored in self._files or mirrored.is_file())


def _agreeing(theirs: Sequence[str], ours: Sequence[str]) -> int:
    """Count how many folders agree, from the innermost out."""
    pairs = list(zip(theirs, ours, strict=False))
    return next((n for n, (a, b) in enumerate(pairs) if portable(a) != portable(b)), len(pairs))


def _fold(text: str) -> str:
    return normalize("NFC", text).casefold()


def _parts(path: str) -> tuple[str, ...]:
    """Split a path into its parts, innermost first, whichever system wrote it."""
    return tuple(part for part in reversed(re.split(r"[/\\]", _fold(path))) if part not in {"", "."}) or ("",)
