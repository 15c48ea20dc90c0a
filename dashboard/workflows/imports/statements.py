"""What an import's files said, new or not. It is stored, so its fields are part of the project format."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from db.models import Import
from vvad.timeline import Segment, clashes, outside


@dataclass
class FaceStatement:
    """What an import's files said of one track."""

    track: int
    labels: list[Segment]
    """Less those for which the user chose to keep the project's."""
    speaker: str | None
    boxes: list[tuple[int, int]]
    """The frames for which the files gave a box."""

    def covers(self, other: FaceStatement) -> bool:
        """Return whether this says all that the other does."""
        ours, theirs = ([(s.start, s.stop) for s in face.labels] for face in (self, other))
        return (
            other.speaker in (None, self.speaker)
            and _within(theirs, ours)
            and _within(other.boxes, self.boxes)
            and not clashes(other.labels, self.labels)
        )


@dataclass
class VideoStatement:
    """What an import's files said of one video, and the layer that it went into."""

    layer: int
    faces: list[FaceStatement]
    assisted_by: list[str]
    scored_by: list[str]
    split: str | None
    gave_split: bool = False
    """Whether the video has its split from this import."""

    def covers(self, other: VideoStatement) -> bool:
        """Return whether this says all that the other does."""
        faces = {face.track: face for face in self.faces}
        return (self.layer, self.scored_by, self.split) == (
            other.layer,
            other.scored_by,
            other.split,
        ) and all(face.track in faces and faces[face.track].covers(face) for face in other.faces)


Statement = dict[int, VideoStatement]
"""By the video's id."""

_ADAPTER = TypeAdapter(Statement)


def statement_of(record: Import) -> Statement | None:
    """Return what the import's files said, or None if only its changes were recorded."""
    return None if record.statement is None else _ADAPTER.validate_python(record.statement)


def as_json(statement: Statement) -> dict[str, object]:
    """Return the form in which a statement is stored."""
    return _ADAPTER.dump_python(statement, mode="json")


def _within(ranges: list[tuple[int, int]], others: list[tuple[int, int]]) -> bool:
    end = max((stop for _, stop in ranges), default=0)
    return outside([*ranges, *others], 0, end) == outside(others, 0, end)
