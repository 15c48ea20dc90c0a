"""What an import would change, worked out without changing anything."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dashboard.workflows.imports.choices import (
    Choices,
    Fault,
    Question,
    Questionnaire,
    face_key,
    video_key,
    word_key,
)
from dashboard.workflows.imports.draft import Draft, DraftFace, ImportedCurve
from dashboard.workflows.imports.face_matching import Parts, chosen_face, faces_of, fits_names, wanted_tiers
from dashboard.workflows.imports.timing import canvas_for
from dashboard.workflows.imports.video_matching import VideoMatcher
from db.models import TrackKind, VideoState
from db.queries.rows import get_video
from db.store import Session
from vvad import timeline
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.formats.parsing.document import fault_in, quoted
from vvad.formats.parsing.incoming import Canvas, Content, Mark, Recording, Tier, Wording
from vvad.formats.parsing.words import MEANINGS, UNLABELLED, folded, has_labels, meanings
from vvad.formats.read_options import USUAL_SCORE_COLUMN
from vvad.methods import registry
from vvad.timeline import Label, Segment

_MOST_WORD_QUESTIONS = 20
_EXISTING = {"replace": "Replace them", "keep": "Keep them, and import the rest"}


@dataclass(frozen=True)
class FaceOutcome:
    """The segments that one face would have after the import. The counts are of frames."""

    segments: list[Segment]
    accepted: list[Segment]
    """What the files say, less what gives way to the project's labels."""
    added: int
    differing: int
    agreeing: int


@dataclass
class Plan:
    """All that an import would change, with the drafts of its videos by id."""

    asking: Questionnaire
    layer: int
    author: str
    """Of labels whose file names none."""
    drafts: dict[int, Draft] = field(default_factory=dict)
    outcomes: dict[DraftFace, FaceOutcome] = field(default_factory=dict)
    words: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """How often each of the files' words occurs, with its meaning."""
    left_out: int = 0
    """Recordings whose video is not in the project."""
    too_short: int = 0
    """Marks that hold no frame."""
    painted_by: dict[DraftFace, list[str]] = field(default_factory=dict)
    """The keys of the questions that may have put labels on a face."""

    @property
    def open_questions(self) -> list[Question]:
        """Return the questions that have no answer yet."""
        return [question for question in self.asking.questions.values() if question.answer is None]


def make_plan(
    session: Session,
    files: Sequence[list[Recording]],
    choices: Choices,
    report: Callable[[float], None],
    *,
    layer: int,
) -> Plan:
    """Match each file's recordings to videos and faces, and return what importing them into the layer would change.

    `report` is called with the share that is done.
    """
    plan, videos = (
        Plan(
            Questionnaire(choices), layer, printable(files[0][0].path.name) if len(files) == 1 else "import"
        ),
        VideoMatcher(session, {recordings[0].path for recordings in files}),
    )
    names = {
        folded(tier.name) for recordings in files for recording in recordings for tier in recording.tiers
    }
    if unknown := [name for name in choices.tiers if folded(name) not in names]:
        listed = ", ".join(map(quoted, sorted(names)[:12]))
        raise WorkbenchError(
            f"There is no tier {quoted(unknown[0])} with anything in it. The tiers are {listed}."
        )
    matched = [pair for recordings in files for pair in videos.match(recordings, plan.asking)]
    for done, (recording, known) in enumerate(matched):
        report(done / len(matched))
        if known is None:
            plan.left_out += 1
            continue
        try:
            if known.id not in plan.drafts:
                video = get_video(session, known.id)
                if video.state != VideoState.READY:
                    raise BadFileError(video.name, "it is still being prepared; import once it is ready")
                plan.drafts[known.id] = Draft(session, video, layer)
            draft = plan.drafts[known.id]
            if canvas := canvas_for(recording, draft.video, videos.links_to(known, recording), plan.asking):
                _lay(plan, draft, recording, canvas)
        except BadFileError as error:
            plan.asking.faults.append(Fault(error.with_traceback(None), [video_key(recording)]))
    _settle(plan)
    return plan


