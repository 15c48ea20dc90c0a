"""Inviting annotators, and labelling the demo's two-person scene as any of them."""

from uuid import uuid4

from dashboard.server.credentials import invitation
from dashboard.workflows.label.editing import apply_edits
from db.models import Video
from db.queries.lanes import lanes
from tests.support.running import query, video_id

TALK = "conversation.mp4"


def annotator(owner, name):
    invitation(owner, name, blind=True)
    return owner.seen_by(owner.on_layer(name).layer)


def send(project, face=1, /, **fields):
    video = video_id(project.root, TALK)
    ((track,),) = query(project.root, "SELECT id FROM tracks WHERE video_id = ? AND number = ?", video, face)
    edit = {"key": uuid4().hex, "video": video, "track": track, "type": "paint"} | fields
    return apply_edits(project, [edit])[0]["saved"]


def labels(project):
    with project.store.read() as session:
        found = lanes(session, Video.name == TALK, layer=project.layer)
    return {
        lane.number: [(s.start, s.stop, s.label) for s in lane.segments] for lane in found if lane.segments
    }
