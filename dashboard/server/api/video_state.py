"""What the labeller is told of a video and of the suggestions for it."""

import base64

import numpy as np

from dashboard.server.api.replies import HistoryStep, Patch, Piece, SuggestionLane, TrackBoxes, VideoUpdate
from dashboard.workflows.label.suggestions import OFF_SCREEN
from db.history.changes import Step, label_patches, steps
from db.history.operations import Operation, SetReviewed, SetSegments, SetTrack
from db.models import Video
from db.queries.filters import TRACK_IN_SIGHT, is_video
from db.queries.lanes import lanes, spans_between
from db.queries.lineage import hidden_tracks
from db.queries.rows import off_screen_track, speaker_name
from db.store import Session
from vvad.methods.decisions import segments_from_scores
from vvad.methods.frame_rates import has_low_rate, low_rate_notice
from vvad.timeline import FrameClock, Origin, Segment
from vvad.tracks import Curve, rasterise, spans_of

_NO_SCORE = 255


def video_state(session: Session, video: Video, since: int | None, author: str, *, layer: int) -> VideoUpdate:
    """Return what brings a page from revision `since` up to date, with the author's steps of undo and redo.

    That is all about the video, or only patches if nothing but labels has changed.
    """
    if since == video.revision:
        return {"revision": video.revision, "patches": []}
    off_screen = off_screen_track(session, video.id)

    def known_as(track: int) -> int:
        return OFF_SCREEN if off_screen and track == off_screen.id else track

    def pieces(segments: list[Segment]) -> list[Piece]:
        """With a word for their provenance, which is empty for what this author drew."""
        return [(s.start, s.stop, s.label, _provenance(s, author)) for s in segments]

    def patch(operation: Operation) -> Patch | None:
        """None for what a page cannot show by itself."""
        match operation:
            case SetSegments(track, _, start, stop, segments):
                return {"track": known_as(track), "start": start, "stop": stop, "pieces": pieces(segments)}
            case SetTrack(track, fields) if fields.keys() == {"speaker_id"}:
                speaker = fields["speaker_id"]
                return {
                    "track": known_as(track),
                    "speaker": speaker_name(session, speaker) if speaker else None,
                }
        return None

    def listed(step: Step) -> HistoryStep:
        both = [[patch(o) for o in way if not isinstance(o, SetReviewed)] for way in step.effects or ()]
        return {"key": step.key, "summary": step.summary, "patches": both if both and all(both[0]) else None}

    history = {
        way: [*map(listed, steps(session, video, author, back=way == "undo"))] for way in ("undo", "redo")
    }
    patches = None if since is None else label_patches(session, video, since, layer=layer)
    if patches is not None:
        return {"revision": video.revision, "history": history, "patches": [*map(patch, patches)]}
    layout = video.layout or {}
    removed, heirs = hidden_tracks(session, video.id)
    return {
        "revision": video.revision,
        "history": history,
        "video": {
            "id": video.id,
            "name": video.name,
            "synthetic": video.dataset.synthetic,
            "state": video.state,
            "frames": video.frame_count,
            "width": layout.get("width", 0),
            "height": layout.get("height", 0),
            "hasSound": layout.get("has_sound", False),
            "soundTrack": layout.get("sound_track") or 0,
            "boxesRevision": video.boxes_revision,
            "removed": [{"id": track, "number": number} for track, number in removed.items()],
            "heirs": heirs,
        },
        "tracks": [
            {
                "id": known_as(lane.id),
                "number": lane.number,
                "kind": lane.kind,
                "speaker": lane.speaker,
                "person": lane.person,
                "confidence": lane.confidence,
                "splitFrom": lane.split_from,
                "present": lane.present,
                "pieces": pieces(lane.segments),
            }
            for lane in lanes(session, is_video(video.id), layer=layer)
        ],
    }


def boxes_between(session: Session, video: Video, start: int, stop: int) -> list[TrackBoxes]:
    """Return the boxes of the video's tracks that are in sight, in frames `start` to `stop - 1`."""
    stored = spans_between(session, start, stop, is_video(video.id), TRACK_IN_SIGHT)
    return [
        {"track": track, "start": span.start, "boxes": span.boxes.astype(np.float64).round(1).tolist()}
        for track, track_spans in stored.items()
        for span in spans_of(rasterise(track_spans, start, stop), start)
    ]


def suggestion_lanes(curves: dict[int, Curve], clock: FrameClock) -> list[SuggestionLane]:
    """Return each track's scores, as a byte a frame from 0 to 254, with the segments that they suggest."""
    return [
        {
            "track": track,
            "start": curve.start,
            "notice": low_rate_notice("This video") if has_low_rate(clock) else "",
            "scores": base64.b64encode(
                np.nan_to_num(np.round(curve.values * 254), nan=_NO_SCORE).astype(np.uint8).tobytes()
            ).decode(),
            "segments": [(s.start, s.stop, s.label) for s in segments_from_scores(curve, clock)],
        }
        for track, curve in curves.items()
    ]


def _provenance(segment: Segment, author: str) -> str:
    """`web/labeller/preview.js` makes the same words for the edits that still wait."""
    who = "" if segment.author == author else f" by {segment.author}"
    return ("" if segment.origin == Origin.DRAWN else f"{segment.origin} {segment.method or ''}") + who