def _lay(plan: Plan, draft: Draft, recording: Recording, canvas: Canvas) -> None:
    video, choices = draft.video, plan.asking.choices
    contents = [(tier, tier.place(canvas)) for tier in wanted_tiers(recording, plan.asking)]
    plan.too_short += sum(content.too_short for _, content in contents)
    draft.facts = recording.facts or draft.facts
    if (
        recording.facts
        and draft.untouched
        and not (choices.tiers or choices.face or choices.existing == "keep")
    ):
        _restore(plan, draft, recording, contents)
        return
    boxed = [(t, content) for t, content in contents if content.spans and chosen_face(t, plan.asking) is None]
    done = {id(content) for _, content in boxed}
    if recording.is_scores:
        method = _method_name(recording, choices)
        draft.curves += [
            ImportedCurve(method, content.scores, content.spans) for _, content in boxed if content.scores
        ]
    else:
        for (tier, content), parts in zip(
            boxed, list(draft.by_boxes([c.spans for _, c in boxed])), strict=True
        ):
            if not fits_names(tier, parts):
                done.remove(id(content))
                continue
            kind = TrackKind.WHOLE_FRAME if tier.hint.kind == TrackKind.WHOLE_FRAME else TrackKind.FACE
            for start, stop, face in parts:
                face.fill(content.spans, start, stop)
            if not parts:
                parts = [(0, 0, draft.add(kind, content.spans, tier.detector or "imported"))]
                draft.faces[-1].stated_boxes = [(span.start, span.stop) for span in content.spans]
            # Labels before the first box and after the last go with the nearest face.
            starts = [0, *(start for start, _, _ in parts[1:]), video.frame_count]
            _paint(
                plan,
                recording,
                tier,
                content,
                [(starts[n], starts[n + 1], p[2]) for n, p in enumerate(parts)],
                draft,
            )
    for tier, content in contents:
        if id(content) not in done and (content.marks or content.examined or content.scores):
            parts = faces_of(tier, recording, draft, plan.asking, alone=len(contents) == 1)
            if content.scores:
                tracks = {face.track for _, _, face in parts} - {None}
                draft.curves += [
                    ImportedCurve(_method_name(recording, choices), content.scores, [], track)
                    for track in tracks
                ]
            elif parts:
                _paint(plan, recording, tier, content, parts, draft)


def _restore(plan: Plan, draft: Draft, recording: Recording, contents: list[tuple[Tier, Content]]) -> None:
    """Lay our own JSON, onto a video that nobody has worked on: its faces become exactly the file's."""
    for tier, content in contents:
        face = draft.numbered(tier.hint.face or 0)
        if face.restored:
            raise BadFileError(recording.path, f"{recording.name} has two faces numbered {face.number}")
        wanted = {
            "kind": TrackKind(tier.hint.kind or ""),
            "detector": tier.detector,
            "speaker": tier.hint.speaker,
        }
        face.fields |= {
            name: value for name, value in wanted.items() if getattr(face, name) != value or face.fields
        }
        vars(face).update(wanted)
        face.stated_speaker, face.stated_boxes = face.speaker, [(s.start, s.stop) for s in content.spans]
        face.spans, face.strokes, face.restored = (
            content.spans,
            _segments(plan, recording, tier, content.marks, ""),
            True,
        )
    for face in draft.faces:
        face.fields |= {} if face.restored else {"removed": True}


def _paint(
    plan: Plan, recording: Recording, tier: Tier, content: Content, parts: Parts, draft: Draft
) -> None:
    segments = _segments(plan, recording, tier, content.marks, printable(recording.path.name))
    frames = draft.video.frame_count
    examined = content.examined
    if plan.asking.choices.gaps_silent and not content.spans:
        # A word that was mapped to no label is not a gap.
        marked = [(mark.start, mark.stop) for mark in content.marks]
        examined = [*examined, *timeline.outside(marked, 0, frames)]
    for start, stop, face in parts:
        strokes = timeline.crop(segments, start, stop)
        keys = plan.painted_by.setdefault(face, [])
        keys += [video_key(recording), face_key(recording, tier)]
        if clashes := timeline.clashes(strokes, face.strokes):
            where = f"frame {clashes[0].start} of {draft.video.name}, face {face.number}"
            which = f"the tier {quoted(tier.name)}" if tier.name else "it"
            error = BadFileError(recording.path, f"{which} and another tier or file differ on {where}")
            plan.asking.faults.append(Fault(error, keys[::-1][:20], "Take one, as with --tier."))
            continue
        face.strokes = timeline.paint(face.strokes, strokes) if face.strokes else strokes
        in_view = [(start, stop)] if len(draft.faces) == 1 else [(s.start, s.stop) for s in face.spans]
        face.quiet += [
            (max(a, c, start), min(b, d, stop)) for a, b in examined for c, d in in_view if a < d and c < b
        ]
        if tier.hint.speaker and not face.stated_speaker:
            face.stated_speaker = tier.hint.speaker[:200]
            if not face.speaker:
                face.speaker = face.fields["speaker"] = face.stated_speaker


