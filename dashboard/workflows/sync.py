"""Finding how late the sound is in files or folders, with no project."""

import csv
from collections.abc import Sequence
from pathlib import Path

from dashboard.workflows.video_files import find_videos
from dashboard.workflows.work import Work
from vvad.atomic import replacing
from vvad.faces.detector_loading import face_model
from vvad.formats.parsing.text import spreadsheet_safe
from vvad.listening import listen
from vvad.sync.verdict import COLUMNS, UNTOLD, Sync
from vvad.tasks import Report
from vvad.tracked import TrackedVideo
from vvad.video.fingerprint import KnownFile
from vvad.video.source import probe

_TRACKING_SHARE = 0.7


def sync(
    work: Work, paths: Sequence[str | Path], out: Path | None, *, sound_track: int | None = None
) -> dict[str, Sync]:
    """Return by name what is found of each readable video, and write that to `out` as a table."""
    files, taken, model = find_videos(map(Path, paths), work), set[str](), face_model()
    names = [file.unique_name(taken) for file in files]

    def sync_of(index: int, report: Report) -> Sync:
        path = files[index].path
        file = KnownFile.read(path)
        if not work.run(probe, path).has_sound:
            work.note(f"{names[index]}: it has no sound")
            return UNTOLD
        tracked = TrackedVideo.track(
            path, model, work.map, lambda share: report(_TRACKING_SHARE * share), sound_track=sound_track
        )
        heard = listen(
            tracked, work.map, lambda share: report(_TRACKING_SHARE + (1 - _TRACKING_SHARE) * share)
        )
        file.check()
        return heard.sync

    sizes = [file.path.stat().st_size if file.path.exists() else 0 for file in files]
    answers = work.each("Checking sound", sync_of, list(zip(range(len(files)), names, sizes, strict=True)))
    found = {name: answer for name, answer in zip(names, answers, strict=True) if answer}
    if found and out:
        with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as table:
            rows = ((spreadsheet_safe(name), s.offset, s.confidence) for name, s in found.items())
            csv.writer(table).writerows([COLUMNS, *rows])
    return found
