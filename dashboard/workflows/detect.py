"""Scoring every face in files or folders, with no project."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from dashboard.workflows.finding import find_videos
from dashboard.workflows.work import Report, Work
from vvad.atomic import replacing
from vvad.faces.choice import face_model
from vvad.formats import scores_csv
from vvad.methods.method import Method
from vvad.tracked import TrackedVideo


def detect(work: Work, paths: Sequence[str | Path], method: Method, out: Path) -> dict[str, int]:
    """Write the score table. Returns the number of faces in each video that could be read."""
    files = find_videos(map(Path, paths), work)
    if not files:
        return {}
    taken: set[str] = set()
    names = [file.unique_name(taken) for file in files]
    model = face_model()
    with TemporaryDirectory(prefix="vvad-") as scratch:

        def score_file(index: int, report: Report) -> int:
            found = TrackedVideo.track(files[index].path, model, work.map, lambda share: report(0.7 * share))
            scores = found.score(method, None, work.map, lambda share: report(0.7 + 0.3 * share))
            with Path(scratch, f"{index}.csv").open("w", encoding="utf-8", newline="") as rows:
                for face, spans in found.tracks.items():
                    for span in spans:
                        own = scores[face].between(span.start, span.stop)
                        scores_csv.write_rows(rows, names[index], face, found.video.clock, span, own)
            return len(found.tracks)

        sizes = [file.path.stat().st_size if file.path.exists() else 0 for file in files]
        faces = work.each(
            "Scoring videos", score_file, list(zip(range(len(files)), names, sizes, strict=True))
        )
        read = {index: count for index, count in enumerate(faces) if count is not None}
        if read:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as table:
                scores_csv.write_header(table)
                for index in read:
                    with Path(scratch, f"{index}.csv").open(encoding="utf-8", newline="") as rows:
                        shutil.copyfileobj(rows, table)
    return {names[index]: count for index, count in read.items()}
