"""Random work through the real server, compared after every step with a plain model of what should be stored."""

import random
import shutil
from collections import Counter
from dataclasses import dataclass
from uuid import uuid4

import httpx
import pytest

from dashboard.server.credentials import invitation
from dashboard.workflows.importing import import_files, standing_imports, undo_import
from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.project import Project
from tests.support.running import Server, query, video_id
from vvad.errors import WorkbenchError

VIDEO, FRAMES, OFF_SCREEN = "conversation.mp4", 300, "off-screen"
LABELS = ("speaking", "silent", "inaudible", "ignore")
STEPS = 200


@dataclass
class Step:
    key: object
    before: dict
    after: dict
    methods: set
    disturbed: bool = False
    """Whether somebody else has changed anything since, which may make it impossible to take back."""


class Model:
    """The project as cells: ("shown", face), ("name", face), ("box", face, frame), ("label", face, layer, frame)."""

    def __init__(self):
        self.cells = {("shown", face): True for face in (1, 2, OFF_SCREEN)}
        self.cells |= {("box", face, n): True for face in (1, 2, OFF_SCREEN) for n in range(FRAMES)}
        self.human = {1: "left", 2: "right", OFF_SCREEN: "nobody"}
        self.done = {"owner": [], "annotator": [], "import": []}
        self.undone = {"owner": [], "annotator": [], "import": []}

    def faces(self):
        return [face for face in self.human if ("shown", face) in self.cells]

    def frames(self, face):
        return [n for n in range(FRAMES) if ("box", face, n) in self.cells]

    def write(self, who, cells):
        for cell, value in cells.items():
            self.cells.pop(cell, None)
            self.cells |= {cell: value} if value else {}
        for other in self.done.keys() - {who}:
            for step in self.done[other] + self.undone[other]:
                step.disturbed = True

    def commit(self, who, key, cells, methods=()):
        after = {cell: value for cell, value in cells.items() if self.cells.get(cell) != value}
        if after:
            self.done[who].append(Step(key, {c: self.cells.get(c) for c in after}, after, set(methods)))
            self.undone[who].clear()
            self.write(who, after)

    def step(self, who, way, happened):
        source, target = (self.done, self.undone) if way == "undo" else (self.undone, self.done)
        step = source[who][-1]
        assert happened or step.disturbed
        if happened:
            expected, wanted = (step.after, step.before) if way == "undo" else (step.before, step.after)
            assert {cell: self.cells.get(cell) for cell in expected} == expected, (
                "another's work was replaced"
            )
            target[who].append(source[who].pop())
            self.write(who, wanted)

    def labelled_by_others(self, who):
        return {(self.human[c[1]], *c[2:]) for c in self.in_sight() if c[0] == "label" and c[2] != who}

    def in_sight(self):
        faces = self.faces()
        return {
            cell: value
            for cell, value in self.cells.items()
            if cell[1] in faces and (cell[1] != OFF_SCREEN or cell[0] == "label")
        }


