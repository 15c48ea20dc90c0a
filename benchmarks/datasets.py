"""The labelled sets that accuracy is measured on.

GRID's speech is always mid-clip. In rolled GRID each clip and its labels are rotated in time by a seeded offset.
"""

import json
import os
import shutil
from pathlib import Path

import av
import numpy as np

from benchmarks.measuring import DATA
from dashboard.workflows.work import Work
from dashboard.workflows.workers import Workers
from tests.support.clips import steady, write_clip
from vvad.faces.scanning import index_video
from vvad.formats.grid import read_alignment
from vvad.networks.encoders import MANIFEST, SHIPPED
from vvad.timeline import truth_of
from vvad.video.fingerprint import fingerprint
from vvad.video.source import probe


def labelled_sets(scratch: Path) -> dict[str, tuple[Path, str]]:
    """Return each set's folder, and the level at which it is counted, by its title.

    The encoders are told which clip each rolled one was made from, so that it gets the one that never saw its speaker.
    """
    clips, rolled = sorted(path for path in DATA.glob("grid/*/*") if path.is_file()), scratch / "rolled"
    offsets = np.random.default_rng(0).integers(0, 75, len(clips)).tolist()
    with Workers() as workers:
        made = list(Work(workers).map(roll, zip(clips, [rolled] * len(clips), offsets, strict=True)))
    weights = shutil.copytree(SHIPPED, scratch / "weights", dirs_exist_ok=True)
    manifest = json.loads((weights / MANIFEST).read_bytes())
    folds = manifest["videos"]
    folds |= {fingerprint(copy): folds[fingerprint(clip)] for clip, copy in zip(clips, made, strict=True)}
    (weights / MANIFEST).write_text(json.dumps(manifest))
    os.environ["VVAD_LIPS_MODEL"] = str(weights)
    return {
        "rolled GRID": (rolled, "frame"),
        "GRID": (DATA / "grid", "frame"),
        "VVAD-LRS3": (DATA / "vvad-lrs3", "clip"),
    }


def roll(path: Path, folder: Path, offset: int) -> Path:
    """Write the clip and its alignment into the folder, rotated in time by `offset` frames, and return the copy."""
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    clock = index_video(probe(path), [np.array([frame.pts for frame in frames], float)]).clock
    truth = np.roll(
        truth_of(read_alignment(path.parent / "align" / f"{path.stem}.align", clock), 0, len(clock)), offset
    )
    images = (frames[n - offset].to_ndarray(format="bgr24") for n in range(len(frames)))
    target = folder / path.parent.name / f"{path.stem}.mp4"
    if not target.exists():
        write_clip(target, images, steady(len(frames)), options={"crf": "12", "preset": "ultrafast"})
    target.with_suffix(".align").write_text(
        "".join(f"{1000 * n} {1000 * n + 1000} {'word' if said else 'sil'}\n" for n, said in enumerate(truth))
    )
    return target