def _segments(plan: Plan, recording: Recording, tier: Tier, marks: list[Mark], author: str) -> list[Segment]:
    """Return the marks as segments, in order and apart. Marks of one label may overlap; marks of two may not."""
    meaning = _meanings(plan, recording, tier, marks)
    segments: list[Segment] = []
    reaching = None
    for mark in sorted(marks, key=lambda mark: mark.start):
        if meaning[mark.text] in (None, UNLABELLED):
            continue
        label, reached = Label(meaning[mark.text] or ""), segments[-1].stop if segments else 0
        if reaching and mark.start < reached and segments[-1].label != label:
            other = f"line {reaching.line}" if reaching.line else quoted(reaching.text)
            reason = (
                f"{quoted(mark.text)} overlaps {other}, which is {segments[-1].label}, at frame {mark.start}"
            )
            keys = [word_key(mark.text), word_key(reaching.text)]
            plan.asking.faults.append(Fault(fault_in(recording.path, reason, mark.line), keys))
            break
        if mark.stop > reached:
            source = (mark.author or author, mark.origin, mark.method)
            segments.append(Segment(max(mark.start, reached), mark.stop, label, *source))
            reaching = mark
    return timeline.paint([], segments) if author else segments


def _meanings(plan: Plan, recording: Recording, tier: Tier, marks: list[Mark]) -> dict[str, str | None]:
    choices, counts = plan.asking.choices, Counter(mark.text for mark in marks)
    mapped = {folded(word): meaning for word, meaning in choices.words.items()}
    by_word = meanings(counts, mapped, speech_text=choices.speech_text or tier.wording == Wording.TRANSCRIPT)
    flags = f"Pass --map WORD=LABEL with one of {', '.join(MEANINGS)}."
    if tier.wording == Wording.UNKNOWN and not has_labels(counts):
        flags += " If it is a transcript of what is said, pass --speech-text."
    for word in [word for word, meaning in by_word.items() if meaning is None][:_MOST_WORD_QUESTIONS]:
        line = next(mark.line for mark in marks if mark.text == word)
        by_word[word] = plan.asking.ask(
            word_key(word),
            str(fault_in(recording.path, f"{quoted(word)} is not a label.", line)),
            {meaning: meaning.capitalize() for meaning in MEANINGS},
            flags,
        )
    plan.words.update({(word, by_word[word]): count for word, count in counts.items()})
    return by_word


def _method_name(recording: Recording, choices: Choices) -> str:
    usual = recording.path.stem + (choices.score_column != USUAL_SCORE_COLUMN) * f"-{choices.score_column}"
    name = folded(printable(choices.name or usual))[:80]
    if name in registry.METHODS or not name:
        raise BadFileError(
            recording.path, f"there is a method {quoted(name)} already; choose another name with --name"
        )
    return name


def _settle(plan: Plan) -> None:
    """Lay what the files say over what is stored."""
    said = {face: face.said(plan.author) for draft in plan.drafts.values() for face in draft.faces}
    clashes = {face: timeline.clashes(strokes, face.old_segments) for face, strokes in said.items()}
    existing: str | None = plan.asking.choices.existing
    disputed = [(d, f) for d in plan.drafts.values() for f in d.faces if clashes[f] and not f.restored]
    if disputed and not existing:
        (draft, face), frames = disputed[0], sum(timeline.length(clashes[face]) for _, face in disputed)
        text = (
            f"{frames:,} frames have other labels in the project, the first at frame {clashes[face][0].start} "
            f"of {draft.video.name}, face {face.number}."
        )
        existing = plan.asking.ask("existing", text, _EXISTING, "Pass --replace, or --keep-existing.")
    for face, strokes in said.items():
        old = face.old_segments
        fresh = (
            timeline.intersect(strokes, timeline.gaps(old, 0, strokes[-1].stop))
            if strokes and old
            else strokes
        )
        laid = sorted(fresh + clashes[face]) if existing == "replace" else fresh
        segments = strokes if face.restored or not old else timeline.paint(old, laid)
        added, differing = timeline.length(fresh), timeline.length(clashes[face])
        yielded = [] if existing == "replace" or face.restored else clashes[face]
        accepted = (
            timeline.intersect(strokes, timeline.gaps(yielded, 0, strokes[-1].stop)) if yielded else strokes
        )
        plan.outcomes[face] = FaceOutcome(
            segments, accepted, added, differing, timeline.length(strokes) - added - differing
        )
