"""Sending the labeller's edits without a browser, on the demo's two-person scene."""

from uuid import uuid4

import numpy as np

from dashboard.workflows.label.editing import apply_edits
from dashboard.workflows.project import Project
from db.models import Video
from db.queries.lanes import lanes, spans
from tests.support.running import video_id
from vvad.tracks import rasterise


class Editor:
    def __init__(self, folder, author="first"):
        self.project, self.video = Project(folder), video_id(folder, "conversation.mp4")
        self.project.author = author
        self.left, self.right = (lane.id for lane in self.lanes()[:2])

    def send(self, type, key=None, **fields):
        return apply_edits(
            self.project, [{"type": type, "key": key or uuid4().hex, "video": self.video, **fields}]
        )[0]

    def do(self, type, **fields):
        answer = self.send(type, **fields)
        assert answer["saved"], answer

    def paint(self, track, *strokes, **fields):
        self.do("paint", track=track, strokes=strokes, **fields)

    def lanes(self):
        with self.project.store.read() as session:
            return lanes(session, Video.id == self.video, layer=self.project.layer)

    def labels(self):
        return {lane.number: [(s.start, s.stop, s.label) for s in lane.segments] for lane in self.lanes()}

    def boxes(self):
        with self.project.store.read() as session:
            stored = spans(session, Video.id == self.video)
        return np.array([rasterise(stored[lane.id], 0, 300) for lane in self.lanes()])