class Session:
    def __init__(self, server, annotator, work, folder, seed):
        self.server, self.work, self.folder, self.random = server, work, folder, random.Random(seed)
        self.clients = {"owner": server.http, "annotator": annotator}
        self.video, self.model, self.sent, self.seen = video_id(server.project, VIDEO), Model(), [], Counter()
        self.keys = {who: self.state(who)["project"] for who in self.clients}

    def state(self, who="owner"):
        return self.clients[who].get(f"/api/videos/{self.video}").json()

    def rows(self, sql):
        return query(self.server.project, sql.replace("TRACKS", f"tracks t WHERE t.video_id = {self.video}"))

    def track(self, face):
        return 0 if face == OFF_SCREEN else self.rows(f"SELECT id FROM TRACKS AND number = {face}")[0][0]

    def edit(self, type, face=None, **fields):
        named = {} if face is None else {"track": self.track(face)}
        return {"type": type, "key": uuid4().hex, "video": self.video, **named, **fields}

    def send(self, who, *edits):
        answers = (
            self.clients[who].post("/api/edits", json={"project": self.keys[who], "edits": edits}).json()
        )
        saved = [answer["saved"] for answer in answers]
        self.sent += [(who, edit) for edit, kept in zip(edits, saved, strict=True) if kept]
        self.seen.update((edit["type"], kept) for edit, kept in zip(edits, saved, strict=True))
        return saved

    def check(self):
        stored = {}
        for track, number, kind, name in self.rows(
            "SELECT id, number, kind, (SELECT name FROM speakers WHERE id = speaker_id) FROM TRACKS AND NOT removed"
        ):
            face = OFF_SCREEN if kind == OFF_SCREEN else number
            stored |= {} if face == OFF_SCREEN else {("shown", face): True}
            stored |= {("name", face): name} if name else {}
            for a, b in self.rows(f"SELECT start, stop FROM boxes WHERE track_id = {track}"):
                stored |= {("box", face, n): True for n in range(a, b)}
            for layer, a, b, *label in self.rows(
                f"SELECT layer_id, start, stop, label, origin FROM segments WHERE track_id = {track}"
            ):
                cells = {
                    ("label", face, "owner" if layer == 1 else "annotator", n): tuple(label)
                    for n in range(a, b)
                }
                assert not cells.keys() & stored.keys(), "segments overlap"
                assert all(("box", face, n) in self.model.cells for n in range(a, b)), "labelled out of view"
                stored |= cells
        assert stored == self.model.in_sight()
        assisted = any(step.methods for steps in self.model.done.values() for step in steps)
        assert self.rows(f"SELECT assisted_by FROM videos WHERE id = {self.video}") == [
            ('["lips"]' if assisted else "[]",)
        ]

    def range(self):
        start = self.random.randrange(0, FRAMES, 10)
        return start, min(start + self.random.choice((1, 10, 30, 100)), FRAMES)

    def a_face(self):
        return self.random.choice([face for face in self.model.faces() if face != OFF_SCREEN])

    def paint(self):
        who, face = self.random.choice(list(self.clients)), self.random.choice(self.model.faces())
        (start, stop), label = self.range(), self.random.choice((*LABELS, None))
        method = self.random.choice((None, None, "lips")) if label else None
        edit = self.edit("paint", face, strokes=[(start, stop, label)], accepted_from=method)
        frames = [n for n in self.model.frames(face) if start <= n < stop]
        assert self.send(who, edit) == [bool(frames or not label)]
        cells = [("label", face, who, n) for n in frames]
        value = label and (label, "accepted" if method else "drawn")
        laid = {cell: value for cell in cells if not (method and cell in self.model.cells)}
        self.model.commit(who, edit["key"], laid, filter(None, [method]))

    def step(self):
        who, way = (
            self.random.choice(("owner", "owner", "annotator")),
            self.random.choice(("undo", "undo", "redo")),
        )
        if steps := (self.model.done if way == "undo" else self.model.undone)[who]:
            others = self.model.labelled_by_others(who)
            (happened,) = self.send(who, self.edit(way, target=steps[-1].key))
            if happened:  # An impatient second press takes nothing more.
                self.send(who, self.edit(way, target=steps[-1].key))
            self.model.step(who, way, happened)
            assert self.model.labelled_by_others(who) == others

    def name(self):
        face, name = self.a_face(), self.random.choice(("One", "Two", ""))
        edit = self.edit("speaker", face, name=name)
        assert self.send("owner", edit) == [True]
        self.model.commit("owner", edit["key"], {("name", face): name or None})

    def split(self):
        face, frame = self.a_face(), self.range()[0]
        frames, edit = self.model.frames(face), self.edit("split-face", face, frame=frame)
        assert self.send("owner", edit) == [frames[0] < frame <= frames[-1]]
        if frames[0] < frame <= frames[-1]:
            ((half,),) = self.rows("SELECT max(number) FROM TRACKS")
            self.model.human[half] = self.model.human[face]
            going = {
                c: v for c, v in self.model.cells.items() if c[1] == face and len(c) > 2 and c[-1] >= frame
            }
            arriving = {(c[0], half, *c[2:]): value for c, value in going.items()}
            self.model.commit("owner", edit["key"], dict.fromkeys(going) | arriving | {("shown", half): True})

    def merge(self):
        face, cells = self.a_face(), self.model.cells
        if halves := [
            f for f in self.model.faces() if f != face and self.model.human[f] == self.model.human[face]
        ]:
            into = self.random.choice(halves)
            edit = self.edit("merge", face, into=self.track(into))
            agree = len({cells.get(("name", f)) for f in (face, into)} - {None}) < 2
            assert self.send("owner", edit) == [agree]
            if agree:
                arriving = {(c[0], into, *c[2:]): value for c, value in cells.items() if c[1] == face}
                self.model.commit("owner", edit["key"], arriving | {("shown", face): None})

    def bring_in(self):
        face, label = self.a_face(), self.random.choice(LABELS)
        start = self.random.choice(self.model.frames(face))
        frames = list(range(start, min(start + 20, FRAMES)))
        if set(frames) <= set(self.model.frames(face)) and not any(
            self.model.cells.get(("label", face, "owner", n), "?")[0] == label for n in frames
        ):
            sheet = self.folder / f"{uuid4().hex}.csv"
            sheet.write_text(
                f"video,face,start,end,label\n{VIDEO},{face},{start / 25},{(frames[-1] + 1) / 25},{label}"
            )
            import_files(self.project, self.work, [sheet], Choices(existing="replace"))
            cells = {("label", face, "owner", n): (label, "imported") for n in frames}
            self.model.commit("import", standing_imports(self.project)[0].id, cells)
            self.seen["import", True] += 1

    def take_back(self):
        if imports := self.model.done["import"]:
            try:
                happened = bool(undo_import(self.project, imports[-1].key))
            except WorkbenchError:
                happened = False
            self.model.step("import", "undo", happened)
            self.seen["undo import", happened] += 1

    def repeat(self):
        """As after an answer that was lost."""
        if self.sent:
            assert self.send(*self.random.choice(self.sent)) == [True]

    def offline(self):
        """One browser labels what it sees, while the faces are split and merged from another."""
        who, revision, waiting = (
            self.random.choice(list(self.clients)),
            self.state()["video"]["boxesRevision"],
            [],
        )
        for _ in range(3):
            face, label = self.a_face(), self.random.choice(LABELS)
            start = self.random.choice(self.model.frames(face))
            frames = [n for n in self.model.frames(face) if start <= n < start + 60]
            strokes = [(n, n + 1, label) for n in frames]
            waiting.append(
                (self.edit("paint", face, strokes=strokes, boxes_revision=revision), face, frames, label)
            )
        for _ in range(3):
            self.random.choice((self.split, self.split, self.merge, self.step))()
        if not self.seen["restart", True]:
            self.seen["restart", True] += 1
            self.server.kill()
            self.server.start()
        for _ in range(2):
            assert self.send(who, *(edit for edit, *_ in waiting)) == [True] * 3
        for edit, face, frames, label in waiting:
            same = [f for f in self.model.faces() if self.model.human[f] == self.model.human[face]]
            cells = [("label", f, who, n) for f in same for n in frames if ("box", f, n) in self.model.cells]
            assert len(cells) == len(frames)
            self.model.commit(who, edit["key"], dict.fromkeys(cells, (label, "drawn")))


@pytest.mark.parametrize("seed", [1])
def test_the_store_agrees_with_a_plain_model_after_every_step(demo_template, work, tmp_path, seed):
    folder = shutil.copytree(demo_template, tmp_path / "project")
    with (
        Server(folder) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=30) as annotator,
    ):
        project = Project(folder)
        annotator.get("/join/" + invitation(project, "second", blind=False).rpartition("/")[2])
        session = Session(server, annotator, work, tmp_path, seed)
        session.project = project
        weights = {"paint": 6, "step": 7, "name": 1, "split": 2, "merge": 2, "bring_in": 2, "take_back": 1, "repeat": 1, "offline": 1}  # fmt: skip
        for action in session.random.choices(list(weights), list(weights.values()), k=STEPS):
            getattr(session, action)()
            session.check()
    kinds = ("paint", "undo", "redo", "speaker", "split-face", "merge", "import", "undo import", "restart")
    assert all(session.seen[kind, True] for kind in kinds), session.seen
    assert session.seen["paint", False] and session.seen["undo", False], session.seen
