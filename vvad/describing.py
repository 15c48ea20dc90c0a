"""Local descriptors of a video's whole frames, with the published parameters."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import get_args
from zipfile import ZipFile

import numpy as np

from vvad.atomic import replacing
from vvad.errors import check_choice
from vvad.features.feature_set import Features
from vvad.features.names import DESCRIPTOR_KINDS, FlowKind
from vvad.video.decoding import decode_chunk
from vvad.video.fingerprint import KnownFile
from vvad.video.pictures import Image, full_gray
from vvad.video.source import probe

_COPY_BYTES = 1 << 22


def describe(
    video: Path | str,
    kind: str,
    *,
    flow: FlowKind = "fast",
    report: Callable[[float], None] = lambda share: None,
) -> Iterator[Features]:
    """Extract local descriptors from a video's whole frames, with the published parameters.

    Parameters
    ----------
    video : path
        The video file.
    kind : "dt" or "stip"
        Dense trajectories, or space-time interest points.
    flow : "fast" or "farneback", default "fast"
        The optical flow of the trajectories. "farneback" matches the reference program.
    report : callable, optional
        It is called now and then with the share of the video that is done.

    Returns
    -------
    iterator of dict
        Batches of descriptors, each with arrays by name. `vvad.features.feature_set.gather` joins them.
    """
    check_choice("kind", kind, DESCRIPTOR_KINDS)
    check_choice("flow", flow, get_args(FlowKind))
    video = Path(video).expanduser()
    source, file = probe(video), KnownFile.read(video)

    def frames() -> Iterator[Image]:
        decoded = (frame for chunk in range(len(source.entries)) for frame in decode_chunk(source, chunk))
        for number, image in enumerate(full_gray(source, decoded)):
            report(number / source.packets)
            yield image
        file.check()

    if kind == "stip":  # Each kind's compiled kernels take a moment to load.
        from vvad.features.interest_points import InterestPointSettings, interest_points

        return interest_points(frames(), InterestPointSettings())
    from vvad.features.trajectories import TrajectorySettings, dense_trajectories

    return dense_trajectories(frames(), TrajectorySettings(flow=flow))


def save_batches(batches: Iterable[Features], path: Path) -> int:
    """Write one .npz, by way of the disk, since descriptors can far outgrow memory. Returns the number of rows."""
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(path))
        spools, widths, rows = {}, {}, 0
        for batch in batches:
            rows += len(batch["points"])
            for name, values in batch.items():
                if name not in spools:
                    spools[name], widths[name] = (
                        stack.enter_context(TemporaryFile(dir=path.parent)),
                        values.shape[1],
                    )
                spools[name].write(np.ascontiguousarray(values, "<f4").data)
        with ZipFile(draft, "w") as archive:
            for name, spool in spools.items():
                spool.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(
                        member, {"descr": "<f4", "fortran_order": False, "shape": (rows, widths[name])}
                    )
                    shutil.copyfileobj(spool, member, _COPY_BYTES)
    return rows
