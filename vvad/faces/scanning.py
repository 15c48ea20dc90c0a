"""The one pass over each chunk of a video that yields its time stamps, its faces and its playback copy."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vvad.atomic import replacing
from vvad.errors import BadFileError
from vvad.faces.detector_loading import load_detector
from vvad.faces.embedder_loading import embedder_tag, load_embedder
from vvad.faces.portrayal import Portrayal
from vvad.faces.replacement import End
from vvad.faces.shots import Scene
from vvad.faces.tracking import ChunkFaces, Tracklet, track_faces
from vvad.npz_files import is_intact
from vvad.tracks import Span
from vvad.video.decoding import decode_framings
from vvad.video.fingerprint import KnownFile, fingerprint
from vvad.video.indexed import IndexedVideo
from vvad.video.pictures import Display, Picture
from vvad.video.playback import PLAYBACK_PIXELS, encode_part, is_whole
from vvad.video.source import Source
from vvad.video.stamps import clock_from_stamps, first_stamp


@dataclass(frozen=True, eq=False)
class ChunkScan:
    """What one pass over a chunk yields."""

    stamps: NDArray[np.float64]
    faces: ChunkFaces
    """Boxes are in the source's display pixels."""
    detector: str
    embedder: str
    """The tag of the embedder that its portrayals are by. It is empty if version 0.1.0 made the scan."""

    def save(self, path: Path) -> None:
        """Write the scan whole, or not at all."""
        faces = self.faces
        scenes = [scene for scene in (faces.opening, faces.closing) if scene is not None]
        extras: dict[str, Any] = {}
        for n, tracklet in enumerate(faces.tracklets):
            for name, end in ((f"entry_{n}", tracklet.entry), (f"exit_{n}", tracklet.exit)):
                if end is not None:
                    extras[name] = json.dumps(end.to_json()).encode()
            if tracklet.portrayal is not None:
                extras |= {f"{name}_{n}": value for name, value in vars(tracklet.portrayal).items()}
        with replacing(path) as draft:
            np.savez(
                draft,
                *(tracklet.span.boxes for tracklet in faces.tracklets),
                starts=[tracklet.span.start for tracklet in faces.tracklets],
                looks=[tracklet.look for tracklet in faces.tracklets],
                thumbnails=[scene.thumbnail for scene in scenes],
                unrest=[scene.unrest for scene in scenes],
                cuts=faces.cuts,
                stamps=self.stamps,
                detector=self.detector,
                embedder=self.embedder,
                **extras,
            )

    @classmethod
    def load(cls, path: Path) -> ChunkScan:
        """Read what `save` wrote. The files of version 0.1.0 lack the tracklets' ends and portrayals."""
        with np.load(path) as saved:
            tracklets = [
                Tracklet(
                    Span(start, saved[f"arr_{n}"]),
                    look,
                    _saved_end(saved, f"entry_{n}"),
                    _saved_end(saved, f"exit_{n}"),
                    _saved_portrayal(saved, n),
                )
                for n, (start, look) in enumerate(zip(saved["starts"].tolist(), saved["looks"], strict=True))
            ]
            opening, closing = list(
                map(Scene, saved["thumbnails"], saved["unrest"].tolist(), strict=True)
            ) or (None, None)
            faces = ChunkFaces(tracklets, saved["cuts"].tolist(), opening, closing)
            return cls(saved["stamps"], faces, str(saved["detector"]), str(saved.get("embedder", "")))


def _saved_end(saved: Mapping[str, NDArray[Any]], name: str) -> End | None:
    return End.from_json(json.loads(saved[name].item())) if name in saved else None


def _saved_portrayal(saved: Mapping[str, NDArray[Any]], n: int) -> Portrayal | None:
    if f"portraits_{n}" not in saved:
        return None
    portraits, clarity = int(saved[f"portraits_{n}"]), float(saved[f"clarity_{n}"])
    return Portrayal(portraits, saved[f"palette_{n}"], saved[f"embedding_{n}"], clarity)


def scan_chunk(
    source: Source,
    chunk: int,
    face_model: Path | None,
    part: Path | None = None,
    person_model: Path | None = None,
) -> ChunkScan:
    """Decode the chunk once. With `part`, also write its share of the playback copy there.

    With a `person_model`, the faces' portrayals have embeddings.
    """
    display = Display(source, PLAYBACK_PIXELS)
    detector, embedder = load_detector(face_model), load_embedder(person_model)
    stamps: list[int | None] = []
    framings: list[float | None] = []

    def pictures() -> Iterator[Picture]:
        for framing, frame in decode_framings(source, chunk):
            framings.append(framing)
            stamps.append(frame.pts)
            yield display(frame)

    # The tracker needs time only to pace itself, and the clock is not known until the chunk is over.
    interval = 1 / min(max(float(source.nominal_rate), 1), 240)
    stream = pictures() if part is None else encode_part(pictures(), part)
    faces = track_faces((), detector)
    # Faces jump in size where the picture changes shape, and no box may be smoothed across the jump.
    for _, run in groupby(enumerate(stream), lambda numbered: framings[numbered[0]]):
        first = len(stamps) - 1
        later = track_faces(((n * interval, picture) for n, picture in run), detector, embedder)
        faces = _followed_by(faces, later, first) if first else later
    tracklets = [replace(t, span=Span(t.span.start, t.span.boxes / display.scale)) for t in faces.tracklets]
    faces = replace(faces, tracklets=tracklets)
    return ChunkScan(np.array(stamps, np.float64), faces, detector.name, embedder_tag(person_model))


def _followed_by(faces: ChunkFaces, later: ChunkFaces, start: int) -> ChunkFaces:
    """Join the faces of two parts of a chunk, of which the second opens at frame `start`."""
    moved = [replace(t, span=Span(start + t.span.start, t.span.boxes)) for t in later.tracklets]
    cuts = [*faces.cuts, *(start + cut for cut in later.cuts)]
    return replace(faces, tracklets=faces.tracklets + moved, cuts=cuts, closing=later.closing)


def scan_into(
    file: KnownFile,
    source: Source,
    chunk: int,
    face_model: Path | None,
    part: Path,
    person_model: Path | None = None,
) -> ChunkScan:
    """Scan a chunk into `part` and a file beside it, unless this embedder has done so or the video has changed."""
    saved = part.with_suffix(".npz")
    if is_intact(saved) and is_whole(part):
        scan = ChunkScan.load(saved)
        if scan.embedder == embedder_tag(person_model):
            return scan
    with replacing(part) as draft:
        scan = file.undisturbed(lambda: scan_chunk(source, chunk, face_model, draft, person_model))
    scan.save(saved)
    return ChunkScan.load(saved)


def index_video(source: Source, stamps: list[NDArray[np.float64]]) -> IndexedVideo:
    """Return the video as far as these chunks reach."""
    joined = np.concatenate(stamps)
    if not len(joined):
        raise BadFileError(source.path, "no picture in it can be decoded")
    starts = (0, *accumulate(map(len, stamps[:-1])))
    return IndexedVideo(
        source,
        clock_from_stamps(joined, source),
        starts,
        first_stamp(joined, source),
        fingerprint(source.path),
    )
